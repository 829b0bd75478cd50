// The parts of a collective, as the array that the C interface takes.
#ifndef MPISLICE_BOOST_DETAIL_PART_LIST_HPP
#define MPISLICE_BOOST_DETAIL_PART_LIST_HPP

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
                add(to_read(std::forward<decltype(each)>(each)));
        }
    }

    const mps_slice *data() const { return slices_.data(); }
    std::size_t size() const { return slices_.size(); }

private:
    template <class Slice>
    void add(const Slice &part)
    {
        slices_.push_back(part.c_slice());
        if (part.kept_) // the part may have been made just now
            kept_.push_back(part.kept_);
    }

    recycled_vector<mps_slice> slices_;
    recycled_vector<keepsake> kept_;
};

using parts_to_read = part_list<false>;
using parts_to_write = part_list<true>;

} // namespace mpislice::detail

#endif
