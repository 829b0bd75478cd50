/* Checks that collectives share. */
#ifndef MPISLICE_COMM_COLLECTIVE_H
#define MPISLICE_COMM_COLLECTIVE_H

#include "comm/wire.h"
#include "slice/overlap.h"

/* A bystander is in the root's group of an intercommunicator, and MPI ignores its arguments. */
typedef enum { ROOT, MEMBER, BYSTANDER } rooted_role;

bool check_root_that_is_no_rank(call *c, int root);

/* Begins a call and refuses a bad root. */
ALWAYS_INLINE bool begin_rooted(call *c, mps_site site, const char *name, int root, MPI_Comm comm)
{
    const bool has_begun = begin_call(c, site, name, comm);
    c->header.has = HAS_ROOT;
    c->header.root = root;
    return has_begun && (has_peer(c->comm, root) || check_root_that_is_no_rank(c, root));
}

static inline rooted_role role_of(const call *c)
{
    const int root = c->header.root;
    if (root == MPI_PROC_NULL)
        return BYSTANDER;
    return root == (c->comm->is_inter ? MPI_ROOT : c->comm->rank) ? ROOT : MEMBER;
}

/* Refuses a list that is null or does not have an entry for each rank of the local or the remote
 * group; an intracommunicator is both. */
bool check_list(call *c, const char *argument, const void *list, size_t n, bool of_remote_group);

/* Refuses two slices of which one is to fill the other, if their types or counts differ. */
bool check_alike(call *c, const buffer_use *a, const buffer_use *b);

/* For a slice that was checked for reading before it was known not to be in place. */
bool check_target(call *c, const char *argument, const layout *l);

/* No elements. MPI may refuse two empty buffers with one address, so there are two to choose. */
wire empty_wire(purpose use);

#endif
