/* Whether a datatype fits the C type of its buffer. A variable has a declared type, and a heap
 * block has that of the pointers to it. Either may be a pool that holds something else, so any
 * pointer into it that fits the datatype settles the matter. */
#include "shim/check/check.h"
#include "shim/check/layout.h"
#include "shim/check/wording.h"
#include "shim/map.h"
#include "shim/objects/pointers.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

enum { REMEMBERED_VIEWS = 1 << 12, FREE_SEARCHES = 128 };

struct question {
    struct call *call;
    const struct buffer *buffer;
    const struct object *object;
    struct span bounds;
};

struct answer {
    struct view view; /* with no element if nothing is known */
    struct verdict verdict;
    const struct pointer *witness; /* the pointer that gave the view */
};

/* What the search for pointers settled on, for each call site, object and datatype. */
static struct remembered {
    uint64_t key;
    struct view view;
} remembered[REMEMBERED_VIEWS];

static struct verdict judge(const struct question *question, const struct view *view)
{
    return layout_compare(view, question->buffer, question->bounds);
}

__attribute__((noinline)) static bool layout_fits(const struct question *question,
                                                  const struct view *view)
{
    static struct memo fitting;
    uint64_t key = mix(mix((uintptr_t)view->element, question->buffer->parts->type->fingerprint),
                       mix((uint64_t)(question->bounds.lo - view->start),
                           (uint64_t)(question->bounds.hi - view->start)));
    if (memo_has(&fitting, key))
        return true;
    bool is_fitting = judge(question, view).misfit == FITS;
    if (is_fitting)
        memo_add(&fitting, key);
    return is_fitting;
}

static inline bool fits(const struct question *question, const struct view *view)
{
    const struct c_type *element = view->element;
    const struct datatype *type = question->buffer->parts->type;
    if (!element || holds_anything(element))
        return true;
    if (element->kind != C_STRUCT && type->uniform && !question->buffer->given.types &&
        type->uniform->class != BASIC_CHARACTER && !type->has_addresses)
        return scalar_fits(element, type->uniform);
    return layout_fits(question, view);
}

static struct view declared_view(const struct object *object)
{
    int64_t start = (int64_t)object->start;
    if (!object->type)
        return (struct view){0};
    return (struct view){object->type->element, start, start + (int64_t)object->size,
                         object->type->dims > 0, false};
}

/* Whether what lies behind the pointee may be a derived class's or a node's payload. */
static bool may_be_base(const struct pointer *pointer)
{
    return may_head_more(pointer->pointee) ||
           (pointer->is_variable && strcmp(pointer->variable->name, "this") == 0);
}

static bool is_reference(const struct pointer *pointer)
{
    Dwarf_Die die = pointer->type->die;
    return dwarf_tag(&die) != DW_TAG_pointer_type;
}

/* Whether the buffer, `offset` bytes on, is taken for elements of an array of the pointer's structs
 * that has `room` bytes. */
static bool is_among_structs(const struct question *question, const struct pointer *pointer,
                             int64_t offset, int64_t room)
{
    const struct part *part = question->buffer->parts;
    const int64_t size = pointer->pointee->size;
    const bool fits_one = part->type->true_hi <= size;
    if (has_flexible_member(pointer->pointee))
        return true;
    if (may_be_base(pointer))
        return offset == 0 && fits_one;
    return offset % size == 0 && (offset == 0 || part->type->has_addresses) &&
           (fits_one || (room % size == 0 && part->count > 1));
}

/* A pointer may be to one header that other data follows, so it vouches only for so much. */
static struct view view_through(const struct question *question, const struct pointer *pointer)
{
    const struct c_type *pointee = pointer->pointee;
    int64_t start = (int64_t)pointer->value, size = pointee->size;
    int64_t end = (int64_t)(question->object->start + question->object->size);
    int64_t offset = (int64_t)(uintptr_t)question->buffer->given.address - start;
    bool is_array = offset == 0;
    if (pointee->kind == C_STRUCT)
        is_array = is_among_structs(question, pointer, offset, end - start);
    else if (pointee->kind != C_POINTER && !is_reference(pointer))
        is_array |= offset % size == 0 && (end - start) % size == 0;
    /* A derived class may have members in its base's last padding. */
    int64_t known = end - start > size ? end_of_members(pointee) : size;
    return (struct view){pointee, start, is_array ? end : start + known, true, true};
}

/* A pointer that is left over from a freed block says nothing of the one that took its place. */
static bool is_current(const struct question *question, const struct pointer *pointer)
{
    const struct heap_block *block = question->object->block;
    if (!may_dangle(pointer->value, block) || pointer->is_managed ||
        (pointer->is_variable && pointer->variable->is_parameter))
        return true;
    /* Had its function given the block to another pointer, that one would be in sight. */
    uintptr_t allocator_caller = *allocation_stack(block->origin);
    const struct source_frame *frame =
        allocator_caller ? code_at(allocator_caller)->user_frame : NULL;
    return frame && frame->function && pointer->function &&
           strcmp(frame->function, pointer->function) == 0;
}

static bool is_typed(const struct pointer *pointer)
{
    return !holds_anything(pointer->pointee);
}

/* Among pointers that show a misfit, one to a struct knows most, and then the nearest. */
static bool is_better(const struct answer *candidate, const struct answer *best)
{
    bool is_member = candidate->verdict.misfit == PAST_MEMBER;
    if (!best->witness || is_member != (best->verdict.misfit == PAST_MEMBER))
        return !best->witness || is_member;
    return candidate->view.start > best->view.start;
}

/* Where the pointer to the block itself may have been optimised away, a pointer to a number further
 * in may only mark the end of a piece. */
static bool survives_optimising(const struct question *question, const struct pointer *pointer)
{
    return pointer->is_variable &&
           (pointer->value == question->object->start || pointer->pointee->kind == C_STRUCT);
}

static void choose_witness(const struct question *question, const struct pointers *pointers,
                           struct answer *best)
{
    for (size_t i = 0; i < pointers->count; i++) {
        const struct pointer *pointer = &pointers->found[i];
        if (!is_typed(pointer) || pointer->is_doubtful || !is_current(question, pointer) ||
            (pointers->is_optimised && !survives_optimising(question, pointer)))
            continue;
        struct answer candidate = {view_through(question, pointer), {.misfit = FITS}, pointer};
        candidate.verdict = judge(question, &candidate.view);
        if (candidate.verdict.misfit != FITS && is_better(&candidate, best))
            *best = candidate;
        else if (!best->witness && (!best->view.element || pointer->pointee->kind == C_STRUCT))
            best->view = candidate.view;
    }
}

/* Whether the misfit is in storage of the kind that programs carve up. */
static bool may_be_pool(const struct answer *answer)
{
    const struct leaf *leaf = &answer->verdict.leaf;
    return answer->verdict.misfit == WRONG_SCALAR && leaf->is_in_array && leaf->type &&
           (leaf->type->kind != C_POINTER || holds_anything(pointee_of(leaf->type)));
}

static bool is_of_other_numbers(const struct c_type *pointee, const struct c_type *element)
{
    return (pointee->kind == C_INTEGER || pointee->kind == C_REAL) && element->kind != C_STRUCT &&
           (pointee->kind != element->kind || pointee->size != element->size);
}

/* Whether the buffer starts a row of a declared array of several dimensions, which is no pool. */
static bool starts_row(const struct question *question)
{
    const struct declared_type *type = question->object->type;
    if (!type || type->dims < 2 || type->element->kind == C_STRUCT)
        return false;
    int64_t row = type->extents[type->dims - 1] * type->element->size;
    uintptr_t offset = (uintptr_t)question->buffer->given.address - question->object->start;
    return row > 0 && (int64_t)offset % row == 0;
}

/* A wrapper's `void *` parameter is no sign of a pool, unless it points to another place than the
 * typed pointer or the array does. */
static bool shows_pool(const struct question *question, const struct answer *answer,
                       const struct pointer *untyped)
{
    if (!untyped->is_variable || !untyped->variable->is_parameter)
        return true;
    return (int64_t)untyped->value != answer->view.start && !starts_row(question);
}

static bool is_excused_by(const struct question *question, const struct answer *answer,
                          const struct pointer *pointer)
{
    int64_t value = (int64_t)pointer->value;
    if (!is_typed(pointer))
        return (may_be_pool(answer) || answer->witness) && answer->verdict.misfit != PAST_MEMBER &&
               shows_pool(question, answer, pointer);
    /* An array that is already used as two types is a pool. */
    if (may_be_pool(answer) && !answer->witness &&
        is_of_other_numbers(pointer->pointee, answer->view.element))
        return true;
    struct view view = view_through(question, pointer);
    if (answer->verdict.misfit != WRONG_SCALAR && pointer->pointee->kind != C_STRUCT)
        return false;
    if (answer->verdict.misfit == PAST_MEMBER &&
        (pointer->pointee == answer->verdict.structure || value >= answer->verdict.array_start))
        return false;
    view.end = (int64_t)(question->object->start + question->object->size);
    return judge(question, &view).misfit == FITS;
}

/* Numbers of two types may share an array, with only a cast at the call to say so. The signs are a
 * datatype that lists both, or a piece whose length makes no sense in the array's own elements. */
static bool is_second_piece(const struct question *question, const struct answer *answer)
{
    const struct c_type *element = answer->view.element;
    const struct datatype *type = question->buffer->parts->type;
    if (!may_be_pool(answer) || element->kind == C_STRUCT || element->kind == C_POINTER ||
        question->buffer->given.types)
        return false;
    if (!type->uniform)
        return answer->witness && !type->is_predefined &&
               answer->verdict.address > question->bounds.lo;
    int64_t address = (int64_t)(uintptr_t)question->buffer->given.address;
    int64_t offset = address - answer->view.start, unit = type->uniform->size;
    int64_t bytes = question->bounds.hi - address, room = answer->view.end - address;
    if (offset <= 0 || type->has_addresses || starts_row(question))
        return false;
    int64_t as_elements = bytes / unit * element->size;
    bool follows_header = unit > element->size && offset < as_elements;
    return as_elements > room || (answer->witness && (bytes == room || follows_header));
}

/* With no pointer to the start of the block, the witness may be another array's shifted pointer,
 * while the block's own lies outside it. */
static bool has_shifted_owner(const struct question *question, const struct pointers *pointers)
{
    for (size_t i = 0; i < pointers->count; i++)
        if (pointers->found[i].value == question->object->start && is_typed(&pointers->found[i]) &&
            !pointers->found[i].is_doubtful)
            return false;
    int64_t address = (int64_t)(uintptr_t)question->buffer->given.address;
    for (size_t i = 0; i < pointers->outsider_count; i++) {
        const struct outsider *outsider = &pointers->outsiders[i];
        int64_t size = outsider->pointee->size;
        int64_t phase = ((int64_t)((uintptr_t)address - outsider->value) % size + size) % size;
        struct view view = {outsider->pointee, address - phase, question->bounds.hi, true, true};
        if (judge(question, &view).misfit == FITS)
            return true;
    }
    return false;
}

/* Structs may fill a block behind one header. Elements from the second on look the same, but have
 * the first one's size, and rarely a datatype that is wrong from its very start. */
static bool follows_header(const struct question *question, const struct answer *answer)
{
    const struct part *part = question->buffer->parts;
    const int64_t size = answer->view.element->size, address = (int64_t)part->address;
    return answer->view.element->kind == C_STRUCT && part->type->has_addresses &&
           address == answer->view.start + size &&
           address + part->count * part->type->extent == answer->view.end &&
           (part->type->extent != size || answer->verdict.address == question->bounds.lo);
}

/* The witness may be left over, or be a piece's, while the right pointer lies further off. */
static bool is_excused_from_afar(const struct question *question, const struct answer *answer,
                                 enum reach reach)
{
    struct pointers pointers;
    pointers_find(question->call, question->object, (uintptr_t)question->buffer->given.address,
                  reach, &pointers);
    for (size_t i = 0; i < pointers.count; i++) {
        const struct pointer *pointer = &pointers.found[i];
        if ((is_typed(pointer) || pointer->is_variable) && is_excused_by(question, answer, pointer))
            return true;
    }
    return (pointers.is_cut_short || pointers.is_optimised) && !answer->witness->is_managed &&
           was_freed(answer->witness->value);
}

static bool is_excused(const struct question *question, const struct answer *answer,
                       const struct pointers *pointers)
{
    if (pointers->is_blind || (pointers->is_cut_short && (answer->witness || may_be_pool(answer))))
        return true;
    if (is_second_piece(question, answer) ||
        (answer->witness &&
         (follows_header(question, answer) || has_shifted_owner(question, pointers))))
        return true;
    for (size_t i = 0; i < pointers->count; i++)
        if (is_excused_by(question, answer, &pointers->found[i]))
            return true;
    /* A pointer that was optimised away may have been to this very place. */
    for (size_t i = 0; i < pointers->lost_count && (answer->witness || may_be_pool(answer)); i++) {
        struct view view = {pointers->lost[i], (int64_t)(uintptr_t)question->buffer->given.address,
                            question->bounds.hi, true, true};
        if (answer->verdict.misfit != PAST_MEMBER && judge(question, &view).misfit == FITS)
            return true;
    }
    return answer->witness && (is_excused_from_afar(question, answer, DEEP) ||
                               is_excused_from_afar(question, answer, WIDE));
}

static void say_wrong_scalar(struct finding *finding, const struct question *question,
                             const struct verdict *verdict)
{
    const struct leaf *leaf = &verdict->leaf;
    say(finding, " has an %s of %d byte%s at byte %" PRId64 ", where there is ",
        verdict->basic->name, verdict->basic->size, verdict->basic->size == 1 ? "" : "s",
        verdict->address - (int64_t)question->object->start);
    if (!leaf->type) {
        say(finding, "only padding");
        return;
    }
    say(finding, "%s%s %.200s of %" PRId64 " byte%s", leaf->offset ? "the middle of " : "",
        article(leaf->type->name), leaf->type->name, leaf->type->size,
        leaf->type->size == 1 ? "" : "s");
    if (leaf->member)
        say(finding, " (member %.200s)", leaf->member->name);
}

static void say_past_member(struct finding *finding, const struct verdict *verdict)
{
    const struct member *array = verdict->array;
    const char *name = array->name ? array->name : "an array";
    say(finding, " ends %" PRId64 " bytes past member %.200s of %.200s, %s ",
        verdict->span.hi - verdict->array_start - array->type.size, name, verdict->structure->name,
        article(array->type.element->name));
    say_type(finding, &array->type);
    say(finding, " of %" PRId64 " bytes", array->type.size);
    draw_overrun(finding, name, &array->type, (uintptr_t)verdict->array_start,
                 (size_t)array->type.size, verdict->span);
}

static void report(const struct question *question, const struct answer *answer)
{
    const struct verdict *verdict = &answer->verdict;
    const struct c_type *scalar = verdict->misfit == WRONG_SCALAR ? verdict->leaf.type : NULL;
    /* The data is elsewhere, at the far end of that pointer. */
    bool is_pointer =
        scalar && scalar->kind == C_POINTER && verdict->address == question->bounds.lo;
    struct finding finding;
    finding_begin(&finding, question->call,
                  is_pointer || verdict->misfit == PAST_MEMBER ? MPS_KIND_EXTENT : MPS_KIND_TYPE);
    finding.is_warning = verdict->is_doubtful;
    say_buffer(&finding, question->call, question->buffer, verdict->part);
    if (verdict->misfit == WRONG_SCALAR)
        say_wrong_scalar(&finding, question, verdict);
    else if (verdict->misfit == PAST_MEMBER)
        say_past_member(&finding, verdict);
    else
        say(&finding, " has elements %" PRId64 " bytes apart, but each %.200s takes %" PRId64,
            question->buffer->parts->type->extent, verdict->structure->name,
            verdict->structure->size);
    say(&finding, ", in ");
    say_object(&finding, question->object);
    if (answer->witness)
        say_pointer(&finding, answer->witness);
    if (is_pointer)
        say(&finding, "; pass the pointer itself, not its address");
    else if (verdict->misfit == WRONG_STRIDE)
        say(&finding, "; MPI_Type_create_resized sets a datatype's extent");
    finding_report(&finding);
}

/* A search unwinds the stack, so a line that keeps bringing new buffers gets ever fewer. */
static bool may_search(struct call *call)
{
    static struct map searches;
    const struct code *code = code_at(call->caller);
    if (code->user_frame && !code->user_frame->file)
        return false;
    uintptr_t site = (uintptr_t)call_site(call), count = (uintptr_t)map_get(&searches, site) + 1;
    map_put(&searches, site, (void *)count);
    return count <= FREE_SEARCHES || (count & (count - 1)) == 0;
}

/* Reports any misfit. Returns the view to hold this object to from now on. */
__attribute__((noinline)) static struct view investigate(const struct question *asked)
{
    struct question question = *asked;
    struct object object;
    struct answer answer = {.witness = NULL};
    uintptr_t address = (uintptr_t)question.buffer->given.address;
    if (!may_search(question.call) || !object_find(question.call, address, FRESH, &object))
        return answer.view;
    question.object = &object;
    struct declared_type type; /* the search may displace the stack's own copy */
    if (object.type) {
        type = *object.type;
        object.type = &type;
        answer.view = declared_view(&object);
        answer.verdict = judge(&question, &answer.view);
    }
    struct pointers pointers;
    pointers_find(question.call, &object, address, NEAR, &pointers);
    if (object.storage == ON_HEAP)
        choose_witness(&question, &pointers, &answer);
    if (answer.verdict.misfit == FITS)
        return answer.view;
    if (!is_excused(&question, &answer, &pointers))
        report(&question, &answer);
    return answer.verdict.is_doubtful ? answer.view : (struct view){0};
}

void check_contents(struct call *call, const struct buffer *buffer, const struct object *object,
                    struct span bounds)
{
    struct question question = {call, buffer, object, bounds};
    if (object->storage != ON_HEAP) {
        struct view view = declared_view(object);
        if (fits(&question, &view))
            return;
    }
    uint64_t identity = object->block ? mix(object->block->origin, object->size) : object->size;
    uint64_t key = mix(mix(mix(call->caller, call->stack_pointer), object->start),
                       mix(identity, buffer->parts->type->fingerprint));
    struct remembered *known = &remembered[(key >> 32) % REMEMBERED_VIEWS];
    if (known->key != key || !fits(&question, &known->view))
        *known = (struct remembered){key, investigate(&question)};
}
