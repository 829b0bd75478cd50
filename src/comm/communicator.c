#include "comm/communicator.h"

#include "comm/kept_plans.h"
#include "comm/open_mpi.h"

#include <stdlib.h>

communicator *known_communicators[1 << COMMUNICATOR_BUCKET_BITS];
static int attribute_key = MPI_KEYVAL_INVALID;

/* A later delete callback may still use a communicator that has been forgotten. Its new record then
 * loses the attribute without a word, and would serve the next one with that handle. So the first
 * uses of a handle that was forgotten lately check. MPICH may crash if asked for an attribute while
 * it deletes them. */
enum { FIRST_USES = 64, LATELY = 8 };
static MPI_Comm forgotten[LATELY];
static unsigned ever_forgotten;

static bool was_forgotten_lately(MPI_Comm handle)
{
    bool was = false;
    lock_caches();
    for (int i = 0; i < LATELY; i++)
        was |= forgotten[i] == handle;
    unlock_caches();
    return was;
}

static void empty(communicator *c)
{
    forget_plans_of(c->handle);
    if (c->halo != MPI_COMM_NULL) {
        forget_plans_of(c->halo);
        MPI_Comm_free(&c->halo);
    }
}

/* MPI calls this before it can reuse the handle. */
static int forget(MPI_Comm handle, int key, void *value, void *state)
{
    (void)key, (void)value, (void)state;
    lock_caches();
    communicator **link = link_to_communicator(handle), *c = *link;
    if (c)
        *link = c->next;
    forgotten[ever_forgotten++ % LATELY] = handle;
    unlock_caches();
    if (c)
        empty(c);
    free(c);
    return MPI_SUCCESS;
}

static void ask_about_grid(communicator *c)
{
    int topology = MPI_UNDEFINED;
    int periods[MPS_MAX_DIMS], coordinates[MPS_MAX_DIMS];
    MPI_Topo_test(c->handle, &topology);
    if (topology != MPI_CART)
        return;
    MPI_Cartdim_get(c->handle, &c->grid_dims);
    if (c->grid_dims == 0 || c->grid_dims > MPS_MAX_DIMS)
        return;
    MPI_Cart_get(c->handle, c->grid_dims, c->grid, periods, coordinates);
    for (int d = 0; d < c->grid_dims; d++)
        MPI_Cart_shift(c->handle, d, 1, &c->neighbours[d][0], &c->neighbours[d][1]);
}

static bool are_peers_in_this_job(const communicator *c)
{
    MPI_Group peers, world, others;
    int strangers = 1;
    (c->is_inter ? MPI_Comm_remote_group : MPI_Comm_group)(c->handle, &peers);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_difference(peers, world, &others);
    MPI_Group_size(others, &strangers);
    MPI_Group_free(&others);
    MPI_Group_free(&world);
    MPI_Group_free(&peers);
    return strangers == 0;
}

static bool ask_about(communicator *c, problem *p)
{
    int is_inter;
    c->checks_left = IS_OPEN_MPI && was_forgotten_lately(c->handle) ? FIRST_USES : 0;
    c->grid_dims = NO_GRID;
    if (!mpi_ok(p, MPI_Comm_test_inter(c->handle, &is_inter))) {
        p->kind = MPS_KIND_ARGUMENT;
        prefix_problem(p, "the communicator is not valid");
        return false;
    }
    mps_log_mpi_errors(c->handle);
    MPI_Comm_rank(c->handle, &c->rank);
    MPI_Comm_size(c->handle, &c->size);
    c->peers = c->size;
    c->is_inter = is_inter;
    if (is_inter)
        MPI_Comm_remote_size(c->handle, &c->peers);
    else
        ask_about_grid(c);
    c->is_in_this_job = runtime.single_copy_mechanism && are_peers_in_this_job(c);
    if (attribute_key == MPI_KEYVAL_INVALID)
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &attribute_key, NULL);
    return mpi_ok(p, MPI_Comm_set_attr(c->handle, attribute_key, c));
}

static communicator *add(MPI_Comm handle, problem *p)
{
    communicator *c = malloc(sizeof *c);
    if (!c) {
        describe_mpi_error(p, MPI_ERR_NO_MEM);
        return NULL;
    }
    *c = (communicator){.handle = handle, .halo = MPI_COMM_NULL};
    if (!ask_about(c, p)) {
        free(c);
        return NULL;
    }
    lock_caches();
    *link_to_communicator(handle) = c;
    unlock_caches();
    return c;
}

static bool confirm(communicator *c, problem *p)
{
    void *value;
    int is_there = 0;
    MPI_Comm_get_attr(c->handle, attribute_key, (void *)&value, &is_there);
    if (is_there) {
        c->checks_left--;
        return true;
    }
    empty(c);
    return ask_about(c, p);
}

communicator *meet_communicator(MPI_Comm handle, problem *p)
{
    /* Not the caches' lock: MPI holds its own while it calls forget. */
    static pthread_mutex_t meeting = PTHREAD_MUTEX_INITIALIZER;
    if (handle == MPI_COMM_NULL) {
        say(begin_problem(p, MPS_KIND_ARGUMENT, MPI_ERR_COMM), "the communicator is MPI_COMM_NULL");
        return NULL;
    }
    pthread_mutex_lock(&meeting);
    communicator *c = known_communicator(handle);
    if (!c)
        c = add(handle, p);
    else if (c->checks_left && !confirm(c, p))
        c = NULL;
    pthread_mutex_unlock(&meeting);
    return c;
}

/* A record that is still being checked may be that of a freed handle. */
void forget_communicators(void)
{
    for (size_t i = 0; i < 1 << COMMUNICATOR_BUCKET_BITS; i++)
        for (const communicator *c; (c = known_communicators[i]);)
            if (c->checks_left || MPI_Comm_delete_attr(c->handle, attribute_key) != MPI_SUCCESS)
                forget(c->handle, attribute_key, NULL, NULL);
    if (attribute_key != MPI_KEYVAL_INVALID)
        MPI_Comm_free_keyval(&attribute_key);
}
