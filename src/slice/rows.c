#include "slice/rows.h"

#include "slice/run_list.h"
#include "slice/wording.h"

#include <string.h>

static inline bool is_outside(mps_range run, ptrdiff_t rows)
{
    return (size_t)run.lo > (size_t)run.hi || (size_t)run.hi > (size_t)rows;
}

static bool has_readable_list(const mps_slice *s)
{
    return s->run_count <= MOST_RUNS && (s->runs || s->run_count == 0);
}

bool count_rows(const mps_slice *s, size_t *rows)
{
    *rows = (size_t)s->length[0];
    if (!(s->flags & MPS_HAS_RUNS_))
        return true;
    if (!has_readable_list(s))
        return false;
    *rows = 0;
    for (size_t i = 0; i < s->run_count; i++)
        if (is_outside(s->runs[i], s->length[0]) ||
            __builtin_add_overflow(*rows, s->runs[i].hi - s->runs[i].lo, rows))
            return false;
    return true;
}

COLD static void explain_runs(const mps_slice *s, problem *p)
{
    text *t = begin_problem(p, MPS_KIND_ARGUMENT, MPI_ERR_ARG);
    say(t, "the list of ");
    say_slice(t, s);
    if (!has_readable_list(s)) {
        say(t, s->runs ? ", is longer than INT_MAX" : ", is a null pointer");
        return;
    }
    if (mps_fingerprint_(s->runs, s->run_count) != s->runs_fingerprint) {
        p->kind = MPS_KIND_LIFETIME;
        say(t, ", has changed since mps_runs was given it");
        return;
    }
    for (size_t i = 0; i < s->run_count; i++) {
        if (is_outside(s->runs[i], s->length[0])) {
            explain_range(p, s, 0, s->runs[i]);
            prefix_problem(p, "runs[%zu] of %zu", i, s->run_count);
            return;
        }
    }
    p->kind = MPS_KIND_EXTENT;
    p->error_class = MPI_ERR_COUNT;
    say(t, ", selects so much that its size in bytes overflows");
}

/* Gathers rows into pieces, and joins those that follow each other. */
typedef struct {
    mps_range *first, *next;
    size_t follower;        /* the `lo` of a row that would join the last piece */
    size_t step;            /* from one row's `lo` to the next one's */
    size_t lowest, highest; /* the `lo` of a row, each */
    bool ascends;
} piece_list;

static bool start_list(piece_list *list, size_t room, scratch *memory, problem *p)
{
    *list = (piece_list){.step = 1, .lowest = SIZE_MAX, .ascends = true};
    return (list->first = list->next = scratch_take(memory, room, sizeof *list->first, p));
}

/* Rows whose `lo` are less than `width` apart overlap. */
static inline void add_rows(piece_list *list, size_t lo, size_t rows, size_t width)
{
    const size_t last = lo + (rows - 1) * list->step;
    const bool is_first = list->next == list->first;
    if (lo == list->follower && !is_first)
        list->next[-1].hi += (ptrdiff_t)rows;
    else
        *list->next++ = (mps_range){(ptrdiff_t)lo, (ptrdiff_t)(lo + rows)};
    list->follower = last + list->step;
    list->ascends &= is_first || lo >= list->highest + width;
    list->lowest = lo < list->lowest ? lo : list->lowest;
    list->highest = last > list->highest ? last : list->highest;
}

/* Completes a layout whose origin, scale and row stride are set. */
static void adopt_pieces(layout *l, const mps_range *pieces, size_t n, size_t rows, size_t lowest,
                         size_t highest)
{
    l->start = (char *)(l->origin + (size_t)pieces->lo * l->scale);
    l->lowest = l->origin + lowest * l->scale;
    l->end = l->origin + highest * l->scale + span_of(&l->pattern);
    l->piece_count = n;
    l->sorted = NULL;
    if (n > 1)
        l->pieces = pieces;
    else
        add_loop(&l->pattern, rows, l->row_stride);
}

static void adopt_list(layout *l, const piece_list *list, size_t rows)
{
    l->ascends = list->ascends;
    adopt_pieces(l, list->first, (size_t)(list->next - list->first), rows, list->lowest,
                 list->highest);
}

/* Judged by a sample. A few that are missed cost time, and nothing else. */
static bool is_worth_tidying(const mps_range *runs, size_t n)
{
    enum { SAMPLES = 8 };
    int needless = 0;
    for (size_t i = 0; i < SAMPLES && n > 4 * (size_t)SAMPLES; i++) {
        const mps_range *run = &runs[i * (n / SAMPLES) + i % 3];
        needless += run[0].lo == run[0].hi || run[0].hi == run[1].lo;
    }
    return needless > SAMPLES / 2;
}

/* A sorted list serves as it is. One without a gap is a window. */
static void borrow_runs(const mps_slice *s, size_t rows, layout *l)
{
    const mps_range *first = s->runs;
    const mps_range *last = first + s->run_count - 1;
    while (first->lo == first->hi)
        first++;
    while (last->lo == last->hi)
        last--;
    const bool has_gap = (size_t)(last->hi - first->lo) > rows;
    adopt_pieces(l, first, has_gap ? (size_t)(last - first) + 1 : 1, rows, (size_t)first->lo,
                 (size_t)last->hi - 1);
}

static bool copy_runs(const mps_slice *s, size_t rows, layout *l, scratch *memory, problem *p)
{
    piece_list list;
    if (!start_list(&list, s->run_count, memory, p))
        return false;
    for (const mps_range *run = s->runs, *end = run + s->run_count; run != end; run++)
        if (run->lo != run->hi)
            add_rows(&list, (size_t)run->lo, (size_t)(run->hi - run->lo), 1);
    adopt_list(l, &list, rows);
    return true;
}

static bool list_table(const mps_slice *s, size_t offset, size_t rows, layout *l, scratch *memory,
                       problem *p)
{
    char *const *table = s->base;
    const size_t row_span = span_of(&l->pattern);
    row_walk walk = walk_rows(s);
    piece_list list;
    if (!start_list(&list, rows, memory, p))
        return false;
    list.step = l->row_stride;
    for (size_t i = 0; i < rows; i++) {
        const ptrdiff_t row = next_row(&walk);
        if (!table[row]) {
            text *t = begin_problem(p, MPS_KIND_ARGUMENT, MPI_ERR_BUFFER);
            say(t, "row %td of ", row);
            say_array(t, s);
            say(t, ", is a null pointer");
            return false;
        }
        const uintptr_t start = (uintptr_t)table[row] + offset;
        /* The first two rows set the stride, so evenly spaced rows become one piece. */
        if (i == 1 && start >= list.lowest + row_span) {
            list.step = start - list.lowest;
            list.follower = start;
        }
        add_rows(&list, start, 1, row_span);
    }
    l->origin = 0;
    l->scale = 1;
    l->row_stride = list.step;
    l->fingerprint = mps_fingerprint_(list.first, (size_t)(list.next - list.first));
    adopt_list(l, &list, rows);
    return true;
}

static bool check_list_of_runs(const mps_slice *s, run_survey *survey)
{
    if (!has_readable_list(s))
        return false;
    *survey = survey_runs(s->runs, s->run_count, s->length[0]);
    return survey->fingerprint == s->runs_fingerprint &&
           (survey->is_sorted || count_rows(s, &survey->rows));
}

bool lay_out_rows(const mps_slice *s, size_t offset, layout *l, scratch *memory, problem *p)
{
    run_survey list = {.rows = (size_t)s->length[0]};
    if (((s->flags & MPS_HAS_RUNS_) && !check_list_of_runs(s, &list)) ||
        __builtin_mul_overflow(l->count, list.rows, &l->count) ||
        __builtin_mul_overflow(l->count, s->element_size, &l->bytes) || l->bytes > PTRDIFF_MAX) {
        explain_runs(s, p);
        return false;
    }
    if (l->count == 0 || !s->base)
        return true;
    if (s->flags & MPS_ROW_TABLE)
        return list_table(s, offset, list.rows, l, memory, p);
    l->origin = (uintptr_t)s->base + offset + (size_t)s->start[0] * l->row_stride;
    l->scale = l->row_stride;
    l->fingerprint = list.fingerprint;
    if (!list.is_sorted || is_worth_tidying(s->runs, s->run_count))
        return copy_runs(s, list.rows, l, memory, p);
    borrow_runs(s, list.rows, l);
    return true;
}

bool copy_list(mps_slice *s, layout *l, scratch *memory, problem *p)
{
    mps_range *copy = scratch_take(memory, s->run_count, sizeof *copy, p);
    if (!copy)
        return false;
    if (borrows_list(l))
        l->pieces = copy + (l->pieces - s->runs);
    s->runs = memcpy(copy, s->runs, s->run_count * sizeof *copy);
    return true;
}

bool make_rows_selectable(mps_slice *s, scratch *memory, problem *p)
{
    size_t rows;
    if (!(s->flags & MPS_HAS_RUNS_) || !count_rows(s, &rows))
        return true;
    const char **table = scratch_take(memory, rows, sizeof *table, p);
    if (!table)
        return false;
    const size_t row_bytes =
        s->element_size * (size_t)s->extent[1] * (size_t)s->extent[2] * (size_t)s->extent[3];
    row_walk walk = walk_rows(s);
    for (size_t i = 0; i < rows && s->base; i++) {
        const size_t row = (size_t)next_row(&walk);
        table[i] = (s->flags & MPS_ROW_TABLE) ? ((char *const *)s->base)[row]
                                              : (const char *)s->base + row * row_bytes;
    }
    s->base = table;
    s->room = MPS_UNKNOWN_ROOM;
    s->flags = (s->flags | MPS_ROW_TABLE) & ~(MPS_HAS_RUNS_ | MPS_CLAIMED);
    s->extent[0] = s->length[0] = (ptrdiff_t)rows;
    s->start[0] = 0;
    s->runs = NULL;
    s->run_count = 0;
    s->runs_fingerprint = 0;
    return true;
}
