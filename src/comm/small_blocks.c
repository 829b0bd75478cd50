#include "comm/small_blocks.h"

#include "comm/plain_rows.h"
#include "slice/copy.h"

/* MPI numbers a grid's ranks in row-major order. */
static void cut_blocks(const mps_slice *s, const strip *whole, int down, int across, strip *blocks)
{
    for (int i = 0; i < down; i++) {
        const mps_range rows = mps_share(s->length[0], down, i);
        for (int j = 0; j < across; j++) {
            const mps_range columns = mps_share(s->length[1], across, j);
            strip *block = blocks++;
            block->start = whole->start + (size_t)rows.lo * whole->stride +
                           (size_t)columns.lo * s->element_size;
            block->stride = whole->stride;
            block->rows = (size_t)(rows.hi - rows.lo);
            block->width = (size_t)(columns.hi - columns.lo) * s->element_size;
            block->count = block->rows * (size_t)(columns.hi - columns.lo);
            block->bytes = block->rows * block->width;
        }
    }
}

/* Shares that are adjacent rows need no packing. */
ALWAYS_INLINE bool is_worth_packing(const strip *whole, size_t ranks, int across)
{
    return whole->bytes < ranks * SMALL_BYTES && whole->count <= INT_MAX &&
           (across > 1 || has_gaps(whole));
}

ALWAYS_INLINE bool are_like_matrices(const mps_slice *a, const mps_slice *b)
{
    return a->dims == 2 && b->dims == 2 && a->element == b->element;
}

bool find_small_blocks(call *c, const mps_slice *whole, purpose use, const mps_slice *mine,
                       division by, small_blocks *found)
{
    const size_t ranks = (size_t)c->comm->size;
    const strip *given = &found->mine;
    if (by.dims < 1 || by.dims > 2 || own_part_to_leave_out(c) == NO_PART)
        return false;
    const int across = by.dims == 2 ? by.parts[1] : 1;
    strip all;
    if (!are_like_matrices(whole, mine) || !is_strip(whole, use, &all) ||
        !is_worth_packing(&all, ranks, across) || !is_strip(mine, opposite_of(use), &found->mine) ||
        !lie_apart(&all, given) ||
        !(found->blocks = take(c, ranks, sizeof(strip) + 2 * sizeof(int))))
        return false;
    cut_blocks(whole, &all, by.parts[0], across, found->blocks);
    const strip *own = &found->blocks[c->comm->rank];
    if (given->rows != own->rows || given->width != own->width)
        return false;
    found->counts = (int *)(found->blocks + ranks);
    found->displacements = found->counts + ranks;
    for (int rank = 0, before = 0; rank < c->comm->size; before += found->counts[rank++]) {
        found->counts[rank] = rank == c->comm->rank ? 0 : (int)found->blocks[rank].count;
        found->displacements[rank] = before;
    }
    found->type = named_types[whole->element].datatype;
    return (found->packed = take(c, 1, all.bytes - own->bytes));
}

ALWAYS_INLINE void move_other_blocks(const call *c, const small_blocks *s, direction way)
{
    char *flat = s->packed;
    for (int rank = 0; rank < c->comm->size; rank++) {
        const strip *block = &s->blocks[rank];
        if (s->counts[rank] == 0)
            continue;
        if (way == PACKING)
            copy_chunks(flat, block->width, block->start, block->stride, block->rows, block->width);
        else
            copy_chunks(block->start, block->stride, flat, block->width, block->rows, block->width);
        flat += block->bytes;
    }
}

static void copy_block(const strip *to, const strip *from)
{
    copy_chunks(to->start, to->stride, from->start, from->stride, to->rows, to->width);
}

int scatter_small_blocks(const call *c, const small_blocks *s)
{
    move_other_blocks(c, s, PACKING);
    const int error = MPI_Scatterv(s->packed, s->counts, s->displacements, s->type, MPI_IN_PLACE, 0,
                                   s->type, c->header.root, c->comm->handle);
    if (error == MPI_SUCCESS)
        copy_block(&s->mine, &s->blocks[c->comm->rank]);
    return error;
}

int gather_small_blocks(const call *c, const small_blocks *s)
{
    copy_block(&s->blocks[c->comm->rank], &s->mine);
    const int error = MPI_Gatherv(MPI_IN_PLACE, 0, s->type, s->packed, s->counts, s->displacements,
                                  s->type, c->header.root, c->comm->handle);
    if (error == MPI_SUCCESS)
        move_other_blocks(c, s, UNPACKING);
    return error;
}
