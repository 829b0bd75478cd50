/* Evaluates the DWARF expressions that say where a variable is. One that needs anything which a
 * call may have destroyed, or memory beyond the stack, gives NOWHERE. */
#include "shim/objects/frame.h"

#include <dwarf.h>
#include <string.h>

enum { STACK_DEPTH = 16 };

struct machine {
    const struct frame *frame;
    uintptr_t stack[STACK_DEPTH];
    size_t depth;
};

static struct location evaluate(const struct frame *frame, Dwarf_Attribute *attribute);

static bool push(struct machine *machine, uintptr_t value)
{
    if (machine->depth == STACK_DEPTH)
        return false;
    machine->stack[machine->depth++] = value;
    return true;
}

static bool read_stack(const struct frame *frame, uintptr_t address, size_t size, uintptr_t *value)
{
    if (size > sizeof *value || address < frame->start || address > this_stack()->end - size)
        return false;
    *value = 0;
    size_t skipped = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof *value - size : 0;
    memcpy((char *)value + skipped, (const void *)address, size);
    return true;
}

static bool push_frame_base(struct machine *machine, uintptr_t offset)
{
    Dwarf_Attribute attribute;
    Dwarf_Die function = machine->frame->code->locals->function;
    struct location base =
        evaluate(machine->frame, dwarf_attr(&function, DW_AT_frame_base, &attribute));
    return base.kind != NOWHERE && push(machine, base.word + offset);
}

static bool combine(struct machine *machine, uint8_t atom)
{
    if (machine->depth < 2)
        return false;
    uintptr_t right = machine->stack[--machine->depth], *left = &machine->stack[machine->depth - 1];
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right % 64;
        return true;
    case DW_OP_shr:
        *left >>= right % 64;
        return true;
    case DW_OP_shra:
        *left = (uintptr_t)((intptr_t)*left >> right % 64);
        return true;
    default:
        return false;
    }
}

static bool execute(struct machine *machine, const Dwarf_Op *op)
{
    uintptr_t value, *top = machine->depth ? &machine->stack[machine->depth - 1] : NULL;
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return push(machine, op->atom - DW_OP_lit0);
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return push(machine, op->number);
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return frame_register(machine->frame, op->atom - DW_OP_breg0, &value) &&
               push(machine, value + op->number);
    switch (op->atom) {
    case DW_OP_fbreg:
        return push_frame_base(machine, op->number);
    case DW_OP_call_frame_cfa:
        return push(machine, machine->frame->end);
    case DW_OP_deref:
        return top && read_stack(machine->frame, *top, sizeof *top, top);
    case DW_OP_deref_size:
        return top && read_stack(machine->frame, *top, op->number, top);
    case DW_OP_plus_uconst:
        return push(machine, op->number) && combine(machine, DW_OP_plus);
    default:
        return combine(machine, op->atom);
    }
}

static struct location evaluate(const struct frame *frame, Dwarf_Attribute *attribute)
{
    struct location location = {.kind = NOWHERE};
    Dwarf_Op *ops;
    size_t count;
    if (!attribute ||
        dwarf_getlocation_addr(attribute, frame->code->locals->pc, &ops, &count, 1) != 1 ||
        count == 0)
        return location;
    unsigned form = dwarf_whatform(attribute);
    location.moves = form == DW_FORM_sec_offset || form == DW_FORM_loclistx ||
                     form == DW_FORM_data4 || form == DW_FORM_data8;
    if (count == 1 && ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31) {
        if (frame_register(frame, ops->atom - DW_OP_reg0, &location.word))
            location.kind = AS_VALUE;
        return location;
    }
    location.is_indirect = count > 1;
    struct machine machine = {.frame = frame};
    bool is_value = ops[count - 1].atom == DW_OP_stack_value;
    for (size_t i = 0; i < count - is_value; i++)
        if (!execute(&machine, &ops[i]))
            return location;
    if (machine.depth > 0) {
        location.kind = is_value ? AS_VALUE : IN_MEMORY;
        location.word = machine.stack[machine.depth - 1];
    }
    return location;
}

static struct location locate(const struct frame *frame, Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    return evaluate(frame, dwarf_attr(&die, DW_AT_location, &attribute));
}

struct location locate_variable(const struct frame *frame, const struct variable *variable)
{
    return locate(frame, variable->die);
}

/* A bound is an expression, or a hidden variable of the size of a pointer. */
static bool read_bound(const void *frame, Dwarf_Attribute *bound, int64_t *value)
{
    Dwarf_Die holder;
    bool is_variable = dwarf_formref_die(bound, &holder) != NULL;
    struct location location = is_variable ? locate(frame, holder) : evaluate(frame, bound);
    if (location.kind == NOWHERE ||
        (is_variable && location.kind == IN_MEMORY &&
         !read_stack(frame, location.word, sizeof location.word, &location.word)))
        return false;
    *value = (int64_t)location.word;
    return true;
}

struct declared_type type_in_frame(const struct frame *frame, const struct variable *variable)
{
    if (variable->type.size != UNKNOWN_SIZE)
        return variable->type;
    Dwarf_Die die = variable->die;
    return declared_type_of(&die, &(struct bound_reader){read_bound, frame});
}
