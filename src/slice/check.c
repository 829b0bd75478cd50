#include "slice/check.h"

#include "slice/overlap.h"
#include "slice/rows.h"
#include "slice/strip.h"
#include "slice/wording.h"

COLD static text *begin_with_array(const mps_slice *s, mps_kind kind, int error_class, problem *p)
{
    text *t = begin_problem(p, kind, error_class);
    say_array(t, s);
    return t;
}

COLD static void explain_shape(const mps_slice *s, problem *p)
{
    for (int d = 0; d < s->dims; d++) {
        if (s->extent[d] < 0) {
            say(begin_with_array(s, MPS_KIND_ARGUMENT, MPI_ERR_COUNT, p),
                ", has the negative extent %td in dimension %d", s->extent[d], d);
            return;
        }
    }
    explain_flaw(p, s);
}

static bool check_shape(const mps_slice *s, size_t *bytes, problem *p)
{
    ptrdiff_t size;
    if (is_flawed(s)) {
        explain_shape(s, p);
        return false;
    }
    const bool fits = size_of_array(s, MPS_MAX_DIMS, &size) && size >= 0;
    *bytes = fits ? (size_t)size : 0;
    if (fits || !s->extent[0] || !s->extent[1] || !s->extent[2])
        return true;
    say(begin_with_array(s, MPS_KIND_EXTENT, MPI_ERR_COUNT, p),
        ", is so large that its size in bytes overflows");
    return false;
}

static bool tool_sees_overrun(const mps_slice *s, const void *start, size_t bytes, problem *p)
{
    char object[400];
    size_t room;
    if (!attached_tool.overruns(start, bytes, &room, object, sizeof object))
        return false;
    explain_claim(p, s, bytes, room, object);
    return true;
}

/* `bytes` is what the slice says lies at its base. */
static inline bool check_claim(const mps_slice *s, size_t bytes, problem *p)
{
    if (bytes > s->room) {
        explain_claim(p, s, bytes, s->room, "its allocation");
        return false;
    }
    return !(attached_tool.overruns && (s->flags & MPS_CLAIMED)) ||
           !tool_sees_overrun(s, s->base, bytes, p);
}

static bool check_claim_of_table(const mps_slice *s, problem *p)
{
    size_t bytes;
    if (__builtin_mul_overflow(s->extent[0], sizeof(void *), &bytes) || bytes > PTRDIFF_MAX)
        bytes = PTRDIFF_MAX;
    if (!s->base || s->length[0] == 0 || check_claim(s, bytes, p))
        return true;
    prefix_problem(p, "the table of row pointers");
    return false;
}

static bool check_claims_of_rows(const mps_slice *s, size_t row_bytes, problem *p)
{
    size_t rows;
    if (!attached_tool.overruns || !(s->flags & MPS_CLAIMED) || !count_rows(s, &rows))
        return true;
    row_walk walk = walk_rows(s);
    for (size_t i = 0; i < rows; i++) {
        const ptrdiff_t row = next_row(&walk);
        if (tool_sees_overrun(s, ((void *const *)s->base)[row], row_bytes, p)) {
            prefix_problem(p, "row %td", row);
            return false;
        }
    }
    return true;
}

/* Lays out `rows` rows of the slice's window, from the array's row `first_row`. */
ALWAYS_INLINE void lay_out_window(const mps_slice *restrict s, size_t first_row, size_t rows,
                                  layout *restrict l)
{
    size_t stride[MPS_MAX_DIMS];
    size_t step = s->element_size;
    size_t offset = 0, count = rows, span = step;
#pragma GCC unroll 4
    for (int d = MPS_MAX_DIMS - 1; d > 0; d--) {
        stride[d] = step;
        offset += (size_t)s->start[d] * step;
        span += ((size_t)s->length[d] - 1) * step;
        count *= (size_t)s->length[d];
        step *= (size_t)s->extent[d];
    }
    span += (rows - 1) * step;
    l->slice = s;
    l->pieces = NULL;
    l->ascends = true;
    l->row_stride = step;
    l->count = count;
    l->bytes = count * s->element_size;
    l->lowest = (uintptr_t)s->base + offset + first_row * step;
    l->start = (char *)l->lowest;
    l->end = l->lowest + span;
    l->pattern.depth = 0;
    l->pattern.chunk = span;
    if (span == l->bytes)
        return;
    l->pattern.chunk = s->element_size;
#pragma GCC unroll 4
    for (int d = MPS_MAX_DIMS - 1; d > 0; d--)
        add_loop(&l->pattern, (size_t)s->length[d], stride[d]);
    add_loop(&l->pattern, rows, step);
}

static void lay_out_nothing(layout *l)
{
    /* MPI libraries may refuse a null buffer, even with a count of 0. */
    static max_align_t nowhere;
    l->start = (char *)&nowhere;
    l->pattern.chunk = 0;
    l->pattern.depth = 0;
    l->lowest = l->end = 0;
}

bool check_writable(const layout *l, scratch *memory, problem *p)
{
    if (l->count > 0 && (l->slice->flags & MPS_READ_ONLY)) {
        say(begin_with_array(l->slice, MPS_KIND_ARGUMENT, MPI_ERR_BUFFER, p),
            ", cannot be written to");
        return false;
    }
    return l->ascends || check_no_repeats(l, memory, p);
}

ALWAYS_INLINE bool lay_out(const mps_slice *s, layout *l, size_t *row_bytes, scratch *memory,
                           problem *p)
{
    const bool is_listed = has_listed_rows(s);
    lay_out_window(s, is_listed ? 0 : (size_t)s->start[0], is_listed ? 1 : (size_t)s->length[0], l);
    *row_bytes = l->row_stride;
    return !is_listed || lay_out_rows(s, l->lowest - (uintptr_t)s->base, l, memory, p);
}

NEVER_INLINE static bool check_any_slice(const mps_slice *s, purpose use, layout *l,
                                         scratch *memory, problem *p)
{
    size_t array_bytes, row_bytes;
    if (!check_shape(s, &array_bytes, p) || (is_table(s) && !check_claim_of_table(s, p)) ||
        !lay_out(s, l, &row_bytes, memory, p) || !resolve_element(s, l->count == 0, &l->element, p))
        return false;
    if (l->count == 0) {
        lay_out_nothing(l);
        return true;
    }
    if (!s->base) {
        text *t = begin_with_array(s, MPS_KIND_ARGUMENT, MPI_ERR_BUFFER, p);
        say(t, ", is a null pointer, but the slice has ");
        say_count(t, l->count, "element");
        return false;
    }
    return (is_table(s) ? check_claims_of_rows(s, row_bytes, p) : check_claim(s, array_bytes, p)) &&
           (use == TO_READ || check_writable(l, memory, p));
}

static bool lay_out_none(const mps_slice *s, layout *l, problem *p)
{
    l->slice = s;
    l->pieces = NULL;
    l->ascends = true;
    l->count = l->bytes = l->row_stride = 0;
    lay_out_nothing(l);
    return resolve_unusual_element(s, true, &l->element, p);
}

NEVER_INLINE static bool check_other_than_strip(const mps_slice *s, purpose use, layout *l,
                                                scratch *memory, problem *p)
{
    size_t row_bytes;
    if (is_none(s))
        return lay_out_none(s, l, p);
    if (!is_ordinary(s, MPS_MAX_DIMS, use))
        return check_any_slice(s, use, l, memory, p);
    set_named_element(s, &l->element);
    if (!lay_out(s, l, &row_bytes, memory, p))
        return false;
    if (l->count == 0)
        lay_out_nothing(l);
    return use == TO_READ || check_writable(l, memory, p);
}

bool check_slice(const mps_slice *s, purpose use, layout *l, scratch *memory, problem *p)
{
    strip found;
    if (!is_strip(s, use, &found))
        return check_other_than_strip(s, use, l, memory, p);
    lay_out_strip(s, &found, l);
    return true;
}
