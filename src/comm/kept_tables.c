#include "comm/kept_tables.h"

#include "slice/strip.h"

typedef struct kept_table {
    char *start;                    /* of the layout */
    ptrdiff_t window[MPS_MAX_DIMS]; /* the slice's start */
    char *rows[];
} kept_table;

static char *const *selected_rows(const mps_slice *s)
{
    return (char *const *)s->base + s->start[0];
}

/* Whether the checker, too, would get as far as reading the first selected pointer. */
static bool has_first_row(const mps_slice *s)
{
    ptrdiff_t bytes;
    return !is_flawed(s) && !(s->flags & MPS_HAS_RUNS_) && s->base && !attached_tool.overruns &&
           size_of_array(s, MPS_MAX_DIMS, &bytes) && s->length[0] > 0 &&
           (s->length[1] && s->length[2] && s->length[3] && s->element_size) &&
           (size_t)s->extent[0] <= s->room / sizeof(char *);
}

plan_key key_of_table(plan_key key, const mps_slice *s)
{
    if (!has_first_row(s))
        return key;
    uint64_t sum = (uintptr_t)*selected_rows(s);
    for (int d = 1; d < MPS_MAX_DIMS; d++)
        sum = sum * UINT64_C(0x100000001b3) + (uint64_t)s->start[d];
    return (plan_key){key.caller, scrambled(key.digest + sum)};
}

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
    table->start = p->plan.layout.start;
    memcpy(table->window, s->start, sizeof table->window);
    memcpy(table->rows, selected_rows(s), bytes);
    p->kept.table = table;
    return true;
}

/* Not memcmp, which may read past a null row where the checker would have stopped. */
static bool has_same_rows(const mps_slice *s, const kept_table *table)
{
    char *const *rows = selected_rows(s);
    const ptrdiff_t n = s->length[0];
#pragma GCC unroll 8
    for (ptrdiff_t i = 0; i < n; i++)
        if (UNLIKELY(rows[i] != table->rows[i]))
            return false;
    return true;
}

/* Taking a plan shifts it by the slice's base, which for a table says nothing of the rows. */
static void shift_back(receive *plan, char *start)
{
    shift_layout(&plan->layout, (uintptr_t)start - (uintptr_t)plan->layout.start);
    if (!plan->wire.is_staged)
        plan->wire.buffer = start;
}

bool confirm_table(pending *p, const mps_slice *s)
{
    enum { PAUSE_IN_CALLS = 256 };
    const kept_table *table = p->kept.table;
    shift_back(&p->plan, table->start);
    if (memcmp(&s->start[1], &table->window[1], sizeof s->start - sizeof *s->start) == 0 &&
        has_same_rows(s, table))
        return true;
    atomic_store_explicit(pause_of(p->kept.key), tick(0) + PAUSE_IN_CALLS, memory_order_relaxed);
    return false;
}
