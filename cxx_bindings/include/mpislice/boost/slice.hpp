// The slice type, and making slices from arrays, containers and pointers.
#ifndef MPISLICE_BOOST_SLICE_HPP
#define MPISLICE_BOOST_SLICE_HPP

#include <mpislice/boost/detail/containers.hpp>
#include <mpislice/boost/detail/keepsake.hpp>

#include <memory>
#include <utility>

namespace mpislice {

namespace detail {

// What a slice's type remembers, so that a misuse does not compile.
enum : unsigned { of_temporary = 1, lacks_datatype = 2 };

} // namespace detail

// A selection of elements of type T, which may be const. Like std::span, it does not own them, and
// it dangles once its vector is resized. slice<void> is a slice of any type, checked at run time.
// A slice that is default-constructed selects nothing.
template <class T = void, unsigned Traits = 0>
class slice {
public:
    using element_type = T;
    static constexpr unsigned traits = Traits;

    // Spelt out only to be inlined always, so that a slice is built once, where it is used.
    MPISLICE_INLINE slice() = default;
    MPISLICE_INLINE slice(const slice &) = default;
    MPISLICE_INLINE slice(slice &&) noexcept = default;
    MPISLICE_INLINE slice &operator=(const slice &) = default;
    MPISLICE_INLINE slice &operator=(slice &&) noexcept = default;
    MPISLICE_INLINE ~slice() = default;

    // Converts from anything that whole() takes, if its elements are T.
    template <class Source, class = std::enable_if_t<!std::is_same_v<detail::plain<Source>, slice>>>
    slice(Source &&source); // NOLINT(bugprone-forwarding-reference-overload): it is constrained

    // For the C interface. The result is valid as long as this slice is.
    MPISLICE_INLINE mps_slice c_slice() const
    {
        static_assert(!(Traits & detail::lacks_datatype),
                      "this element type has no MPI datatype; give it one with "
                      "BOOST_IS_MPI_DATATYPE or ms::typed");
        if constexpr (detail::is_struct<T> && detail::has_datatype<T>) {
            if (!is_typed_)
                return mps_typed(selection_, detail::boost_datatype<detail::plain<T>>());
        }
        return selection_;
    }

    // Boost.MPI would send a slice by serializing it, so this is where its calls end up.
    template <class Archive>
    void serialize(Archive &, unsigned)
    {
        static_assert(detail::never<Archive>,
                      "a slice was given to Boost.MPI's own call; use the ms:: call");
    }

    // Private to the bindings.
    MPISLICE_INLINE slice(const mps_slice &selection, detail::keepsake kept, bool is_typed)
        : selection_(selection), kept_(std::move(kept)), is_typed_(is_typed)
    {
    }

    mps_slice selection_ = MPS_NONE;
    detail::keepsake kept_;
    bool is_typed_ = false;
};

// Nothing: an empty part, or an argument that this rank does not use.
inline constexpr struct none_t {
} none;

namespace detail {

template <class T>
inline constexpr bool is_slice = false;

template <class T, unsigned Traits>
inline constexpr bool is_slice<slice<T, Traits>> = true;

template <class Item, std::size_t... Inner, class... Outer>
MPISLICE_INLINE mps_slice describe_items(const void *base, const char *name, unsigned flags,
                                         std::size_t room, std::index_sequence<Inner...>,
                                         Outer... outer)
{
    using element = element_in<Item>;
    constexpr int dims = sizeof...(Outer) + sizeof...(Inner);
    static_assert((std::is_integral_v<decltype(+outer)> && ...), "extents must be integers");
    static_assert(dims <= MPS_MAX_DIMS, "a slice has at most 4 dimensions");
    static_assert(!std::is_pointer_v<element>,
                  "pointers cannot be elements; for a table of rows, use ms::row_ptrs");
    static_assert(!is_sequence<element> &&
                      (std::is_trivially_destructible_v<element> || has_datatype<element>),
                  "these elements do not hold their data in their own bytes");
    const std::ptrdiff_t extents[dims + 1] = {static_cast<std::ptrdiff_t>(outer)..., Inner...};
    return mps_describe(base, name, mps_element_of<element>(), sizeof(element),
                        flags | (std::is_const_v<element> ? unsigned{MPS_READ_ONLY} : 0U), dims,
                        extents, room);
}

// The slice of `outer...` items, made from an argument of type `Source &&`.
template <class Source, class Item, class... Outer>
MPISLICE_INLINE auto make_slice(const void *base, const char *name, unsigned flags,
                                std::size_t room, Outer... outer)
{
    using element = element_in<Item>;
    constexpr unsigned traits = (is_temporary<Source>() ? unsigned{of_temporary} : 0U) |
                                (has_datatype<element> ? 0U : unsigned{lacks_datatype});
    return slice<element, traits>(describe_items<Item>(base, name, flags, room,
                                                       typename fixed_shape<Item>::extents(),
                                                       outer...),
                                  {}, false);
}

template <class Source, class Rows>
auto slice_of_rows(Rows &rows)
{
    auto kept = keepsake::with_room_for<const void *>(std::size(rows), {});
    const void **const table = kept.template items<const void *>();
    auto made = make_slice<Source, item_in<item_in<Rows>>>(
        table, sequence<plain<Rows>>::name, MPS_ROW_TABLE, MPS_UNKNOWN_ROOM, std::size(rows),
        std::empty(rows) ? std::size_t{MPS_UNKNOWN_EXTENT} : std::size(*std::begin(rows)));
    std::ptrdiff_t index = 0;
    for (auto &row : rows) {
        const auto length = static_cast<std::ptrdiff_t>(std::size(row));
        if (length != made.selection_.extent[1]) // spares each even row a copy of the slice
            made.selection_ = mps_row_length(made.selection_, index, length);
        table[index++] = std::data(row);
    }
    made.kept_ = std::move(kept);
    return made;
}

template <class Source, class Array, std::size_t... Dim>
MPISLICE_INLINE auto slice_of_multi_array(Array &array, std::index_sequence<Dim...>)
{
    auto *first = array.origin() + ((array.index_bases()[Dim] * array.strides()[Dim]) + ...);
    bool is_row_major = true;
    std::ptrdiff_t stride = 1;
    for (std::size_t dim = sizeof...(Dim); dim-- > 0;) {
        is_row_major &= array.shape()[dim] == 1 || array.strides()[dim] == stride;
        stride *= static_cast<std::ptrdiff_t>(array.shape()[dim]);
    }
    const unsigned flags = (is_row_major || stride == 0 ? 0U : unsigned{MPS_NOT_ROW_MAJOR}) |
                           (is_owning_multi_array<plain<Array>> ? 0U : unsigned{MPS_CLAIMED});
    return make_slice<Source, std::remove_pointer_t<decltype(first)>>(
        first, "the multi_array", flags, MPS_UNKNOWN_ROOM, array.shape()[Dim]...);
}

} // namespace detail

// All of a scalar, a C array, a std::array, a std::vector (its size(), never its capacity), a
// std::span, a row-major boost::multi_array, a vector of equally long vectors, or a C slice.
// Fixed-size arrays nest inside any of them. Every call does this to its arguments.
template <class Source>
MPISLICE_INLINE auto whole(Source &&source)
{
    using namespace detail;
    using object = std::remove_reference_t<Source>;
    if constexpr (is_slice<plain<Source>>) {
        return plain<Source>(std::forward<Source>(source));
    } else if constexpr (std::is_same_v<plain<Source>, mps_slice>) {
        return slice<>(source, {}, false);
    } else if constexpr (std::is_same_v<plain<Source>, none_t>) {
        return slice<>();
    } else if constexpr (std::is_pointer_v<object>) {
        static_assert(never<Source>, "a pointer has no size; use ms::view(pointer, extents...)");
        return slice<>();
    } else if constexpr (is_multi_array<object>) {
        return slice_of_multi_array<Source>(source,
                                            std::make_index_sequence<object::dimensionality>());
    } else if constexpr (!is_sequence<Source>) {
        return make_slice<Source, object>(std::addressof(source), "the value", 0, MPS_UNKNOWN_ROOM);
    } else if constexpr (is_sequence<element_in<item_in<object>>> && is_sequence<item_in<object>>) {
        return slice_of_rows<Source>(source);
    } else {
        using facts = sequence<plain<Source>>;
        return make_slice<Source, item_in<object>>(std::data(source), facts::name, facts::flags,
                                                   MPS_UNKNOWN_ROOM, std::size(source));
    }
}

// A pointer or a flat container, seen as a row-major array with these leading extents. Refused:
// extents that need more than the container's size(), or than the allocation if that is known.
template <class Source, class... Extents>
MPISLICE_INLINE auto view(Source &&source, Extents... extents)
{
    using namespace detail;
    static_assert(sizeof...(Extents) > 0, "ms::view needs at least one extent");
    if constexpr (std::is_pointer_v<plain<Source>>) {
        auto *const first = source;
        return make_slice<Source, std::remove_pointer_t<plain<Source>>>(
            first, "the view", MPS_CLAIMED, MPS_ROOM_(first), extents...);
    } else {
        static_assert(is_sequence<Source>,
                      "ms::view needs a pointer, an array, a vector or a span");
        using item = item_in<std::remove_reference_t<Source>>;
        return make_slice<Source, item>(std::data(source), "the view", MPS_CLAIMED,
                                        std::size(source) * sizeof(item), extents...);
    }
}

// A double ** or the like, each row allocated on its own. The table is borrowed until the posting
// call returns.
template <class Item>
MPISLICE_INLINE auto row_ptrs(Item *const *table, std::ptrdiff_t rows, std::ptrdiff_t cols)
{
    return detail::make_slice<Item &, Item>(table, "the table of rows", MPS_CLAIMED | MPS_ROW_TABLE,
                                            MPS_ROOM_(table), rows, cols);
}

// Gives the elements a committed datatype of your own, whose extent must be their size.
template <class Source>
MPISLICE_INLINE auto typed(Source &&source, MPI_Datatype element)
{
    auto all = mpislice::whole(std::forward<Source>(source));
    using untyped = decltype(all);
    return slice<typename untyped::element_type, untyped::traits & detail::of_temporary>(
        mps_typed(all.selection_, element), std::move(all.kept_), true);
}

template <class T, unsigned Traits>
template <class Source, class>
slice<T, Traits>::slice(Source &&source)
{
    auto all = mpislice::whole(std::forward<Source>(source));
    using given = typename decltype(all)::element_type;
    static_assert(std::is_void_v<T> || std::is_same_v<detail::plain<Source>, none_t> ||
                      std::is_same_v<T, given> || std::is_same_v<T, const given>,
                  "the slice's element type differs, or it would lose its const");
    static_assert((decltype(all)::traits & ~Traits) == 0,
                  "a slice of a temporary, or of elements with no datatype, cannot be kept");
    selection_ = std::is_void_v<T> ? all.c_slice() : all.selection_;
    kept_ = std::move(all.kept_);
    is_typed_ = all.is_typed_;
}

namespace detail {

template <class Source>
using slice_of = decltype(mpislice::whole(std::declval<Source>()));

// A call borrows a slice that it is given, which spares it a copy and a reference count.
template <class Source>
MPISLICE_INLINE decltype(auto) to_read(Source &&source)
{
    if constexpr (is_slice<plain<Source>>)
        return std::as_const(source);
    else
        return mpislice::whole(std::forward<Source>(source));
}

template <class Target>
MPISLICE_INLINE decltype(auto) to_write(Target &&target)
{
    static_assert(!std::is_const_v<typename slice_of<Target>::element_type>,
                  "cannot receive into const");
    static_assert(!(slice_of<Target>::traits & of_temporary), "cannot receive into a temporary");
    return to_read(std::forward<Target>(target));
}

template <class Source>
MPISLICE_INLINE decltype(auto) to_hold(Source &&source)
{
    static_assert(!(slice_of<Source>::traits & of_temporary),
                  "a temporary would be gone before the request completes");
    return to_read(std::forward<Source>(source));
}

} // namespace detail
} // namespace mpislice

#endif
