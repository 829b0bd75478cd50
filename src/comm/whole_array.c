#include "comm/grid.h"
#include "comm/plain_rows.h"
#include "comm/scatter_gather.h"
#include "comm/small_blocks.h"
#include "slice/rows.h"
#include "slice/wording.h"

#include <mpislice/whole_array.h>

typedef struct {
    layout whole, mine;
    parts shares;
} cut_array;

/* MPI numbers a grid's ranks in row-major order. */
static void cut_share(const mps_slice *whole, division by, int rank, mps_slice *share)
{
    *share = *whole;
    share->flags &= ~MPS_CLAIMED; /* the claim is checked once, for the whole */
    for (int d = by.dims - 1; d >= 0; d--) {
        if (by.parts[d] == 1)
            continue;
        const mps_range range = mps_share(whole->length[d], by.parts[d], rank % by.parts[d]);
        share->start[d] += range.lo;
        share->length[d] = range.hi - range.lo;
        rank /= by.parts[d];
    }
}

/* The length of a checked slice's dimension, counted from the last; 1 where it has none. */
static size_t length_from_end(const mps_slice *s, int back)
{
    const int dim = s->dims - 1 - back;
    size_t rows;
    if (dim == 0 && count_rows(s, &rows))
        return rows;
    return dim < 0 ? 1 : (size_t)s->length[dim];
}

COLD static void say_shape(text *t, const mps_slice *s)
{
    if (s->dims == 0)
        say(t, "%s", s->element_size ? "one element" : "empty");
    for (int back = s->dims - 1; back >= 0; back--)
        say(t, "%zu%s", length_from_end(s, back), back ? "x" : "");
    if (s->dims == 1)
        say(t, " long");
}

/* Leading dimensions of length 1 do not count, so a 1D array can take a share of one row. */
static bool check_shape(call *c, const cut_array *a)
{
    const layout *share = &a->shares.layouts[c->comm->rank];
    bool is_same = a->mine.count == share->count;
    for (int back = 0; back < MPS_MAX_DIMS && is_same && share->count > 0; back++)
        is_same = length_from_end(a->mine.slice, back) == length_from_end(share->slice, back);
    if (is_same)
        return true;
    text *t = begin_problem(&c->problem, MPS_KIND_MISMATCH, MPI_ERR_COUNT);
    say(t, "mine (");
    say_slice(t, a->mine.slice);
    say(t, ") is ");
    say_shape(t, a->mine.slice);
    say(t, ", but rank %d's share of whole (", c->comm->rank);
    say_slice(t, a->whole.slice);
    say(t, ") is ");
    say_shape(t, share->slice);
    if (a->mine.count != share->count)
        say(t, ": %zu elements against %zu", a->mine.count, share->count);
    return false;
}

static bool cut(call *c, cut_array *a, const mps_slice *whole, purpose use, const mps_slice *mine,
                division by)
{
    const size_t n = (size_t)c->comm->size;
    mps_slice restated;
    mps_slice *shares;
    if (!check_argument(c, "whole", whole, use, &a->whole) ||
        !check_argument(c, "mine", mine, TO_READ, &a->mine) ||
        !make_cuttable(c, "whole", &whole, by.dims, &restated) ||
        !(shares = take(c, n, sizeof *shares)))
        return false;
    for (int rank = 0; rank < c->comm->size; rank++)
        cut_share(whole, by, rank, &shares[rank]);
    if (!check_parts(c, &a->shares, "the shares of whole", shares, n, use))
        return false;
    a->shares.whole = &a->whole;
    return check_shape(c, a);
}

ALWAYS_INLINE bool scatter(call *c, const mps_slice *whole, const mps_slice *mine, division by)
{
    cut_array a;
    if (role_of(c) != ROOT)
        return scatter_as_other(c, mine);
    plain_shares plain;
    if (by.dims == 1 &&
        find_plain_shares(c, whole, TO_READ, mine, own_part_to_leave_out(c), &plain))
        return posted(c, scatter_plain_shares(c, &plain));
    int error;
    if (scatter_small_blocks(c, whole, mine, by, &error))
        return posted(c, error);
    return cut(c, &a, whole, TO_READ, mine, by) && scatter_as_root(c, &a.shares, &a.mine);
}

ALWAYS_INLINE bool gather(call *c, const mps_slice *mine, const mps_slice *whole, division by)
{
    cut_array a;
    if (role_of(c) != ROOT)
        return gather_as_other(c, mine);
    plain_shares plain;
    if (by.dims == 1 &&
        find_plain_shares(c, whole, TO_WRITE, mine, own_part_to_leave_out(c), &plain))
        return posted(c, gather_plain_shares(c, &plain));
    int error;
    if (gather_small_blocks(c, mine, whole, by, &error))
        return posted(c, error);
    return cut(c, &a, whole, TO_WRITE, mine, by) && gather_as_root(c, &a.shares, &a.mine);
}

static bool allgather(call *c, const mps_slice *mine, const mps_slice *whole, division by)
{
    cut_array a;
    plain_shares plain;
    if (find_plain_shares(c, whole, TO_WRITE, mine, NO_PART, &plain))
        return posted(c, allgather_plain_shares(c, &plain));
    return cut(c, &a, whole, TO_WRITE, mine, by) && gather_to_all(c, &a.shares, &a.mine);
}

static bool check_one_group(call *c)
{
    return !c->comm->is_inter ||
           REFUSE(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_COMM,
                  "the communicator is an intercommunicator; list a part for each remote rank, "
                  "and use mps_scatter, mps_gather or mps_allgather");
}

static division by_rows(const call *c)
{
    return (division){1, &c->comm->size};
}

static division by_grid(const call *c)
{
    return (division){c->comm->grid_dims, c->comm->grid};
}

int mps_scatter_rows_at(mps_site site, mps_slice whole, mps_slice mine, int root, MPI_Comm comm)
{
    call c;
    return end_call(&c, begin_rooted(&c, site, "mps_scatter_rows", root, comm) &&
                            check_one_group(&c) && scatter(&c, &whole, &mine, by_rows(&c)));
}

int mps_gather_rows_at(mps_site site, mps_slice mine, mps_slice whole, int root, MPI_Comm comm)
{
    call c;
    return end_call(&c, begin_rooted(&c, site, "mps_gather_rows", root, comm) &&
                            check_one_group(&c) && gather(&c, &mine, &whole, by_rows(&c)));
}

int mps_allgather_rows_at(mps_site site, mps_slice mine, mps_slice whole, MPI_Comm comm)
{
    call c;
    return end_call(&c, begin_call(&c, site, "mps_allgather_rows", comm) && check_one_group(&c) &&
                            allgather(&c, &mine, &whole, by_rows(&c)));
}

int mps_scatter_grid_at(mps_site site, mps_slice whole, mps_slice mine, int root, MPI_Comm cart)
{
    call c;
    return end_call(&c, begin_rooted(&c, site, "mps_scatter_grid", root, cart) && check_grid(&c) &&
                            scatter(&c, &whole, &mine, by_grid(&c)));
}

int mps_gather_grid_at(mps_site site, mps_slice mine, mps_slice whole, int root, MPI_Comm cart)
{
    call c;
    return end_call(&c, begin_rooted(&c, site, "mps_gather_grid", root, cart) && check_grid(&c) &&
                            gather(&c, &mine, &whole, by_grid(&c)));
}
