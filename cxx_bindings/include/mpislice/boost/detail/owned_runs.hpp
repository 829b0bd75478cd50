// The copy of its ranges that a slice owns. A long one is sealed, so a call that has checked it
// need not read it again. Each thread remembers its last few, and a caller's list that still equals
// its copy is then read only for that comparison.
#ifndef MPISLICE_BOOST_DETAIL_OWNED_RUNS_HPP
#define MPISLICE_BOOST_DETAIL_OWNED_RUNS_HPP

#include <mpislice/boost/detail/element.hpp>
#include <mpislice/boost/detail/keepsake.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <type_traits>
#include <utility>

namespace mpislice::detail {

// Fewer are sooner copied than looked for.
inline constexpr std::size_t fewest_sealed_runs = 12;

template <class Pair>
mps_range as_range(const Pair &pair)
{
    const auto &[lo, hi] = pair;
    return {static_cast<std::ptrdiff_t>(lo), static_cast<std::ptrdiff_t>(hi)};
}

template <class Iterator>
MPISLICE_INLINE keepsake copy_ranges(Iterator first, std::size_t n, keepsake earlier)
{
    keepsake copy = keepsake::with_room_for<mps_range>(n, std::move(earlier));
    mps_range *to = copy.items<mps_range>();
    if constexpr (std::is_same_v<plain<decltype(*first)>, mps_range>) {
        std::copy_n(first, n, to);
    } else {
        for (; n > 0; --n, ++first)
            *to++ = detail::as_range(*first);
    }
    return copy;
}

template <class Iterator>
bool equal_ranges(Iterator first, std::size_t n, const mps_range *copy)
{
    if constexpr (std::is_same_v<Iterator, const mps_range *>)
        return std::memcmp(first, copy, n * sizeof *copy) == 0;
    for (; n > 0; --n, ++first, ++copy) {
        const mps_range given = detail::as_range(*first);
        if (given.lo != copy->lo || given.hi != copy->hi)
            return false;
    }
    return true;
}

class recent_runs {
public:
    ~recent_runs() { has_ended = true; }

    // Also gives the copy's seal. One that keeps `earlier` alive is not remembered.
    template <class Iterator>
    static keepsake copy_of(Iterator first, std::size_t n, keepsake earlier, mps_seal_ &seal)
    {
        if constexpr (std::is_lvalue_reference_v<decltype(*first)>) {
            if (!earlier && n <= most_runs && !has_ended) {
                const sealed_copy &known = of_this_thread().find_or_add(first, n);
                seal = known.seal;
                return known.ranges;
            }
        }
        sealed_copy made = make(first, n, std::move(earlier));
        seal = made.seal;
        return std::move(made.ranges);
    }

private:
    static constexpr std::size_t most_lists = 64, most_runs = (16 << 20) / sizeof(mps_range);

    struct sealed_copy {
        keepsake ranges;
        std::size_t runs = 0;
        mps_seal_ seal = {};
    };

    static recent_runs &of_this_thread()
    {
        static thread_local const auto lists = std::make_unique<recent_runs>();
        return *lists;
    }

    template <class Iterator>
    static sealed_copy make(Iterator first, std::size_t n, keepsake earlier)
    {
        keepsake ranges = detail::copy_ranges(first, n, std::move(earlier));
        const mps_seal_ seal = mps_seal_runs_(ranges.items<mps_range>(), n);
        return {std::move(ranges), n, seal};
    }

    // A list that has changed takes the place of its own copy, and so mostly its memory too.
    template <class Iterator>
    const sealed_copy &find_or_add(Iterator first, std::size_t n)
    {
        const void *const source = std::addressof(*first);
        const auto found = std::find(sources_.begin(), sources_.end(), source);
        const bool is_known = found != sources_.end();
        const auto place =
            is_known ? static_cast<std::size_t>(found - sources_.begin()) : next_to_go();
        sealed_copy &copy = copies_[place];
        if (is_known && copy.runs == n &&
            detail::equal_ranges(first, n, copy.ranges.items<mps_range>()))
            return copy;
        forget(place);
        while (runs_ + n > most_runs)
            forget(next_to_go());
        copy = make(first, n, {});
        sources_[place] = source;
        runs_ += n;
        return copy;
    }

    std::size_t next_to_go() { return hand_++ % most_lists; }

    void forget(std::size_t place)
    {
        runs_ -= std::exchange(copies_[place], {}).runs;
        sources_[place] = nullptr;
    }

    std::array<const void *, most_lists> sources_ = {}; // only compared; they may dangle
    std::array<sealed_copy, most_lists> copies_;
    std::size_t runs_ = 0, hand_ = 0;

    // Destructors that run after the thread's own cleanup may still select runs.
    static inline thread_local bool has_ended = false;
};

} // namespace mpislice::detail

#endif
