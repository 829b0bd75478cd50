#include "slice/copy.h"

#include "slice/copy_runs.h"
#include "slice/cursor.h"
#include "slice/processor.h"
#include "slice/sorted_runs.h"

#include <limits.h>

/* The lengths of stretch that have a loop of their own: the most bytes, and the width of the moves.
 * A stretch as long as the width takes one move; a longer one two or three, which may overlap. */
/* clang-format off */
#define EACH_LENGTH(X) \
    X(1, 1) X(2, 2) X(3, 2) X(4, 4) X(7, 4) X(8, 8) X(15, 8) X(16, 16) \
    X(32, 16) X(48, 16) X(64, 32) X(128, 64)
/* clang-format on */

/* A `most` of 0 stands for any length. */
ALWAYS_INLINE void copy_row(char *first_to, size_t to_stride, const char *first_from,
                            size_t from_stride, size_t count, size_t chunk, size_t most,
                            size_t width, bool looks_ahead)
{
    enum { AHEAD = 16 };
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        char *const to = first_to + i * to_stride;
        const char *const from = first_from + i * from_stride;
        if (looks_ahead)
            __builtin_prefetch((char *)((uintptr_t)to + AHEAD * to_stride));
        if (most == width) {
            memcpy(to, from, most ? most : chunk);
        } else if (most <= 2 * width) {
            copy_ends(to, from, chunk, width);
        } else {
            memcpy(to, from, width);
            copy_ends(to + width, from + width, chunk - width, width);
        }
    }
}

/* The processor follows the stride of loads, but not that of short stores. */
ALWAYS_INLINE bool gains_by_looking_ahead(const pattern *p)
{
    const loop stores = p->loops[0];
    if (stores.count < 64 || stores.stride < CACHE_LINE || stores.stride > 1024)
        return false;
    return stores.count >= 4096 ||
           (p->depth > 1 && stores.count * p->loops[1].count >= 4096 && tuned_for == SAPPHIRE);
}

/* For a regular layout of one or two loops. */
ALWAYS_INLINE void move_plane(const layout *l, char *flat, direction way, size_t most, size_t width)
{
    const size_t chunk = most && most == width ? most : l->pattern.chunk;
    const loop inner = l->pattern.loops[0];
    const bool looks_ahead =
        way == UNPACKING && most > 0 && most <= 16 && gains_by_looking_ahead(&l->pattern);
    char *spread = l->start;
    for (size_t rows = l->pattern.depth > 1 ? l->pattern.loops[1].count : 1;;) {
        if (way == PACKING)
            copy_row(flat, chunk, spread, inner.stride, inner.count, chunk, most, width, false);
        else if (UNLIKELY(looks_ahead))
            copy_row(spread, inner.stride, flat, chunk, inner.count, chunk, most, width, true);
        else
            copy_row(spread, inner.stride, flat, chunk, inner.count, chunk, most, width, false);
        if (--rows == 0)
            return;
        spread += l->pattern.loops[1].stride;
        flat += inner.count * chunk;
    }
}

#define DEFINE_LOOPS(most, width)                                                                  \
    static void copy_##most(char *to, size_t to_stride, const char *from, size_t from_stride,      \
                            size_t count, size_t chunk)                                            \
    {                                                                                              \
        copy_row(to, to_stride, from, from_stride, count, chunk, most, width, false);              \
    }                                                                                              \
    static void pack_##most(const layout *l, char *flat)                                           \
    {                                                                                              \
        move_plane(l, flat, PACKING, most, width);                                                 \
    }                                                                                              \
    static void unpack_##most(const layout *l, char *flat)                                         \
    {                                                                                              \
        move_plane(l, flat, UNPACKING, most, width);                                               \
    }
EACH_LENGTH(DEFINE_LOOPS)
DEFINE_LOOPS(0, 0)

typedef struct {
    __typeof__(copy_chunks) *copy;
    mover *move[2]; /* by direction */
} copy_loops;

#define LIST_LOOPS(most, width) {copy_##most, {pack_##most, unpack_##most}},

/* `chunk` is not 0. */
ALWAYS_INLINE const copy_loops *loops_for(size_t chunk)
{
    static const copy_loops loops[] = {EACH_LENGTH(LIST_LOOPS) LIST_LOOPS(0, 0)};
    static const unsigned char up_to_16[] = {0, 1, 2, 3, 4, 4, 4, 5, 6, 6, 6, 6, 6, 6, 6, 7};
    return &loops[chunk <= 16 ? up_to_16[chunk - 1]
                              : 8 + (chunk > 32) + (chunk > 48) + (chunk > 64) + (chunk > 128)];
}

void copy_chunks(char *first_to, size_t to_stride, const char *first_from, size_t from_stride,
                 size_t count, size_t chunk)
{
    loops_for(chunk)->copy(first_to, to_stride, first_from, from_stride, count, chunk);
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

/* Returns the end of what was moved in `flat`. */
ALWAYS_INLINE char *move_pattern(char *spread, const pattern *p, char *flat, direction way)
{
    pattern packed = *p;
    size_t bytes = p->chunk;
    for (int i = 0; i < p->depth; i++) {
        packed.loops[i].stride = bytes;
        bytes *= p->loops[i].count;
    }
    if (way == PACKING)
        copy_pattern(flat, &packed, spread, p, p->depth - 1);
    else
        copy_pattern(spread, p, flat, &packed, p->depth - 1);
    return flat + bytes;
}

/* For pieces whose rows are one stretch each. */
ALWAYS_INLINE void move_listed_rows(const layout *l, char *flat, direction way)
{
    const size_t chunk = l->pattern.chunk;
    const copy_loops *loops = loops_for(chunk);
    for (size_t i = 0; i < l->piece_count; i++) {
        const piece rows = piece_of(l, i);
        if (way == PACKING)
            loops->copy(flat, chunk, rows.start, l->row_stride, rows.rows, chunk);
        else
            loops->copy(rows.start, l->row_stride, flat, chunk, rows.rows, chunk);
        flat += rows.rows * chunk;
    }
}

ALWAYS_INLINE void move_any(const layout *l, char *flat, direction way)
{
    if (!l->pieces) {
        if (l->count)
            move_pattern(l->start, &l->pattern, flat, way);
    } else if (l->pattern.depth == 0) {
        move_listed_rows(l, flat, way);
    } else {
        for (size_t i = 0; i < l->piece_count; i++) {
            const piece rows = piece_of(l, i);
            const pattern p = pattern_of_piece(l, rows);
            if (rows.rows)
                flat = move_pattern(rows.start, &p, flat, way);
        }
    }
}

static void pack_any(const layout *l, char *flat)
{
    move_any(l, flat, PACKING);
}

static void unpack_any(const layout *l, char *flat)
{
    move_any(l, flat, UNPACKING);
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is a mover
static void unpack_stretch(const layout *l, char *flat)
{
    copy_stretch(l->start, flat, l->bytes);
}

/* Zen 3 takes up to twice as long over a burst of moves that all fall into a few cache sets as over
 * the same moves with another store between them. Longer columns wait for memory instead. */
static bool is_quicker_spaced(const pattern *p)
{
    const loop inner = p->loops[0];
    if (inner.stride % 512 != 0 || tuned_for != ZEN3)
        return false;
    if (p->chunk <= 16 && inner.count > 256)
        return inner.count < (inner.stride % 4096 == 0 ? 24576 : 12288);
    return inner.stride % 1024 == 0 && inner.count > 16 && inner.count <= 4096 &&
           p->chunk <= CACHE_LINE;
}

/* For a regular layout of one or two loops. */
ALWAYS_INLINE void move_spaced(const layout *l, char *flat, direction way)
{
    const size_t chunk = l->pattern.chunk;
    const loop inner = l->pattern.loops[0];
    const loop outer = l->pattern.depth > 1 ? l->pattern.loops[1] : (loop){1, 0};
    for (size_t row = 0; row < outer.count; row++) {
        char *const first = l->start + row * outer.stride;
        for (size_t i = 0; i < inner.count; i++, flat += chunk) {
            char *const spread = first + i * inner.stride;
            copy_stretch(way == PACKING ? flat : spread, way == PACKING ? spread : flat, chunk);
            __attribute__((unused)) const volatile size_t spacer = i;
        }
    }
}

static void pack_spaced(const layout *l, char *flat)
{
    move_spaced(l, flat, PACKING);
}

static void unpack_spaced(const layout *l, char *flat)
{
    move_spaced(l, flat, UNPACKING);
}

mover *mover_for(const layout *l, direction way)
{
    if (has_solid_pieces(l))
        return l->sorted ? mover_of_sorted_runs(l, way) : mover_of_solid_pieces(l, way);
    if (!l->pieces && (l->pattern.depth == 1 || l->pattern.depth == 2)) {
        if (UNLIKELY(is_quicker_spaced(&l->pattern)))
            return way == PACKING ? pack_spaced : unpack_spaced;
        return loops_for(l->pattern.chunk)->move[way];
    }
    if (way == PACKING)
        return pack_any;
    return is_contiguous(l) && l->count ? unpack_stretch : unpack_any;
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
        mover_for(to, UNPACKING)(to, (char *)from);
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
