/* A table of rows has no one address. So its kept plan serves the same columns of the same rows
 * only, through any table that lists them, and compares their pointers to tell. */
#ifndef MPISLICE_COMM_KEPT_TABLES_H
#define MPISLICE_COMM_KEPT_TABLES_H

#include "comm/kept_plans.h"
#include "slice/strip.h"

/* For a table with runs. NULL unless the first run is sound, and has a row. */
ALWAYS_INLINE const char *first_listed_row(const mps_slice *s)
{
    const bool has_one = s->run_count > 0 && has_readable_list(s) &&
                         !is_outside(*s->runs, s->length[0]) && s->runs->lo < s->runs->hi;
    return has_one ? selected_rows(s)[s->runs->lo] : NULL;
}

/* Tells apart tables of one shape, by where the first row's window lies. `s` is unchecked. */
ALWAYS_INLINE plan_key key_of_table(plan_key key, const mps_slice *s, int dims)
{
    if (UNLIKELY(!has_readable_rows(s, dims)))
        return key;
    uint64_t sum =
        (uintptr_t)(UNLIKELY(s->flags & MPS_HAS_RUNS_) ? first_listed_row(s) : *selected_rows(s));
    for (int d = 1; d < dims; d++)
        sum = sum * UINT64_C(0x100000001b3) + (uint64_t)s->start[d];
    return (plan_key){key.caller, scrambled(key.digest + sum)};
}

/* For a slice of any kind. */
ALWAYS_INLINE plan_key key_of_slice(const mps_slice *s, errand task, int line, int peer,
                                    MPI_Comm comm)
{
    const plan_key key = key_of(s, dims_to_compare(s), task, line, peer, comm);
    return UNLIKELY(is_table(s)) ? key_of_table(key, s, dims_to_compare(s)) : key;
}

/* Not one whose rows have lately changed from call to call. */
bool is_table_keepable(plan_key key, const mps_slice *s);

typedef struct kept_table kept_table;

/* Notes the pointers of a layout's slice, once it has any index that it will get. NULL if there is
 * no memory. */
const kept_table *remember_table(call *c, const layout *l);

/* For a plan that has been taken for a like slice, with the same runs. */
bool confirm_table(const kept_table *table, plan_key key, const mps_slice *s);

#endif
