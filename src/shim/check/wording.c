#include "shim/check/wording.h"

#include "shim/objects/pointers.h"

#include <inttypes.h>

void say_buffer(struct finding *finding, const struct call *call, const struct buffer *buffer,
                int index)
{
    const struct buffer_arguments *given = &buffer->given;
    bool is_one_of_many = index >= 0 && buffer->part_count > 1;
    if (is_one_of_many)
        say(finding, "part %d of ", index);
    say(finding, "the %sbuffer (", side_prefix(call, buffer));
    if (!is_one_of_many && buffer->part_count > 1)
        say(finding, "%d parts%s", buffer->part_count, given->form == ONE_COUNT ? " of " : "");
    const struct part *part = &buffer->parts[is_one_of_many ? index : 0];
    if (is_one_of_many || buffer->part_count == 1 || given->form == ONE_COUNT)
        say_part(finding, part);
    if (is_one_of_many && given->form >= ELEMENT_DISPLACEMENTS)
        say(finding, " at displacement %" PRId64, displacement_of(given, index));
    say(finding, ")");
}

void say_named_object(struct finding *finding, const struct call *call, const struct object *object)
{
    struct pointers pointers = {.count = 0};
    if (object->storage == ON_HEAP)
        pointers_find(call, object, object->start, NEAR, &pointers);
    const struct pointer *best = NULL;
    for (size_t i = 0; i < pointers.count; i++) {
        const struct pointer *pointer = &pointers.found[i];
        if (!best || (best->pointee->kind == C_ANYTHING && pointer->pointee->kind != C_ANYTHING))
            best = pointer;
    }
    say_object(finding, object);
    if (best)
        say_pointer(finding, best);
}

static void say_offsets(struct finding *finding, const struct call *call,
                        const struct object *object, struct span span)
{
    int64_t start = (int64_t)object->start;
    say(finding, "bytes [%" PRId64 ", %" PRId64 ") of ", span.lo - start, span.hi - start);
    say_named_object(finding, call, object);
}

void say_bytes(struct finding *finding, const struct call *call, struct span bytes)
{
    struct object object;
    if (object_find(call, (uintptr_t)bytes.lo, FRESH, &object))
        say_offsets(finding, call, &object, bytes);
    else
        say(finding, "%" PRId64 " bytes at %#" PRIx64, bytes.hi - bytes.lo, (uint64_t)bytes.lo);
}

void say_overrun(struct finding *finding, const struct call *call, const struct object *object,
                 struct span span)
{
    int64_t start = (int64_t)object->start, end = start + (int64_t)object->size;
    say_offsets(finding, call, object, span);
    if (span.lo < start)
        say(finding, ", and starts %" PRId64 " bytes before it", start - span.lo);
    else
        say(finding, ", and ends %" PRId64 " bytes past it", span.hi - end);
    if (object->type && object->type->element->kind == C_POINTER)
        say(finding, object->type->dims ? "; it holds pointers, not the data that they point to"
                                        : "; pass the pointer itself, not its address");
    if (object->storage != IN_FRAME)
        draw_overrun(finding, object->variable ? object->variable->name : "the heap block",
                     object->type, object->start, object->size, span);
}

void draw_overrun(struct finding *finding, const char *name, const struct declared_type *type,
                  uintptr_t start, size_t size, struct span span)
{
    mps_picture *picture = &finding->picture;
    int64_t lo = span.lo - (int64_t)start, hi = span.hi - (int64_t)start, bytes = (int64_t)size;
    int64_t element = type && type->dims > 0 ? type->element->size : 0;
    int64_t row = element && type->dims == 2 ? element * type->extents[1] : 0;
    if (row > 0 && lo % row == 0 && hi % row == 0)
        *picture = (mps_picture){name,
                                 NULL,
                                 2,
                                 {bytes / row, type->extents[1]},
                                 {{lo / row, hi / row}, {0, type->extents[1]}}};
    else if (element && lo % element == 0 && hi % element == 0)
        *picture = (mps_picture){name, NULL, 1, {bytes / element}, {{lo / element, hi / element}}};
    else
        *picture = (mps_picture){name, "bytes", 1, {bytes}, {{lo, hi}}};
}
