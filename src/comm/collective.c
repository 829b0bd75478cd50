#include "comm/collective.h"

#include "slice/wording.h"

bool check_root_that_is_no_rank(call *c, int root)
{
    if (!c->comm->is_inter)
        return REFUSE(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_ROOT,
                      "the communicator has ranks 0 to %d (%d in all)", c->comm->size - 1,
                      c->comm->size);
    return root == MPI_ROOT || root == MPI_PROC_NULL ||
           REFUSE(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_ROOT,
                  "the root must be MPI_ROOT, MPI_PROC_NULL or a rank of the remote group, 0 to %d",
                  c->comm->peers - 1);
}

bool check_list(call *c, const char *argument, const void *list, size_t n, bool of_remote_group)
{
    const communicator *comm = c->comm;
    const int wanted = of_remote_group ? comm->peers : comm->size;
    if (n == (size_t)wanted)
        return list || REFUSE(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_ARG, "%s is a null pointer",
                              argument);
    text *t = begin_problem(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_COUNT);
    say(t, "%s has length %zu, but needs an entry for each rank of the ", argument, n);
    if (comm->is_inter)
        say(t, "%s group, which has %d (the %s group has %d)", of_remote_group ? "remote" : "local",
            wanted, of_remote_group ? "local" : "remote",
            of_remote_group ? comm->size : comm->peers);
    else
        say(t, "communicator, which has %d", wanted);
    return false;
}

bool check_alike(call *c, const buffer_use *a, const buffer_use *b)
{
    const layout *x = a->layout;
    const layout *y = b->layout;
    if (x->count && y->count &&
        !check_same_element(x->slice, &x->element, y->slice, &y->element, &c->held.memory,
                            &c->problem))
        return false;
    if (x->count == y->count)
        return true;
    text *t = begin_problem(&c->problem, MPS_KIND_MISMATCH, MPI_ERR_COUNT);
    say_use(t, a);
    say(t, " has ");
    say_count(t, x->count, "element");
    say(t, ", but ");
    say_use(t, b);
    say(t, " has %zu: %zu %s", y->count,
        x->count > y->count ? x->count - y->count : y->count - x->count,
        x->count > y->count ? "fewer" : "more");
    return false;
}

bool check_target(call *c, const char *argument, const layout *l)
{
    if (check_writable(l, &c->held.memory, &c->problem))
        return true;
    prefix_problem(&c->problem, "%s", argument);
    return false;
}

wire empty_wire(purpose use)
{
    static max_align_t nowhere[2];
    return (wire){.buffer = (char *)&nowhere[use], .count = 0, .type = MPI_BYTE};
}
