#include "comm/kept_tables.h"

#include "slice/wide.h"

struct kept_table {
    ptrdiff_t window[MPS_MAX_DIMS]; /* the slice's start */
    known_rows known;
    char *copy[];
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
    return !(s->flags & MPS_HAS_RUNS_) &&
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
    const size_t rows = (size_t)s->length[0];
    const uint32_t *offsets = offsets_of_rows(l, rows);
    const size_t copied_bytes = offsets ? 0 : rows * sizeof(char *);
    kept_table *table = take(c, 1, sizeof *table + copied_bytes);
    if (!table)
        return NULL;
    memcpy(table->window, s->start, sizeof table->window);
    memcpy(table->copy, selected_rows(s), copied_bytes);
    table->known = offsets ? (known_rows){(uintptr_t)*selected_rows(s) - *offsets, offsets, NULL}
                           : (known_rows){.rows = table->copy};
    return table;
}

bool confirm_table(const kept_table *table, plan_key key, const mps_slice *s)
{
    enum { PAUSE_IN_CALLS = 256 };
    if (memcmp(&s->start[1], &table->window[1], sizeof s->start - sizeof *s->start) == 0 &&
        same_rows(selected_rows(s), &table->known, (size_t)s->length[0]))
        return true;
    atomic_store_explicit(pause_of(key), tick(0) + PAUSE_IN_CALLS, memory_order_relaxed);
    return false;
}
