// A nonblocking call in progress.
#ifndef MPISLICE_BOOST_REQUEST_HPP
#define MPISLICE_BOOST_REQUEST_HPP

#include <mpislice/boost/detail/boost_request.hpp>

#include <exception>
#include <memory>
#include <utility>

namespace mpislice {

namespace detail {

template <class Iterator>
class request_list;

MPISLICE_INLINE MPI_Status *raw(boost::mpi::status &status)
{
    return &static_cast<MPI_Status &>(status);
}

} // namespace detail

// Move-only. It has no trivial(), on purpose: with one, Boost's wait_all would compile, and would
// complete the MPI request without checking or unpacking the message.
class request {
public:
    request() = default;

    // Takes over a request of the C interface.
    explicit request(mps_request handle, site where = site::here()) noexcept
        : handle_(handle), posted_(where)
    {
    }

    // Takes over any Boost request, one for serialized data too.
    request(boost::mpi::request other, site where = site::here())
        : boost_(std::make_unique<detail::boost_request>(std::move(other))), posted_(where)
    {
    }

    request(request &&other) noexcept
        : handle_(std::exchange(other.handle_, nullptr)), boost_(std::move(other.boost_)),
          posted_(other.posted_)
    {
    }

    request &operator=(request &&other) noexcept
    {
        request taken(std::move(other));
        std::swap(handle_, taken.handle_);
        std::swap(boost_, taken.boost_);
        std::swap(posted_, taken.posted_);
        return *this;
    }

    // Destroying or overwriting an active request is a failure. A destructor cannot throw, so
    // mps_on_failure's policy applies: by default the job ends. While an exception unwinds the
    // stack it is no failure, and a receive is cancelled.
    MPISLICE_INLINE ~request()
    {
        if (handle_ || boost_)
            drop();
    }

    // True until wait() or test() has reported completion.
    bool active() const noexcept { return handle_ || (boost_ && boost_->active()); }

    // Returns at once, with an empty status, if the request is not active.
    MPISLICE_INLINE boost::mpi::status wait(site where = site::here())
    {
        boost::mpi::status status;
        if (boost_)
            status = std::exchange(boost_, nullptr)->wait();
        else
            detail::throw_if_failed(posted_, "mpislice::request::wait",
                                    mps_wait_at(where, &handle_, detail::raw(status)));
        return status;
    }

    // The status, if the request has just completed. As in Boost, one that is not active has none.
    boost::optional<boost::mpi::status> test(site where = site::here())
    {
        if (!active())
            return boost::none;
        if (boost_)
            return boost_->is_ready() ? boost::make_optional(wait(where)) : boost::none;
        int is_done = 0;
        MPI_Status status{};
        detail::throw_if_failed(posted_, "mpislice::request::test",
                                mps_test_at(where, &handle_, &is_done, &status));
        return boost::make_optional(is_done != 0, boost::mpi::status(status));
    }

    // The request must still be completed; its status then says whether it was cancelled.
    void cancel(site where = site::here())
    {
        if (boost_)
            boost_->cancel();
        else if (handle_)
            detail::throw_if_failed(posted_, "mpislice::request::cancel",
                                    mps_cancel_at(where, &handle_));
    }

private:
    template <class Iterator>
    friend class detail::request_list;

    __attribute__((cold)) void drop() noexcept
    {
        if (active() && std::uncaught_exceptions() == 0)
            mps_fail_at(posted_.with(MPS_PROCESS_POLICY), MPS_KIND_LIFETIME, MPI_ERR_REQUEST,
                        "the request that starts here was destroyed while pending; wait for it "
                        "first, after cancel() if need be");
        if (boost_)
            detail::boost_request::abandon(std::move(boost_));
        else
            mps_abandon(&handle_);
    }

    mps_request handle_ = nullptr;
    std::unique_ptr<detail::boost_request> boost_;
    site posted_ = site::here();
};

// Takes over a plain MPI request.
[[nodiscard]] inline request adopt(MPI_Request raw, site where = site::here())
{
    return request(mps_adopt(raw), where);
}

} // namespace mpislice

#endif
