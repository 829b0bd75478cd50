#include "shim/objects/pointers.h"

#include "shim/objects/first_use.h"
#include "shim/objects/peek.h"

#include <dwarf.h>
#include <string.h>

/* How far the search goes: through the program's frames, from pointer to pointer, and along an
 * array, and how much it reads in all. */
enum { MOST_FRAMES = 8 };
static const struct limits {
    int hops, elements, steps;
} limits[] = {[NEAR] = {2, 64, 1 << 14}, [DEEP] = {5, 64, 1 << 17}, [WIDE] = {3, 1 << 17, 1 << 17}};

struct search {
    const struct call *call;
    struct limits most;
    uintptr_t first, last;
    struct pointers *pointers;
    const struct variable *variable;
    const char *function;
    const char *callee; /* of the next frame, if that frame may have supplied the buffer */
    bool is_managed, is_doubtful;
    uintptr_t end_of_elements; /* of the pointer in hand, if it is a vector's; or 0 */
    size_t object_size;        /* of the object in hand, as peek takes it */
    int frames, steps;
};

static void scan(struct search *search, uintptr_t address, struct c_type *element, int64_t count,
                 const char *member, int hops);

/* Takes in hand the object at an address which may be anything, and gives its bytes from there on.
 * The stack in use can always be read. */
static size_t enter_object(struct search *search, uintptr_t address)
{
    struct object object;
    search->object_size = 0;
    if (address >= search->call->stack_pointer && address < this_stack()->end)
        return this_stack()->end - address;
    if (!object_find(search->call, address, CACHED, &object))
        return 0;
    search->object_size = object.size;
    return object.start + object.size - address;
}

static uintptr_t word_at(struct search *search, uintptr_t address)
{
    uintptr_t word;
    if (peek(address, search->object_size, &word))
        return word;
    search->pointers->is_cut_short = true;
    return 0;
}

static void note_outsider(struct pointers *pointers, uintptr_t value, struct c_type *pointee)
{
    if (holds_anything(pointee) || pointers->outsider_count == MOST_POINTERS)
        return;
    for (size_t i = 0; i < pointers->outsider_count; i++)
        if (pointers->outsiders[i].pointee == pointee)
            return;
    if (!heap_block_at(value))
        pointers->outsiders[pointers->outsider_count++] = (struct outsider){value, pointee};
}

/* Only a heap block is likely to be an array of what its pointer says. Even there, what follows
 * the first may be the rest of a derived class or of a container's node. */
static void scan_pointee(struct search *search, uintptr_t value, struct c_type *pointee,
                         const char *member, int hops)
{
    const size_t outer_size = search->object_size;
    int64_t bytes = (int64_t)enter_object(search, value);
    if (search->end_of_elements && search->end_of_elements - value < (uintptr_t)bytes)
        bytes = (int64_t)(search->end_of_elements - value);
    search->end_of_elements = 0;
    const int64_t count = bytes / pointee->size;
    const bool was_doubtful = search->is_doubtful;
    scan(search, value, pointee, count > 0, member, hops);
    if (count > 1 && heap_block_at(value)) {
        search->is_doubtful |= bytes % pointee->size != 0 || may_head_more(pointee);
        scan(search, value + (uintptr_t)pointee->size, pointee, count - 1, member, hops);
    }
    search->is_doubtful = was_doubtful;
    search->object_size = outer_size;
}

static void follow(struct search *search, uintptr_t value, struct c_type *type, const char *member,
                   int hops)
{
    struct pointers *pointers = search->pointers;
    struct c_type *pointee = value ? pointee_of(type) : NULL;
    if (!pointee)
        return;
    if (value >= search->first && value <= search->last) {
        bool is_variable = !member && hops == 0 && search->variable->type.dims == 0;
        if (pointers->count < MOST_POINTERS)
            pointers->found[pointers->count++] = (struct pointer){value,
                                                                  type,
                                                                  pointee,
                                                                  search->variable,
                                                                  member,
                                                                  search->function,
                                                                  search->is_managed,
                                                                  is_variable,
                                                                  search->is_doubtful};
    } else {
        note_outsider(pointers, value, pointee);
    }
    if (hops < search->most.hops && (pointee->kind == C_STRUCT || pointee->kind == C_POINTER))
        scan_pointee(search, value, pointee, member, hops + 1);
}

/* The C++ library's pointers stay valid, but for an iterator's. Beyond a vector's end lie elements
 * that have been destroyed. */
static void enter_member(struct search *search, const struct member *member, uintptr_t address,
                         const struct c_type *whole)
{
    const char *name = member->name;
    if (member->type.element->kind != C_POINTER || !name || name[0] != '_')
        return;
    search->is_managed =
        name[1] == '_' || (strncmp(name, "_M_", 3) == 0 && strcmp(name, "_M_current") != 0);
    if (strcmp(name, "_M_start") == 0 && whole->size > member->offset + member->type.size)
        address += sizeof address;
    else if (strcmp(name, "_M_finish") != 0 && strcmp(name, "_M_end_of_storage") != 0)
        return;
    search->end_of_elements = word_at(search, address);
}

static void scan(struct search *search, uintptr_t address, struct c_type *element, int64_t count,
                 const char *member, int hops)
{
    if (element->kind != C_POINTER && element->kind != C_STRUCT)
        return;
    for (int64_t i = 0;
         i < count && i < search->most.elements && search->steps++ < search->most.steps; i++) {
        uintptr_t at = address + (uintptr_t)(i * element->size);
        if (element->kind == C_POINTER)
            follow(search, word_at(search, at), element, member, hops);
        for (size_t m = 0; m < element->member_count; m++) {
            const struct member *inner = &element->members[m];
            enter_member(search, inner, at + (uintptr_t)inner->offset, element);
            scan(search, at + (uintptr_t)inner->offset, inner->type.element,
                 inner->type.size / inner->type.element->size,
                 member && (!inner->name || inner->name[0] == '_') ? member : inner->name, hops);
            search->is_managed = false;
            search->end_of_elements = 0;
        }
    }
}

static void scan_variable(struct search *search, const struct variable *variable, uintptr_t address)
{
    const struct declared_type *type = &variable->type;
    search->variable = variable;
    if (type->element && type->size > 0 && enter_object(search, address) >= (size_t)type->size)
        scan(search, address, type->element, type->size / type->element->size, NULL, 0);
}

static void scan_global(void *search, const struct global *global)
{
    scan_variable(search, &global->variable, global->start);
}

static void note_lost(struct pointers *pointers, const struct variable *variable)
{
    struct c_type *pointee = pointee_of(variable->type.element);
    bool is_new =
        !holds_anything(pointee) || (pointee->kind == C_ANYTHING && !variable->is_parameter);
    for (size_t i = 0; i < pointers->lost_count; i++)
        is_new &= pointers->lost[i] != pointee;
    if (is_new && pointers->lost_count < MOST_POINTERS)
        pointers->lost[pointers->lost_count++] = pointee;
}

/* Finds the call in `scope` that returns to `pc`. */
static bool find_call(Dwarf_Die *scope, Dwarf_Addr pc, Dwarf_Die *call)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        unsigned name = tag == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc;
        Dwarf_Attribute attribute;
        Dwarf_Addr address;
        if (tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site) {
            if (find_call(&child, pc, call))
                return true;
        } else if (dwarf_formaddr(dwarf_attr(&child, name, &attribute), &address) == 0 &&
                   address == pc) {
            *call = child;
            return true;
        }
    }
    return false;
}

/* If not, a function in between may have ended in a jump, which took its variables away. */
static bool calls_directly(const struct code *code, Dwarf_Die function, const char *callee)
{
    Dwarf_Die call, target;
    Dwarf_Attribute origin;
    if (!find_call(&function, code->address - code->binary->bias, &call) ||
        !(dwarf_attr(&call, DW_AT_call_origin, &origin) ||
          dwarf_attr(&call, DW_AT_abstract_origin, &origin)) ||
        !dwarf_formref_die(&origin, &target))
        return false;
    const char *name = dwarf_diename(&target);
    return name && strcmp(name, callee) == 0;
}

static bool takes_untyped_pointer(const struct locals *locals)
{
    for (size_t i = 0; i < locals->count; i++) {
        const struct c_type *type = locals->variables[i].type.element;
        if (locals->variables[i].is_parameter && type->kind == C_POINTER &&
            holds_anything(pointee_of(type)))
            return true;
    }
    return false;
}

static void note_missing_frame(struct search *search, const struct code *code,
                               const struct locals *locals)
{
    Dwarf_Die function = locals->function;
    if (search->callee && function.addr && locals->is_optimised)
        search->pointers->is_cut_short |= !calls_directly(code, function, search->callee);
    bool is_wrapper =
        (search->callee || search->frames == 0) && function.addr && takes_untyped_pointer(locals);
    search->callee = is_wrapper ? dwarf_diename(&function) : NULL;
}

static bool has_sure_pointer(const struct pointers *pointers)
{
    for (size_t i = 0; i < pointers->count; i++)
        if (!pointers->found[i].is_doubtful)
            return true;
    return false;
}

static bool scan_frame(void *context, const struct frame *frame)
{
    struct search *search = context;
    if (!frame->code->user_frame) {
        search->callee = NULL;
        return true;
    }
    const struct locals *locals = locals_at(frame->code);
    struct pointers *pointers = search->pointers;
    pointers->is_optimised |= locals->is_optimised;
    pointers->is_blind |= search->frames == 0 && !locals->function.addr;
    note_missing_frame(search, frame->code, locals);
    search->function = frame->code->user_frame->function;
    for (size_t i = 0; i < locals->count; i++) {
        const struct variable *variable = &locals->variables[i];
        enum c_kind kind = variable->type.element->kind;
        if (kind != C_POINTER && kind != C_STRUCT)
            continue;
        struct location location = locate_variable(frame, variable);
        search->variable = variable;
        search->is_doubtful = location.kind == IN_MEMORY && kind == C_POINTER &&
                              is_yet_to_be_set(frame, variable, location.word);
        if (location.kind == IN_MEMORY)
            scan_variable(search, variable, location.word);
        else if (location.kind == AS_VALUE && kind == C_POINTER && variable->type.dims == 0)
            follow(search, location.word, variable->type.element, NULL, 0);
        else if (kind == C_POINTER && variable->is_optimised)
            note_lost(pointers, variable);
    }
    search->is_doubtful = false;
    if (search->frames == 0 || !has_sure_pointer(pointers))
        visit_unit_globals(frame->code, scan_global, search);
    return ++search->frames < MOST_FRAMES;
}

void pointers_find(const struct call *call, const struct object *object, uintptr_t address,
                   enum reach reach, struct pointers *pointers)
{
    *pointers = (struct pointers){.count = 0};
    struct search search = {.call = call,
                            .most = limits[reach],
                            .first = object->start,
                            .last = address,
                            .pointers = pointers,
                            .callee = call->kind->name};
    forget_peeks();
    if (reach == DEEP)
        visit_globals_that_hold(code_at(call->caller)->binary, object->start, address, scan_global,
                                &search);
    visit_frames(call->caller, scan_frame, &search);
    pointers->is_blind |= search.frames == 0;
    pointers->is_cut_short |= search.steps >= search.most.steps || pointers->count == MOST_POINTERS;
}

void say_pointer(struct finding *finding, const struct pointer *pointer)
{
    /* The members of the C++ library's classes mean nothing to their users. */
    bool is_named_member = pointer->member && pointer->member[0] != '_';
    say(finding, " (through ");
    if (pointer->is_variable || is_named_member)
        say(finding, "%.200s, ", is_named_member ? pointer->member : pointer->variable->name);
    say(finding, "%s %.200s", article(pointer->type->name), pointer->type->name);
    if (!pointer->is_variable)
        say(finding, " within %.200s", pointer->variable->name);
    say(finding, ")");
}
