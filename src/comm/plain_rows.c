#include "comm/plain_rows.h"

#include "slice/copy.h"

/* As mps_share cuts them, without a division for each rank. */
static void list_shares(const strip *whole, int row_length, int ranks, const plain_shares *shares)
{
    const int rows = (int)whole->rows, longer = rows % ranks, least = rows / ranks * row_length;
    for (int rank = 0, before = 0; rank < ranks; before += shares->counts[rank++]) {
        shares->counts[rank] = rank < longer ? least + row_length : least;
        shares->displacements[rank] = before;
    }
}

bool find_plain_shares(call *c, const mps_slice *whole, purpose use, const mps_slice *mine,
                       int left_out, plain_shares *found)
{
    const int rank = c->comm->rank, ranks = c->comm->size;
    strip all;
    if (whole->dims == 0 || mine->element != whole->element || mine->dims != whole->dims ||
        mine->length[1] != whole->length[1] || !are_plain_rows(whole, use, &all) ||
        !are_plain_rows(mine, use == TO_READ ? TO_WRITE : TO_READ, &found->mine) ||
        !(found->counts = take(c, (size_t)ranks, 2 * sizeof(int))))
        return false;
    found->displacements = found->counts + ranks;
    list_shares(&all, (int)whole->length[1], ranks, found);
    if (found->mine.count != (size_t)found->counts[rank])
        return false;
    found->whole = all.start;
    found->own_share = all.start + (size_t)found->displacements[rank] * whole->element_size;
    found->type = named_types[whole->element].datatype;
    if (left_out != NO_PART)
        found->counts[left_out] = 0;
    return found->mine.start == found->own_share || lie_apart(&found->mine, &all);
}

static void copy_unless_in_place(char *to, const char *from, size_t bytes)
{
    if (to != from)
        copy_whole(to, from, bytes);
}

int scatter_plain_shares(const call *c, const plain_shares *s)
{
    const int error = MPI_Scatterv(s->whole, s->counts, s->displacements, s->type, MPI_IN_PLACE, 0,
                                   s->type, c->header.root, c->comm->handle);
    if (error == MPI_SUCCESS)
        copy_unless_in_place(s->mine.start, s->own_share, s->mine.bytes);
    return error;
}

int gather_plain_shares(const call *c, const plain_shares *s)
{
    copy_unless_in_place(s->own_share, s->mine.start, s->mine.bytes);
    return MPI_Gatherv(MPI_IN_PLACE, 0, s->type, s->whole, s->counts, s->displacements, s->type,
                       c->header.root, c->comm->handle);
}

int allgather_plain_shares(const call *c, const plain_shares *s)
{
    return MPI_Allgatherv(s->mine.start == s->own_share ? MPI_IN_PLACE : s->mine.start,
                          (int)s->mine.count, s->type, s->whole, s->counts, s->displacements,
                          s->type, c->comm->handle);
}
