/* The inline part of the slice checker. It accepts the commonest slices and refuses none: whatever
 * is in doubt here is decided in check.c. */
#ifndef MPISLICE_SLICE_STRIP_H
#define MPISLICE_SLICE_STRIP_H

#include "slice/check.h"
#include "slice/tool.h"

ALWAYS_INLINE bool is_flawed(const mps_slice *s)
{
    return UNLIKELY(s->flaw != MPS_SOUND_) ||
           UNLIKELY((s->extent[0] | s->extent[1] | s->extent[2] | s->extent[3]) < 0);
}

/* Most parts of a sparse all-to-all are MPS_NONE. */
ALWAYS_INLINE bool is_none(const mps_slice *s)
{
    return s->element_size == 0 && s->length[0] == 0 && s->element == MPS_STRUCT && s->flags == 0 &&
           !is_flawed(s);
}

/* `dims` is a constant that is at least the slice's own, so that the loop unrolls. Dimensions that
 * a slice lacks have extent 1. False if the size overflows. */
ALWAYS_INLINE bool size_of_array(const mps_slice *s, int dims, ptrdiff_t *size)
{
    *size = (ptrdiff_t)s->element_size;
#pragma GCC unroll 4
    for (int d = dims - 1; d >= 0; d--)
        if (UNLIKELY(__builtin_mul_overflow(*size, s->extent[d], size)))
            return false;
    return true;
}

/* Whether the array has built-in elements, and nothing is wrong with it or with the window. */
ALWAYS_INLINE bool is_ordinary(const mps_slice *s, int dims, purpose use)
{
    const unsigned unusual = MPS_ROW_TABLE | (use == TO_WRITE ? MPS_READ_ONLY : 0);
    ptrdiff_t size;
    return !is_flawed(s) && LIKELY(!(s->flags & unusual)) && has_named_element(s) &&
           size_of_array(s, dims, &size) &&
           LIKELY(s->base && (size_t)size <= s->room && !attached_tool.overruns);
}

/* `rows` stretches of `width` bytes. It fits in registers, as a layout does not. */
typedef struct {
    char *start;
    size_t rows, width, stride;
    size_t count, bytes;
} strip;

ALWAYS_INLINE char *const *selected_rows(const mps_slice *s)
{
    return (char *const *)s->base + s->start[0];
}

/* Whether the checker, too, would get as far as reading a table's runs or its pointers. */
ALWAYS_INLINE bool has_readable_rows(const mps_slice *s, int dims)
{
    ptrdiff_t bytes;
    for (int d = 0; d < dims; d++)
        if (UNLIKELY(s->length[d] <= 0))
            return false;
    return !is_flawed(s) && s->base && !attached_tool.overruns && size_of_array(s, dims, &bytes) &&
           bytes > 0 && (size_t)s->extent[0] <= s->room / sizeof(char *);
}

/* The one row that is selected from a table without runs, if nothing is wrong with either;
 * otherwise 0. */
ALWAYS_INLINE uintptr_t lone_row_of_table(const mps_slice *s, purpose use)
{
    const bool is_sound = (s->flags & MPS_ROW_TABLE) && s->length[0] == 1 &&
                          !(use == TO_WRITE && (s->flags & MPS_READ_ONLY)) &&
                          has_named_element(s) && has_readable_rows(s, 2);
    return is_sound ? (uintptr_t)*selected_rows(s) : 0;
}

/* Whether a slice is an ordinary window of one or two dimensions that is not empty, or such a
 * window on one row of a table. */
ALWAYS_INLINE bool is_strip(const mps_slice *s, purpose use, strip *found)
{
    if (s->dims > 2 || (s->flags & MPS_HAS_RUNS_))
        return false;
    const size_t size = s->element_size;
    uintptr_t first_row;
    found->stride = (size_t)s->extent[1] * size;
    if (LIKELY(is_ordinary(s, 2, use)))
        first_row = (uintptr_t)s->base + (size_t)s->start[0] * found->stride;
    else if (!(first_row = lone_row_of_table(s, use)))
        return false;
    found->rows = (size_t)s->length[0];
    found->width = (size_t)s->length[1] * size;
    found->count = found->rows * (size_t)s->length[1];
    found->bytes = found->rows * found->width;
    found->start = (char *)(first_row + (size_t)s->start[1] * size);
    return LIKELY(found->count > 0);
}

ALWAYS_INLINE bool has_gaps(const strip *s)
{
    return s->width != s->stride && s->rows > 1;
}

ALWAYS_INLINE uintptr_t end_of(const strip *s)
{
    return (uintptr_t)s->start + (s->rows - 1) * s->stride + s->width;
}

ALWAYS_INLINE void lay_out_strip(const mps_slice *s, const strip *found, layout *l)
{
    set_named_element(s, &l->element);
    l->slice = s;
    l->count = found->count;
    l->bytes = found->bytes;
    l->start = found->start;
    l->pattern.chunk = has_gaps(found) ? found->width : found->bytes;
    l->pattern.depth = has_gaps(found);
    l->pattern.loops[0] = (loop){found->rows, found->stride};
    l->lowest = (uintptr_t)found->start;
    l->end = end_of(found);
    l->ascends = true;
    l->row_stride = found->stride;
    l->pieces = NULL;
}

#endif
