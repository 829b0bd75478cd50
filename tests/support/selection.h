/* A slice of bytes, and where a naive loop says that they lie. It is sent to a plain receive and
 * filled from a plain send, so that a fault in packing cannot undo one in unpacking. */
#ifndef MPISLICE_TESTS_SELECTION_H
#define MPISLICE_TESTS_SELECTION_H

#include <mpislice/mpislice.h>

#include <stdbool.h>

enum { MOST_SELECTED = 1 << 19, MOST_AROUND = 16 << 20 };

typedef struct {
    unsigned char *memory; /* all that a receive must leave alone, but for the selection */
    size_t bytes;
    size_t count;
    unsigned char *at[MOST_SELECTED];
} selection;

void select_bytes(selection *chosen, unsigned char *first, size_t n);

/* One send and one receive, always from the same lines. Returns whether the receive was restarted,
 * as only that of a kept plan is. */
bool assert_travels(mps_slice s, const selection *chosen);

/* Often enough for the plans to be made, kept and used. */
void assert_travels_repeatedly(mps_slice s, const selection *chosen);

#endif
