// Selecting from a slice, or from anything that one is made from. Ranges are half-open and count
// from 0, whatever a multi_array's index bases. A bad selection is refused by the call that gets
// it.
#ifndef MPISLICE_BOOST_SELECT_HPP
#define MPISLICE_BOOST_SELECT_HPP

#include <mpislice/boost/detail/owned_runs.hpp>
#include <mpislice/boost/slice.hpp>

#include <initializer_list>

namespace mpislice {

using range = mps_range;

// [lo, hi) of any dimension.
template <class Source>
MPISLICE_INLINE auto dim(Source &&source, int dimension, std::ptrdiff_t lo, std::ptrdiff_t hi)
{
    auto all = mpislice::whole(std::forward<Source>(source));
    return decltype(all)(mps_dim(all.selection_, dimension, lo, hi), std::move(all.kept_),
                         all.is_typed_);
}

// Dimension 0, of a 1D array too.
template <class Source>
MPISLICE_INLINE auto rows(Source &&source, std::ptrdiff_t lo, std::ptrdiff_t hi)
{
    return mpislice::dim(std::forward<Source>(source), 0, lo, hi);
}

// Dimension 1.
template <class Source>
MPISLICE_INLINE auto cols(Source &&source, std::ptrdiff_t lo, std::ptrdiff_t hi)
{
    return mpislice::dim(std::forward<Source>(source), 1, lo, hi);
}

// Dimensions 0 and 1.
template <class Source>
MPISLICE_INLINE auto block(Source &&source, std::ptrdiff_t row_lo, std::ptrdiff_t row_hi,
                           std::ptrdiff_t col_lo, std::ptrdiff_t col_hi)
{
    return mpislice::cols(mpislice::rows(std::forward<Source>(source), row_lo, row_hi), col_lo,
                          col_hi);
}

namespace detail {

template <class Source, class Iterator>
MPISLICE_INLINE auto select_runs(Source &&source, Iterator first, std::size_t n)
{
    auto all = mpislice::whole(std::forward<Source>(source));
    mps_seal_ seal = {};
    keepsake own = n < fewest_sealed_runs
                       ? detail::copy_ranges(first, n, std::move(all.kept_))
                       : recent_runs::copy_of(first, n, std::move(all.kept_), seal);
    const range *const ranges = own.items<range>();
    return decltype(all)(mps_select_runs_(all.selection_, ranges, n, seal), std::move(own),
                         all.is_typed_);
}

} // namespace detail

// Several row ranges, in this order: a braced list, or a container of ms::range or of pairs. The
// slice keeps a copy of them.
template <class Source, class Ranges = std::initializer_list<range>>
MPISLICE_INLINE auto runs(Source &&source, const Ranges &ranges)
{
    const auto n = static_cast<std::size_t>(std::distance(std::begin(ranges), std::end(ranges)));
    if constexpr (detail::is_sequence<Ranges>)
        return detail::select_runs(std::forward<Source>(source), std::data(ranges), n);
    else
        return detail::select_runs(std::forward<Source>(source), std::begin(ranges), n);
}

template <class Source>
MPISLICE_INLINE auto runs(Source &&source, const range *ranges, std::size_t n)
{
    return detail::select_runs(std::forward<Source>(source), ranges, n);
}

// Share `index` of `n` things cut into `parts`; the first n % parts shares get one more.
inline range share(std::ptrdiff_t n, int parts, int index)
{
    return mps_share(n, parts, index);
}

// The number of elements selected; 0 if the selection is bad.
template <class Source>
std::size_t count(const Source &source)
{
    return mps_count(mpislice::whole(source).selection_);
}

} // namespace mpislice

#endif
