#include "slice/copy_members.h"

#include "slice/cursor.h"
#include "slice/look_ahead.h"

#include <limits.h>

/* Copies one member of each element in a stretch, and returns the end of that in `flat`. Both
 * addresses are those of the first element's member, which takes `width` to 2 * `width` bytes; 0
 * stands for any number. */
ALWAYS_INLINE const char *fill_stretch(char *to, const char *flat, size_t stretch, size_t size,
                                       size_t bytes, size_t width)
{
    for (const char *const end = flat + stretch; flat != end; flat += size, to += size) {
        if (width)
            copy_ends(to, flat, bytes, width);
        else
            copy_stretch(to, flat, bytes);
    }
    return flat;
}

ALWAYS_INLINE size_t pieces_that_fetch(const layout *l, size_t n)
{
    return lie_far_apart(l) && n > PIECES_AHEAD ? n - PIECES_AHEAD : 0;
}

ALWAYS_INLINE void fill_lone_elements(const layout *l, const char *flat, member m, size_t width)
{
    const uint32_t *const offsets = l->index.offsets;
    char *const lowest = (char *)l->lowest + m.offset;
    const size_t size = l->element.size, n = l->count, fetching = pieces_that_fetch(l, n);
    for (size_t i = 0; i < n; i++) {
        if (i < fetching)
            __builtin_prefetch(lowest + offsets[i + PIECES_AHEAD]);
        flat = fill_stretch(lowest + offsets[i], flat, size, size, m.bytes, width);
    }
}

ALWAYS_INLINE void fill_solid_pieces(const layout *given, const char *flat, member m, size_t width)
{
    const layout l = {
        .pieces = given->pieces, .origin = given->origin + m.offset, .scale = given->scale};
    const size_t size = given->element.size, row_bytes = given->row_stride;
    const size_t n = given->piece_count, fetching = pieces_that_fetch(given, n);
    for (size_t i = 0; i < n; i++) {
        if (i < fetching)
            __builtin_prefetch(piece_of(&l, i + PIECES_AHEAD).start);
        const piece rows = piece_of(&l, i);
        flat = fill_stretch(rows.start, flat, rows.rows * row_bytes, size, m.bytes, width);
    }
}

/* The cursor leaves the innermost loop to this one. */
ALWAYS_INLINE void fill_passes(const layout *l, const char *flat, member m, size_t width)
{
    const size_t size = l->element.size;
    for (cursor c = cursor_over(l); c.at; advance(&c)) {
        const loop inner = c.pattern.depth > 0 ? c.pattern.loops[0] : (loop){1, 0};
        const size_t stretch = c.pattern.chunk;
        char *const first = c.at + m.offset;
        for (size_t i = 0; i < inner.count; i++)
            flat = fill_stretch(first + i * inner.stride, flat, stretch, size, m.bytes, width);
        c.index[0] = inner.count - 1;
        c.at += c.index[0] * inner.stride;
    }
}

ALWAYS_INLINE void fill_all(const layout *l, const char *flat, member m, size_t width)
{
    if (l->pieces && l->index.offsets && l->index.chunk == l->element.size)
        fill_lone_elements(l, flat + m.offset, m, width);
    else if (has_solid_pieces(l))
        fill_solid_pieces(l, flat + m.offset, m, width);
    else
        fill_passes(l, flat + m.offset, m, width);
}

NEVER_INLINE static void unpack_member(const layout *l, const char *flat, member m)
{
    if (m.bytes < 4 || m.bytes > 64)
        fill_all(l, flat, m, 0);
    else if (m.bytes < 8)
        fill_all(l, flat, m, 4);
    else if (m.bytes <= 16)
        fill_all(l, flat, m, 8);
    else if (m.bytes <= 32)
        fill_all(l, flat, m, 16);
    else
        fill_all(l, flat, m, 32);
}

ALWAYS_INLINE void unpack_element(char *to, const char *from, const member_list *members)
{
    for (const member *m = members->each, *end = m + members->count; m != end; m++)
        copy_stretch(to + m->offset, from + m->offset, m->bytes);
}

void unpack_first_members(const layout *l, const char *flat, size_t count)
{
    const size_t size = l->element.size;
    for (cursor c = cursor_over(l); c.at && count > 0; advance(&c))
        for (size_t at = 0; at < c.pattern.chunk && count > 0; at += size, flat += size, count--)
            unpack_element(c.at + at, flat, l->members);
}

/* A loop that knows a member's length is several times as quick, but each sweeps the whole slice.
 */
// NOLINTNEXTLINE(readability-non-const-parameter): it is a mover
void unpack_members(const layout *l, char *flat)
{
    enum { MOST_SWEEPS = 4 };
    const member_list *members = l->members;
    if (l->count == 1)
        unpack_element(l->start, flat, members);
    else if (members->count > MOST_SWEEPS)
        unpack_first_members(l, flat, l->count);
    else
        for (size_t i = 0; i < members->count; i++)
            unpack_member(l, flat, members->each[i]);
}

static bool unpack_through_mpi(const char *flat, const layout *to, size_t count, scratch *memory,
                               problem *p)
{
    const element_type *e = &to->element;
    char *members = scratch_take(memory, 1, e->wire_size, p);
    bool ok = members != NULL;
    for (cursor c = cursor_over(to); ok && c.at && count > 0; advance(&c)) {
        for (size_t at = 0; ok && at < c.pattern.chunk && count > 0; at += e->size, count--) {
            int written = 0, read = 0;
            ok = mpi_ok(p, MPI_Pack(flat, 1, e->datatype, members, (int)e->wire_size, &written,
                                    MPI_COMM_WORLD)) &&
                 mpi_ok(p, MPI_Unpack(members, written, &read, c.at + at, 1, e->datatype,
                                      MPI_COMM_WORLD));
            flat += e->size;
        }
    }
    return ok;
}

/* Finding the members takes a pass over one struct, which may be far larger than all that is sent.
 */
bool unpack_around_holes(char *flat, const layout *to, size_t count, scratch *memory, problem *p)
{
    enum { BYTES_SOONER_SEARCHED = 4096 }; /* than MPI copies one struct */
    const element_type *e = &to->element;
    if (count == 0)
        return true;
    if (e->size / BYTES_SOONER_SEARCHED > count && e->wire_size <= INT_MAX)
        return unpack_through_mpi(flat, to, count, memory, p);
    layout l = *to;
    if (!(l.members = find_members(e, memory, p)))
        return false;
    if (count == l.count)
        unpack_members(&l, flat);
    else
        unpack_first_members(&l, flat, count);
    return true;
}
