/* A table of rows has no one address. So its kept plan serves the same columns of the same rows
 * only, through any table that lists them, and has a copy of their pointers to tell that by. */
#ifndef MPISLICE_COMM_KEPT_TABLES_H
#define MPISLICE_COMM_KEPT_TABLES_H

#include "comm/kept_plans.h"

/* Tells apart tables of one shape, by where the first row's window lies. `s` is unchecked. */
plan_key key_of_table(plan_key key, const mps_slice *s);

/* Not one with runs, nor one whose rows have lately changed from call to call. */
bool is_table_keepable(plan_key key, const mps_slice *s);

/* Copies the pointers of the slot's checked slice. */
bool remember_table(call *c, pending *p, const mps_slice *s);

/* For a plan that has been taken for a like slice. Puts its layout back where the rows are. */
bool confirm_table(pending *p, const mps_slice *s);

#endif
