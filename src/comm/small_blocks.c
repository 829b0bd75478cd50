#include "comm/small_blocks.h"

#include "comm/plain_rows.h"
#include "slice/copy.h"
#include "slice/share.h"

typedef struct {
    strip whole, mine;
    size_t element_size, down, across;
    sharing rows, columns;
    char *own;    /* the root's block of the whole */
    char *packed; /* all the others */
    int *counts, *displacements;
} small_blocks;

ALWAYS_INLINE char *start_of_block(const small_blocks *s, size_t i, size_t j)
{
    return s->whole.start + start_of_share(s->rows, i) * s->whole.stride +
           start_of_share(s->columns, j) * s->element_size;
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

/* MPI numbers a grid's ranks in row-major order. `use` is that of the whole. */
ALWAYS_INLINE bool find_blocks(call *c, const mps_slice *whole, purpose use, const mps_slice *mine,
                               division by, small_blocks *s)
{
    const size_t ranks = (size_t)c->comm->size;
    if (by.dims < 1 || by.dims > 2 || own_part_to_leave_out(c) == NO_PART)
        return false;
    const int across = by.dims == 2 ? by.parts[1] : 1;
    if (!are_like_matrices(whole, mine) || !is_strip(whole, use, &s->whole) ||
        !is_worth_packing(&s->whole, ranks, across) ||
        !is_strip(mine, opposite_of(use), &s->mine) || !lie_apart(&s->whole, &s->mine))
        return false;
    s->element_size = whole->element_size;
    s->down = (size_t)by.parts[0];
    s->across = (size_t)across;
    s->rows = sharing_of(s->whole.rows, by.parts[0]);
    s->columns = sharing_of((size_t)whole->length[1], across);
    const size_t i = (size_t)(c->comm->rank / across), j = (size_t)(c->comm->rank % across);
    if (s->mine.rows != length_of_share(s->rows, i) ||
        (size_t)mine->length[1] != length_of_share(s->columns, j))
        return false;
    s->own = start_of_block(s, i, j);
    const size_t lists = rounded_up(2 * ranks * sizeof(int), CACHE_LINE);
    if (!(s->counts = take(c, 1, lists + s->whole.bytes - s->mine.bytes)))
        return false;
    s->displacements = s->counts + ranks;
    s->packed = (char *)s->counts + lists;
    return true;
}

typedef enum { LIST, LIST_AND_PACK, UNPACK } chore;

ALWAYS_INLINE void visit_other_blocks(const call *c, const small_blocks *s, chore task)
{
    size_t rank = 0, before = 0;
    for (size_t i = 0; i < s->down; i++) {
        for (size_t j = 0; j < s->across; j++, rank++) {
            const size_t rows = rank == (size_t)c->comm->rank ? 0 : length_of_share(s->rows, i);
            const size_t columns = length_of_share(s->columns, j),
                         width = columns * s->element_size;
            char *const flat = s->packed + before * s->element_size;
            if (task != UNPACK) {
                s->counts[rank] = (int)(rows * columns);
                s->displacements[rank] = (int)before;
            }
            before += rows * columns;
            if (task == LIST_AND_PACK && rows * columns > 0)
                copy_chunks(flat, width, start_of_block(s, i, j), s->whole.stride, rows, width);
            if (task == UNPACK && rows * columns > 0)
                copy_chunks(start_of_block(s, i, j), s->whole.stride, flat, width, rows, width);
        }
    }
}

bool scatter_small_blocks(call *c, const mps_slice *whole, const mps_slice *mine, division by,
                          int *error)
{
    small_blocks s;
    if (!find_blocks(c, whole, TO_READ, mine, by, &s))
        return false;
    MPI_Datatype type = named_types[whole->element].datatype;
    visit_other_blocks(c, &s, LIST_AND_PACK);
    *error = MPI_Scatterv(s.packed, s.counts, s.displacements, type, MPI_IN_PLACE, 0, type,
                          c->header.root, c->comm->handle);
    if (*error == MPI_SUCCESS)
        copy_chunks(s.mine.start, s.mine.stride, s.own, s.whole.stride, s.mine.rows, s.mine.width);
    return true;
}

bool gather_small_blocks(call *c, const mps_slice *mine, const mps_slice *whole, division by,
                         int *error)
{
    small_blocks s;
    if (!find_blocks(c, whole, TO_WRITE, mine, by, &s))
        return false;
    MPI_Datatype type = named_types[whole->element].datatype;
    visit_other_blocks(c, &s, LIST);
    copy_chunks(s.own, s.whole.stride, s.mine.start, s.mine.stride, s.mine.rows, s.mine.width);
    *error = MPI_Gatherv(MPI_IN_PLACE, 0, type, s.packed, s.counts, s.displacements, type,
                         c->header.root, c->comm->handle);
    if (*error == MPI_SUCCESS)
        visit_other_blocks(c, &s, UNPACK);
    return true;
}
