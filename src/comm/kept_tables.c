#include "comm/kept_tables.h"

#include "slice/wide.h"

struct kept_table {
    ptrdiff_t window[MPS_MAX_DIMS]; /* the slice's start */
    size_t rows;
    known_rows known;
};

/* The clock until which a table is left unkept, so that one whose rows are swapped at each step
 * does not pay for a new plan each time. */
static _Atomic(uint64_t) *pause_of(plan_key key)
{
    static _Atomic(uint64_t) pauses[1 << PLAN_BUCKET_BITS];
    return &pauses[bucket_index_of(key)];
}

bool is_table_keepable(plan_key key, const mps_slice *s)
{
    return (!(s->flags & MPS_HAS_RUNS_) || s->length[0] <= UINT32_MAX) &&
           tick(0) >= atomic_load_explicit(pause_of(key), memory_order_relaxed);
}

/* The index that the rows are copied by, if it has an entry for each. */
static const uint32_t *offsets_of_rows(const layout *l, size_t rows)
{
    const bool has_index = l->pieces && l->index.offsets;
    return has_index && l->index.chunk * rows == l->bytes && HAS_WIDE ? l->index.offsets : NULL;
}

const kept_table *remember_table(call *c, const layout *l)
{
    const mps_slice *s = l->slice;
    size_t rows = 0;
    count_rows(s, &rows);
    const uint32_t *offsets = offsets_of_rows(l, rows);
    const size_t copied = offsets ? 0 : rows, numbered = (s->flags & MPS_HAS_RUNS_) ? rows : 0;
    kept_table *table =
        take(c, 1, sizeof *table + copied * sizeof(char *) + numbered * sizeof(uint32_t));
    if (!table)
        return NULL;
    char **const copy = (char **)(table + 1), *const *const given = s->base;
    uint32_t *const numbers = (uint32_t *)(copy + copied);
    row_walk walk = walk_rows(s);
    for (size_t i = 0; i < copied || i < numbered; i++) {
        const ptrdiff_t row = next_row(&walk);
        if (copied)
            copy[i] = given[row];
        if (numbered)
            numbers[i] = (uint32_t)(row - s->start[0]);
    }
    memcpy(table->window, s->start, sizeof table->window);
    table->rows = rows;
    table->known =
        (known_rows){.offsets = offsets, .rows = copy, .numbers = numbered ? numbers : NULL};
    if (offsets)
        table->known.origin = (uintptr_t)selected_rows(s)[numbered ? *numbers : 0] - *offsets;
    return table;
}

bool confirm_table(const kept_table *table, plan_key key, const mps_slice *s)
{
    enum { PAUSE_IN_CALLS = 256 };
    if (memcmp(&s->start[1], &table->window[1], sizeof s->start - sizeof *s->start) == 0 &&
        same_rows(selected_rows(s), &table->known, table->rows))
        return true;
    atomic_store_explicit(pause_of(key), tick(0) + PAUSE_IN_CALLS, memory_order_relaxed);
    return false;
}
