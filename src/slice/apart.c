#include "slice/apart.h"

#include "slice/cursor.h"

#include <string.h>

/* Sets the hull of the writes, and says whether they follow each other with no read among them. */
static bool writes_stand_alone(search *s)
{
    bool in_order = true;
    s->lowest = UINTPTR_MAX;
    s->end = 0;
    for (size_t i = 0; i < s->n; i++) {
        const layout *l = s->uses[i].layout;
        if (!s->uses[i].is_written || l->count == 0)
            continue;
        in_order &= l->ascends && l->lowest >= s->end;
        s->lowest = l->lowest < s->lowest ? l->lowest : s->lowest;
        s->end = l->end > s->end ? l->end : s->end;
    }
    for (size_t i = 0; i < s->n && in_order; i++)
        in_order = s->uses[i].is_written || !matters(s, &s->uses[i]);
    return in_order;
}

/* How far a pattern reaches when addresses are taken modulo `period`. */
static size_t folded_span(const pattern *p, size_t period)
{
    size_t span = p->chunk;
    for (int i = 0; i < p->depth; i++)
        if (p->loops[i].stride % period != 0)
            span += (p->loops[i].count - 1) * p->loops[i].stride;
    return span;
}

/* Two blocks of one array are apart if they are apart within a row, or within a plane. */
static bool interleave(const layout *a, const layout *b)
{
    if (a->pieces || b->pieces)
        return false;
    if (a->lowest > b->lowest)
        return interleave(b, a);
    for (int i = 0; i < a->pattern.depth; i++) {
        const size_t period = a->pattern.loops[i].stride;
        const size_t distance = (b->lowest - a->lowest) % period;
        if (folded_span(&a->pattern, period) <= distance &&
            folded_span(&b->pattern, period) <= period - distance)
            return true;
    }
    return false;
}

static bool few_and_pairwise_apart(const search *s)
{
    enum { FEW = 8 };
    if (s->n > FEW)
        return false;
    for (const buffer_use *a = s->uses; a < s->uses + s->n; a++) {
        if (a->is_written && !a->layout->ascends)
            return false;
        for (const buffer_use *b = s->uses; b < a; b++)
            if ((a->is_written || b->is_written) && hulls_meet(a->layout, b->layout) &&
                !interleave(a->layout, b->layout))
                return false;
    }
    return true;
}

/* Whether a layout lists rows of the same array as `other`, from the same column on. */
static bool lists_like_rows(const layout *l, const layout *other)
{
    return l->pieces && l->scale == l->row_stride && l->scale == other->scale &&
           l->origin == other->origin;
}

ALWAYS_INLINE bool meets_marked_rows(unsigned char *marks, size_t first_row, const layout *l,
                                     bool is_written)
{
    unsigned char met = 0;
#pragma GCC unroll 2
    for (const mps_range *run = l->pieces, *const end = run + l->piece_count; run != end; run++) {
        const size_t lo = (size_t)run->lo - first_row, hi = (size_t)run->hi - first_row;
        if (LIKELY(hi == lo + 1)) {
            met |= marks[lo];
            if (is_written)
                marks[lo] = 1;
            continue;
        }
        for (size_t row = lo; row != hi; row++) {
            met |= marks[row];
            marks[row] |= is_written;
        }
    }
    return met;
}

/* Lists of indices into one array are apart if no row is written that is also used again. A row's
 * mark is a byte, so that none has to wait for its neighbour's. */
static bool apart_by_rows(const search *s, scratch *memory, problem *p)
{
    enum { MOST_MARKS_PER_ROW = 64 };
    const layout *first = NULL;
    uintptr_t lowest = s->lowest, end = s->end;
    size_t pieces = 0;
    for (const buffer_use *use = s->uses; use < s->uses + s->n; use++) {
        const layout *l = use->layout;
        if (!matters(s, use))
            continue;
        first = first ? first : l;
        if (!lists_like_rows(l, first) || l->bytes > 2 * l->piece_count * bytes_in_row(l))
            return false;
        lowest = l->lowest < lowest ? l->lowest : lowest;
        end = l->end > end ? l->end : end;
        pieces += l->piece_count;
    }
    if (!first)
        return false;
    const size_t first_row = (lowest - first->origin) / first->scale;
    const size_t rows = (end - 1 - lowest) / first->scale + 1;
    unsigned char *marks =
        rows / MOST_MARKS_PER_ROW <= pieces ? scratch_take(memory, rows, 1, p) : NULL;
    if (!marks)
        return false;
    memset(marks, 0, rows);
    for (const buffer_use *use = s->uses; use < s->uses + s->n; use++)
        if (use->is_written && matters(s, use) &&
            meets_marked_rows(marks, first_row, use->layout, true))
            return false;
    for (const buffer_use *use = s->uses; use < s->uses + s->n; use++)
        if (!use->is_written && matters(s, use) &&
            meets_marked_rows(marks, first_row, use->layout, false))
            return false;
    return true;
}

/* One bit for each 2^grain bytes from `origin`. */
typedef struct {
    uint64_t *words;
    uintptr_t origin;
    int grain;
} bitmap;

/* Returns the marks that a stretch meets, and adds its own if `ink` is all ones. */
static inline uint64_t mark(bitmap map, const char *at, size_t bytes, uint64_t ink)
{
    const size_t first = ((uintptr_t)at - map.origin) >> map.grain;
    const size_t last = ((uintptr_t)at + bytes - 1 - map.origin) >> map.grain;
    uint64_t mask = UINT64_MAX << first % 64;
    uint64_t met = 0;
    for (size_t word = first / 64; word < last / 64; word++, mask = UINT64_MAX) {
        met |= map.words[word] & mask;
        map.words[word] |= mask & ink;
    }
    mask &= UINT64_MAX >> (63 - last % 64);
    met |= map.words[last / 64] & mask;
    map.words[last / 64] |= mask & ink;
    return met;
}

static bool meets_marks(bitmap map, const buffer_use *use)
{
    const layout *l = use->layout;
    const uint64_t ink = use->is_written ? UINT64_MAX : 0;
    uint64_t met = 0;
    if (has_solid_pieces(l)) {
        for (size_t i = 0; i < l->piece_count; i++) {
            const piece rows = piece_of(l, i);
            if (rows.rows)
                met |= mark(map, rows.start, rows.rows * l->row_stride, ink);
        }
    } else if (l->pieces && l->pattern.depth == 0) {
        for (size_t i = 0; i < l->piece_count; i++)
            for (piece rows = piece_of(l, i); rows.rows > 0;
                 rows.rows--, rows.start += l->row_stride)
                met |= mark(map, rows.start, l->pattern.chunk, ink);
    } else {
        for (cursor c = cursor_over(l); c.at; advance(&c))
            met |= mark(map, c.at, c.pattern.chunk, ink);
    }
    return met != 0;
}

/* Many short stretches close together are marked in a bitmap faster than they are sorted. */
static bool apart_in_bitmap(const search *s, scratch *memory, problem *p)
{
    enum { WORDS_PER_STRETCH = 8 };
    uintptr_t origin = s->lowest;
    uintptr_t end = s->end;
    size_t stretches = 0, bytes = 0, sizes = 0;
    for (size_t i = 0; i < s->n; i++) {
        const layout *l = s->uses[i].layout;
        if (!matters(s, &s->uses[i]))
            continue;
        origin = l->lowest < origin ? l->lowest : origin;
        end = l->end > end ? l->end : end;
        stretches += stretch_count(l);
        bytes += l->bytes;
        sizes |= l->pattern.chunk | l->row_stride | (l->lowest - s->lowest);
    }
    bitmap map = {.origin = origin, .grain = sizes ? __builtin_ctzll(sizes) : 0};
    const size_t words = ((end - origin) >> map.grain) / 64 + 1;
    if ((words + (bytes >> map.grain) / 64) / WORDS_PER_STRETCH > stretches ||
        !(map.words = scratch_take(memory, words, sizeof *map.words, p)))
        return false;
    memset(map.words, 0, words * sizeof *map.words);
    for (int writes = 1; writes >= 0; writes--)
        for (const buffer_use *use = s->uses; use < s->uses + s->n; use++)
            if (use->is_written == writes && matters(s, use) && meets_marks(map, use))
                return false;
    return true;
}

typedef struct {
    size_t offset;
    size_t bytes_and_written; /* twice the one, plus the other */
} stretch;

/* A radix sort, from the lowest digit. The result is in one of the two arrays. */
static stretch *sort_stretches(stretch *from, stretch *to, size_t n, size_t largest_offset)
{
    enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };
    for (int shift = 0; shift < 64 && largest_offset >> shift; shift += DIGIT_BITS) {
        size_t next[DIGITS + 1] = {0};
        for (size_t i = 0; i < n; i++)
            next[(from[i].offset >> shift) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        for (size_t i = 0; i < n; i++)
            to[next[(from[i].offset >> shift) % DIGITS]++] = from[i];
        stretch *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

/* Whether the list that the caller gave has about an entry for each stretch. */
static bool lists_its_stretches(const layout *l)
{
    return is_contiguous(l) || (l->pieces && stretch_count(l) / 2 <= l->piece_count);
}

/* Runs or rows that are far apart. The caller's lists bound the memory that this takes. */
static bool apart_when_sorted(const search *s, scratch *memory, problem *p)
{
    enum { TOO_FEW_TO_PAY = 128 };
    uintptr_t origin = s->lowest;
    size_t n = 0;
    for (const buffer_use *use = s->uses; use < s->uses + s->n; use++) {
        if (!matters(s, use))
            continue;
        if (!lists_its_stretches(use->layout))
            return false;
        origin = use->layout->lowest < origin ? use->layout->lowest : origin;
        n += stretch_count(use->layout);
    }
    stretch *listed = n > TOO_FEW_TO_PAY ? scratch_take(memory, n, 2 * sizeof *listed, p) : NULL;
    if (!listed)
        return false;
    n = 0;
    for (const buffer_use *use = s->uses; use < s->uses + s->n; use++)
        for (cursor c = cursor_over(use->layout); matters(s, use) && c.at; advance(&c))
            if ((uintptr_t)c.at < s->end)
                listed[n++] =
                    (stretch){(uintptr_t)c.at - origin, 2 * c.pattern.chunk + use->is_written};
    const stretch *sorted = sort_stretches(listed, listed + n, n, s->end - origin);
    size_t reach[2] = {0, 0}; /* of the reads and of the writes */
    for (size_t i = 0; i < n; i++) {
        const bool is_written = sorted[i].bytes_and_written % 2;
        const size_t end = sorted[i].offset + sorted[i].bytes_and_written / 2;
        if (sorted[i].offset < reach[true] || sorted[i].offset < reach[!is_written])
            return false;
        reach[is_written] = end > reach[is_written] ? end : reach[is_written];
    }
    return true;
}

bool are_proved_apart(search *s, scratch *memory, problem *p)
{
    return writes_stand_alone(s) || few_and_pairwise_apart(s) || apart_by_rows(s, memory, p) ||
           apart_in_bitmap(s, memory, p) || apart_when_sorted(s, memory, p);
}
