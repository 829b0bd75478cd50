/* What calls need to know of a communicator. It is asked once and kept as an attribute. */
#ifndef MPISLICE_COMM_COMMUNICATOR_H
#define MPISLICE_COMM_COMMUNICATOR_H

#include "comm/results.h"
#include "comm/scramble.h"
#include "slice/lock.h"

#include <stdatomic.h>

enum { NO_GRID = -1, COMMUNICATOR_BUCKET_BITS = 8, RECENT_ALL_TO_ALLS = 32 };

typedef struct communicator {
    MPI_Comm handle;
    atomic_int checks_left; /* that its attribute is still there */
    int rank, size;
    int peers; /* the size of the remote group, if there is one; otherwise `size` */
    bool is_inter;
    bool is_in_this_job; /* its peers all are; asked only where the kernel may copy messages */
    int grid_dims;       /* or NO_GRID; the arrays are filled if it is at most MPS_MAX_DIMS */
    int grid[MPS_MAX_DIMS];
    int neighbours[MPS_MAX_DIMS][2]; /* below and above */
    MPI_Comm halo;                   /* MPI_COMM_NULL until the first halo exchange */
    struct communicator *next;
    uint64_t recent_all_to_alls[RECENT_ALL_TO_ALLS]; /* digests of those with lists */
    size_t all_to_alls_noted;
} communicator;

ALWAYS_INLINE bool has_peer(const communicator *comm, int rank)
{
    return LIKELY((unsigned)rank < (unsigned)comm->peers);
}

ALWAYS_INLINE bool may_be_own_rank(const communicator *comm, int source)
{
    return !comm->is_inter && (source == comm->rank || source == MPI_ANY_SOURCE);
}

INTERNAL communicator *known_communicators[1 << COMMUNICATOR_BUCKET_BITS];

ALWAYS_INLINE communicator **link_to_communicator(MPI_Comm handle)
{
    const uint64_t hash = scrambled((uintptr_t)handle);
    communicator **link = &known_communicators[hash >> (64 - COMMUNICATOR_BUCKET_BITS)];
    while (LIKELY(*link) && UNLIKELY((*link)->handle != handle))
        link = &(*link)->next;
    return link;
}

/* NULL if the library has not met the communicator, or it has been freed since. */
ALWAYS_INLINE communicator *known_communicator(MPI_Comm handle)
{
    lock_caches();
    communicator *known = *link_to_communicator(handle);
    unlock_caches();
    return known;
}

communicator *meet_communicator(MPI_Comm handle, problem *p);

/* NULL if the handle is refused. The result lives until the communicator is freed. */
ALWAYS_INLINE communicator *find_communicator(MPI_Comm handle, problem *p)
{
    communicator *known = known_communicator(handle);
    return LIKELY(known) && LIKELY(!known->checks_left) ? known : meet_communicator(handle, p);
}

void forget_communicators(void);

#endif
