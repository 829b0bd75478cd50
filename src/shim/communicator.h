/* What is known of a communicator. */
#ifndef MPISLICE_SHIM_COMMUNICATOR_H
#define MPISLICE_SHIM_COMMUNICATOR_H

#include "shim/datatype.h"

struct communicator {
    MPI_Comm handle; /* MPI_COMM_NULL once freed; pending requests keep the struct alive */
    bool is_inter;
    int rank, size;
    int peers; /* the remote group's size on an intercommunicator, else `size` */
    bool has_topology;
    int in_degree, out_degree; /* of the topology */
    uint64_t absent_neighbors; /* a bit for each neighbour in a grid that is MPI_PROC_NULL */
    void *notes;               /* the observer's own, at first NULL */
    unsigned references;
    bool is_being_freed;
};

/* The description of a handle, or NULL with the reason in `state`. */
struct communicator *communicator_find(MPI_Comm handle, enum handle_state *state);
void communicator_retain(struct communicator *comm);
void communicator_release(struct communicator *comm);

/* Describes a handle that a call on `parent` has just made. MPI cannot yet be asked about a
 * `pending_copy`, which MPI_Comm_idup makes. */
struct communicator *communicator_made(MPI_Comm handle, const struct communicator *pending_copy);

/* The copy that MPI_Comm_idup was making is ready for use. */
void communicator_ready(struct communicator *comm);

/* MPI has freed the communicator. */
void communicator_freed(struct communicator *comm);

#endif
