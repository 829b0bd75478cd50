// Completing several requests, as Boost's functions of the same names do. Each takes a pair of
// iterators or a container. Requests that are not active are passed over.
#ifndef MPISLICE_BOOST_REQUEST_LISTS_HPP
#define MPISLICE_BOOST_REQUEST_LISTS_HPP

#include <mpislice/boost/detail/recycling.hpp>
#include <mpislice/boost/request.hpp>

#include <algorithm>
#include <exception>
#include <iterator>
#include <type_traits>
#include <utility>

namespace mpislice {
namespace detail {

// Lends the requests' handles to the C interface as one array.
template <class Iterator>
class request_list {
    static_assert(std::is_same_v<decltype(*std::declval<Iterator>()), request &>,
                  "these must be ms::request objects; a Boost request converts to one");

public:
    MPISLICE_INLINE request_list(Iterator first, Iterator last, bool wants_statuses = false)
        : first_(first), last_(last),
          handles_(static_cast<std::size_t>(std::distance(first, last))),
          statuses_(wants_statuses ? handles_.size() : 0)
    {
        for (mps_request *handle = handles_.data(); first != last; ++first) {
            *handle++ = first->handle_;
            holds_boost_ |= first->boost_ != nullptr;
        }
    }

    // Tests every one, since some post nothing until they are tested.
    bool boost_requests_are_ready()
    {
        bool are_ready = true;
        for (Iterator each = first_; each != last_; ++each)
            are_ready &= !each->boost_ || each->boost_->is_ready();
        return are_ready;
    }

    bool has_boost_requests() const
    {
        return std::any_of(first_, last_,
                           [](const request &each) { return each.boost_ && each.active(); });
    }

    MPISLICE_INLINE void wait_all(site where)
    {
        while (holds_boost_ && !boost_requests_are_ready()) {
        }
        const int code = mps_waitall_at(where, size(), handles_.data(), room_for_statuses());
        finish(where, "mpislice::wait_all", code, true);
    }

    bool test_all(site where)
    {
        if (!boost_requests_are_ready())
            return false;
        int are_done = 0;
        const int code =
            mps_testall_at(where, size(), handles_.data(), &are_done, room_for_statuses());
        finish(where, "mpislice::test_all", code, are_done != 0);
        return are_done != 0;
    }

    std::pair<boost::mpi::status, Iterator> wait_any(site where)
    {
        int index = MPI_UNDEFINED;
        MPI_Status status{};
        const int code = mps_waitany_at(where, size(), handles_.data(), &index, &status);
        finish(where, "mpislice::wait_any", code, false);
        return {status, index == MPI_UNDEFINED ? last_ : std::next(first_, index)};
    }

    template <class Output>
    Output copy_statuses(Output out) const
    {
        auto from_boost = boost_statuses_.begin();
        for (std::size_t index = 0; index < statuses_.size(); ++index, ++out) {
            if (from_boost != boost_statuses_.end() && from_boost->first == index)
                *out = from_boost++->second;
            else
                *out = boost::mpi::status(statuses_[index]);
        }
        return out;
    }

private:
    int size() const { return static_cast<int>(handles_.size()); }
    MPI_Status *room_for_statuses() const { return statuses_.size() ? statuses_.data() : nullptr; }

    MPISLICE_INLINE void finish(site where, const char *call, int code, bool are_all_done)
    {
        const mps_request *handle = handles_.data();
        for (Iterator each = first_; each != last_; ++each)
            each->handle_ = *handle++;
        if (are_all_done && holds_boost_)
            finish_boost_requests();
        if (code != MPI_SUCCESS) // of several failures, the one whose message is kept
            throw_last_error(where, call, mps_last_error_class_());
    }

    void finish_boost_requests()
    {
        std::exception_ptr failure;
        std::size_t index = 0;
        for (Iterator each = first_; each != last_; ++each, ++index) {
            try {
                if (each->boost_)
                    boost_statuses_.emplace_back(index, each->wait());
            } catch (const std::exception &) {
                failure = std::current_exception();
            }
        }
        if (failure)
            std::rethrow_exception(failure);
    }

    Iterator first_, last_;
    bool holds_boost_ = false;
    scratch_array<mps_request> handles_;
    scratch_array<MPI_Status> statuses_;
    // By position. Unlike MPI's statuses, these count the values in an archive.
    recycled_vector<std::pair<std::size_t, boost::mpi::status>> boost_statuses_;
};

} // namespace detail

// If a request fails, the others still complete before the error is thrown.
template <class Iterator>
MPISLICE_INLINE void wait_all(Iterator first, Iterator last, site where = site::here())
{
    detail::request_list<Iterator>(first, last).wait_all(where);
}

// Also writes a status for each request to `out`.
template <class Iterator, class Output>
Output wait_all(Iterator first, Iterator last, Output out, site where = site::here())
{
    detail::request_list<Iterator> list(first, last, true);
    list.wait_all(where);
    return list.copy_statuses(out);
}

// Completes all the requests or none.
template <class Iterator>
bool test_all(Iterator first, Iterator last, site where = site::here())
{
    return detail::request_list<Iterator>(first, last).test_all(where);
}

template <class Iterator, class Output>
boost::optional<Output> test_all(Iterator first, Iterator last, Output out,
                                 site where = site::here())
{
    detail::request_list<Iterator> list(first, last, true);
    if (!list.test_all(where))
        return boost::none;
    return list.copy_statuses(out);
}

// Completes one request, if one is ready.
template <class Iterator>
boost::optional<std::pair<boost::mpi::status, Iterator>> test_any(Iterator first, Iterator last,
                                                                  site where = site::here())
{
    for (; first != last; ++first) {
        if (const auto status = first->test(where))
            return std::make_pair(*status, first);
    }
    return boost::none;
}

// Completes one request. The iterator is `last` if none was active.
template <class Iterator>
std::pair<boost::mpi::status, Iterator> wait_any(Iterator first, Iterator last,
                                                 site where = site::here())
{
    detail::request_list<Iterator> list(first, last);
    while (list.has_boost_requests()) {
        if (const auto done = mpislice::test_any(first, last, where))
            return *done;
    }
    return list.wait_any(where);
}

template <class Requests>
MPISLICE_INLINE void wait_all(Requests &requests, site where = site::here())
{
    mpislice::wait_all(std::begin(requests), std::end(requests), where);
}

template <class Requests>
bool test_all(Requests &requests, site where = site::here())
{
    return mpislice::test_all(std::begin(requests), std::end(requests), where);
}

template <class Requests>
auto test_any(Requests &requests, site where = site::here())
{
    return mpislice::test_any(std::begin(requests), std::end(requests), where);
}

template <class Requests>
auto wait_any(Requests &requests, site where = site::here())
{
    return mpislice::wait_any(std::begin(requests), std::end(requests), where);
}

} // namespace mpislice

#endif
