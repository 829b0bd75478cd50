/* Whether packing is quicker than a datatype under MPICH, and under Open MPI on each processor. */
#ifndef MPISLICE_COMM_TUNING_RULES_H
#define MPISLICE_COMM_TUNING_RULES_H

#include "comm/open_mpi.h"
#include "comm/tuning.h"
#include "slice/copy_round.h"

#define KB(n) ((size_t)(n) << 10)
#define MB(n) ((size_t)(n) << 20)

static inline bool is_exchange(const traffic *t)
{
    return t->exchanges > 0;
}

static inline bool is_listed(const traffic *t)
{
    return t->stride == 0;
}

/* For the route of a receive, which modest trials do not change. Collectives and halos have none.
 */
static inline bool may_have_trials(const traffic *t)
{
    return t->bytes > MOST_MODEST_BYTES && t->mode != COLLECTIVE && t->mode != AMONG_OTHERS;
}

/* Open MPI 5 copies such stretches element by element, in a loop for their type. */
static inline bool takes_open_mpis_loop(const traffic *t)
{
    return IS_OPEN_MPI_FROM_5 && t->stretch <= 8 * t->element;
}

bool mpich_packs(const traffic *t);
bool xeon_packs(const traffic *t);
bool sapphire_packs(const traffic *t);
bool zen3_packs(const traffic *t);
bool zen4_packs(const traffic *t);
bool zen5_packs(const traffic *t);
bool zen5_packs_only_to_send(const traffic *t);
bool zen5_leaves_small_block_in_place(size_t bytes, size_t stretch, size_t stride);
bool zen5_needs_trials(const traffic *t);
bool mpich_on_zen5_needs_trials(const traffic *t);

#endif
