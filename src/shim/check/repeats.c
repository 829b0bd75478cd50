#include "shim/check/repeats.h"

struct repeat repeats[1 << REPEAT_BITS];

static void add_guard(struct repeat *repeat, const void *word)
{
    struct guard *guard = &repeat->guards[repeat->guard_count++];
    guard->word = word;
    memcpy(&guard->value, word, sizeof guard->value);
}

void repeat_note(const struct call *call, const struct buffer *buffer, const struct object *object)
{
    const struct part *part = buffer->parts;
    if (buffer->part_count != 1 || buffer->given.form != ONE_COUNT ||
        object->path_length > MOST_GUARDS)
        return;
    struct repeat *repeat = repeat_for(call, part);
    repeat->caller = call->caller;
    repeat->stack_pointer = call->stack_pointer;
    repeat->address = part->address;
    repeat->count = part->count;
    repeat->fingerprint = part->type->fingerprint;
    repeat->guard_count = 0;
    if (object->storage == IN_GLOBAL)
        add_guard(repeat, &unload_count);
    for (size_t at = 0; object->block && at < sizeof *object->block; at += sizeof(uintptr_t))
        add_guard(repeat, (const char *)object->block + at);
    for (size_t i = 0; i < object->path_length; i++)
        add_guard(repeat, object->path[i].slot);
}
