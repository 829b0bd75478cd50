/* Reads an expression's dimensions, element type and constness in C. */
#ifndef MPISLICE_DETAIL_TYPE_FACTS_C_H
#define MPISLICE_DETAIL_TYPE_FACTS_C_H

/* The comma operator turns an array into a pointer and leaves every other type alone. */
#define MPS_IS_ARRAY_(x) (!__builtin_types_compatible_p(__typeof__(x), __typeof__((void)0, (x))))
#define MPS_IS_POINTER_(x)                                                                         \
    (__builtin_classify_type(x) == __builtin_classify_type((void *)0) && !MPS_IS_ARRAY_(x))

/* From a pointer to an array, a pointer to its first member; any other pointer is unchanged. */
#define MPS_INWARD_(p) __builtin_choose_expr(MPS_IS_ARRAY_(*(p)), *(p), (p))

/* clang-format off */
#define MPS_ELEMENT_OF_(x)                                                                         \
    _Generic((x),                                                                                  \
        char: MPS_CHAR, signed char: MPS_SIGNED_CHAR, unsigned char: MPS_UNSIGNED_CHAR,            \
        short: MPS_SHORT, unsigned short: MPS_UNSIGNED_SHORT,                                      \
        int: MPS_INT, unsigned: MPS_UNSIGNED,                                                      \
        long: MPS_LONG, unsigned long: MPS_UNSIGNED_LONG,                                          \
        long long: MPS_LONG_LONG, unsigned long long: MPS_UNSIGNED_LONG_LONG,                      \
        float: MPS_FLOAT, double: MPS_DOUBLE, long double: MPS_LONG_DOUBLE, _Bool: MPS_BOOL,       \
        float _Complex: MPS_FLOAT_COMPLEX, double _Complex: MPS_DOUBLE_COMPLEX,                    \
        long double _Complex: MPS_LONG_DOUBLE_COMPLEX,                                             \
        default: MPS_STRUCT)
/* clang-format on */

/* Named steps keep the expansion linear. Only their types are used: the slice's address is taken
 * outside this block, where a compound literal lives long enough. */
#define MPS_FACTS_(x, least, most, complaint)                                                      \
    __extension__({                                                                                \
        __auto_type mps_0_ = &(x);                                                                 \
        __auto_type mps_1_ = MPS_INWARD_(mps_0_);                                                  \
        __auto_type mps_2_ = MPS_INWARD_(mps_1_);                                                  \
        __auto_type mps_3_ = MPS_INWARD_(mps_2_);                                                  \
        __auto_type mps_4_ = MPS_INWARD_(mps_3_);                                                  \
        enum {                                                                                     \
            mps_dims_ = MPS_IS_ARRAY_(*mps_0_) + MPS_IS_ARRAY_(*mps_1_) + MPS_IS_ARRAY_(*mps_2_) + \
                        MPS_IS_ARRAY_(*mps_3_) + MPS_IS_ARRAY_(*mps_4_)                            \
        };                                                                                         \
        _Static_assert(mps_dims_ >= (least) && mps_dims_ <= (most), complaint);                    \
        _Static_assert(!MPS_IS_POINTER_(*mps_4_), MPS_NO_POINTERS_);                               \
        _Static_assert(!__builtin_types_compatible_p(__typeof__(*mps_4_), void),                   \
                       "a void * has no element type; cast it");                                   \
        (mps_type_facts_){                                                                         \
            MPS_ELEMENT_OF_(*mps_4_),                                                              \
            __builtin_types_compatible_p(__typeof__(mps_4_), const __typeof__(*mps_4_) *) *        \
                MPS_READ_ONLY,                                                                     \
            mps_dims_,                                                                             \
            {sizeof *mps_0_, sizeof *mps_1_, sizeof *mps_2_, sizeof *mps_3_, sizeof *mps_4_}};     \
    })

/* 0, if `x` is a pointer. */
#define MPS_POINTER_(x)                                                                            \
    __extension__({                                                                                \
        _Static_assert(MPS_IS_POINTER_(x), MPS_NO_TABLE_);                                         \
        0;                                                                                         \
    })

#define MPS_EXTENTS_(...) ((const ptrdiff_t[]){__VA_ARGS__})

#endif
