#include "slice/copy_runs.h"

#include "slice/look_ahead.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

typedef void stretch_copier(char *to, const char *from, size_t bytes);

/* The width of a masked move. Wider ones slow some processors' clocks. */
enum { MOVE_BYTES = 32 };

/* Such a move waits for each cache line that it reaches, even if it leaves out all of that. */
ALWAYS_INLINE size_t reach_of_masked_moves(size_t bytes)
{
    return bytes > MOVE_BYTES ? bytes : MOVE_BYTES;
}

/* What is fetched early, where the pieces lie far apart. */
typedef enum { NOTHING, FOR_PLAIN_MOVES, FOR_TWO_MASKED, FOR_FOUR_MASKED } foresight;

ALWAYS_INLINE void fetch_piece(const layout *l, size_t index, size_t row_bytes, const char *flat,
                               look_ahead ahead, foresight fetches)
{
    const piece later = piece_of(l, index + ahead.pieces);
    const size_t bytes = later.rows * row_bytes;
    if (fetches == FOR_PLAIN_MOVES) {
        fetch_stretch(later.start, bytes, ahead.is_thorough);
        fetch_ahead(&l->pieces[index], flat);
        return;
    }
    fetch_stretch(later.start, reach_of_masked_moves(bytes), false);
    if (fetches == FOR_FOUR_MASKED)
        fetch_byte(later.start, bytes / 2);
    read_ahead(flat, USUAL_LEAD);
}

ALWAYS_INLINE char *move_piece(stretch_copier *copy, piece rows, size_t row_bytes, char *flat,
                               direction way)
{
    const size_t bytes = rows.rows * row_bytes;
    copy(way == PACKING ? flat : rows.start, way == PACKING ? rows.start : flat, bytes);
    return flat + bytes;
}

/* Returns the end of what was copied in `flat`. */
ALWAYS_INLINE char *move_first_pieces(stretch_copier *copy, const layout *given, size_t n,
                                      char *flat, direction way, foresight fetches)
{
    const layout l = {.pieces = given->pieces, .origin = given->origin, .scale = given->scale};
    const size_t row_bytes = given->row_stride;
    size_t i = 0;
    if (fetches != NOTHING && lie_far_apart(given)) {
        for (const look_ahead ahead = look_ahead_for(given, n); i + ahead.pieces < n; i++) {
            fetch_piece(&l, i, row_bytes, flat, ahead, fetches);
            flat = move_piece(copy, piece_of(&l, i), row_bytes, flat, way);
        }
    }
    for (; i < n; i++)
        flat = move_piece(copy, piece_of(&l, i), row_bytes, flat, way);
    return flat;
}

static inline void copy_unless_empty(char *to, const char *from, size_t bytes)
{
    if (bytes)
        copy_stretch(to, from, bytes);
}

static void pack_few(const layout *l, char *flat)
{
    move_first_pieces(copy_unless_empty, l, l->piece_count, flat, PACKING, NOTHING);
}

static void unpack_few(const layout *l, char *flat)
{
    move_first_pieces(copy_unless_empty, l, l->piece_count, flat, UNPACKING, NOTHING);
}

static void pack_many(const layout *l, char *flat)
{
    move_first_pieces(copy_unless_empty, l, l->piece_count, flat, PACKING, FOR_PLAIN_MOVES);
}

static void unpack_many(const layout *l, char *flat)
{
    move_first_pieces(copy_unless_empty, l, l->piece_count, flat, UNPACKING, FOR_PLAIN_MOVES);
}

/* Runs of random lengths defeat the branch predictor. These moves overlap instead of branching. */
static inline void copy_in_eight(char *to, const char *from, size_t bytes)
{
    enum { WIDTH = 16, MOST = 8 * WIDTH };
    if (UNLIKELY(bytes < WIDTH || bytes > MOST)) {
        copy_unless_empty(to, from, bytes);
        return;
    }
    const size_t last = bytes - WIDTH;
#pragma GCC unroll 8
    for (size_t offset = 0; offset < MOST; offset += WIDTH) {
        const size_t at = offset < last ? offset : last;
        memcpy(to + at, from + at, WIDTH);
    }
}

static void pack_in_eight(const layout *l, char *flat)
{
    move_first_pieces(copy_in_eight, l, l->piece_count, flat, PACKING, FOR_PLAIN_MOVES);
}

static void unpack_in_eight(const layout *l, char *flat)
{
    move_first_pieces(copy_in_eight, l, l->piece_count, flat, UNPACKING, FOR_PLAIN_MOVES);
}

#ifdef __x86_64__
#define WITH_MASKS __attribute__((target("avx512bw,avx512vl,bmi2")))

WITH_MASKS ALWAYS_INLINE void move_masked(char *to, const char *from, size_t offset, __mmask32 mask)
{
    _mm256_mask_storeu_epi8(to + offset, mask, _mm256_maskz_loadu_epi8(mask, from + offset));
}

/* Masked moves need no branch for the shortest runs either. These are the quickest in the cache. */
WITH_MASKS static inline void copy_in_a_pair(char *to, const char *from, size_t bytes)
{
    if (UNLIKELY(bytes > 2 * (size_t)MOVE_BYTES)) {
        memcpy(to, from, bytes);
        return;
    }
    const uint64_t mask = _bzhi_u64(UINT64_MAX, (unsigned)bytes);
    move_masked(to, from, 0, (__mmask32)mask);
    move_masked(to, from, MOVE_BYTES, (__mmask32)(mask >> MOVE_BYTES));
}

/* These overlap, so that only a stretch shorter than one of them reaches beyond its end. */
WITH_MASKS ALWAYS_INLINE void copy_masked(char *to, const char *from, size_t bytes, size_t moves)
{
    if (UNLIKELY(bytes > moves * MOVE_BYTES)) {
        memcpy(to, from, bytes);
        return;
    }
    const __mmask32 mask = _bzhi_u32(UINT32_MAX, (unsigned)bytes);
    const size_t last = reach_of_masked_moves(bytes) - MOVE_BYTES;
#pragma GCC unroll 4
    for (size_t offset = 0; offset < moves * MOVE_BYTES; offset += MOVE_BYTES)
        move_masked(to, from, offset < last ? offset : last, mask);
}

WITH_MASKS static inline void copy_in_two(char *to, const char *from, size_t bytes)
{
    copy_masked(to, from, bytes, 2);
}

WITH_MASKS static inline void copy_in_four(char *to, const char *from, size_t bytes)
{
    copy_masked(to, from, bytes, 4);
}

/* A masked move takes over 100 ns if the bytes that it leaves out reach an absent page, as the one
 * after a buffer or an array often is. This counts the pieces before any last ones whose moves
 * would; those in the midst of a shuffled list are not looked for. */
ALWAYS_INLINE size_t pieces_clear_of_the_ends(const layout *l, const char *flat)
{
    enum { PAGE = 4096, REACH = 2 * MOVE_BYTES };
    const uintptr_t highest_start = rounded_up(l->end, PAGE) - REACH;
    size_t room = -((uintptr_t)flat + l->bytes) % PAGE, n = l->piece_count;
    for (; n > 0; n--) {
        const piece last = piece_of(l, n - 1);
        room += last.rows * l->row_stride;
        if (LIKELY(room >= REACH && (uintptr_t)last.start <= highest_start))
            break;
    }
    return n;
}

ALWAYS_INLINE void move_with_masks(stretch_copier *copy, const layout *l, char *flat, direction way,
                                   foresight fetches)
{
    const size_t clear = pieces_clear_of_the_ends(l, flat);
    flat = move_first_pieces(copy, l, clear, flat, way, fetches);
    for (size_t i = clear; UNLIKELY(i < l->piece_count); i++)
        flat = move_piece(copy_unless_empty, piece_of(l, i), l->row_stride, flat, way);
}

#define DEFINE_MASKED_MOVERS(moves, fetches)                                                       \
    WITH_MASKS static void pack_in_##moves(const layout *l, char *flat)                            \
    {                                                                                              \
        move_with_masks(copy_in_##moves, l, flat, PACKING, fetches);                               \
    }                                                                                              \
    WITH_MASKS static void unpack_in_##moves(const layout *l, char *flat)                          \
    {                                                                                              \
        move_with_masks(copy_in_##moves, l, flat, UNPACKING, fetches);                             \
    }
DEFINE_MASKED_MOVERS(a_pair, NOTHING)
DEFINE_MASKED_MOVERS(two, FOR_TWO_MASKED)
DEFINE_MASKED_MOVERS(four, FOR_FOUR_MASKED)
#endif

bool has_masked_moves(void)
{
#ifdef __x86_64__
    return tuned_for != ZEN3 && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl");
#else
    return false;
#endif
}

mover *mover_of_solid_pieces(const layout *l, direction way)
{
    if (l->piece_count < PIECES_AHEAD)
        return way == PACKING ? pack_few : unpack_few;
#ifdef __x86_64__
    if (has_masked_moves()) {
        const bool are_short = l->bytes < 48 * l->piece_count; /* by their mean length */
        if (are_short && !lie_far_apart(l))
            return way == PACKING ? pack_in_a_pair : unpack_in_a_pair;
        if (are_short)
            return way == PACKING ? pack_in_two : unpack_in_two;
        if (l->bytes < 112 * l->piece_count)
            return way == PACKING ? pack_in_four : unpack_in_four;
    }
#endif
    if (l->bytes >= 40 * l->piece_count && l->bytes < 112 * l->piece_count)
        return way == PACKING ? pack_in_eight : unpack_in_eight;
    return way == PACKING ? pack_many : unpack_many;
}
