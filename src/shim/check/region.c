#include "shim/check/region.h"

#include "shim/map.h"
#include "shim/memory.h"

enum { MOST_RUNS = 1 << 21 };

/* The arrangements that were found apart. A program repeats the same few. */
static struct memo apart;

struct region region_read(const struct call *call)
{
    const struct buffer *send = &call->send;
    if (call->receive.in_place) /* a scatter's root, which leaves its own part alone */
        return region_of(send->parts, send->part_count, call->comm->rank);
    bool is_written_too = send->in_place || (call_has(call, REPLACES) && call->receive.part_count);
    return region_of(send->parts, is_written_too ? 0 : send->part_count, -1);
}

struct region region_written(const struct call *call)
{
    const struct buffer *receive = &call->receive;
    enum operation operation = call->kind->operation;
    bool keeps_own = call->send.in_place && (operation == OP_GATHER || operation == OP_ALLGATHER);
    return region_of(receive->parts, receive->in_place ? 0 : receive->part_count,
                     keeps_own ? call->comm->rank : -1);
}

struct run {
    struct span span;
    int part, side;
};

struct runs {
    struct run *runs;
    size_t count, visited;
    struct span window; /* runs outside it are dropped */
    int part, side;
};

static bool add_run(void *context, uintptr_t address, size_t bytes, const struct basic_type *basic)
{
    (void)basic;
    struct runs *list = context;
    struct span span = {(int64_t)address, (int64_t)(address + bytes)};
    if (span.hi > list->window.lo && span.lo < list->window.hi)
        APPEND(list->runs, list->count, (struct run){span, list->part, list->side});
    return ++list->visited < MOST_RUNS;
}

static void add_region(struct runs *list, const struct region *region, int side)
{
    list->side = side;
    list->visited = 0;
    for (list->part = 0; list->part < region->count && list->visited < MOST_RUNS; list->part++) {
        const struct part *part = &region->parts[list->part];
        if (list->part == region->skipped || is_empty(part) || part->type->is_opaque)
            continue;
        struct span span = span_of(part);
        if (part->type->is_dense)
            add_run(list, (uintptr_t)span.lo, (size_t)(span.hi - span.lo), NULL);
        else
            datatype_walk(part->type, part->address, part->count, add_run, list);
    }
}

static int by_start(const void *left, const void *right)
{
    const struct run *a = left, *b = right;
    return a->span.lo != b->span.lo ? (a->span.lo > b->span.lo ? 1 : -1) : a->part - b->part;
}

/* Sweeps upward, keeping the run of each side that reaches furthest. */
static bool find_clash(struct runs *list, bool across_sides, struct clash *clash)
{
    const struct run *furthest[2] = {NULL, NULL};
    if (list->count > 0)
        qsort(list->runs, list->count, sizeof *list->runs, by_start);
    for (size_t i = 0; i < list->count; i++) {
        const struct run *run = &list->runs[i], *other = furthest[run->side ^ across_sides];
        if (other && other->span.hi > run->span.lo) {
            int64_t hi = other->span.hi < run->span.hi ? other->span.hi : run->span.hi;
            const struct run *first = other->side ? run : other,
                             *second = other->side ? other : run;
            *clash = (struct clash){{run->span.lo, hi}, first->part, second->part};
            return true;
        }
        if (!furthest[run->side] || run->span.hi > furthest[run->side]->span.hi)
            furthest[run->side] = run;
    }
    return false;
}

static uint64_t arrangement(uint64_t key, const struct region *region, int64_t origin)
{
    for (int i = 0; i < region->count; i++) {
        const struct part *part = &region->parts[i];
        key = mix(mix(mix(key, part->address - (uintptr_t)origin), (uint64_t)part->count),
                  part->type->fingerprint);
    }
    return mix(key, (uint64_t)region->skipped);
}

/* `second` is NULL to compare a region with itself. */
static bool compare_runs(const struct region *first, const struct region *second,
                         struct span window, struct clash *clash)
{
    uint64_t key = arrangement(1, first, window.lo);
    key = second ? arrangement(key, second, window.lo) : key;
    if (memo_has(&apart, key))
        return false;
    struct runs list = {.window = window};
    add_region(&list, first, 0);
    if (second)
        add_region(&list, second, 1);
    bool meets = find_clash(&list, second != NULL, clash);
    free(list.runs);
    if (!meets)
        memo_add(&apart, key);
    return meets;
}

bool regions_meet(const struct region *first, const struct region *second, struct clash *clash)
{
    struct span a = first->bounds, b = second->bounds;
    struct span window = {a.lo > b.lo ? a.lo : b.lo, a.hi < b.hi ? a.hi : b.hi};
    return window.lo < window.hi && compare_runs(first, second, window, clash);
}

static bool is_ascending(const struct region *region)
{
    int64_t reached = INT64_MIN;
    for (int i = 0; i < region->count; i++) {
        const struct part *part = &region->parts[i];
        const struct datatype *type = part->type;
        if (is_empty(part))
            continue;
        struct span span = span_of(part);
        if (span.lo < reached || !type->is_ascending ||
            (part->count > 1 && type->extent < type->true_hi - type->true_lo))
            return false;
        reached = span.hi;
    }
    return true;
}

bool region_meets_itself(const struct region *region, struct clash *clash)
{
    return !is_ascending(region) && compare_runs(region, NULL, region->bounds, clash);
}
