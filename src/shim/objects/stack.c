/* Finds the stack variable behind an address, and remembers it for the next call from there. */
#include "shim/map.h"
#include "shim/memory.h"
#include "shim/objects/first_use.h"
#include "shim/objects/merged_calls.h"
#include "shim/objects/object.h"

enum { MOST_ANSWERS = 1 << 15, MOST_PATHS = 32, LARGE_BYTES = 1024 };

/* It holds while the same calls lead from the object's frame to MPI. */
struct answer {
    bool is_found, is_repeatable;
    struct object object;
    struct declared_type type;
    struct return_mark *path;
    size_t path_length;
    struct answer *other; /* for the same question, reached by another path */
};

struct search {
    uintptr_t address;
    enum freshness freshness;
    struct answer *answer;
    const struct variable *above; /* the next one up in this frame, if its place is certain */
    uintptr_t above_start;
};

static struct map answers;
static size_t answer_count;

static void free_answers(struct answer *answer)
{
    while (answer) {
        struct answer *other = answer->other;
        free(answer->path);
        free(answer);
        answer_count--;
        answer = other;
    }
}

static void forget_all(void)
{
    for (size_t i = 0; i < answers.capacity; i++)
        free_answers(answers.entries[i].value);
    map_clear(&answers);
}

/* gcc says that a scalar is wherever a copy of its value happens to be, even inside an array. */
static bool is_home(const struct frame *frame, const struct variable *variable,
                    struct location location)
{
    return location.kind == IN_MEMORY &&
           (!location.moves || variable->type.dims > 0 || frame->code->locals->is_from_clang);
}

/* Optimised code gives one slot to several variables. Then the one with most room counts, and
 * their types say nothing. */
static void consider(struct search *search, const struct frame *frame,
                     const struct variable *variable)
{
    struct location location = locate_variable(frame, variable);
    if (!is_home(frame, variable, location) || location.word < frame->start)
        return;
    if (location.word > search->address) {
        if (!variable->is_optimised && location.word < search->above_start &&
            variable->type.size > 0 && !location.is_indirect) {
            search->above = variable;
            search->above_start = location.word;
        }
        return;
    }
    struct declared_type type = type_in_frame(frame, variable);
    uintptr_t end = location.word + (uintptr_t)type.size;
    bool is_unbounded = type.size == UNKNOWN_SIZE;
    if (is_unbounded || search->address >= end || end > this_stack()->end)
        return;

    struct answer *answer = search->answer;
    struct object *object = &answer->object;
    bool is_shared = answer->is_found && (!object->type || answer->type.element != type.element);
    if (!answer->is_found || end > object->start + object->size) {
        answer->type = type;
        *object = (struct object){.storage = IN_LOCAL,
                                  .start = location.word,
                                  .size = (size_t)type.size,
                                  .variable = variable};
    }
    object->type = is_shared ? NULL : &answer->type;
    answer->is_found = true;
}

static void consider_merged(struct search *search, const struct frame *frame)
{
    const struct locals *locals = frame->code->locals;
    const struct variable *found = search->answer->object.variable;
    read_other_locals(frame->code);
    for (size_t i = 0; i < locals->other_count; i++) {
        const struct variable *other = &locals->others[i];
        struct location location = locate_variable(frame, other);
        if (other->die.addr != found->die.addr && location.kind == IN_MEMORY && !location.moves &&
            search->address - location.word < (uintptr_t)other->type.size &&
            (locals->is_from_clang || may_lead_into(frame->code, other->block, found->block)))
            consider(search, frame, other);
    }
}

/* clang gives a merged call no line. A temporary of C++ has no debug information at all. */
static void doubt_optimised_slot(struct search *search, const struct frame *frame)
{
    const struct locals *locals = frame->code->locals;
    const struct variable *found = search->answer->object.variable;
    if (locals->is_cxx && !found->is_parameter && !is_in_use(found))
        search->answer->is_found = false;
    else if (!locals->is_from_clang || frame->code->frames->line == 0)
        consider_merged(search, frame);
}

static bool search_frame(void *context, const struct frame *frame)
{
    struct search *search = context;
    struct answer *answer = search->answer;
    /* Arguments that are passed by value lie in the caller's frame, so each frame is asked. */
    const struct locals *locals = locals_at(frame->code);
    search->above = NULL;
    search->above_start = frame->end;
    for (size_t i = 0; i < locals->count; i++)
        consider(search, frame, &locals->variables[i]);
    if (search->address >= frame->end) {
        answer->is_repeatable &= frame->mark.slot != NULL;
        APPEND(answer->path, answer->path_length, frame->mark);
        return true;
    }

    if (answer->is_found && search->freshness == FRESH && locals->is_optimised)
        doubt_optimised_slot(search, frame);
    if (!answer->is_found) {
        uintptr_t slot = (uintptr_t)frame->mark.slot;
        uintptr_t end =
            slot > search->address && slot + sizeof slot == frame->end ? slot : frame->end;
        end = search->above ? search->above_start : end;
        answer->object = (struct object){.storage = IN_FRAME,
                                         .start = frame->start,
                                         .size = end - frame->start,
                                         .above = search->above};
        answer->is_found = true;
    }
    answer->object.code = frame->code;
    answer->object.mark = frame->mark;
    return false;
}

static bool still_holds(const struct answer *answer)
{
    for (size_t i = 0; answer->is_repeatable && i < answer->path_length; i++)
        if (*answer->path[i].slot != answer->path[i].address)
            return false;
    return answer->is_repeatable;
}

/* A large array's answer serves every address in it. */
static bool is_large(const struct answer *answer)
{
    return answer->is_found && answer->object.storage == IN_LOCAL &&
           answer->object.size >= LARGE_BYTES;
}

static const struct answer *recall(uintptr_t key, uintptr_t address)
{
    const struct answer *answer = map_get(&answers, key);
    while (answer && ((is_large(answer) && !object_holds(&answer->object, address, address + 1)) ||
                      !still_holds(answer)))
        answer = answer->other;
    return answer;
}

__attribute__((noinline)) static const struct answer *
search(const struct call *call, uintptr_t address, uintptr_t place, enum freshness freshness)
{
    if (answer_count >= MOST_ANSWERS)
        forget_all();
    struct answer *answer = allocate(1, sizeof *answer);
    answer_count++;
    answer->is_repeatable = true;
    visit_frames(call->caller, search_frame,
                 &(struct search){.address = address, .freshness = freshness, .answer = answer});
    answer->is_found &= answer->object.code != NULL;
    answer->object.path = answer->path;
    answer->object.path_length = answer->is_repeatable ? answer->path_length : SIZE_MAX;

    uintptr_t key = is_large(answer) ? place : mix(place, address);
    answer->other = map_get(&answers, key);
    map_put(&answers, key, answer);
    struct answer *last = answer;
    for (int kept = 1; kept < MOST_PATHS && last->other; kept++)
        last = last->other;
    free_answers(last->other);
    last->other = NULL;
    return answer;
}

bool stack_object_find(const struct call *call, uintptr_t address, enum freshness freshness,
                       struct object *object)
{
    uintptr_t place = mix(call->caller, call->stack_pointer);
    const struct answer *answer = NULL;
    if (freshness == CACHED && !(answer = recall(mix(place, address), address)))
        answer = recall(place, address);
    if (!answer)
        answer = search(call, address, place, freshness);
    *object = answer->object;
    return answer->is_found;
}
