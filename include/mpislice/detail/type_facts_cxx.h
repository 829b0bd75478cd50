/* Reads an expression's dimensions, element type and constness in C++, so that C code that uses
 * slices still compiles while it is ported. */
#ifndef MPISLICE_DETAIL_TYPE_FACTS_CXX_H
#define MPISLICE_DETAIL_TYPE_FACTS_CXX_H

#include <complex>
#include <cstddef>
#include <type_traits>

template <class T>
inline constexpr mps_element mps_element_table_ = MPS_STRUCT;

#define MPS_ELEMENT_IS_(type, element)                                                             \
    template <>                                                                                    \
    inline constexpr mps_element mps_element_table_<type> = element
MPS_ELEMENT_IS_(char, MPS_CHAR);
MPS_ELEMENT_IS_(signed char, MPS_SIGNED_CHAR);
MPS_ELEMENT_IS_(unsigned char, MPS_UNSIGNED_CHAR);
MPS_ELEMENT_IS_(short, MPS_SHORT);
MPS_ELEMENT_IS_(unsigned short, MPS_UNSIGNED_SHORT);
MPS_ELEMENT_IS_(int, MPS_INT);
MPS_ELEMENT_IS_(unsigned, MPS_UNSIGNED);
MPS_ELEMENT_IS_(long, MPS_LONG);
MPS_ELEMENT_IS_(unsigned long, MPS_UNSIGNED_LONG);
MPS_ELEMENT_IS_(long long, MPS_LONG_LONG);
MPS_ELEMENT_IS_(unsigned long long, MPS_UNSIGNED_LONG_LONG);
MPS_ELEMENT_IS_(float, MPS_FLOAT);
MPS_ELEMENT_IS_(double, MPS_DOUBLE);
MPS_ELEMENT_IS_(long double, MPS_LONG_DOUBLE);
MPS_ELEMENT_IS_(bool, MPS_BOOL);
MPS_ELEMENT_IS_(std::complex<float>, MPS_FLOAT_COMPLEX);
MPS_ELEMENT_IS_(std::complex<double>, MPS_DOUBLE_COMPLEX);
MPS_ELEMENT_IS_(std::complex<long double>, MPS_LONG_DOUBLE_COMPLEX);
MPS_ELEMENT_IS_(wchar_t, MPS_WCHAR);
MPS_ELEMENT_IS_(std::byte, MPS_BYTE);
#undef MPS_ELEMENT_IS_

/* The mps_element of a C++ type. An enum travels as its underlying type, as it does in C. */
template <class T>
constexpr mps_element mps_element_of()
{
    using plain = std::remove_cv_t<T>;
    if constexpr (std::is_enum_v<plain> && !std::is_same_v<plain, std::byte>)
        return mps_element_table_<std::underlying_type_t<plain>>;
    else
        return mps_element_table_<plain>;
}

template <class T, int Least, int Most>
constexpr mps_type_facts_ mps_facts_of_()
{
    using element = std::remove_all_extents_t<T>;
    using less_1 = std::remove_extent_t<T>;
    using less_2 = std::remove_extent_t<less_1>;
    constexpr int dims = static_cast<int>(std::rank_v<T>);
    static_assert(dims >= Least, "MPS_ARRAY needs a real array; for a pointer, use MPS_PTR");
    static_assert(
        dims <= Most,
        "a slice has at most 4 dimensions; MPS_PTR needs an extent, and MPS_VALUE has none");
    static_assert(!std::is_pointer_v<element>,
                  "pointers cannot be elements; for a table of rows, use MPS_ROW_PTRS");
    return {mps_element_of<element>(),
            std::is_const_v<element> ? unsigned{MPS_READ_ONLY} : 0U,
            dims,
            {sizeof(T), sizeof(less_1), sizeof(less_2), sizeof(std::remove_extent_t<less_2>),
             sizeof(element)}};
}

template <class T>
constexpr unsigned mps_pointer_()
{
    static_assert(std::is_pointer_v<std::remove_reference_t<T>>,
                  "MPS_ROW_PTRS needs a table of pointers; for a 2D array, use MPS_ARRAY");
    return 0;
}

struct mps_extents_ {
    template <class... Integers>
    explicit mps_extents_(Integers... extents) : values{static_cast<ptrdiff_t>(extents)...}
    {
    }
    ptrdiff_t values[MPS_MAX_DIMS];
};

#define MPS_FACTS_(x, least, most, complaint)                                                      \
    mps_facts_of_<std::remove_reference_t<decltype((x))>, least, most>()
#define MPS_POINTER_(x) mps_pointer_<decltype(x)>()
#define MPS_EXTENTS_(...) (mps_extents_(__VA_ARGS__).values)

#endif
