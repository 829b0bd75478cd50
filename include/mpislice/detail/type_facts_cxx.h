/* Reads an expression's dimensions, element type and constness in C++, so that C code that uses
 * slices still compiles while it is ported. C++11 is enough for it. */
#ifndef MPISLICE_DETAIL_TYPE_FACTS_CXX_H
#define MPISLICE_DETAIL_TYPE_FACTS_CXX_H

#include <complex>
#include <cstddef>
#include <type_traits>

template <class T, bool = std::is_enum<T>::value>
struct mps_element_table_ : std::integral_constant<mps_element, MPS_STRUCT> {
};

/* An enum travels as its underlying type, as it does in C. */
template <class T>
struct mps_element_table_<T, true> : mps_element_table_<typename std::underlying_type<T>::type> {
};

#define MPS_ELEMENT_IS_(type, element)                                                             \
    template <>                                                                                    \
    struct mps_element_table_<type> : std::integral_constant<mps_element, element> {               \
    }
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
__extension__ typedef float _Complex mps_float_complex_;
__extension__ typedef double _Complex mps_double_complex_;
__extension__ typedef long double _Complex mps_long_double_complex_;
MPS_ELEMENT_IS_(mps_float_complex_, MPS_FLOAT_COMPLEX);
MPS_ELEMENT_IS_(mps_double_complex_, MPS_DOUBLE_COMPLEX);
MPS_ELEMENT_IS_(mps_long_double_complex_, MPS_LONG_DOUBLE_COMPLEX);
MPS_ELEMENT_IS_(wchar_t, MPS_WCHAR);
#if __cplusplus >= 201703L
MPS_ELEMENT_IS_(std::byte, MPS_BYTE);
#endif
#undef MPS_ELEMENT_IS_

/* The mps_element of a C++ type. */
template <class T>
constexpr mps_element mps_element_of()
{
    return mps_element_table_<typename std::remove_cv<T>::type>::value;
}

template <class T>
using mps_less_one_ = typename std::remove_extent<T>::type;

template <class Expression, int Least, int Most,
          class T = typename std::remove_reference<Expression>::type,
          int Dims = static_cast<int>(std::rank<T>::value)>
constexpr mps_type_facts_ mps_facts_of_()
{
    using element = typename std::remove_all_extents<T>::type;
    using less_2 = mps_less_one_<mps_less_one_<T>>;
    static_assert(Dims >= Least, "MPS_ARRAY needs a real array; for a pointer, use MPS_PTR");
    static_assert(
        Dims <= Most,
        "a slice has at most 4 dimensions; MPS_PTR needs an extent, and MPS_VALUE has none");
    static_assert(!std::is_pointer<element>::value,
                  "pointers cannot be elements; for a table of rows, use MPS_ROW_PTRS");
    return {mps_element_of<element>(),
            std::is_const<element>::value ? unsigned{MPS_READ_ONLY} : 0U,
            Dims,
            {sizeof(T), sizeof(mps_less_one_<T>), sizeof(less_2), sizeof(mps_less_one_<less_2>),
             sizeof(element)}};
}

template <class T>
constexpr unsigned mps_pointer_()
{
    static_assert(std::is_pointer<typename std::remove_reference<T>::type>::value,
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

#define MPS_FACTS_(x, least, most, complaint) mps_facts_of_<decltype((x)), least, most>()
#define MPS_POINTER_(x) mps_pointer_<decltype(x)>()
#define MPS_EXTENTS_(...) (mps_extents_(__VA_ARGS__).values)

#endif
