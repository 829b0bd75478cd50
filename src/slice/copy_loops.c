#include "slice/copy_loops.h"

#include "slice/look_ahead.h"

/* The lengths of stretch that have a loop of their own: the most bytes, the width of the moves, and
 * their target. A stretch as long as the width takes one move; a longer one several, of which the
 * last may overlap. */
/* clang-format off */
#define EACH_LENGTH(X) \
    X(1, 1, ANY) X(2, 2, ANY) X(3, 2, ANY) X(4, 4, ANY) X(7, 4, ANY) X(8, 8, ANY) X(15, 8, ANY) \
    X(16, 16, ANY) X(32, 16, ANY) X(64, 32, AVX2) X(96, 32, AVX2) X(128, 32, AVX2) \
    X(384, 32, AVX2) X(0, 0, ANY)
/* clang-format on */
#define FOR_ANY
#define FOR_AVX2 WIDE

/* A `most` of 0 stands for any length. */
#define ARE_SHORTEST(most) ((most) > 0 && (most) <= MOST_OF_THE_SHORTEST)

enum { MOST_UNROLLED = 128 };

/* gcc would split a memcpy of this many bytes. */
typedef char wide_move __attribute__((vector_size(32), aligned(1), may_alias));

ALWAYS_INLINE void move_wide(char *to, const char *from, size_t at)
{
    *(wide_move *)(to + at) = *(const wide_move *)(from + at);
}

ALWAYS_INLINE void copy_by_wide_moves(char *to, const char *from, size_t chunk, size_t most)
{
    const size_t width = sizeof(wide_move), last = chunk - width;
    const size_t always_made = most > MOST_UNROLLED ? MOST_UNROLLED / width : most / width - 1;
#pragma GCC unroll 4
    for (size_t i = 0; i < always_made; i++)
        move_wide(to, from, i * width);
    if (most > MOST_UNROLLED)
        for (size_t at = always_made * width; at < last; at += width)
            move_wide(to, from, at);
    move_wide(to, from, last);
}

ALWAYS_INLINE void copy_chunk(char *to, const char *from, size_t chunk, size_t most, size_t width)
{
    if (most == width)
        memcpy(to, from, most ? most : chunk);
    else if (width == sizeof(wide_move))
        copy_by_wide_moves(to, from, chunk, most);
    else
        copy_ends(to, from, chunk, width);
}

/* Returns the end of what was moved in `flat`. */
ALWAYS_INLINE char *move_chunk(char *spread, char *flat, size_t chunk, direction way, size_t most,
                               size_t width)
{
    copy_chunk(way == PACKING ? flat : spread, way == PACKING ? spread : flat, chunk, most, width);
    return flat + chunk;
}

/* A row of stretches, and how far its copy has come. It ends up a stride beyond the last one, where
 * a pointer may not. */
typedef struct {
    uintptr_t to, from;
    size_t to_stride, from_stride;
} progress;

/* In a loop that the compiler unrolls, each address waits a cycle for the one before it. Here all
 * `n` come from the first. */
ALWAYS_INLINE void copy_next(progress *at, size_t n, size_t chunk, size_t most, size_t width)
{
    char *const to = (char *)at->to;
    const char *const from = (char *)at->from;
#pragma GCC unroll 4
    for (size_t i = 0; i < n; i++)
        copy_chunk(to + i * at->to_stride, from + i * at->from_stride, chunk, most, width);
    at->to += n * at->to_stride;
    at->from += n * at->from_stride;
}

ALWAYS_INLINE void copy_row(progress at, size_t count, size_t chunk, size_t most, size_t width)
{
    if (count & 1)
        copy_next(&at, 1, chunk, most, width);
    if (count & 2)
        copy_next(&at, 2, chunk, most, width);
    for (size_t groups = count / 4; groups > 0; groups--)
        copy_next(&at, 4, chunk, most, width);
}

ALWAYS_INLINE progress start_of_row(const char *spread, size_t stride, const char *flat,
                                    size_t chunk, direction way)
{
    return way == PACKING ? (progress){(uintptr_t)flat, (uintptr_t)spread, chunk, stride}
                          : (progress){(uintptr_t)spread, (uintptr_t)flat, stride, chunk};
}

/* For a regular layout of one loop. */
ALWAYS_INLINE void move_column(const layout *l, char *flat, direction way, size_t most,
                               size_t width)
{
    const size_t chunk = most && most == width ? most : l->pattern.chunk;
    const loop only = l->pattern.loops[0];
    copy_row(start_of_row(l->start, only.stride, flat, chunk, way), only.count, chunk, most, width);
}

/* For one of two. */
ALWAYS_INLINE void move_plane(const layout *l, char *flat, direction way, size_t most, size_t width)
{
    const size_t chunk = most && most == width ? most : l->pattern.chunk;
    const loop inner = l->pattern.loops[0];
    const loop outer = l->pattern.loops[1];
    const char *const first = l->start;
    for (size_t row = 0; row < outer.count; row++, flat += inner.count * chunk)
        copy_row(start_of_row(first + row * outer.stride, inner.stride, flat, chunk, way),
                 inner.count, chunk, most, width);
}

/* Fetches early for each `nth` stretch. */
ALWAYS_INLINE void copy_row_ahead(progress at, loop row, size_t lead, size_t nth, size_t chunk,
                                  direction way, size_t most, size_t width)
{
    for (size_t groups = row.count / 4; groups > 0; groups--) {
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i += nth)
            fetch_byte((char *)(way == PACKING ? at.from : at.to), lead + i * row.stride);
        copy_next(&at, 4, chunk, most, width);
    }
    copy_row(at, row.count % 4, chunk, most, width);
}

/* For one that has stretches_to_look_ahead. */
ALWAYS_INLINE void move_ahead(const layout *l, char *flat, direction way, size_t most, size_t width)
{
    const size_t chunk = most && most == width ? most : l->pattern.chunk;
    const loop inner = l->pattern.loops[0];
    const loop outer = l->pattern.depth > 1 ? l->pattern.loops[1] : (loop){1, 0};
    const size_t lead = stretches_to_look_ahead(&l->pattern, way) * inner.stride;
    for (size_t row = 0; row < outer.count; row++, flat += inner.count * chunk) {
        const progress at =
            start_of_row(l->start + row * outer.stride, inner.stride, flat, chunk, way);
        if (inner.stride < CACHE_LINE)
            copy_row_ahead(at, inner, lead, 2, chunk, way, most, width);
        else
            copy_row_ahead(at, inner, lead, 1, chunk, way, most, width);
    }
}

/* A loop that the compiler unrolls starts by working out its remainder, which a few stretches do
 * not repay. This one tests after each. `inner.count` is 2 or more. */
ALWAYS_INLINE char *move_pass(char *spread, loop inner, char *flat, size_t chunk, direction way,
                              size_t most, size_t width)
{
    for (size_t left = inner.count;; left -= 4) {
#pragma GCC unroll 4
        for (size_t i = 1; i <= 4; i++, spread += inner.stride) {
            flat = move_chunk(spread, flat, chunk, way, most, width);
            if (i == left)
                return flat;
        }
    }
}

/* For a regular layout of two or three loops. */
ALWAYS_INLINE void move_nest(const layout *l, char *flat, direction way, size_t most, size_t width)
{
    const size_t chunk = most && most == width ? most : l->pattern.chunk;
    const loop inner = l->pattern.loops[0], middle = l->pattern.loops[1];
    const loop outer = l->pattern.depth > 2 ? l->pattern.loops[2] : (loop){1, 0};
    char *const start = l->start;
    for (size_t plane = 0; plane < outer.count; plane++) {
        char *first = start + plane * outer.stride;
        if (most <= 16 && inner.count == 2) /* as in a ghost layer two deep */
            for (size_t row = 0; row < middle.count; row++, first += middle.stride)
                flat = move_pass(first, (loop){2, inner.stride}, flat, chunk, way, most, width);
        else
            for (size_t row = 0; row < middle.count; row++, first += middle.stride)
                flat = move_pass(first, inner, flat, chunk, way, most, width);
    }
}

/* The shortest rows take so few instructions that the processor is far enough ahead by itself,
 * until they span megabytes. */
ALWAYS_INLINE bool gains_by_fetching_rows(const layout *l, size_t most)
{
    return !ARE_SHORTEST(most) && lie_far_apart(l);
}

ALWAYS_INLINE void fetch_row(const char *row, size_t chunk, const char *flat, look_ahead ahead,
                             size_t most)
{
    const bool is_thorough = (!most || most > MOST_UNROLLED) && ahead.is_thorough;
    if (ARE_SHORTEST(most))
        fetch_byte(row, 0);
    else
        fetch_stretch(row, chunk, is_thorough);
    if (is_thorough)
        read_ahead(flat, USUAL_LEAD);
}

ALWAYS_INLINE char *move_rows(piece rows, size_t stride, char *flat, size_t chunk, direction way,
                              size_t most, size_t width)
{
    if (LIKELY(rows.rows == 1))
        return move_chunk(rows.start, flat, chunk, way, most, width);
    for (; rows.rows > 0; rows.rows--, rows.start += stride)
        flat = move_chunk(rows.start, flat, chunk, way, most, width);
    return flat;
}

/* For pieces whose rows are one stretch each. */
ALWAYS_INLINE void move_listed(const layout *given, char *flat, direction way, size_t most,
                               size_t width)
{
    const size_t chunk = most && most == width ? most : given->pattern.chunk;
    const layout l = {.pieces = given->pieces, .origin = given->origin, .scale = given->scale};
    const size_t stride = given->row_stride, n = given->piece_count;
    size_t i = 0;
    const bool gains_at_any_length = n >= 64 << 10 && tuned_for == ZEN5;
    if (gains_by_fetching_rows(given, most) || UNLIKELY(gains_at_any_length)) {
        for (const look_ahead ahead = look_ahead_for(given, n); i + ahead.pieces < n; i++) {
            fetch_row(piece_of(&l, i + ahead.pieces).start, chunk, flat, ahead, most);
            flat = move_rows(piece_of(&l, i), stride, flat, chunk, way, most, width);
        }
    }
    for (; i < n; i++)
        flat = move_rows(piece_of(&l, i), stride, flat, chunk, way, most, width);
}

/* For pieces whose rows have one or two loops of their own. */
ALWAYS_INLINE void move_listed_nests(const layout *given, char *flat, direction way, size_t most,
                                     size_t width)
{
    const size_t chunk = most && most == width ? most : given->pattern.chunk;
    const layout l = {.pieces = given->pieces, .origin = given->origin, .scale = given->scale};
    const loop inner = given->pattern.loops[0];
    const loop outer = given->pattern.depth > 1 ? given->pattern.loops[1] : (loop){1, 0};
    const size_t stride = given->row_stride;
    for (size_t i = 0, n = given->piece_count; i < n; i++) {
        for (piece rows = piece_of(&l, i); rows.rows > 0; rows.rows--, rows.start += stride) {
            char *first = rows.start;
            for (size_t left = outer.count; left > 0; left--, first += outer.stride)
                flat = move_pass(first, inner, flat, chunk, way, most, width);
        }
    }
}

/* Loads and stores set the pace, so offsets are read in pairs. */
ALWAYS_INLINE void read_four(const uint32_t *row, uint32_t offsets[4])
{
    enum { FIRST_AT = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : 32 };
#pragma GCC unroll 2
    for (int i = 0; i < 4; i += 2) {
        uint64_t pair;
        memcpy(&pair, &row[i], sizeof pair);
        offsets[i] = (uint32_t)(pair >> FIRST_AT);
        offsets[i + 1] = (uint32_t)(pair >> (32 - FIRST_AT));
    }
}

ALWAYS_INLINE char *move_four(char *lowest, const uint32_t *row, char *flat, size_t chunk,
                              direction way, size_t most, size_t width)
{
    uint32_t offsets[4];
    read_four(row, offsets);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        flat = move_chunk(lowest + offsets[i], flat, chunk, way, most, width);
    return flat;
}

ALWAYS_INLINE void fetch_four(const char *lowest, const uint32_t *row)
{
    uint32_t offsets[4];
    read_four(row, offsets);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        __builtin_prefetch(lowest + offsets[i]);
}

ALWAYS_INLINE void move_indexed(const layout *l, char *flat, direction way, size_t most,
                                size_t width)
{
    enum { SHORTEST_AHEAD = 96, FAR_FOR_THE_SHORTEST = 2 << 20 };
    const size_t chunk = most && most == width ? most : l->index.chunk;
    const uint32_t *row = l->index.offsets, *const end = row + l->bytes / chunk;
    char *const lowest = (char *)l->lowest;
    if (gains_by_fetching_rows(l, most)) {
        const look_ahead ahead = look_ahead_for(l, (size_t)(end - row));
        for (; (size_t)(end - row) > ahead.pieces; row++) {
            fetch_row(lowest + row[ahead.pieces], chunk, flat, ahead, most);
            flat = move_chunk(lowest + *row, flat, chunk, way, most, width);
        }
    } else if (ARE_SHORTEST(most) && l->end - l->lowest >= FAR_FOR_THE_SHORTEST) {
        for (; end - row >= SHORTEST_AHEAD + 4; row += 4) {
            fetch_four(lowest, row + SHORTEST_AHEAD);
            flat = move_four(lowest, row, flat, chunk, way, most, width);
        }
    }
    for (const uint32_t *last = end - (end - row) % 4; row != last; row += 4)
        flat = move_four(lowest, row, flat, chunk, way, most, width);
    for (; row != end; row++)
        flat = move_chunk(lowest + *row, flat, chunk, way, most, width);
}

ALWAYS_INLINE void copy_indexed(const layout *from, const layout *to, size_t most, size_t width)
{
    const size_t chunk = most && most == width ? most : from->index.chunk;
    const uint32_t *row = from->index.offsets, *const end = row + from->bytes / chunk;
    const char *const source = (char *)from->lowest;
    char *const target = (char *)to->lowest;
#pragma GCC unroll 2
    for (; row != end; row++)
        copy_chunk(target + *row, source + *row, chunk, most, width);
}

#define DEFINE_MOVERS(form, most, width, target)                                                   \
    FOR_##target static void pack_##form##_##most(const layout *l, char *flat)                     \
    {                                                                                              \
        move_##form(l, flat, PACKING, most, width);                                                \
    }                                                                                              \
    FOR_##target static void unpack_##form##_##most(const layout *l, char *flat)                   \
    {                                                                                              \
        move_##form(l, flat, UNPACKING, most, width);                                              \
    }

#define DEFINE_LOOPS(most, width, target)                                                          \
    FOR_##target static void copy_##most(char *to, size_t to_stride, const char *from,             \
                                         size_t from_stride, size_t count, size_t chunk)           \
    {                                                                                              \
        copy_row((progress){(uintptr_t)to, (uintptr_t)from, to_stride, from_stride}, count, chunk, \
                 most, width);                                                                     \
    }                                                                                              \
    FOR_##target static void copy_indexed_##most(const layout *from, const layout *to)             \
    {                                                                                              \
        copy_indexed(from, to, most, width);                                                       \
    }                                                                                              \
    DEFINE_MOVERS(column, most, width, target)                                                     \
    DEFINE_MOVERS(plane, most, width, target)                                                      \
    DEFINE_MOVERS(ahead, most, width, target)                                                      \
    DEFINE_MOVERS(nest, most, width, target)                                                       \
    DEFINE_MOVERS(listed, most, width, target)                                                     \
    DEFINE_MOVERS(listed_nests, most, width, target)                                               \
    DEFINE_MOVERS(indexed, most, width, target)
EACH_LENGTH(DEFINE_LOOPS)

#define MOVERS(form, most)                                                                         \
    {                                                                                              \
        pack_##form##_##most, unpack_##form##_##most                                               \
    }
#define MOVERS_OF_SHORTEST(form, most)                                                             \
    {                                                                                              \
        ARE_SHORTEST(most) ? pack_##form##_##most : NULL,                                          \
            ARE_SHORTEST(most) ? unpack_##form##_##most : NULL                                     \
    }
#define LIST_LOOPS(most, width, target)                                                            \
    {copy_##most,                                                                                  \
     copy_indexed_##most,                                                                          \
     MOVERS(column, most),                                                                         \
     MOVERS(plane, most),                                                                          \
     MOVERS_OF_SHORTEST(ahead, most),                                                              \
     MOVERS(nest, most),                                                                           \
     MOVERS(listed, most),                                                                         \
     MOVERS(indexed, most),                                                                        \
     MOVERS(listed_nests, most)},

const copy_loops loops_by_length[] = {EACH_LENGTH(LIST_LOOPS)};

void copy_chunks(char *first_to, size_t to_stride, const char *first_from, size_t from_stride,
                 size_t count, size_t chunk)
{
    loops_for(chunk)->copy(first_to, to_stride, first_from, from_stride, count, chunk);
}
