/* A list is quicker copied by an index of equal stretches, which needs no branch, if its runs are
 * all of one length or have only a few rows. So one that is used again gets such an index. */
#ifndef MPISLICE_SLICE_ROW_INDEX_H
#define MPISLICE_SLICE_ROW_INDEX_H

#include "slice/layout.h"
#include "slice/scratch.h"

/* For a layout with pieces, of which it reads only a few. */
bool seems_to_suit_an_index(const layout *l);

/* Whether a layout's stretches differ in length. It too reads only a few. */
bool seems_ragged(const layout *l);

/* For a layout with pieces: sets its `index`, unless it would not gain or there is no memory. */
void index_rows(layout *l, scratch *memory, problem *p);

#endif
