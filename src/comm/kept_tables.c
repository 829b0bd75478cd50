#include "comm/kept_tables.h"

typedef struct kept_table {
    ptrdiff_t window[MPS_MAX_DIMS]; /* the slice's start */
    char *rows[];
} kept_table;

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

bool remember_table(call *c, pending *p, const mps_slice *s)
{
    const size_t bytes = (size_t)s->length[0] * sizeof(char *);
    kept_table *table = take(c, 1, sizeof *table + bytes);
    if (!table)
        return false;
    memcpy(table->window, s->start, sizeof table->window);
    memcpy(table->rows, selected_rows(s), bytes);
    p->kept.table = table;
    return true;
}

/* A page at a time, since memcmp reads on past a null row where the checker would have stopped. */
static bool has_same_rows(const mps_slice *s, const kept_table *table)
{
    enum { LEAST_PAGE = 4096 };
    const char *rows = (const char *)selected_rows(s), *known = (const char *)table->rows;
    size_t left = (size_t)s->length[0] * sizeof(char *);
    for (size_t step = LEAST_PAGE - (uintptr_t)rows % LEAST_PAGE; step < left; step = LEAST_PAGE) {
        if (memcmp(rows, known, step) != 0)
            return false;
        rows += step;
        known += step;
        left -= step;
    }
    return memcmp(rows, known, left) == 0;
}

bool confirm_table(pending *p, const mps_slice *s)
{
    enum { PAUSE_IN_CALLS = 256 };
    const kept_table *table = p->kept.table;
    if (memcmp(&s->start[1], &table->window[1], sizeof s->start - sizeof *s->start) == 0 &&
        has_same_rows(s, table))
        return true;
    atomic_store_explicit(pause_of(p->kept.key), tick(0) + PAUSE_IN_CALLS, memory_order_relaxed);
    return false;
}
