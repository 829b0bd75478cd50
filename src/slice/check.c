#include "slice/check.h"

#include "slice/overlap.h"
#include "slice/rows.h"
#include "slice/tool.h"
#include "slice/wording.h"

COLD static text *begin_with_array(const mps_slice *s, mps_kind kind, int error_class, problem *p)
{
    text *t = begin_problem(p, kind, error_class);
    say_array(t, s);
    return t;
}

COLD static bool has_negative_extent(const mps_slice *s, problem *p)
{
    for (int d = 0; d < s->dims; d++) {
        if (s->extent[d] < 0) {
            say(begin_with_array(s, MPS_KIND_ARGUMENT, MPI_ERR_COUNT, p),
                ", has the negative extent %td in dimension %d", s->extent[d], d);
            return true;
        }
    }
    return false;
}

/* Gives the size of the whole array. Dimensions that a slice lacks have extent 1. */
static inline bool check_shape(const mps_slice *s, size_t *bytes, problem *p)
{
    const ptrdiff_t *extent = s->extent;
    if (s->flaw != MPS_SOUND_ || (extent[0] | extent[1] | extent[2] | extent[3]) < 0) {
        if (!has_negative_extent(s, p))
            explain_flaw(p, s);
        return false;
    }
    ptrdiff_t size;
    bool overflows = __builtin_mul_overflow(s->element_size, extent[3], &size);
    overflows |= __builtin_mul_overflow(size, extent[2], &size);
    overflows |= __builtin_mul_overflow(size, extent[1], &size);
    overflows |= __builtin_mul_overflow(size, extent[0], &size);
    if (overflows && extent[0] && extent[1] && extent[2]) {
        say(begin_with_array(s, MPS_KIND_EXTENT, MPI_ERR_COUNT, p),
            ", is so large that its size in bytes overflows");
        return false;
    }
    *bytes = (size_t)size;
    return true;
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

/* Lays out one row, and returns the offset of its first selected byte. */
static inline size_t lay_out_row(const mps_slice *s, layout *l)
{
    size_t offset = 0;
    size_t stride = s->element_size;
    size_t count = 1;
    l->pattern.chunk = stride;
    l->pattern.depth = 0;
    for (int d = s->dims - 1; d > 0; d--) {
        const size_t length = (size_t)s->length[d];
        offset += (size_t)s->start[d] * stride;
        count *= length;
        add_loop(&l->pattern, length, stride);
        stride *= (size_t)s->extent[d];
    }
    l->count = count;
    l->row_stride = stride;
    return offset;
}

static inline void lay_out_window(const mps_slice *s, size_t offset, layout *l)
{
    add_loop(&l->pattern, (size_t)s->length[0], l->row_stride);
    l->count *= (size_t)s->length[0];
    l->bytes = l->count * s->element_size;
    l->lowest = (uintptr_t)s->base + offset + (size_t)s->start[0] * l->row_stride;
    l->start = (char *)l->lowest;
    l->end = l->lowest + span_of(&l->pattern);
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

bool check_slice(const mps_slice *s, purpose use, layout *l, scratch *memory, problem *p)
{
    const bool is_table = s->flags & MPS_ROW_TABLE;
    size_t array_bytes;
    if (!check_shape(s, &array_bytes, p) || (is_table && !check_claim_of_table(s, p)))
        return false;

    l->slice = s;
    l->pieces = NULL;
    l->ascends = true;
    const size_t offset = lay_out_row(s, l);
    const size_t row_bytes = l->row_stride;
    if (!has_listed_rows(s))
        lay_out_window(s, offset, l);
    else if (!lay_out_rows(s, offset, l, memory, p))
        return false;

    if (!resolve_element(s, l->count == 0, &l->element, p))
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
    return (is_table ? check_claims_of_rows(s, row_bytes, p) : check_claim(s, array_bytes, p)) &&
           (use == TO_READ || check_writable(l, memory, p));
}
