#include "slice/copy.h"

#include "slice/copy_runs.h"
#include "slice/cursor.h"

#include <limits.h>

#define FOR_EACH_CHUNK(move)                                                                       \
    _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++)                                     \
    {                                                                                              \
        char *const to = first_to + i * to_stride;                                                 \
        const char *const from = first_from + i * from_stride;                                     \
        move;                                                                                      \
    }

/* The choice of a move is lifted out of the loop. */
void copy_chunks(char *first_to, size_t to_stride, const char *first_from, size_t from_stride,
                 size_t count, size_t chunk)
{
    /* clang-format off */
    if (chunk == 8)        FOR_EACH_CHUNK(memcpy(to, from, 8))
    else if (chunk == 4)   FOR_EACH_CHUNK(memcpy(to, from, 4))
    else if (chunk == 16)  FOR_EACH_CHUNK(memcpy(to, from, 16))
    else if (chunk == 1)   FOR_EACH_CHUNK(*to = *from)
    else if (chunk == 2)   FOR_EACH_CHUNK(memcpy(to, from, 2))
    else if (chunk < 4)    FOR_EACH_CHUNK(copy_ends(to, from, chunk, 2))
    else if (chunk < 8)    FOR_EACH_CHUNK(copy_ends(to, from, chunk, 4))
    else if (chunk < 16)   FOR_EACH_CHUNK(copy_ends(to, from, chunk, 8))
    else if (chunk <= 32)  FOR_EACH_CHUNK(copy_ends(to, from, chunk, 16))
    else if (chunk <= 64)  FOR_EACH_CHUNK(copy_ends(to, from, chunk, 32))
    else if (chunk <= 128) FOR_EACH_CHUNK(copy_ends(to, from, chunk, 64))
    else                   FOR_EACH_CHUNK(memcpy(to, from, chunk))
    /* clang-format on */
}

/* Copies between two patterns that differ only in their strides, from loop `level` inwards. */
static void copy_pattern(char *to, const pattern *to_pattern, const char *from,
                         const pattern *from_pattern, int level)
{
    if (level < 0) {
        copy_stretch(to, from, to_pattern->chunk);
        return;
    }
    const size_t count = to_pattern->loops[level].count;
    const size_t to_stride = to_pattern->loops[level].stride;
    const size_t from_stride = from_pattern->loops[level].stride;
    if (level == 0) {
        copy_chunks(to, to_stride, from, from_stride, count, to_pattern->chunk);
        return;
    }
    for (size_t i = 0; i < count; i++)
        copy_pattern(to + i * to_stride, to_pattern, from + i * from_stride, from_pattern,
                     level - 1);
}

ALWAYS_INLINE void move_chunks(char *spread, loop step, size_t chunk, char *flat, direction way)
{
    if (way == PACKING)
        copy_chunks(flat, chunk, spread, step.stride, step.count, chunk);
    else
        copy_chunks(spread, step.stride, flat, chunk, step.count, chunk);
}

ALWAYS_INLINE void move_stretch(char *spread, size_t bytes, char *flat, direction way)
{
    copy_stretch(way == PACKING ? flat : spread, way == PACKING ? spread : flat, bytes);
}

/* Returns the end of what was moved in `flat`. */
ALWAYS_INLINE char *move_pattern(char *spread, const pattern *p, char *flat, direction way)
{
    if (p->depth == 0) {
        move_stretch(spread, p->chunk, flat, way);
        return flat + p->chunk;
    }
    const loop once = {1, 0};
    const loop middle = p->depth > 1 ? p->loops[1] : once;
    const loop outer = p->depth > 2 ? p->loops[2] : once;
    for (size_t i = 0; i < outer.count; i++) {
        for (size_t j = 0; j < middle.count; j++) {
            move_chunks(spread + i * outer.stride + j * middle.stride, p->loops[0], p->chunk, flat,
                        way);
            flat += p->loops[0].count * p->chunk;
        }
    }
    return flat;
}

ALWAYS_INLINE void move_layout(const layout *l, char *flat, direction way)
{
    if (!l->pieces) {
        if (l->count)
            move_pattern(l->start, &l->pattern, flat, way);
    } else if (has_solid_pieces(l)) {
        move_solid_pieces(l, flat, way);
    } else {
        for (size_t i = 0; i < l->piece_count; i++) {
            const piece rows = piece_of(l, i);
            const pattern p = pattern_of_piece(l, rows);
            if (rows.rows)
                flat = move_pattern(rows.start, &p, flat, way);
        }
    }
}

/* Out of line, so that the commonest layout does not pay for their registers. */
NEVER_INLINE static void pack_any(const layout *from, char *to)
{
    move_layout(from, to, PACKING);
}

NEVER_INLINE static void unpack_any(const char *from, const layout *to)
{
    move_layout(to, (char *)from, UNPACKING);
}

void pack(const layout *from, char *to)
{
    if (!from->pieces && from->pattern.depth == 1)
        move_chunks(from->start, from->pattern.loops[0], from->pattern.chunk, to, PACKING);
    else
        pack_any(from, to);
}

void unpack_all(const char *from, const layout *to)
{
    if (!to->pieces && to->pattern.depth == 1)
        move_chunks(to->start, to->pattern.loops[0], to->pattern.chunk, (char *)from, UNPACKING);
    else
        unpack_any(from, to);
}

static void unpack_start(const char *from, const layout *to, size_t bytes)
{
    for (cursor c = cursor_over(to); c.at && bytes > 0; advance(&c)) {
        const size_t step = c.pattern.chunk < bytes ? c.pattern.chunk : bytes;
        copy_stretch(c.at, from, step);
        from += step;
        bytes -= step;
    }
}

/* Only MPI knows which bytes a datatype omits, so these elements go through MPI_Unpack. */
static bool unpack_members(const char *from, const layout *to, size_t count, scratch *memory,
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

bool unpack(const char *from, const layout *to, size_t count, scratch *memory, problem *p)
{
    if (has_holes(&to->element))
        return unpack_members(from, to, count, memory, p);
    if (count < to->count)
        unpack_start(from, to, count * to->element.size);
    else
        unpack_all(from, to);
    return true;
}

bool copy_elements(const layout *from, const layout *to, scratch *memory, problem *p)
{
    if (to->count == 0)
        return true;
    if (is_contiguous(from))
        return unpack(from->start, to, to->count, memory, p);
    if (!has_holes(&to->element)) {
        if (is_contiguous(to)) {
            pack(from, to->start);
            return true;
        }
        if (!from->pieces && !to->pieces && same_shape(&from->pattern, &to->pattern, false)) {
            copy_pattern(to->start, &to->pattern, from->start, &from->pattern,
                         to->pattern.depth - 1);
            return true;
        }
    }
    char *flat = scratch_take(memory, 1, from->bytes, p);
    if (!flat)
        return false;
    pack(from, flat);
    return unpack(flat, to, to->count, memory, p);
}
