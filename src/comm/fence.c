#include "comm/fence.h"

#include "slice/tool.h"

/* A rank copies from itself without the kernel, and reaches another job over the network. */
static bool is_another_rank_of_this_job(const communicator *comm, int rank)
{
    MPI_Group group, world;
    int theirs = MPI_UNDEFINED, mine = MPI_UNDEFINED;
    (comm->is_inter ? MPI_Comm_remote_group : MPI_Comm_group)(comm->handle, &group);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_translate_ranks(group, 1, &rank, world, &theirs);
    MPI_Group_rank(world, &mine);
    MPI_Group_free(&group);
    MPI_Group_free(&world);
    return theirs != MPI_UNDEFINED && theirs != mine;
}

bool would_fence_hold(const call *c, int source)
{
    return kernel_copies_messages() && !attached_tool.overruns && source != MPI_ANY_SOURCE &&
           is_another_rank_of_this_job(c->comm, source);
}

bool plan_with_fence(call *c, const layout *l, wire *w)
{
    w->is_staged = true;
    w->buffer = scratch_take_fenced(&c->held.memory, l->bytes, &c->problem);
    return w->buffer && wire_of_elements(c, &l->element, l->count, w);
}
