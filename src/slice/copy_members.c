#include "slice/copy_members.h"

#include "slice/copy.h"
#include "slice/cursor.h"
#include "slice/look_ahead.h"

#include <limits.h>

/* The members take `width` to 2 * `width` bytes; 0 stands for any number. Returns the end of what
 * was read. */
ALWAYS_INLINE char *unpack_adjacent(char *to, char *flat, size_t bytes, element_type e,
                                    size_t width)
{
    for (const char *const end = flat + bytes; flat != end; flat += e.size, to += e.size) {
        if (width)
            copy_ends(to, flat, e.wire_size, width);
        else
            copy_stretch(to, flat, e.wire_size);
    }
    return flat;
}

ALWAYS_INLINE void unpack_solid_pieces(const layout *given, char *flat, size_t width)
{
    const layout l = {.pieces = given->pieces, .origin = given->origin, .scale = given->scale};
    const element_type e = given->element;
    const size_t row_bytes = given->row_stride, n = given->piece_count;
    const size_t fetching = lie_far_apart(given) && n > PIECES_AHEAD ? n - PIECES_AHEAD : 0;
    for (size_t i = 0; i < n; i++) {
        if (i < fetching)
            __builtin_prefetch(piece_of(&l, i + PIECES_AHEAD).start);
        const piece rows = piece_of(&l, i);
        flat = unpack_adjacent(rows.start, flat, rows.rows * row_bytes, e, width);
    }
}

void unpack_first_padded(const layout *l, char *flat, size_t count)
{
    size_t left = l->element.wire_size > 0 ? count * l->element.size : 0;
    for (cursor c = cursor_over(l); left > 0; advance(&c)) {
        const size_t bytes = c.pattern.chunk < left ? c.pattern.chunk : left;
        flat = unpack_adjacent(c.at, flat, bytes, l->element, 0);
        left -= bytes;
    }
}

NEVER_INLINE static void unpack_several(const layout *l, char *flat)
{
    const size_t members = l->element.wire_size;
    if (!has_solid_pieces(l))
        unpack_first_padded(l, flat, l->count);
    else if (members < 8 || members > 64)
        unpack_solid_pieces(l, flat, 0);
    else if (members <= 16)
        unpack_solid_pieces(l, flat, 8);
    else if (members <= 32)
        unpack_solid_pieces(l, flat, 16);
    else
        unpack_solid_pieces(l, flat, 32);
}

void unpack_padded(const layout *l, char *flat)
{
    if (l->count == 1)
        copy_stretch(l->start, flat, l->element.wire_size);
    else
        unpack_several(l, flat);
}

/* Only MPI knows which other bytes a datatype omits. */
static bool unpack_through_mpi(const char *from, const layout *to, size_t count, scratch *memory,
                               problem *p)
{
    enum { BATCH_BYTES = 16384 };
    const element_type *e = &to->element;
    if (e->wire_size > INT_MAX)
        return REFUSE(p, MPS_KIND_TYPE, MPI_ERR_TYPE,
                      "an element of %zu bytes is too large to copy", e->wire_size);
    const size_t batch = e->wire_size < BATCH_BYTES ? BATCH_BYTES / (e->wire_size + 1) : 1;
    const int room = (int)(batch * e->wire_size);
    char *members = scratch_take(memory, batch, e->wire_size, p);
    if (!members)
        return false;
    for (cursor c = cursor_over(to); c.at && count > 0; advance(&c)) {
        for (size_t done = 0; done < c.pattern.chunk && count > 0;) {
            size_t n = (c.pattern.chunk - done) / e->size;
            n = n < batch ? n : batch;
            n = n < count ? n : count;
            int written = 0;
            int read = 0;
            if (!mpi_ok(p, MPI_Pack(from, (int)n, e->datatype, members, room, &written,
                                    MPI_COMM_WORLD)) ||
                !mpi_ok(p, MPI_Unpack(members, written, &read, c.at + done, (int)n, e->datatype,
                                      MPI_COMM_WORLD)))
                return false;
            from += n * e->size;
            done += n * e->size;
            count -= n;
        }
    }
    return true;
}

bool unpack_members(const char *from, const layout *to, size_t count, scratch *memory, problem *p)
{
    if (count < to->count || !is_only_padded(&to->element))
        return unpack_through_mpi(from, to, count, memory, p);
    unpack_padded(to, (char *)from);
    return true;
}
