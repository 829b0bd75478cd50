// The parts of a collective, as the array that the C interface takes.
#ifndef MPISLICE_BOOST_DETAIL_PART_LIST_HPP
#define MPISLICE_BOOST_DETAIL_PART_LIST_HPP

#include <boost/container/small_vector.hpp>
#include <mpislice/boost/slice.hpp>

#include <initializer_list>

namespace mpislice::detail {

// What a braced list of parts becomes.
using braced_parts = std::initializer_list<slice<>>;

template <bool AreWritten>
class part_list {
public:
    explicit part_list(none_t) {}

    template <class Parts, class = decltype(std::begin(std::declval<Parts &>()))>
    explicit part_list(Parts &&parts) // NOLINT(bugprone-forwarding-reference-overload): constrained
    {
        using part = plain<decltype(*std::begin(parts))>;
        static_assert(!AreWritten || is_slice<part> || std::is_same_v<part, mps_slice> ||
                          !is_temporary<Parts>(),
                      "cannot receive into a temporary");
        slices_.reserve(std::size(parts));
        for (auto &&each : parts) {
            if constexpr (AreWritten)
                add(to_write(std::forward<decltype(each)>(each)));
            else
                add(mpislice::whole(std::forward<decltype(each)>(each)));
        }
    }

    const mps_slice *data() const { return slices_.data(); }
    std::size_t size() const { return slices_.size(); }

private:
    template <class Slice>
    void add(Slice part)
    {
        slices_.push_back(part.c_slice());
        // Otherwise the caller's own slice keeps it alive.
        if (part.kept_.use_count() == 1)
            kept_.push_back(std::move(part.kept_));
    }

    boost::container::small_vector<mps_slice, 16> slices_;
    std::vector<keepsake> kept_;
};

using parts_to_read = part_list<false>;
using parts_to_write = part_list<true>;

} // namespace mpislice::detail

#endif
