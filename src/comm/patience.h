/* A list's plan and its datatype cost as much as many messages do, and some programs rebuild their
 * lists every few steps. So each line learns whether its lists last long enough to repay them. */
#ifndef MPISLICE_COMM_PATIENCE_H
#define MPISLICE_COMM_PATIENCE_H

#include <stdbool.h>
#include <stdint.h>

/* Each is the number of uses that about repay it. */
typedef enum { FOR_A_PLAN = 8, FOR_A_DATATYPE = 32 } outlay;

/* Notes one more use of a list that has come before. The answer is yes from the first, unless many
 * of this line's lists have had a yes since one last paid. Then it is yes once this one would have.
 */
bool is_likely_to_pay(outlay what, int line, uint64_t digest);

/* The same, but it takes no list on trust. */
bool would_have_paid(outlay what, int line, uint64_t digest);

/* For a list whose uses are counted elsewhere. */
void note_that_it_paid(outlay what, int line);

#endif
