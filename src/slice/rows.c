#include "slice/rows.h"

#include "slice/wording.h"

/* A list's fingerprint is the sum of these, so that no run waits for the one before it. */
static inline uint64_t fingerprint_of(mps_range run, size_t position)
{
    const uint64_t key = (position + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return ((uint64_t)run.lo + key) * ((uint64_t)run.hi ^ key);
}

static uint64_t fingerprint_of_list(const mps_range *runs, size_t n)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += fingerprint_of(runs[i], i);
    return sum;
}

mps_slice mps_runs(mps_slice s, const mps_range *rows, size_t n)
{
    s = mps_rows(s, 0, s.length[0]); /* notes a missing dimension, or runs of runs */
    if (s.flaw == MPS_SOUND_) {
        s.flags |= MPS_HAS_RUNS_;
        s.runs = rows;
        s.run_count = n;
        s.runs_fingerprint = rows && n <= MOST_RUNS ? fingerprint_of_list(rows, n) : 0;
    }
    return s;
}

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
    if (fingerprint_of_list(s->runs, s->run_count) != s->runs_fingerprint) {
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
    piece *first, *next;
    uintptr_t follower; /* where a row would start that joins the last piece */
    size_t stride, rows;
} piece_list;

static inline void add_rows(piece_list *list, uintptr_t start, size_t rows)
{
    if (start == list->follower && list->next != list->first)
        list->next[-1].rows += rows;
    else
        *list->next++ = (piece){(char *)start, rows};
    list->follower = start + rows * list->stride;
}

/* The list is checked and reduced in one pass, since short runs cost little more to copy. */
static bool list_runs(const mps_slice *s, size_t offset, piece_list *out)
{
    piece_list list = *out;
    const uintptr_t origin = (uintptr_t)s->base + offset + (size_t)s->start[0] * list.stride;
    const mps_range *runs = s->runs;
    const size_t n = s->run_count;
    const ptrdiff_t limit = s->length[0];
    uint64_t fingerprint = 0;
    for (size_t i = 0; i < n; i++) {
        const mps_range run = runs[i];
        const size_t rows = (size_t)run.hi - (size_t)run.lo;
        fingerprint += fingerprint_of(run, i);
        if (is_outside(run, limit) || __builtin_add_overflow(list.rows, rows, &list.rows))
            return false;
        if (rows)
            add_rows(&list, origin + (size_t)run.lo * list.stride, rows);
    }
    *out = list;
    return fingerprint == s->runs_fingerprint;
}

static bool list_table(const mps_slice *s, size_t offset, size_t row_span, piece_list *list,
                       problem *p)
{
    char *const *table = s->base;
    row_walk walk = walk_rows(s);
    for (size_t i = 0; i < list->rows; i++) {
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
        if (i == 1 && start >= (uintptr_t)list->first->start + row_span) {
            list->stride = start - (uintptr_t)list->first->start;
            list->follower = start;
        }
        add_rows(list, start, 1);
    }
    return true;
}

static void adopt_pieces(layout *l, const piece_list *list)
{
    l->start = list->first->start;
    l->row_stride = list->stride;
    l->piece_count = (size_t)(list->next - list->first);
    if (l->piece_count == 1) {
        add_loop(&l->pattern, list->rows, list->stride);
        l->lowest = (uintptr_t)l->start;
        l->end = l->lowest + span_of(&l->pattern);
        return;
    }
    const size_t stride = list->stride;
    const size_t overhang = span_of(&l->pattern) - stride; /* modulo 2^64 */
    uintptr_t lowest = UINTPTR_MAX;
    uintptr_t highest = 0;
    bool ascends = true;
    for (const piece *rows = list->first; rows != list->next; rows++) {
        const uintptr_t start = (uintptr_t)rows->start;
        const uintptr_t end = start + rows->rows * stride + overhang;
        ascends &= start >= highest;
        lowest = start < lowest ? start : lowest;
        highest = end > highest ? end : highest;
    }
    l->pieces = list->first;
    l->lowest = lowest;
    l->end = highest;
    l->ascends = ascends;
}

static bool check_runs_of_table(const mps_slice *s, size_t *rows)
{
    return count_rows(s, rows) && fingerprint_of_list(s->runs, s->run_count) == s->runs_fingerprint;
}

bool lay_out_rows(const mps_slice *s, size_t offset, layout *l, scratch *memory, problem *p)
{
    const bool is_table = s->flags & MPS_ROW_TABLE;
    piece_list list = {.stride = l->row_stride};
    bool is_sound = has_readable_list(s);
    if (is_sound && is_table) {
        is_sound = check_runs_of_table(s, &list.rows);
    } else if (is_sound) {
        if (!(list.first = list.next = scratch_take(memory, s->run_count, sizeof(piece), p)))
            return false;
        is_sound = list_runs(s, offset, &list);
    }
    if (!is_sound || __builtin_mul_overflow(l->count, list.rows, &l->count) ||
        __builtin_mul_overflow(l->count, s->element_size, &l->bytes) || l->bytes > PTRDIFF_MAX) {
        explain_runs(s, p);
        return false;
    }
    if (l->count == 0 || !s->base)
        return true;
    if (is_table &&
        (!(list.first = list.next = scratch_take(memory, list.rows, sizeof(piece), p)) ||
         !list_table(s, offset, span_of(&l->pattern), &list, p)))
        return false;
    adopt_pieces(l, &list);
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
