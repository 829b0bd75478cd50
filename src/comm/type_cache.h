/* Committed datatypes, kept for reuse. Past the limits, those not in use are dropped, oldest first.
 *
 * A user's datatype is known here by its handle. That is safe while the entry lives: MPI keeps a
 * datatype for as long as one built from it exists, to answer MPI_Type_get_contents. */
#ifndef MPISLICE_COMM_TYPE_CACHE_H
#define MPISLICE_COMM_TYPE_CACHE_H

#include "comm/datatype.h"

enum { MOST_TYPES = 4096, MOST_BLOCKS = 1 << 18 };

enum { BYTES_OF_A_RUN = 96 }; /* with MPI's description of it */

/* What an element counts as. An entry keeps its datatype alive, which for a large struct may list
 * as many blocks as it has words. */
static inline size_t blocks_in_element(size_t size)
{
    enum { LIGHTEST = MOST_BLOCKS / MOST_TYPES, HEAVIEST = MOST_BLOCKS / 64 };
    const size_t words = size / sizeof(double);
    return words <= LIGHTEST ? 0 : words < HEAVIEST ? words : HEAVIEST;
}

typedef struct cached_type cached_type;

/* The datatype for a recipe, which stays valid until return_type. NULL on failure. */
cached_type *borrow_type(const type_recipe *recipe, const mps_range *blocks, MPI_Datatype *type,
                         scratch *memory, problem *p);

/* The entry's own copy of the blocks that it was built from. */
const mps_range *blocks_of(const cached_type *entry);

void return_type(cached_type *entry);

void type_cache_clear(void);

#endif
