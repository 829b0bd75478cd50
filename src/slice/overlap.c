/* The exact test is a sweep over all stretches in address order. Three cheaper tests come first,
 * each of which can only prove that there is no conflict. */
#include "slice/overlap.h"

#include "slice/cursor.h"
#include "slice/wording.h"

#include <string.h>

typedef struct {
    const buffer_use *uses;
    size_t n;
    uintptr_t lowest, end; /* the hull of the writes; a read outside it does not matter */
} search;

static bool matters(const search *s, const buffer_use *use)
{
    return use->layout->lowest < s->end && s->lowest < use->layout->end;
}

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

/* A sequence of stretches whose addresses ascend. */
typedef struct {
    cursor cursor;
    const buffer_use *use;
} strand;

typedef struct {
    uintptr_t at;
    strand *strand;
} heap_entry;

static void sift_down(heap_entry *heap, size_t n, size_t parent)
{
    const heap_entry moving = heap[parent];
    for (size_t child; (child = 2 * parent + 1) < n; parent = child) {
        child += child + 1 < n && heap[child + 1].at < heap[child].at;
        if (moving.at <= heap[child].at)
            break;
        heap[parent] = heap[child];
    }
    heap[parent] = moving;
}

static size_t strand_count(const search *s, const buffer_use *use)
{
    if (!matters(s, use))
        return 0;
    return use->layout->ascends ? 1 : use->layout->piece_count;
}

static heap_entry *make_heap(const search *s, size_t *n, scratch *memory, problem *p)
{
    *n = 0;
    for (size_t i = 0; i < s->n; i++)
        *n += strand_count(s, &s->uses[i]);
    strand *strands = scratch_take(memory, *n, sizeof *strands, p);
    heap_entry *heap = strands ? scratch_take(memory, *n, sizeof *heap, p) : NULL;
    if (!heap)
        return NULL;
    size_t next = 0;
    for (const buffer_use *use = s->uses; use < s->uses + s->n; use++) {
        const layout *l = use->layout;
        for (size_t i = 0; i < strand_count(s, use); i++, next++) {
            strands[next].cursor = l->ascends ? cursor_over(l) : cursor_over_pieces(l, i, i + 1);
            strands[next].use = use;
            heap[next] = (heap_entry){(uintptr_t)strands[next].cursor.at, &strands[next]};
        }
    }
    for (size_t i = *n / 2; i-- > 0;)
        sift_down(heap, *n, i);
    return heap;
}

static bool sweep(const search *s, conflict *found, scratch *memory, problem *p)
{
    size_t n;
    heap_entry *heap = make_heap(s, &n, memory, p);
    if (!heap)
        return false;
    struct reach {
        uintptr_t end;
        const buffer_use *use;
    } read = {0, NULL}, written = {0, NULL};
    while (n > 0) {
        strand *lowest = heap[0].strand;
        const bool is_written = lowest->use->is_written;
        const uintptr_t at = heap[0].at;
        const uintptr_t end = at + lowest->cursor.pattern.chunk;
        if (at < written.end || (is_written && at < read.end)) {
            *found = (conflict){at < written.end ? written.use : read.use, lowest->use,
                                lowest->cursor.at};
            break;
        }
        struct reach *reach = is_written ? &written : &read;
        if (end > reach->end)
            *reach = (struct reach){end, lowest->use};
        advance(&lowest->cursor);
        heap[0].at = (uintptr_t)lowest->cursor.at;
        if (!lowest->cursor.at)
            heap[0] = heap[--n];
        sift_down(heap, n, 0);
    }
    return true;
}

bool find_conflict(const buffer_use *uses, size_t n, conflict *found, scratch *memory, problem *p)
{
    search s = {.uses = uses, .n = n};
    *found = (conflict){NULL, NULL, NULL};
    return writes_stand_alone(&s) || few_and_pairwise_apart(&s) || apart_in_bitmap(&s, memory, p) ||
           sweep(&s, found, memory, p);
}

void say_use(text *t, const buffer_use *use)
{
    if (use->argument)
        say(t, use->index < 0 ? "%s" : "%s[%td]", use->argument, use->index);
    say(t, "%s", use->argument ? " (" : "");
    say_slice(t, use->layout->slice);
    say(t, "%s", use->argument ? ")" : "");
}

COLD static void explain_conflict(const conflict *c, problem *p)
{
    text *t = begin_problem(p, MPS_KIND_OVERLAP, MPI_ERR_BUFFER);
    const buffer_use *earlier = c->first < c->second ? c->first : c->second;
    const buffer_use *later = c->first < c->second ? c->second : c->first;
    say_use(t, earlier);
    if (earlier == later) {
        say(t, ": its rows overlap, so a receive would write twice to ");
    } else {
        say(t, " and ");
        say_use(t, later);
        say(t, " overlap, and the call writes to %s; they share ",
            earlier->is_written == later->is_written ? "both"
            : earlier->is_written                    ? "the first"
                                                     : "the second");
    }
    say_element_at(t, earlier->layout->slice, c->at);
}

bool check_no_conflict(const buffer_use *uses, size_t n, scratch *memory, problem *p)
{
    conflict found;
    if (!find_conflict(uses, n, &found, memory, p))
        return false;
    if (found.first)
        explain_conflict(&found, p);
    return !found.first;
}

bool check_no_repeats(const layout *l, scratch *memory, problem *p)
{
    const buffer_use alone = {l, true, NULL, -1};
    return check_no_conflict(&alone, 1, memory, p);
}

bool is_part_of(const layout *part, const layout *whole, size_t first)
{
    cursor x = cursor_over(part);
    cursor y = cursor_over(whole);
    size_t x_done = 0;
    size_t y_done = first * whole->element.size;
    while (x.at && y.at) {
        if (y_done >= y.pattern.chunk) {
            y_done -= y.pattern.chunk;
            advance(&y);
            continue;
        }
        if (x.at + x_done != y.at + y_done)
            return false;
        const size_t x_left = x.pattern.chunk - x_done;
        const size_t y_left = y.pattern.chunk - y_done;
        const size_t step = x_left < y_left ? x_left : y_left;
        y_done += step;
        x_done = step == x_left ? 0 : x_done + step;
        if (step == x_left)
            advance(&x);
    }
    return !x.at;
}

bool same_elements(const layout *a, const layout *b)
{
    if (a->count == 0 || a->start != b->start || a->bytes != b->bytes || a->end != b->end)
        return false;
    return a->pieces || b->pieces ? is_part_of(a, b, 0)
                                  : same_shape(&a->pattern, &b->pattern, true);
}
