#include "shim/communicator.h"

#include "shim/blind_spots.h"
#include "shim/lifecycle.h"
#include "shim/map.h"
#include "shim/memory.h"
#include "shim/observer.h"

#include <mpislice/tool.h>

enum { MOST_GRID_DIMENSIONS = 32 };

static struct handle_map communicators;

void communicator_retain(struct communicator *comm)
{
    comm->references++;
}

void communicator_release(struct communicator *comm)
{
    if (--comm->references > 0)
        return;
    if (observer)
        observer->communicator_gone(comm);
    free(comm);
}

static void forget(struct communicator *comm)
{
    map_remove(&communicators.map, (uintptr_t)comm->handle);
    comm->handle = MPI_COMM_NULL;
    communicator_release(comm);
}

/* An attribute's callback, which tells of a free that no wrapper saw. */
static int on_delete(MPI_Comm handle, int key, void *comm, void *unused)
{
    (void)key, (void)unused;
    shim_lock();
    struct communicator *known = map_get(&communicators.map, (uintptr_t)handle);
    if (known == comm && !known->is_being_freed)
        forget(known);
    shim_unlock();
    return MPI_SUCCESS;
}

void communicator_ready(struct communicator *comm)
{
    static int key = MPI_KEYVAL_INVALID;
    if (comm->handle == MPI_COMM_WORLD || comm->handle == MPI_COMM_SELF ||
        comm->handle == MPI_COMM_NULL)
        return;
    if (key == MPI_KEYVAL_INVALID)
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, NULL);
    PMPI_Comm_set_attr(comm->handle, key, comm);
    mps_log_mpi_errors(comm->handle);
}

static void ask_grid(struct communicator *comm)
{
    int dims = 0;
    PMPI_Cartdim_get(comm->handle, &dims);
    comm->in_degree = comm->out_degree = 2 * dims;
    for (int dim = 0; dim < dims && dim < MOST_GRID_DIMENSIONS; dim++) {
        int below, above;
        PMPI_Cart_shift(comm->handle, dim, 1, &below, &above);
        comm->absent_neighbors |= (uint64_t)(below == MPI_PROC_NULL) << (2 * dim);
        comm->absent_neighbors |= (uint64_t)(above == MPI_PROC_NULL) << (2 * dim + 1);
    }
}

static void ask_topology(struct communicator *comm)
{
    int topology = MPI_UNDEFINED, is_weighted;
    PMPI_Topo_test(comm->handle, &topology);
    comm->has_topology = topology != MPI_UNDEFINED;
    if (topology == MPI_CART) {
        ask_grid(comm);
    } else if (topology == MPI_GRAPH) {
        PMPI_Graph_neighbors_count(comm->handle, comm->rank, &comm->in_degree);
        comm->out_degree = comm->in_degree;
    } else if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(comm->handle, &comm->in_degree, &comm->out_degree,
                                        &is_weighted);
    }
}

static bool ask(struct communicator *comm)
{
    int is_inter;
    if (PMPI_Comm_test_inter(comm->handle, &is_inter) != MPI_SUCCESS)
        return false;
    comm->is_inter = is_inter;
    PMPI_Comm_rank(comm->handle, &comm->rank);
    PMPI_Comm_size(comm->handle, &comm->size);
    comm->peers = comm->size;
    if (is_inter)
        PMPI_Comm_remote_size(comm->handle, &comm->peers);
    else
        ask_topology(comm);
    return true;
}

struct communicator *communicator_made(MPI_Comm handle, const struct communicator *pending_copy)
{
    struct communicator facts = pending_copy ? *pending_copy : (struct communicator){0};
    facts.handle = handle;
    facts.notes = NULL;
    facts.references = 1;
    if (!pending_copy && !ask(&facts))
        return NULL;

    /* Another thread may be on its way back from freeing the handle's last communicator. */
    struct communicator *last = map_get(&communicators.map, (uintptr_t)handle);
    if (last && last != FREED_HANDLE)
        forget(last);
    struct communicator *comm = allocate(1, sizeof *comm);
    *comm = facts;
    map_put(&communicators.map, (uintptr_t)handle, comm);
    if (!pending_copy)
        communicator_ready(comm);
    if (observer)
        observer->communicator_seen(comm);
    return comm;
}

void communicator_freed(struct communicator *comm)
{
    MPI_Comm handle = comm->handle;
    if (handle == MPI_COMM_NULL)
        return;
    forget(comm);
    handle_map_bury(&communicators, (uintptr_t)handle);
}

struct communicator *communicator_find(MPI_Comm handle, enum handle_state *state)
{
    struct communicator *comm = map_get(&communicators.map, (uintptr_t)handle);
    if (comm && comm != FREED_HANDLE)
        return comm;
    bool is_freed = comm && !may_miss(BLIND_TO_COMMUNICATORS);
    *state = is_freed ? HANDLE_FREED : HANDLE_NULL;
    if (is_freed || !handle || handle == MPI_COMM_NULL)
        return NULL;
    return communicator_made(handle, NULL);
}
