#include "comm/grid.h"

#include "slice/rows.h"
#include "slice/wording.h"

bool check_grid(call *c)
{
    const int dims = c->comm->grid_dims;
    if (dims == NO_GRID)
        return REFUSE(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_TOPOLOGY,
                      "the communicator has no grid; make one with MPI_Cart_create");
    return dims <= MPS_MAX_DIMS ||
           REFUSE(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_DIMS,
                  "the grid has %d dimensions, but a slice has at most %d", dims, MPS_MAX_DIMS);
}

bool make_cuttable(call *c, const char *argument, const mps_slice **given, int dims,
                   mps_slice *room)
{
    const mps_slice *s = *given;
    if (s->element_size > 0 && s->dims < dims) {
        text *t = begin_problem(&c->problem, MPS_KIND_EXTENT, MPI_ERR_DIMS);
        say(t, "%s (", argument);
        say_slice(t, s);
        say(t, ") has ");
        say_count(t, s->dims, "dimension");
        say(t, ", but the ranks divide %d", dims);
        return false;
    }
    if (!(s->flags & MPS_HAS_RUNS_))
        return true;
    *room = *s;
    *given = room;
    return make_rows_selectable(room, &c->held.memory, &c->problem);
}
