#include "shim/objects/c_type.h"

#include "shim/map.h"
#include "shim/memory.h"

#include <dwarf.h>
#include <string.h>

static struct c_type void_type = {.kind = C_ANYTHING, .name = "void", .size = 1};

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) != NULL;
}

static bool constant_of(Dwarf_Die *die, unsigned name, Dwarf_Word *value)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), value) == 0;
}

static const char *join(const char *first, const char *second)
{
    char *joined = allocate(strlen(first) + strlen(second) + 1, 1);
    stpcpy(stpcpy(joined, first), second);
    return joined;
}

/* The name as it was written, which keeps a typedef. */
static const char *name_of(Dwarf_Die *die)
{
    Dwarf_Die inner;
    int tag = dwarf_tag(die);
    const char *name = dwarf_diename(die);
    if (name && (tag == DW_TAG_structure_type || tag == DW_TAG_union_type))
        return join(tag == DW_TAG_union_type ? "union " : "struct ", name);
    if (name)
        return name;
    bool has_inner = tag != DW_TAG_enumeration_type && type_of(die, &inner);
    if (tag != DW_TAG_pointer_type && tag != DW_TAG_reference_type)
        return has_inner ? name_of(&inner) : tag == DW_TAG_const_type ? "void" : "unnamed type";
    name = has_inner ? name_of(&inner) : "void";
    return join(name, name[strlen(name) - 1] == '*' ? "*" : " *");
}

static enum c_kind kind_of_base(Dwarf_Die *die)
{
    Dwarf_Word encoding = 0;
    constant_of(die, DW_AT_encoding, &encoding);
    switch (encoding) {
    case DW_ATE_float:
        return C_REAL;
    case DW_ATE_complex_float:
        return C_COMPLEX;
    case DW_ATE_signed_char:
    case DW_ATE_unsigned_char:
        return C_CHARACTER;
    case DW_ATE_signed:
    case DW_ATE_unsigned:
    case DW_ATE_boolean:
    case DW_ATE_UTF:
        return C_INTEGER;
    default:
        return C_ANYTHING;
    }
}

static bool read_member(Dwarf_Die *die, struct member *member)
{
    Dwarf_Word offset;
    *member = (struct member){.name = dwarf_diename(die)};
    if (!constant_of(die, DW_AT_data_member_location, &offset))
        return false;
    member->offset = (int64_t)offset;
    member->type = declared_type_of(die, NULL);
    return member->type.element && !dwarf_hasattr(die, DW_AT_bit_size);
}

static int by_offset(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->type.size > b->type.size) - (a->type.size < b->type.size);
}

/* A struct with a bit-field, a virtual base or an incomplete member is left to hold anything. */
static enum c_kind read_members(struct c_type *type)
{
    Dwarf_Die child;
    for (int end = dwarf_child(&type->die, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
            dwarf_hasattr(&child, DW_AT_declaration))
            continue;
        struct member member;
        if (!read_member(&child, &member) || (member.type.size < 0 && member.type.dims == 0))
            return C_ANYTHING;
        const struct c_type *element = member.type.element;
        if (element->kind != C_STRUCT || element->member_count > 0)
            APPEND(type->members, type->member_count, member);
    }
    if (type->members)
        qsort(type->members, type->member_count, sizeof *type->members, by_offset);
    return C_STRUCT;
}

/* MPI has no portable datatype for these numbers, so they travel as words of another type. */
static bool has_no_datatype(const struct c_type *type, enum c_kind kind)
{
    Dwarf_Die die = type->die;
    const char *name = dwarf_diename(&die);
    if (kind == C_REAL)
        return type->size < (int64_t)sizeof(float) || (name && strstr(name, "128"));
    return kind == C_INTEGER && type->size > (int64_t)sizeof(int64_t);
}

static enum c_kind kind_of(struct c_type *type)
{
    switch (dwarf_tag(&type->die)) {
    case DW_TAG_base_type: {
        enum c_kind kind = kind_of_base(&type->die);
        return has_no_datatype(type, kind) ? C_ANYTHING : kind;
    }
    case DW_TAG_enumeration_type: /* std::byte is one */
        return type->size == 1 ? C_CHARACTER : C_INTEGER;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return C_POINTER;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
        return read_members(type);
    default:
        return C_ANYTHING;
    }
}

/* NULL for a type of no known size. */
static struct c_type *element_type(Dwarf_Die *written, Dwarf_Die *peeled)
{
    static struct map types;
    struct c_type *type = map_get(&types, (uintptr_t)written->addr);
    Dwarf_Word size;
    if (type || dwarf_aggregate_size(peeled, &size) != 0 || size == 0)
        return type;
    type = allocate(1, sizeof *type);
    *type = (struct c_type){.name = name_of(written), .size = (int64_t)size, .die = *peeled};
    map_put(&types, (uintptr_t)written->addr, type);
    type->kind = kind_of(type);
    return type;
}

static int64_t extent_of(Dwarf_Die *range, const struct bound_reader *bounds)
{
    Dwarf_Attribute bound;
    bool is_count = dwarf_attr_integrate(range, DW_AT_count, &bound);
    if (!is_count && !dwarf_attr_integrate(range, DW_AT_upper_bound, &bound))
        return UNKNOWN_SIZE;
    Dwarf_Word constant;
    int64_t value;
    if (dwarf_formudata(&bound, &constant) == 0)
        value = (int64_t)constant;
    else if (!bounds || !bounds->read(bounds->context, &bound, &value))
        return UNKNOWN_SIZE;
    return value < 0 || value == INT64_MAX ? UNKNOWN_SIZE : value + !is_count;
}

static void add_dimensions(struct declared_type *type, Dwarf_Die *array,
                           const struct bound_reader *bounds)
{
    Dwarf_Die range;
    for (int end = dwarf_child(array, &range); !end; end = dwarf_siblingof(&range, &range)) {
        int64_t extent = extent_of(&range, bounds);
        if (type->dims < MOST_DIMS)
            type->extents[type->dims++] = extent;
        if (extent < 0 || type->size < 0 || __builtin_mul_overflow(type->size, extent, &type->size))
            type->size = UNKNOWN_SIZE;
    }
}

/* An __m128i is declared as two long longs, and holds integers of any width. */
static bool is_integer_vector(Dwarf_Die *array)
{
    Dwarf_Die lane;
    return dwarf_hasattr(array, DW_AT_GNU_vector) && type_of(array, &lane) &&
           dwarf_peel_type(&lane, &lane) == 0 && kind_of_base(&lane) == C_INTEGER;
}

struct declared_type declared_type_of(Dwarf_Die *die, const struct bound_reader *bounds)
{
    struct declared_type type = {.size = 1};
    Dwarf_Die written, peeled = *die;
    while (type_of(&peeled, &written) && dwarf_peel_type(&written, &peeled) == 0) {
        if (dwarf_tag(&peeled) != DW_TAG_array_type || is_integer_vector(&peeled)) {
            type.element = element_type(&written, &peeled);
            break;
        }
        add_dimensions(&type, &peeled, bounds);
    }
    if (!type.element || type.size < 0 ||
        __builtin_mul_overflow(type.size, type.element->size, &type.size))
        type.size = UNKNOWN_SIZE;
    return type;
}

struct c_type *pointee_of(const struct c_type *pointer)
{
    Dwarf_Die die = pointer->die;
    struct c_type *element = declared_type_of(&die, NULL).element;
    return element ? element : &void_type;
}

const struct member *member_at(const struct c_type *type, int64_t offset)
{
    size_t lo = 0, hi = type->member_count;
    while (lo < hi) {
        size_t middle = lo + (hi - lo) / 2;
        if (type->members[middle].offset <= offset)
            lo = middle + 1;
        else
            hi = middle;
    }
    if (lo == 0)
        return NULL;
    const struct member *member = &type->members[lo - 1];
    return member->type.size <= 0 || offset - member->offset < member->type.size ? member : NULL;
}

int64_t end_of_members(const struct c_type *type)
{
    if (type->member_count == 0)
        return type->size;
    const struct member *last = &type->members[type->member_count - 1];
    return last->offset + (last->name ? last->type.size : end_of_members(last->type.element));
}

bool has_flexible_member(const struct c_type *type)
{
    if (type->kind != C_STRUCT || type->member_count == 0)
        return false;
    const struct declared_type *last = &type->members[type->member_count - 1].type;
    return last->dims > 0 ? last->extents[0] <= 1 : has_flexible_member(last->element);
}

static bool links_or_dispatches(const struct c_type *part, const struct c_type *whole)
{
    for (size_t i = 0; i < part->member_count; i++) {
        const struct member *member = &part->members[i];
        const struct c_type *type = member->type.element;
        if (member->name && strncmp(member->name, "_vptr", strlen("_vptr")) == 0)
            return true;
        if (type->kind == C_POINTER ? pointee_of(type)->die.addr == whole->die.addr
                                    : !member->name && links_or_dispatches(type, whole))
            return true;
    }
    return false;
}

bool may_head_more(const struct c_type *type)
{
    Dwarf_Die die = type->die;
    const char *name = type->kind == C_STRUCT ? dwarf_diename(&die) : NULL;
    return (name && strncmp(name, "__", 2) == 0) || links_or_dispatches(type, type);
}
