// The copy of its ranges that a slice owns. A long one is sealed, so a call that has checked it
// need not read it again. Each thread remembers its last few, and a caller's list that still equals
// its copy is then read only for that comparison.
#ifndef MPISLICE_BOOST_DETAIL_OWNED_RUNS_HPP
#define MPISLICE_BOOST_DETAIL_OWNED_RUNS_HPP

#include <mpislice/boost/detail/element.hpp>
#include <mpislice/boost/detail/keepsake.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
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
        // Counting `n` down makes gcc 12 warn of undefined behaviour over some views.
        for (const mps_range *const end = to + n; to != end; ++to, ++first)
            *to = detail::as_range(*first);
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
            if (!earlier && !has_ended)
                return of_this_thread().find_or_add(first, n, seal);
        }
        return make(first, n, std::move(earlier), seal);
    }

private:
    static constexpr std::size_t most_lists = 64, most_bytes = 16 << 20;

    // Time passes by the runs that are selected, and by a fixed sum for each list.
    static constexpr std::uint64_t time_of_a_list = 1 << 12, lifetime = 1 << 22;

    struct sealed_copy {
        keepsake ranges;
        std::size_t runs = 0;
        mps_seal_ seal = {};
        std::uint64_t expiry = 0;
    };

    static recent_runs &of_this_thread()
    {
        static thread_local const auto lists = std::make_unique<recent_runs>();
        return *lists;
    }

    template <class Iterator>
    static keepsake make(Iterator first, std::size_t n, keepsake earlier, mps_seal_ &seal)
    {
        keepsake ranges = detail::copy_ranges(first, n, std::move(earlier));
        seal = mps_seal_runs_(ranges.items<mps_range>(), n);
        return ranges;
    }

    // A list that has changed takes the place of its own copy, and so mostly its memory too.
    template <class Iterator>
    keepsake find_or_add(Iterator first, std::size_t n, mps_seal_ &seal)
    {
        const volatile void *const source = std::addressof(*first);
        now_ += time_of_a_list + n;
        if (const std::size_t place = place_of(source); place < most_lists) {
            sealed_copy &copy = copies_[place];
            if (copy.runs == n && detail::equal_ranges(first, n, copy.ranges.items<mps_range>())) {
                copy.expiry = now_ + lifetime;
                seal = copy.seal;
                return copy.ranges;
            }
            forget(place);
        }
        keepsake ranges = make(first, n, {}, seal);
        remember_if_it_fits(source, ranges, n, seal);
        return ranges;
    }

    // Only expired copies give way. Were lists that take turns to evict each other, none would be
    // found again, and their blocks would crowd the spare ones.
    void remember_if_it_fits(const volatile void *source, const keepsake &ranges, std::size_t n,
                             mps_seal_ seal)
    {
        const std::size_t bytes = ranges.footprint();
        if (!has_room_for(bytes) && now_ > first_expiry_)
            forget_the_expired();
        if (!has_room_for(bytes))
            return;
        const std::size_t place = place_of(nullptr);
        sources_[place] = source;
        copies_[place] = {ranges, n, seal, now_ + lifetime};
        lists_++;
        bytes_ += bytes;
    }

    bool has_room_for(std::size_t bytes) const
    {
        return lists_ < most_lists && bytes <= most_bytes - bytes_;
    }

    std::size_t place_of(const volatile void *source) const
    {
        const auto found = std::find(sources_.begin(), sources_.end(), source);
        return static_cast<std::size_t>(found - sources_.begin());
    }

    void forget_the_expired()
    {
        first_expiry_ = now_ + lifetime;
        for (std::size_t place = 0; place < most_lists; place++) {
            if (!sources_[place])
                continue;
            if (now_ > copies_[place].expiry)
                forget(place);
            else
                first_expiry_ = std::min(first_expiry_, copies_[place].expiry);
        }
    }

    void forget(std::size_t place)
    {
        lists_--;
        bytes_ -= std::exchange(copies_[place], {}).ranges.footprint();
        sources_[place] = nullptr;
    }

    std::array<const volatile void *, most_lists> sources_ = {}; // only compared; they may dangle
    std::array<sealed_copy, most_lists> copies_;
    std::size_t lists_ = 0, bytes_ = 0;
    std::uint64_t now_ = 0, first_expiry_ = 0; // no copy expires before that

    // Destructors that run after the thread's own cleanup may still select runs.
    static inline thread_local bool has_ended = false;
};

} // namespace mpislice::detail

#endif
