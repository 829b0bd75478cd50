#include "slice/same_list.h"

#include "slice/wide.h"

#include <string.h>

enum { GROUP = 8, CODE_BITS = 32, FEWEST_ABRIDGED = 64 };

/* A run's code is its start, with its length in the bits below. The few runs after the last whole
 * group have none. */
struct abridged_runs {
    int length_bits;
    _Alignas(CACHE_LINE) uint32_t codes[];
};

static size_t grouped_runs(size_t n)
{
    return n - n % GROUP;
}

#ifdef __x86_64__
#include <immintrin.h>

/* All the bits that are set in any bound, and in any length. */
typedef struct {
    __m256i bounds, lengths;
} bits_in_use;

/* Every other half of a word, from two vectors. */
#define EVEN_HALVES(a, b) (__m256i) _mm256_shuffle_ps((__m256)(a), (__m256)(b), 0x88)
#define ODD_HALVES(a, b) (__m256i) _mm256_shuffle_ps((__m256)(a), (__m256)(b), 0xdd)

/* With a plain load, gcc would read the vector again for each use. */
WIDE ALWAYS_INLINE __m256i vector_at(const void *from)
{
    return _mm256_lddqu_si256(from);
}

/* In the order that the shuffles leave. */
WIDE ALWAYS_INLINE __m256i codes_of_group(const mps_range *runs, int length_bits, bits_in_use *used)
{
    const __m256i a = vector_at(&runs[0]), b = vector_at(&runs[2]);
    const __m256i c = vector_at(&runs[4]), d = vector_at(&runs[6]);
    const __m256i first = EVEN_HALVES(a, b), second = EVEN_HALVES(c, d);
    const __m256i starts = EVEN_HALVES(first, second);
    const __m256i lengths = _mm256_sub_epi32(ODD_HALVES(first, second), starts);
    used->bounds |= (a | b) | (c | d);
    used->lengths |= lengths;
    return _mm256_sllv_epi32(starts, _mm256_set1_epi32(length_bits)) | lengths;
}

WIDE ALWAYS_INLINE bool is_zero(__m256i v)
{
    return _mm256_testz_si256(v, v);
}

WIDE ALWAYS_INLINE bool fit_their_codes(const bits_in_use *used, int length_bits)
{
    return is_zero(_mm256_srli_epi32(used->lengths, length_bits) |
                   _mm256_srli_epi64(used->bounds, CODE_BITS - length_bits));
}

WIDE static bool encode(const mps_range *runs, size_t n, abridged_runs *abridged)
{
    bits_in_use used = {{0}, {0}};
    for (size_t i = 0; i < n; i += GROUP)
        codes_of_group(&runs[i], 0, &used);
    int length_bits = 0;
    while (!fit_their_codes(&used, length_bits))
        if (++length_bits == CODE_BITS)
            return false;
    abridged->length_bits = length_bits;
    for (size_t i = 0; i < n; i += GROUP)
        _mm256_storeu_si256((void *)&abridged->codes[i],
                            codes_of_group(&runs[i], length_bits, &used));
    return true;
}

/* From the end, where a list that has just been read is still in the cache. */
WIDE static bool have_codes(const mps_range *runs, size_t n, const abridged_runs *abridged)
{
    const int length_bits = abridged->length_bits;
    __m256i difference = {0};
    bits_in_use used = {{0}, {0}};
    const intptr_t lead = -lead_for_list(n * sizeof *runs);
    for (size_t i = n; i > 0;) {
        i -= GROUP;
        read_ahead(&runs[i], lead);
        read_ahead(&runs[i + GROUP / 2], lead);
        read_ahead(&abridged->codes[i], lead);
        difference |= codes_of_group(&runs[i], length_bits, &used) ^ vector_at(&abridged->codes[i]);
    }
    return is_zero(difference) && fit_their_codes(&used, length_bits);
}

WIDE static bool lie_at_offsets(char *const *rows, uintptr_t origin, const uint32_t *offsets,
                                size_t n, intptr_t lead)
{
    const __m256i origins = _mm256_set1_epi64x((long long)origin);
    __m256i difference = {0};
    size_t i = 0;
    for (; i < n - n % GROUP; i += GROUP) {
        read_ahead(&rows[i], lead);
        read_ahead(&offsets[i], lead / 2);
#pragma GCC unroll 2
        for (size_t k = i; k < i + GROUP; k += LANES) {
            const __m256i wide = _mm256_cvtepu32_epi64(_mm_loadu_si128((const void *)&offsets[k]));
            difference |= _mm256_add_epi64(wide, origins) ^ vector_at(&rows[k]);
        }
    }
    for (; i < n; i++)
        if ((uintptr_t)rows[i] != origin + offsets[i])
            return false;
    return is_zero(difference);
}
#else
/* These are never reached without HAS_WIDE. */
#define encode(runs, n, abridged) ((void)(runs), false)
#define have_codes(runs, n, abridged) false
#define lie_at_offsets(rows, origin, offsets, n, lead) ((void)(lead), false)
#endif

const abridged_runs *abridge_runs(const mps_range *runs, size_t n, scratch *memory, problem *p)
{
    if (n < FEWEST_ABRIDGED || !HAS_WIDE)
        return NULL;
    abridged_runs *room = scratch_take(memory, 1, sizeof *room + n * sizeof *room->codes, p);
    return room && encode(runs, grouped_runs(n), room) ? room : NULL;
}

bool same_runs(const mps_range *runs, const mps_range *known, size_t n,
               const abridged_runs *abridged)
{
    const size_t grouped = abridged ? grouped_runs(n) : 0;
    /* Even for no bytes, memcmp may stall beside an absent page. */
    return (n == grouped ||
            memcmp(runs + grouped, known + grouped, (n - grouped) * sizeof *runs) == 0) &&
           (!grouped || have_codes(runs, grouped, abridged));
}

ALWAYS_INLINE bool same_numbered_rows(char *const *rows, known_rows known, size_t n,
                                      bool by_offsets)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < n; i++)
        if (UNLIKELY((uintptr_t)rows[known.numbers[i]] !=
                     (by_offsets ? known.origin + known.offsets[i] : (uintptr_t)known.rows[i])))
            return false;
    return true;
}

bool same_rows(char *const *rows, const known_rows *known, size_t n)
{
    enum { PER_PAGE = 4096 / sizeof *rows };
    if (known->numbers)
        return known->offsets ? same_numbered_rows(rows, *known, n, true)
                              : same_numbered_rows(rows, *known, n, false);
    const intptr_t lead = lead_for_list(n * sizeof *rows);
    size_t end = PER_PAGE - (uintptr_t)rows / sizeof *rows % PER_PAGE;
    for (size_t first = 0; first < n; first = end, end += PER_PAGE) {
        const size_t count = (end < n ? end : n) - first;
        if (known->offsets
                ? !lie_at_offsets(rows + first, known->origin, known->offsets + first, count, lead)
                : memcmp(rows + first, known->rows + first, count * sizeof *rows) != 0)
            return false;
    }
    return true;
}
