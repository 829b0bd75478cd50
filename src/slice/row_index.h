/* A list whose runs are all of one length, or mostly single rows, is quicker copied by an index of
 * equal stretches, which is a quarter of its size and needs no branch. So one that is used again
 * gets such an index. */
#ifndef MPISLICE_SLICE_ROW_INDEX_H
#define MPISLICE_SLICE_ROW_INDEX_H

#include "slice/layout.h"
#include "slice/scratch.h"

/* For a layout with pieces, of which it reads only a few. */
bool seems_to_suit_an_index(const layout *l);

/* For a layout with pieces: sets its `index`, unless it would not gain or there is no memory. */
void index_rows(layout *l, scratch *memory, problem *p);

#endif
