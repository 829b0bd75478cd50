#include "slice/wording.h"

#include "slice/element.h"
#include "slice/rows.h"

#include <string.h>

static const char *name_of(const mps_slice *s)
{
    return s->name ? s->name : "an unnamed array";
}

void say_array(text *t, const mps_slice *s)
{
    if (s->element_size == 0) {
        say(t, "MPS_NONE, which is empty");
        return;
    }
    const bool is_struct = s->element == MPS_STRUCT || s->element > MPS_BYTE;
    const char *type = named_types[is_struct ? MPS_STRUCT : s->element].name;
    const char *article = strchr("iu", type[0]) ? "an" : "a";
    say(t, "%.120s, %s %s", name_of(s), (s->flags & MPS_READ_ONLY) ? "a const" : article, type);
    const bool is_empty = !s->extent[0] || !s->extent[1] || !s->extent[2] || !s->extent[3];
    for (int d = 0; d < s->dims; d++) {
        if (is_empty && s->extent[d] == MPS_UNKNOWN_EXTENT)
            say(t, "[]");
        else
            say(t, "[%td]", s->extent[d]);
    }
    if (is_struct)
        say(t, s->dims ? " of %zu-byte elements" : " of %zu bytes", s->element_size);
    if (is_table(s))
        say(t, " of row pointers");
}

static const char *unit_of(const mps_slice *s, int dim)
{
    if (dim == 0)
        return s->dims == 1 ? "element" : "row";
    return dim == 1 ? "column" : "position";
}

static void say_range(text *t, const mps_slice *s, int dim, mps_range range)
{
    say(t, "%ss [%td, %td)", unit_of(s, dim), range.lo, range.hi);
    if (dim > 1)
        say(t, " in dimension %d", dim);
}

static mps_range window_of(const mps_slice *s, int dim)
{
    return (mps_range){s->start[dim], s->start[dim] + s->length[dim]};
}

static bool is_whole(const mps_slice *s, int dim)
{
    return s->length[dim] == s->extent[dim];
}

static void say_window(text *t, const mps_slice *s)
{
    const char *separator = "";
    for (int d = 0; d < s->dims; d++) {
        if (is_whole(s, d))
            continue;
        say(t, "%s", separator);
        say_range(t, s, d, window_of(s, d));
        separator = ", ";
    }
    if (*separator)
        say(t, " of ");
    say_array(t, s);
}

void say_slice(text *t, const mps_slice *s)
{
    /* The list itself is not read: by the time a request fails it may be gone. */
    if (s->flags & MPS_HAS_RUNS_) {
        say_count(t, s->run_count, "run");
        say(t, " of ");
    }
    say_window(t, s);
}

void say_element_at(text *t, const mps_slice *s, const char *at)
{
    if (is_table(s) || s->dims == 0) {
        say(t, "the element at %p", (const void *)at);
        return;
    }
    size_t index[MPS_MAX_DIMS];
    size_t flat = (size_t)(at - (const char *)s->base) / s->element_size;
    for (int d = s->dims - 1; d >= 0; d--) {
        index[d] = flat % (size_t)s->extent[d];
        flat /= (size_t)s->extent[d];
    }
    say(t, "element ");
    for (int d = 0; d < s->dims; d++)
        say(t, "[%zu]", index[d]);
}

static ptrdiff_t saturating_sum(ptrdiff_t start, ptrdiff_t offset)
{
    ptrdiff_t sum;
    return __builtin_add_overflow(start, offset, &sum) ? PTRDIFF_MAX : sum;
}

static void draw(problem *p, const mps_slice *s)
{
    p->has_picture = s->dims > 0;
    p->picture = (mps_picture){.name = name_of(s), .dims = s->dims};
    for (int d = 0; d < s->dims; d++) {
        p->picture.extents[d] = s->extent[d];
        p->picture.asked[d] = window_of(s, d);
    }
}

/* A range that overruns a slice of a slice may well lie inside the array, so the picture's frame
 * is then the slice. */
static void draw_range(problem *p, const mps_slice *s, int dim, mps_range asked)
{
    draw(p, s);
    const mps_range in_array = {saturating_sum(s->start[dim], asked.lo),
                                saturating_sum(s->start[dim], asked.hi)};
    p->picture.asked[dim] = in_array;
    if (!is_whole(s, dim) && in_array.lo >= 0 && in_array.hi <= s->extent[dim]) {
        p->picture.name = "the slice";
        p->picture.extents[dim] = s->length[dim];
        p->picture.asked[dim] = asked;
    }
    if (dim > 0 && (s->flags & MPS_HAS_RUNS_)) /* no one range stands for those rows */
        p->picture = (mps_picture){.name = p->picture.name,
                                   .unit = dim == 1 ? "columns" : "positions",
                                   .dims = 1,
                                   .extents = {p->picture.extents[dim]},
                                   .asked = {p->picture.asked[dim]}};
}

void explain_range(problem *p, const mps_slice *s, int dim, mps_range asked)
{
    text *t = begin_problem(p, MPS_KIND_EXTENT, MPI_ERR_COUNT);
    const char *whole = is_whole(s, dim) ? "it" : "that slice";
    const char *unit = unit_of(s, dim);
    say_range(t, s, dim, asked);
    say(t, " of ");
    say_window(t, s);
    if (asked.hi < asked.lo) {
        say(t, ", are reversed: they end ");
        say_count(t, (size_t)asked.lo - (size_t)asked.hi, unit);
        say(t, " before they start");
    } else {
        say(t, ",");
        if (asked.lo < 0) {
            say(t, " start ");
            say_count(t, 0 - (size_t)asked.lo, unit);
            say(t, " before %s%s", whole, asked.hi > s->length[dim] ? " and" : "");
        }
        if (asked.hi > s->length[dim]) {
            say(t, " end ");
            say_count(t, (size_t)(asked.hi - s->length[dim]), unit);
            say(t, " past %s", whole);
        }
    }
    if (asked.lo == -1 && asked.hi == -1)
        say(t, "; mps_share gives this range for a share that does not exist");
    draw_range(p, s, dim, asked);
}

void explain_flaw(problem *p, const mps_slice *s)
{
    if (s->flaw == MPS_BAD_RANGE_) {
        explain_range(p, s, s->flaw_dim, s->asked);
        return;
    }
    text *t = begin_problem(p, MPS_KIND_ARGUMENT, MPI_ERR_ARG);
    switch (s->flaw) {
    case MPS_NO_SUCH_DIM_:
        p->kind = MPS_KIND_EXTENT;
        p->error_class = MPI_ERR_DIMS;
        say(t, "dimension %d was selected from ", s->flaw_dim);
        say_array(t, s);
        say(t, ", which has ");
        say_count(t, s->dims, "dimension");
        break;
    case MPS_ROWS_AFTER_RUNS_:
        say(t, "rows were selected from ");
        say_slice(t, s);
        say(t, "; select rows before mps_runs, not after");
        break;
    case MPS_UNEVEN_ROW_:
        p->kind = MPS_KIND_EXTENT;
        p->error_class = MPI_ERR_COUNT;
        say(t, "row %td of ", s->asked.lo);
        say_array(t, s);
        say(t, ", has ");
        say_count(t, (size_t)s->asked.hi, "element");
        say(t, ", not %td; the rows must be equally long", s->extent[1]);
        break;
    case MPS_BAD_ORDER_:
        say_array(t, s);
        say(t, ", is not stored in contiguous row-major order");
        break;
    default:
        say(t, "%.120s was described with %d dimensions; a slice has at most %d", name_of(s),
            s->flaw_dim, MPS_MAX_DIMS);
    }
}

void explain_claim(problem *p, const mps_slice *s, size_t bytes, size_t room, const char *object)
{
    text *t = begin_problem(p, MPS_KIND_EXTENT, MPI_ERR_BUFFER);
    say_array(t, s);
    say(t, ", claims %zu bytes, but %s has %zu from there: ", bytes, object, room);
    say_count(t, bytes - room, "byte");
    say(t, " too few");
    p->has_picture = true;
    p->picture = (mps_picture){.name = name_of(s),
                               .unit = "bytes",
                               .dims = 1,
                               .extents = {(ptrdiff_t)room},
                               .asked = {{0, (ptrdiff_t)bytes}}};
}
