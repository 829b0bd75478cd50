#include "comm/plain_rows.h"

#include "slice/copy.h"
#include "slice/share.h"

ALWAYS_INLINE bool take_counts(call *c, plain_parts *p)
{
    if (!(p->counts = take(c, (size_t)c->comm->size, 2 * sizeof(int))))
        return false;
    p->displacements = p->counts + c->comm->size;
    return true;
}

ALWAYS_INLINE void set_own_part_aside(const call *c, size_t element_size, int left_out,
                                      plain_parts *p)
{
    p->own = p->start + (size_t)p->displacements[c->comm->rank] * element_size;
    p->own_bytes = (size_t)p->counts[c->comm->rank] * element_size;
    if (left_out != NO_PART)
        p->counts[left_out] = 0;
}

static bool is_soundly_empty(call *c, const mps_slice *s, purpose use)
{
    layout l;
    return is_none(s) || (s->length[0] == 0 && check(c, s, use, &l) && l.count == 0);
}

bool find_plain_parts(call *c, const mps_slice *slices, size_t n, purpose use, int left_out,
                      plain_parts *found)
{
    const mps_slice *first = NULL;
    uintptr_t start = 0, end = 0;
    if (!slices || n != (size_t)c->comm->size || c->comm->is_inter || !take_counts(c, found))
        return false;
    for (size_t i = 0; i < n; i++) {
        const mps_slice *s = &slices[i];
        strip part;
        if (!are_plain_rows(s, use, &part)) {
            if (!is_soundly_empty(c, s, use))
                return false;
            found->counts[i] = found->displacements[i] = 0;
            continue;
        }
        if (!first) {
            first = s;
            start = (uintptr_t)part.start;
        }
        const size_t offset = (uintptr_t)part.start - start;
        if (s->element != first->element || (uintptr_t)part.start < end ||
            offset % s->element_size != 0 || offset / s->element_size > INT_MAX - part.count)
            return false;
        found->counts[i] = (int)part.count;
        found->displacements[i] = (int)(offset / s->element_size);
        end = (uintptr_t)part.start + part.bytes;
    }
    if (!first)
        return false;
    found->start = (char *)start;
    found->end = (char *)end;
    found->type = named_types[first->element].datatype;
    set_own_part_aside(c, first->element_size, left_out, found);
    return true;
}

/* Whether `mine` is this rank's own part, or a like one that lies apart from them all. */
ALWAYS_INLINE bool find_mine(const mps_slice *mine, purpose use, plain_shares *s)
{
    if (!are_plain_rows(mine, opposite_of(use), &s->mine) || s->mine.bytes != s->all.own_bytes ||
        named_types[mine->element].datatype != s->all.type)
        return false;
    return s->mine.start == s->all.own ||
           lies_outside_parts(s->mine.start, s->mine.start + s->mine.bytes, &s->all);
}

bool find_listed_shares(call *c, const mps_slice *slices, size_t n, purpose use,
                        const mps_slice *mine, int left_out, plain_shares *found)
{
    return find_plain_parts(c, slices, n, use, left_out, &found->all) &&
           find_mine(mine, use, found);
}

static void list_shares(const strip *whole, int row_length, int ranks, const plain_parts *shares)
{
    const sharing rows = sharing_of(whole->rows, ranks);
    for (int rank = 0, before = 0; rank < ranks; before += shares->counts[rank++]) {
        shares->counts[rank] = (int)length_of_share(rows, (size_t)rank) * row_length;
        shares->displacements[rank] = before;
    }
}

bool find_plain_shares(call *c, const mps_slice *whole, purpose use, const mps_slice *mine,
                       int left_out, plain_shares *found)
{
    plain_parts *all = &found->all;
    strip rows;
    if (whole->dims == 0 || mine->dims != whole->dims || mine->length[1] != whole->length[1] ||
        !are_plain_rows(whole, use, &rows) || !take_counts(c, all))
        return false;
    list_shares(&rows, (int)whole->length[1], c->comm->size, all);
    all->start = rows.start;
    all->end = rows.start + rows.bytes;
    all->type = named_types[whole->element].datatype;
    set_own_part_aside(c, whole->element_size, left_out, all);
    return find_mine(mine, use, found);
}

static void copy_unless_in_place(char *to, const char *from, size_t bytes)
{
    if (to != from)
        copy_whole(to, from, bytes);
}

int scatter_plain_shares(const call *c, const plain_shares *s)
{
    const plain_parts *p = &s->all;
    const int error = MPI_Scatterv(p->start, p->counts, p->displacements, p->type, MPI_IN_PLACE, 0,
                                   p->type, c->header.root, c->comm->handle);
    if (error == MPI_SUCCESS)
        copy_unless_in_place(s->mine.start, p->own, s->mine.bytes);
    return error;
}

int gather_plain_shares(const call *c, const plain_shares *s)
{
    const plain_parts *p = &s->all;
    copy_unless_in_place(p->own, s->mine.start, s->mine.bytes);
    return MPI_Gatherv(MPI_IN_PLACE, 0, p->type, p->start, p->counts, p->displacements, p->type,
                       c->header.root, c->comm->handle);
}

int allgather_plain_shares(const call *c, const plain_shares *s)
{
    const plain_parts *p = &s->all;
    return MPI_Allgatherv(s->mine.start == p->own ? MPI_IN_PLACE : s->mine.start,
                          (int)s->mine.count, p->type, p->start, p->counts, p->displacements,
                          p->type, c->comm->handle);
}
