#include "shim/objects/object.h"

#include "shim/objects/bypass.h"

#include <inttypes.h>

struct object heap_object(struct heap_block *block)
{
    return (struct object){
        .storage = ON_HEAP, .start = block_start(block), .size = block_size(block), .block = block};
}

static bool global_find(uintptr_t address, struct object *object)
{
    const struct global *global = global_at(address);
    if (!global)
        return false;
    *object =
        (struct object){.storage = IN_GLOBAL,
                        .start = global->start,
                        .size = global->size,
                        .variable = &global->variable,
                        .type = global->variable.type.element ? &global->variable.type : NULL};
    return true;
}

bool object_find(const struct call *call, uintptr_t address, enum freshness freshness,
                 struct object *object)
{
    const struct stack_bounds *stack = this_stack();
    if (address >= call->stack_pointer && address < stack->end &&
        call->stack_pointer >= stack->start)
        return stack_object_find(call, address, freshness, object);
    const struct binary *program = first_binary;
    if (address >= program->start && address < program->end)
        return global_find(address, object);
    struct heap_block *block = heap_find(address);
    if (!block)
        return global_find(address, object);
    *object = heap_object(block);
    return freshness == CACHED || !heap_is_bypassed();
}

void say_type(struct finding *finding, const struct declared_type *type)
{
    say(finding, "%.200s", type->element->name);
    for (int i = 0; i < type->dims; i++)
        if (type->extents[i] < 0)
            say(finding, "[]");
        else
            say(finding, "[%" PRId64 "]", type->extents[i]);
}

static void say_allocation(struct finding *finding, const struct object *object)
{
    say(finding, "a heap block of %zu bytes", object->size);
    const uintptr_t *stack = allocation_stack(object->block->origin);
    for (int i = 0; stack[i]; i++) {
        const struct code *code = code_at(stack[i]);
        if (i > 0 && !code->user_frame)
            continue;
        const struct site *site = site_at(stack[i]);
        bool lacked_names = finding->lacks_names;
        say(finding, i == 0 ? " allocated " : ", called ");
        say_site(finding, site);
        finding->lacks_names &= lacked_names || code->user_frame;
        finding_relate(finding, i == 0 ? "allocated" : "called", site->file, site->line);
    }
}

static void say_variable(struct finding *finding, const struct object *object)
{
    const struct variable *variable = object->variable;
    say(finding, "%.200s, a %s ", variable->name,
        object->storage == IN_GLOBAL ? "static" : "local");
    if (object->type)
        say_type(finding, object->type);
    else
        say(finding, "variable");
    say(finding, " of %zu bytes", object->size);
    if (variable->file)
        say(finding, " declared at %s:%d", variable->file, variable->line);
    finding->lacks_names |= !variable->file;
    finding_relate(finding, "declared", variable->file, variable->line);
}

void say_object(struct finding *finding, const struct object *object)
{
    if (object->storage == ON_HEAP) {
        say_allocation(finding, object);
    } else if (object->storage == IN_FRAME) {
        const struct code *code = object->code;
        const char *function =
            code->frame_count ? code->frames[code->frame_count - 1].function : NULL;
        say(finding, "the %zu-byte %sstack frame of %.200s", object->size,
            object->above ? "piece of the " : "", function ? function : "a function");
        if (object->above)
            say(finding, " that lies below its variable %.200s", object->above->name);
        finding->lacks_names |= !code->locals->has_debug_information;
    } else {
        say_variable(finding, object);
    }
}
