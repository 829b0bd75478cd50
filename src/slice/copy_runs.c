#include "slice/copy_runs.h"

#include "slice/copy.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

typedef void stretch_copier(char *to, const char *from, size_t bytes);

ALWAYS_INLINE void move_solid_pieces_with(stretch_copier *copy, const layout *given, char *flat,
                                          direction way)
{
    const layout l = {.pieces = given->pieces, .origin = given->origin, .scale = given->scale};
    const size_t row_bytes = given->row_stride;
    for (size_t i = 0, n = given->piece_count; i < n; i++) {
        const piece rows = piece_of(&l, i);
        const size_t bytes = rows.rows * row_bytes;
        copy(way == PACKING ? flat : rows.start, way == PACKING ? rows.start : flat, bytes);
        flat += bytes;
    }
}

static inline void copy_unless_empty(char *to, const char *from, size_t bytes)
{
    if (bytes)
        copy_stretch(to, from, bytes);
}

#ifdef __x86_64__
#define WITH_MASKS __attribute__((target("avx512bw,avx512vl,bmi2")))

/* Runs of random lengths defeat the branch predictor, and masked moves need no branch. They are
 * 256 bits wide because wider ones slow some processors' clocks. */
WITH_MASKS static inline void copy_masked(char *to, const char *from, size_t bytes)
{
    if (UNLIKELY(bytes > 64)) {
        memcpy(to, from, bytes);
        return;
    }
    const uint64_t mask = _bzhi_u64(UINT64_MAX, (unsigned)bytes);
    const __mmask32 low = (__mmask32)mask, high = (__mmask32)(mask >> 32);
    _mm256_mask_storeu_epi8(to, low, _mm256_maskz_loadu_epi8(low, from));
    _mm256_mask_storeu_epi8(to + 32, high, _mm256_maskz_loadu_epi8(high, from + 32));
}

WITH_MASKS static void move_solid_pieces_masked(const layout *l, char *flat, direction way)
{
    if (way == PACKING)
        move_solid_pieces_with(copy_masked, l, flat, PACKING);
    else
        move_solid_pieces_with(copy_masked, l, flat, UNPACKING);
}
#endif

void move_solid_pieces(const layout *l, char *flat, direction way)
{
#ifdef __x86_64__
    if (l->piece_count >= 16 && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl")) {
        move_solid_pieces_masked(l, flat, way);
        return;
    }
#endif
    if (way == PACKING)
        move_solid_pieces_with(copy_unless_empty, l, flat, PACKING);
    else
        move_solid_pieces_with(copy_unless_empty, l, flat, UNPACKING);
}
