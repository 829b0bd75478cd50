#include "shim/check/layout.h"

/* Layouts repeat, so the first few parts, elements and scalars speak for the rest. */
enum { MOST_PARTS = 16, MOST_ELEMENTS = 3, MOST_SCALARS = 512 };

static const struct c_type unknown = {.kind = C_ANYTHING, .name = "", .size = 1};

/* MPI_CHAR is as common a name for raw memory as MPI_BYTE is. */
static bool is_raw(const struct basic_type *basic)
{
    return basic->class == BASIC_BYTE || basic->class == BASIC_PACKED ||
           basic->class == BASIC_CHARACTER || basic->class == BASIC_OTHER;
}

/* A complex number counts as two reals. */
static int64_t unit_of_basic(const struct basic_type *basic)
{
    return basic->class == BASIC_COMPLEX ? basic->size / 2 : basic->size;
}

static int64_t unit_of_scalar(const struct c_type *type)
{
    return type->kind == C_COMPLEX ? type->size / 2 : type->size;
}

bool scalar_fits(const struct c_type *type, const struct basic_type *basic)
{
    bool sends_reals = basic->class == BASIC_REAL || basic->class == BASIC_COMPLEX;
    bool holds_reals = type->kind == C_REAL || type->kind == C_COMPLEX;
    return is_raw(basic) || holds_anything(type) ||
           (sends_reals == holds_reals && unit_of_basic(basic) == unit_of_scalar(type));
}

static bool is_last(const struct c_type *type, const struct member *member)
{
    return member == &type->members[type->member_count - 1];
}

static struct leaf leaf_at(const struct view *view, int64_t address)
{
    const struct c_type *type = view->element;
    int64_t offset = address - view->start;
    struct leaf leaf = {&unknown, NULL, 0, view->end - address, view->is_array};
    if (offset < 0 || leaf.left <= 0)
        return (struct leaf){&unknown, NULL, 0, offset < 0 ? -offset : INT64_MAX / 2, false};
    while (type->kind == C_STRUCT) {
        if (type->member_count == 0)
            return leaf;
        if (!has_flexible_member(type))
            offset %= type->size;
        const struct member *member = member_at(type, offset);
        if (!member) {
            leaf.type = offset < type->size && !has_flexible_member(type) ? NULL : &unknown;
            leaf.left = 1;
            return leaf;
        }
        offset -= member->offset;
        if (member->type.size > 0)
            leaf.left = member->type.size - offset;
        leaf.member = member->name ? member : leaf.member;
        leaf.is_in_array = member->type.dims > 0;
        type = member->type.element;
    }
    leaf.type = type;
    leaf.offset = offset % unit_of_scalar(type);
    return leaf;
}

struct comparison {
    const struct view *view;
    const struct datatype *type;
    struct verdict *verdict;
    int scalars;
};

static bool misfits(struct comparison *comparison, int64_t address, const struct basic_type *basic,
                    struct leaf leaf)
{
    *comparison->verdict =
        (struct verdict){.misfit = WRONG_SCALAR, .address = address, .basic = basic, .leaf = leaf};
    return false;
}

/* Characters may carry anything, but hardly a piece of one lone number or pointer. */
static bool compare_characters(struct comparison *comparison, int64_t address, int64_t bytes,
                               const struct basic_type *basic)
{
    const struct view *view = comparison->view;
    const struct c_type *type = view->element;
    bool is_one_scalar = !view->is_array && type->kind != C_STRUCT && !holds_anything(type);
    return !is_one_scalar || address != view->start || bytes >= type->size ||
           !comparison->type->is_predefined ||
           misfits(comparison, address, basic, leaf_at(view, address));
}

static bool compare_run(void *context, uintptr_t start, size_t bytes,
                        const struct basic_type *basic)
{
    struct comparison *comparison = context;
    int64_t at = (int64_t)start, end = at + (int64_t)bytes, unit = unit_of_basic(basic);
    if (basic->class == BASIC_CHARACTER && !compare_characters(comparison, at, end - at, basic))
        return false;
    /* A struct of one scalar type is often sent as a flat array, padding and all. */
    bool is_flat = comparison->type->is_dense && comparison->type->uniform;
    int64_t period_end = at + comparison->view->element->size + unit;
    for (; !is_raw(basic) && at < end && at < period_end && comparison->scalars < MOST_SCALARS;
         comparison->scalars++) {
        struct leaf leaf = leaf_at(comparison->view, at);
        if (leaf.type
                ? !scalar_fits(leaf.type, basic) || (leaf.offset && !holds_anything(leaf.type))
                : !is_flat)
            return misfits(comparison, at, basic, leaf);
        at += leaf.left > unit ? leaf.left / unit * unit : unit;
    }
    return ++comparison->scalars < MOST_SCALARS;
}

static void compare_scalars(const struct view *view, const struct part *part,
                            struct verdict *verdict)
{
    const struct datatype *type = part->type;
    bool is_one_run = type->is_dense && type->uniform;
    /* Of records with a flexible member, the C type shows only the first. */
    bool are_records = has_flexible_member(view->element) && (int64_t)part->address == view->start;
    int64_t most = is_one_run ? part->count : are_records ? 1 : MOST_ELEMENTS;
    if (!type->is_opaque)
        datatype_walk(type, part->address, part->count < most ? part->count : most, compare_run,
                      &(struct comparison){view, type, verdict, 0});
}

static bool has_struct_of_size(const struct c_type *type, int64_t size)
{
    for (size_t i = 0; i < type->member_count; i++) {
        const struct c_type *inner = type->members[i].type.element;
        if (inner->kind == C_STRUCT && (inner->size == size || has_struct_of_size(inner, size)))
            return true;
    }
    return false;
}

/* The struct of which `span` takes in more than one, or NULL. */
static const struct c_type *repeated_struct(const struct view *view, struct span span)
{
    const struct c_type *type = view->element;
    int64_t offset = span.lo - view->start, bytes = span.hi - span.lo;
    while (offset >= 0 && span.hi <= view->end && type->kind == C_STRUCT &&
           !has_flexible_member(type)) {
        offset %= type->size;
        if (offset + bytes > type->size)
            return type;
        const struct member *member = member_at(type, offset);
        if (!member || offset - member->offset + bytes > member->type.size)
            break;
        offset -= member->offset;
        type = member->type.element;
    }
    return NULL;
}

/* Even if every scalar has the right type, elements must step from struct to struct. */
static void compare_stride(const struct view *view, const struct datatype *type, struct span span,
                           struct verdict *verdict)
{
    int64_t stride = type->extent, width = type->true_hi - type->true_lo;
    if (type->is_predefined || type->is_opaque || (type->uniform && is_raw(type->uniform)) ||
        stride < width || span.hi - span.lo <= width)
        return;
    const struct c_type *structure = repeated_struct(view, span);
    if (!structure || structure->member_count < 2 || stride % structure->size == 0 ||
        has_struct_of_size(structure, stride) ||
        (type->is_dense && type->uniform && structure->size % stride == 0))
        return;
    bool is_flat = type->is_dense && type->uniform && !type->has_addresses;
    if (type->has_addresses || (is_flat && (span.hi - span.lo) % structure->size != 0))
        *verdict = (struct verdict){.misfit = WRONG_STRIDE, .part = -1, .structure = structure};
}

enum judgement { INTENDED, DOUBTFUL, MISTAKEN };

static bool is_between_members(const struct c_type *type, int64_t offset)
{
    const struct member *member = member_at(type, offset % type->size);
    const int64_t within = member ? offset % type->size - member->offset : 0;
    return within == 0 || (member->type.dims == 0 && member->type.element->kind == C_STRUCT &&
                           is_between_members(member->type.element, within));
}

/* Data that starts in an array member and runs on into others. `start` and `end` count from the
 * start of the struct. */
static enum judgement judge_run_on(const struct c_type *type, const struct member *array,
                                   int64_t start, int64_t end, const struct basic_type *basic,
                                   bool has_wrong_scalar)
{
    bool is_whole_members = start == array->offset && is_between_members(type, end);
    bool is_text = basic->class == BASIC_CHARACTER && array->type.element->kind == C_CHARACTER;
    if (has_wrong_scalar)
        return MISTAKEN;
    if (start == 0)
        return is_whole_members || is_raw(basic) || end > type->size ? INTENDED : DOUBTFUL;
    if (is_raw(basic) && !is_text)
        return is_whole_members || start > array->offset || end > type->size ? INTENDED : MISTAKEN;
    return is_whole_members || end > type->size || (is_text && start > array->offset) ? DOUBTFUL
                                                                                      : MISTAKEN;
}

static void compare_members(const struct view *view, struct span span,
                            const struct basic_type *basic, struct verdict *verdict)
{
    const struct c_type *type = view->element;
    int64_t offset = span.lo - view->start, bytes = span.hi - span.lo;
    bool may_be_longer = view->is_guess;
    while (offset >= 0 && span.lo < view->end && type->kind == C_STRUCT) {
        if (!has_flexible_member(type))
            offset %= type->size;
        const struct member *member = member_at(type, offset);
        if (!member)
            return;
        const struct declared_type *array = &member->type;
        int64_t start = span.lo - offset + member->offset, end = start + array->size;
        may_be_longer &= is_last(type, member);
        if (array->size > array->element->size && type->member_count > 1 && span.hi > end &&
            !may_be_longer) {
            bool is_wrong = verdict->misfit == WRONG_SCALAR;
            if (is_wrong && verdict->address < end)
                return;
            enum judgement judgement =
                judge_run_on(type, member, offset, offset + bytes, basic, is_wrong);
            if (judgement != INTENDED)
                *verdict = (struct verdict){.misfit = PAST_MEMBER,
                                            .is_doubtful = judgement == DOUBTFUL,
                                            .structure = type,
                                            .array = member,
                                            .array_start = start,
                                            .span = span};
            return;
        }
        offset -= member->offset;
        type = array->element;
    }
}

static struct verdict compare_part(const struct view *view, const struct part *part, int index)
{
    struct verdict verdict = {.misfit = FITS};
    const struct datatype *type = part->type;
    compare_scalars(view, part, &verdict);
    if (type->is_dense && type->uniform && !type->has_addresses)
        compare_members(view, span_of(part), type->uniform, &verdict);
    verdict.part = index;
    return verdict;
}

struct verdict layout_compare(const struct view *view, const struct buffer *buffer,
                              struct span bounds)
{
    struct verdict verdict = {.misfit = FITS};
    const struct part *parts = buffer->parts;
    if (buffer->given.form == ONE_COUNT) {
        struct part all = {parts->address, parts->count * buffer->part_count, parts->type};
        verdict = is_empty(&all) ? verdict : compare_part(view, &all, -1);
    } else {
        for (int i = 0, seen = 0; i < buffer->part_count && seen < MOST_PARTS && !verdict.misfit;
             i++)
            if (!is_empty(&parts[i]) && ++seen)
                verdict = compare_part(view, &parts[i], i);
    }
    /* A wrong stride is the better explanation of a wrong scalar after the first element. */
    bool is_later = verdict.misfit == WRONG_SCALAR &&
                    verdict.address >= bounds.lo + parts->type->true_hi - parts->type->true_lo;
    if (!buffer->given.types && (verdict.misfit == FITS || is_later))
        compare_stride(view, parts->type, bounds, &verdict);
    return verdict;
}
