/* The exact test is a sweep over all stretches in address order. Cheaper ones come first. */
#include "slice/overlap.h"

#include "slice/apart.h"
#include "slice/cursor.h"
#include "slice/wording.h"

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
    return are_proved_apart(&s, memory, p) || sweep(&s, found, memory, p);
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
