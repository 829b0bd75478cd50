// Selecting from a slice, or from anything that one is made from. Ranges are half-open and count
// from 0, whatever a multi_array's index bases. A bad selection is refused by the call that gets
// it.
#ifndef MPISLICE_BOOST_SELECT_HPP
#define MPISLICE_BOOST_SELECT_HPP

#include <mpislice/boost/slice.hpp>

#include <initializer_list>

namespace mpislice {

using range = mps_range;

// [lo, hi) of any dimension.
template <class Source>
MPISLICE_INLINE auto dim(Source &&source, int dimension, std::ptrdiff_t lo, std::ptrdiff_t hi)
{
    auto selected = mpislice::whole(std::forward<Source>(source));
    selected.selection_ = mps_dim(selected.selection_, dimension, lo, hi);
    return selected;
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

struct owned_runs {
    recycled_vector<range> ranges;
    keepsake of_source;
};

template <class Slice, class Iterator>
Slice select_runs(Slice selected, Iterator first, Iterator last)
{
    auto owned = make_recycled<owned_runs>();
    owned->ranges.reserve(static_cast<std::size_t>(std::distance(first, last)));
    for (; first != last; ++first) {
        const auto &[lo, hi] = *first;
        owned->ranges.push_back({static_cast<std::ptrdiff_t>(lo), static_cast<std::ptrdiff_t>(hi)});
    }
    owned->of_source = std::move(selected.kept_);
    selected.selection_ = mps_runs(selected.selection_, owned->ranges.data(), owned->ranges.size());
    selected.kept_ = std::move(owned);
    return selected;
}

} // namespace detail

// Several row ranges, in this order: a braced list, or a container of ms::range or of pairs. The
// slice keeps a copy of them.
template <class Source, class Ranges = std::initializer_list<range>>
auto runs(Source &&source, const Ranges &ranges)
{
    return detail::select_runs(mpislice::whole(std::forward<Source>(source)), std::begin(ranges),
                               std::end(ranges));
}

template <class Source>
auto runs(Source &&source, const range *ranges, std::size_t n)
{
    return detail::select_runs(mpislice::whole(std::forward<Source>(source)), ranges, ranges + n);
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
