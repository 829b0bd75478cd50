#include "slice/rows.h"

#include "slice/wording.h"

#include <string.h>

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

/* Gathers rows into pieces. */
typedef struct {
    mps_range *first, *next;
    size_t last;            /* the `lo` of the last row */
    size_t step;            /* from one row's `lo` to the next one's, in a piece */
    size_t lowest, highest; /* the `lo` of a row, each */
    size_t floor;           /* the least `lo` of a row that lies above the last */
    bool ascends;
} piece_list;

ALWAYS_INLINE bool start_list(piece_list *list, size_t room, scratch *memory, problem *p)
{
    *list = (piece_list){.step = 1, .lowest = SIZE_MAX, .ascends = true};
    return (list->first = list->next = scratch_take(memory, room, sizeof *list->first, p));
}

/* Rows whose `lo` are less than `width` apart overlap. */
ALWAYS_INLINE void note_rows(piece_list *list, size_t lo, size_t rows, size_t width)
{
    list->last = lo + (rows - 1) * list->step;
    list->ascends &= lo >= list->floor;
    list->floor = list->last + width;
    list->lowest = lo < list->lowest ? lo : list->lowest;
    list->highest = list->last > list->highest ? list->last : list->highest;
}

ALWAYS_INLINE void add_piece(piece_list *list, size_t lo, size_t rows, size_t width)
{
    *list->next++ = (mps_range){(ptrdiff_t)lo, (ptrdiff_t)(lo + rows)};
    note_rows(list, lo, rows, width);
}

/* Joins them to the last piece, if they follow it. */
ALWAYS_INLINE void add_rows(piece_list *list, size_t lo, size_t rows, size_t width)
{
    if (lo != list->last + list->step || list->next == list->first) {
        add_piece(list, lo, rows, width);
        return;
    }
    list->next[-1].hi += (ptrdiff_t)rows;
    note_rows(list, lo, rows, width);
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
    l->index.offsets = NULL;
    if (n > 1)
        l->pieces = pieces;
    else
        add_loop(&l->pattern, rows, l->row_stride);
}

ALWAYS_INLINE void adopt_list(layout *l, const piece_list *list, size_t rows)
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

/* So does one in another order, if it has a hull. */
static void borrow_unsorted_runs(const mps_slice *s, size_t rows, mps_range hull, layout *l)
{
    l->ascends = false;
    adopt_pieces(l, s->runs, s->run_count, rows, (size_t)hull.lo, (size_t)hull.hi - 1);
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

/* Pointers are looked at in groups. Joining the odd pair that happen to be a step apart would cost
 * more in mispredicted branches, here and in the copy, than it saved. */
enum { GROUP = 16 };

/* Whether `n` rows each lie a step above the last. Nothing is read past one that is null. */
ALWAYS_INLINE bool are_evenly_spaced(char *const *rows, size_t n, size_t step)
{
    uintptr_t expected = (uintptr_t)rows[0];
    if (!expected || step > (UINTPTR_MAX - expected) / GROUP)
        return false;
#pragma GCC unroll 16
    for (size_t i = 1; i < n; i++)
        if ((uintptr_t)rows[i] != (expected += step))
            return false;
    return true;
}

/* False if a row is null. */
ALWAYS_INLINE bool add_group(piece_list *list, char *const *rows, size_t n, size_t offset,
                             size_t width)
{
    if (are_evenly_spaced(rows, n, list->step)) {
        add_rows(list, (uintptr_t)rows[0] + offset, n, width);
        return true;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < n; i++) {
        if (UNLIKELY(!rows[i]))
            return false;
        add_piece(list, (uintptr_t)rows[i] + offset, 1, width);
    }
    return true;
}

COLD static bool refuse_null_row(const mps_slice *s, problem *p)
{
    row_walk walk = walk_rows(s);
    ptrdiff_t row = next_row(&walk);
    while (((char *const *)s->base)[row])
        row = next_row(&walk);
    text *t = begin_problem(p, MPS_KIND_ARGUMENT, MPI_ERR_BUFFER);
    say(t, "row %td of ", row);
    say_array(t, s);
    say(t, ", is a null pointer");
    return false;
}

/* The first two rows set the stride, so evenly spaced rows become one piece. */
static size_t step_of_table(const mps_slice *s, size_t rows, const layout *l)
{
    char *const *table = s->base;
    row_walk walk = walk_rows(s);
    const uintptr_t first = (uintptr_t)table[next_row(&walk)];
    const uintptr_t second = first && rows > 1 ? (uintptr_t)table[next_row(&walk)] : 0;
    return second >= first + span_of(&l->pattern) ? second - first : l->row_stride;
}

/* False if a row is null. */
ALWAYS_INLINE bool add_run(piece_list *list, char *const *rows, size_t n, size_t offset,
                           size_t width)
{
    for (; n >= GROUP; n -= GROUP, rows += GROUP)
        if (!add_group(list, rows, GROUP, offset, width))
            return false;
    return n == 0 || add_group(list, rows, n, offset, width);
}

/* Single rows have a loop of their own, whose state fits in registers. Returns the first run that
 * is not a single row, or whose row is null. */
NEVER_INLINE static const mps_range *add_lone_rows(piece_list *given, char *const *table,
                                                   const mps_range *run, const mps_range *end,
                                                   size_t offset, size_t width)
{
    piece_list list = *given;
    for (; run != end && run->hi == run->lo + 1 && table[run->lo]; run++)
        add_rows(&list, (uintptr_t)table[run->lo] + offset, 1, width);
    *given = list;
    return run;
}

static bool list_table(const mps_slice *s, size_t offset, size_t rows, layout *l, scratch *memory,
                       problem *p)
{
    const size_t width = span_of(&l->pattern);
    const mps_range window = {0, s->length[0]};
    const bool has_runs = s->flags & MPS_HAS_RUNS_;
    const mps_range *run = has_runs ? s->runs : &window;
    const mps_range *const end = run + (has_runs ? s->run_count : 1);
    char *const *const table = (char *const *)s->base + s->start[0];
    piece_list list;
    if (!start_list(&list, rows, memory, p))
        return false;
    list.step = step_of_table(s, rows, l);
    if (has_runs)
        run = add_lone_rows(&list, table, run, end, offset, width);
    for (; run != end; run++)
        if (!add_run(&list, table + run->lo, (size_t)(run->hi - run->lo), offset, width))
            return refuse_null_row(s, p);
    l->origin = 0;
    l->scale = 1;
    l->row_stride = list.step;
    l->fingerprint = mps_fingerprint_(list.first, (size_t)(list.next - list.first));
    adopt_list(l, &list, rows);
    return true;
}

static bool check_list_of_runs(const mps_slice *s, run_survey *survey, mps_range *hull)
{
    if (!has_readable_list(s))
        return false;
    *survey = survey_runs(s->runs, s->run_count, s->length[0]);
    if (survey->fingerprint != s->runs_fingerprint)
        return false;
    if (survey->is_sorted)
        return true;
    *hull = hull_of_runs(s->runs, s->run_count, s->length[0]);
    return hull->hi > 0 || count_rows(s, &survey->rows);
}

bool lay_out_rows(const mps_slice *s, size_t offset, layout *l, scratch *memory, problem *p)
{
    run_survey list = {.rows = (size_t)s->length[0]};
    mps_range hull = {0, 0};
    if (((s->flags & MPS_HAS_RUNS_) && !check_list_of_runs(s, &list, &hull)) ||
        __builtin_mul_overflow(l->count, list.rows, &l->count) ||
        __builtin_mul_overflow(l->count, s->element_size, &l->bytes) || l->bytes > PTRDIFF_MAX) {
        explain_runs(s, p);
        return false;
    }
    if (l->count == 0 || !s->base)
        return true;
    if (is_table(s))
        return list_table(s, offset, list.rows, l, memory, p);
    l->origin = (uintptr_t)s->base + offset + (size_t)s->start[0] * l->row_stride;
    l->scale = l->row_stride;
    l->fingerprint = list.fingerprint;
    if ((!list.is_sorted && hull.hi == 0) || is_worth_tidying(s->runs, s->run_count))
        return copy_runs(s, list.rows, l, memory, p);
    if (list.is_sorted)
        borrow_runs(s, list.rows, l);
    else
        borrow_unsorted_runs(s, list.rows, hull, l);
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
        table[i] =
            is_table(s) ? ((char *const *)s->base)[row] : (const char *)s->base + row * row_bytes;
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
