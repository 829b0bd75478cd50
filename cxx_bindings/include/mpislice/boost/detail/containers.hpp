// What the type of an array or container says of its memory.
#ifndef MPISLICE_BOOST_DETAIL_CONTAINERS_HPP
#define MPISLICE_BOOST_DETAIL_CONTAINERS_HPP

#include <mpislice/boost/detail/element.hpp>

#include <array>
#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>
#if __cplusplus > 201703L && __has_include(<span>)
#include <span>
#endif

namespace mpislice::detail {

// The dimensions that are part of T itself, through any nesting of C arrays and std::array.
template <class T, class Plain = std::remove_const_t<T>>
struct fixed_shape {
    using element = T;
    using extents = std::index_sequence<>;
};

template <class Item, std::size_t N>
struct fixed_array {
    template <std::size_t... Inner>
    static std::index_sequence<N, Inner...> prepend(std::index_sequence<Inner...>);

    using element = typename fixed_shape<Item>::element;
    using extents = decltype(prepend(typename fixed_shape<Item>::extents()));
};

template <class T, class Item, std::size_t N>
struct fixed_shape<T, Item[N]> : fixed_array<std::remove_extent_t<T>, N> {
};

template <class T, class Item, std::size_t N>
struct fixed_shape<T, std::array<Item, N>>
    : fixed_array<std::conditional_t<std::is_const_v<T>, const Item, Item>, N> {
};

template <class T>
using element_in = typename fixed_shape<T>::element;

// A sequence holds its items side by side, and std::data and std::size work on it. The list is
// closed because other types with those members, such as a block of a matrix, have gaps.
template <class T>
struct sequence : std::false_type {
};

struct owning_sequence : std::true_type {
    static constexpr bool owns = true;
    static constexpr unsigned flags = 0;
    static constexpr const char *name = "the array";
};

template <class Item, std::size_t N>
struct sequence<Item[N]> : owning_sequence {
};

template <class Item, std::size_t N>
struct sequence<std::array<Item, N>> : owning_sequence {
};

template <class Item, class Allocator>
struct sequence<std::vector<Item, Allocator>> : owning_sequence {
    static_assert(!std::is_same_v<Item, bool>,
                  "std::vector<bool> holds bits, not bools; use std::vector<char>");
    static constexpr const char *name = "the vector";
};

#ifdef __cpp_lib_span
template <class Item, std::size_t N>
struct sequence<std::span<Item, N>> : std::true_type {
    static constexpr bool owns = false;
    static constexpr unsigned flags = MPS_CLAIMED;
    static constexpr const char *name = "the span";
};
#endif

template <class T>
inline constexpr bool is_sequence = sequence<plain<T>>::value;

template <class Sequence>
using item_in = std::remove_pointer_t<decltype(std::data(std::declval<Sequence &>()))>;

// Boost.MultiArray's classes are known by their members, which spares everyone else its headers.
template <class T, class = void>
inline constexpr bool is_multi_array = false;

template <class T>
inline constexpr bool
    is_multi_array<T, std::void_t<decltype(std::declval<T &>().index_bases()),
                                  decltype(std::declval<T &>().origin()), typename T::element>> =
        true;

template <class T, class = void>
inline constexpr bool is_owning_multi_array = false;

template <class T>
inline constexpr bool is_owning_multi_array<
    T, std::void_t<decltype(std::declval<T &>().resize(std::array<int, T::dimensionality>()))>> =
    true;

// Whether the elements go away with an argument of type `Source &&`.
template <class Source>
constexpr bool is_temporary()
{
    if constexpr (std::is_lvalue_reference_v<Source>)
        return false;
    else if constexpr (is_sequence<Source>)
        return sequence<plain<Source>>::owns;
    else if constexpr (is_multi_array<plain<Source>>)
        return is_owning_multi_array<plain<Source>>;
    else
        return !std::is_pointer_v<plain<Source>>;
}

} // namespace mpislice::detail

#endif
