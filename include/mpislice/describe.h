/* Describing memory. Each macro notes the element type, its constness and the expression's text.
 * They work in C and in C++. Their arguments must have no side effects. Pointers as elements do
 * not compile, nor do more than 4 dimensions.
 *
 *   MPS_ARRAY(a)                  A real array, in C a VLA too. A pointer does not compile.
 *   MPS_PTR(p, n0, ...)           A pointer, and the leading extents that its type lacks:
 *                                     double *p       MPS_PTR(p, rows, cols)
 *                                     double (*p)[8]  MPS_PTR(p, rows)
 *                                 A claim larger than the allocation is refused, when the
 *                                 compiler or `mpislice run` knows the allocation.
 *   MPS_ROW_PTRS(pp, rows, cols)  A double ** or the like, each row allocated on its own. The
 *                                 table is borrowed until the posting call returns.
 *   MPS_VALUE(x)                  One scalar or struct.
 */
#ifndef MPISLICE_DESCRIBE_H
#define MPISLICE_DESCRIBE_H

#include <mpislice/slice.h>

#if defined(__clang__) || __GNUC__ >= 12
#define MPS_ROOM_(p) __builtin_dynamic_object_size(MPS_ADDRESS_(p), 0)
#else
#define MPS_ROOM_(p) __builtin_object_size(MPS_ADDRESS_(p), 0)
#endif

/* Private: what a C type says of itself. sizes[d] is the size of the type less d dimensions. */
typedef struct {
    mps_element element;
    unsigned flags;
    int dims;
    size_t sizes[MPS_MAX_DIMS + 1];
} mps_type_facts_;

MPS_INLINE ptrdiff_t mps_extent_(const mps_type_facts_ *type, int leading_count,
                                 const ptrdiff_t *leading, int dim)
{
    if (dim < leading_count)
        return leading[dim];
    const size_t inner = type->sizes[dim - leading_count + 1];
    return inner ? MPS_CAST_(ptrdiff_t, type->sizes[dim - leading_count] / inner)
                 : MPS_UNKNOWN_EXTENT;
}

MPS_DOES_NOT_READ_(1)
MPS_INLINE mps_slice mps_from_type_(const volatile void *base, const char *name, unsigned flags,
                                    size_t room, int leading_count, const ptrdiff_t *leading,
                                    mps_type_facts_ type)
{
    const ptrdiff_t extents[MPS_MAX_DIMS] = {mps_extent_(&type, leading_count, leading, 0),
                                             mps_extent_(&type, leading_count, leading, 1),
                                             mps_extent_(&type, leading_count, leading, 2),
                                             mps_extent_(&type, leading_count, leading, 3)};
#ifdef __cplusplus
    const void *const start = const_cast<const void *>(base);
#else
    const void *const start = (const void *)(uintptr_t)base; /* past -Wcast-qual */
#endif
    return mps_describe(start, name, type.element, type.sizes[MPS_MAX_DIMS], flags | type.flags,
                        leading_count + type.dims, extents, room);
}

#ifdef __cplusplus
extern "C++" {
#include <mpislice/detail/type_facts_cxx.h>
}
#else
#include <mpislice/detail/type_facts_c.h>
#endif

/* Variadic where a compound literal's commas may be in the argument. */
#define MPS_ARRAY(...)                                                                             \
    mps_from_type_((__VA_ARGS__), #__VA_ARGS__, 0, MPS_UNKNOWN_ROOM, 0, NULL,                      \
                   MPS_FACTS_((__VA_ARGS__), 1, MPS_MAX_DIMS,                                      \
                              "MPS_ARRAY needs a real array of 1 to 4 dimensions; "                \
                              "for a pointer, use MPS_PTR"))

#define MPS_PTR(p, ...)                                                                            \
    mps_from_type_(                                                                                \
        (p), #p, MPS_CLAIMED, MPS_ROOM_(p), MPS_HOW_MANY_(__VA_ARGS__), MPS_EXTENTS_(__VA_ARGS__), \
        MPS_FACTS_(*(p), 0,                                                                        \
                   (sizeof #__VA_ARGS__ > 1 ? MPS_MAX_DIMS : 0) - MPS_HOW_MANY_(__VA_ARGS__),      \
                   "MPS_PTR needs an extent, and describes at most 4 dimensions"))

/* The conditional gives a row's type without reading the table, which may be null. */
#define MPS_ROW_PTRS(pp, rows, cols)                                                               \
    mps_from_type_(                                                                                \
        (pp), #pp, MPS_CLAIMED | MPS_ROW_TABLE | MPS_POINTER_(*(pp)), MPS_ROOM_(pp), 2,            \
        MPS_EXTENTS_(rows, cols),                                                                  \
        MPS_FACTS_(*(1 ? NULL : *(pp)), 0, 2, "MPS_ROW_PTRS describes at most 4 dimensions"))

#define MPS_VALUE(...)                                                                             \
    mps_from_type_(                                                                                \
        &(__VA_ARGS__), #__VA_ARGS__, 0, MPS_UNKNOWN_ROOM, 0, NULL,                                \
        MPS_FACTS_((__VA_ARGS__), 0, 0, "MPS_VALUE needs one value; for an array, use MPS_ARRAY"))

#define MPS_HOW_MANY_(...) MPS_SEVENTH_(__VA_ARGS__, 6, 5, 4, 3, 2, 1, 0)
#define MPS_SEVENTH_(a, b, c, d, e, f, g, ...) g

#define MPS_NO_POINTERS_ "pointers cannot be elements; for a table of rows, use MPS_ROW_PTRS"
#define MPS_NO_TABLE_ "MPS_ROW_PTRS needs a table of pointers; for a 2D array, use MPS_ARRAY"

#endif
