/* Whether the bytes that a call touches lie in the object that its buffer points to. */
#include "shim/check/check.h"
#include "shim/check/landing.h"
#include "shim/check/repeats.h"
#include "shim/check/wording.h"
#include "shim/intercept.h"
#include "shim/objects/strays.h"

#include <stdio.h>

struct side {
    struct call *call;
    const struct buffer *buffer;
    const struct object *home; /* what the buffer argument points into, or NULL */
    int index;                 /* of the part in hand */
    int pieces;
};

static bool holds(const struct object *object, struct span span)
{
    return span.lo >= (int64_t)object->start && span.hi <= (int64_t)(object->start + object->size);
}

/* Whether `span` leaves the object that holds `address`, which is then `object`. */
static bool overruns(const struct call *call, uintptr_t address, struct span span,
                     struct object *object)
{
    return object_find(call, address, CACHED, object) && !holds(object, span) &&
           object_find(call, address, FRESH, object) && !holds(object, span);
}

static void begin(struct finding *finding, const struct side *side, mps_kind kind)
{
    finding_begin(finding, side->call, kind);
    say_buffer(finding, side->call, side->buffer, side->index);
}

static void word_overrun(struct finding *finding, const struct side *side,
                         const struct object *object, struct span span)
{
    begin(finding, side, MPS_KIND_EXTENT);
    say(finding, " covers ");
    say_overrun(finding, side->call, object, span);
}

COLD static bool report_overrun(const struct side *side, const struct object *object,
                                struct span span)
{
    struct finding finding;
    word_overrun(&finding, side, object, span);
    finding_report(&finding);
    return false;
}

COLD static bool report_stray(const struct side *side, enum stray stray,
                              const struct object *object, struct span span)
{
    if (stray == PAST_OBJECT)
        return report_overrun(side, object, span);
    struct finding finding;
    begin(&finding, side, stray == IN_NO_BLOCK ? MPS_KIND_EXTENT : MPS_KIND_LIFETIME);
    if (stray == IN_FREED_BLOCK) {
        say(&finding, " has been freed: it was in ");
        say_object(&finding, object);
    } else if (stray == IN_DEAD_STACK) {
        say(&finding, " is on the stack, in a function or a block that has ended");
    } else {
        say(&finding, " is on the heap, but in no block that is allocated");
    }
    finding_report(&finding);
    return false;
}

/* Checks a span against whatever object it starts in. */
static bool check_alone(const struct side *side, struct span span)
{
    struct object object;
    uintptr_t address = (uintptr_t)span.lo;
    if (object_find(side->call, address, CACHED, &object))
        return holds(&object, span) || !overruns(side->call, address, span, &object) ||
               report_overrun(side, &object, span);
    enum stray stray = stray_at(side->call, address, &object);
    return stray == NOT_KNOWN_TO_STRAY || report_stray(side, stray, &object, span);
}

static bool check_piece(void *context, uintptr_t address, size_t bytes,
                        const struct basic_type *basic)
{
    (void)basic;
    struct side *side = context;
    struct span span = {(int64_t)address, (int64_t)(address + bytes)};
    return ++side->pieces <= MOST_PIECES &&
           ((side->home && holds(side->home, span)) || check_alone(side, span));
}

static bool is_in_sibling(void *context, uintptr_t address, size_t bytes,
                          const struct basic_type *basic)
{
    (void)basic;
    struct side *side = context;
    const struct heap_block *block = heap_find(address);
    return ++side->pieces <= MOST_PIECES && block &&
           (block->origin == side->home->block->origin || block_size(block) == side->home->size) &&
           address + bytes <= block_start(block) + block_size(block);
}

/* An indexed type whose offsets were taken between rows of one size, or from one line. */
static bool gathers_rows(struct side *side, const struct part *part)
{
    side->pieces = 0;
    return part->type->is_indexed && !part->type->is_opaque && side->home->storage == ON_HEAP &&
           (datatype_walk(part->type, part->address, part->count, is_in_sibling, side) ||
            side->pieces > MOST_PIECES);
}

/* A displacement that was worked out from another object's address. */
static bool is_displaced_elsewhere(const struct side *side, struct span span)
{
    if (holds(side->home, (struct span){span.lo, span.lo + 1}))
        return false;
    return side->buffer->given.form >= BYTE_DISPLACEMENTS ||
           (side->buffer->given.form == ELEMENT_DISPLACEMENTS && heap_block_at((uintptr_t)span.lo));
}

static bool check_part(struct side *side, const struct part *part)
{
    const struct object *home = side->home;
    struct span span = span_of(part);
    if (home && holds(home, span))
        return true;
    struct part first = {part->address, 1, part->type};
    if (part->type->has_addresses && !(home && holds(home, span_of(&first))))
        return part->type->is_opaque ||
               datatype_walk(part->type, part->address, part->count, check_piece, side);
    if (!home || is_displaced_elsewhere(side, span))
        return check_alone(side, span);
    struct object object;
    return gathers_rows(side, part) ||
           !overruns(side->call, (uintptr_t)side->buffer->given.address, span, &object) ||
           report_overrun(side, &object, span);
}

/* Data that starts just where a variable ends is taken to have been meant for that variable. */
static bool is_apart(const struct object *object, struct span span)
{
    int64_t end = (int64_t)(object->start + object->size);
    return span.hi <= (int64_t)object->start || span.lo > end ||
           (span.lo == end && object->storage == ON_HEAP);
}

/* Whether each part lies in some object, as far as is known. */
static bool check_parts(struct side side, struct span bounds)
{
    const struct buffer *buffer = side.buffer;
    struct object object;
    /* The argument may be only a base, outside the array that the displacements lead to. */
    if ((uintptr_t)bounds.lo != (uintptr_t)buffer->given.address &&
        object_find(side.call, (uintptr_t)bounds.lo, CACHED, &object) && holds(&object, bounds))
        return true;
    if (side.home && is_apart(side.home, bounds))
        side.home = NULL;
    if (buffer->given.form == ONE_COUNT) {
        struct part all = buffer->parts[0];
        all.count = (int64_t)buffer->given.count * buffer->part_count;
        if (!side.call->comm || !side.call->comm->absent_neighbors ||
            side.call->kind->operation < OP_NEIGHBOR_ALLGATHER)
            return check_part(&side, &all);
    }
    for (side.index = 0; side.index < buffer->part_count; side.index++)
        if (!is_empty(&buffer->parts[side.index]) && !check_part(&side, &buffer->parts[side.index]))
            return false;
    return true;
}

static void check_landing(struct side side, struct span bounds)
{
    const struct buffer *buffer = side.buffer;
    struct landing landing = landing_of(side.call, buffer, side.home);
    if (landing.verdict == NOT_KNOWN_TO_MISS)
        return;
    if (buffer->given.form != ONE_COUNT) {
        side.index = landing.part;
        bounds = span_of(&buffer->parts[landing.part]);
    }
    struct object home;
    if (!overruns(side.call, (uintptr_t)buffer->given.address, bounds, &home))
        return;
    struct finding finding;
    word_overrun(&finding, &side, &home, bounds);
    finding.is_warning = landing.verdict == PROBABLY_MISSES;
    if (finding.is_warning)
        say(&finding, "; if it is meant to reach another object, use MPI_Get_address");
    finding_report(&finding);
}

/* For data that is not simply inside the object that the buffer argument points into. */
__attribute__((noinline)) static void check_outside(struct side side, struct span bounds)
{
    if (!is_silenced(side.call, MPS_KIND_EXTENT) && check_parts(side, bounds) && side.home)
        check_landing(side, bounds);
}

__attribute__((noinline)) static void check_side(struct call *call, const struct buffer *buffer)
{
    struct region region = region_of(buffer->parts, buffer->part_count, -1);
    if (!has_bytes(&region))
        return;
    struct object home;
    bool has_home = object_find(call, (uintptr_t)buffer->given.address, CACHED, &home);
    if (has_home && holds(&home, region.bounds)) {
        repeat_note(call, buffer, &home);
        check_contents(call, buffer, &home, region.bounds);
    } else {
        check_outside((struct side){call, buffer, has_home ? &home : NULL, -1, 0}, region.bounds);
    }
}

/* Whether the buffer of a persistent request has outlasted the time since the request was made. */
__attribute__((noinline)) static bool check_persistent(struct call *call)
{
    const struct buffer *buffer = call->send.part_count > 0 ? &call->send : &call->receive;
    if (buffer->part_count == 0 || is_empty(buffer->parts))
        return true;
    struct span span = span_of(buffer->parts);
    if (!call_has(call, NONBLOCKING)) {
        remember_block_at((uintptr_t)span.lo);
        return true;
    }
    struct object lost;
    return !has_lost_block_at((uintptr_t)span.lo, &lost) ||
           report_stray(&(struct side){call, buffer, NULL, -1, 0}, IN_FREED_BLOCK, &lost, span);
}

void check_buffers(struct call *call)
{
    if (call->from_library || (call_has(call, PERSISTENT) && !check_persistent(call)))
        return;
    /* A side that is in place lies within the other, except in these. */
    enum operation operation = call->kind->operation;
    if (call->send.part_count > 0 &&
        (!call->send.in_place || operation == OP_REDUCE_SCATTER || operation == OP_EXSCAN) &&
        !is_repeat(call, &call->send))
        check_side(call, &call->send);
    if (call->receive.part_count > 0 && !call->receive.in_place && !is_repeat(call, &call->receive))
        check_side(call, &call->receive);
}

bool check_array_length(struct call *call, const struct buffer *buffer, const char *what,
                        const void *array, int length, size_t entry_size)
{
    struct object object;
    uintptr_t address = (uintptr_t)array;
    struct span span = {(int64_t)address, (int64_t)(address + (size_t)length * entry_size)};
    if (call->from_library || !overruns(call, address, span, &object))
        return true;
    struct finding finding;
    finding_begin(&finding, call, MPS_KIND_EXTENT);
    say(&finding, "the array of %s%s needs %d entries, but has room for %zu: it would cover ",
        side_prefix(call, buffer), what, length,
        (object.start + object.size - address) / entry_size);
    say_overrun(&finding, call, &object, span);
    finding_report(&finding);
    return false;
}

bool claim_overruns(const void *start, size_t bytes, size_t *room, char *description,
                    size_t description_size)
{
    if (bytes == 0 || !is_running())
        return false;
    DECLARE_CALL(a claim, OP_LOCAL, 0);
    struct object object;
    uintptr_t address = (uintptr_t)start;
    struct span span = {(int64_t)address, 0};
    if (__builtin_add_overflow(span.lo, bytes, &span.hi))
        span.hi = INT64_MAX;
    shim_lock();
    bool is_overrun = overruns(&call, address, span, &object);
    if (is_overrun) {
        struct finding finding = {.length = 0};
        say_object(&finding, &object);
        snprintf(description, description_size, "%s", finding.message);
        *room = object.start + object.size - address;
    }
    shim_unlock();
    return is_overrun;
}
