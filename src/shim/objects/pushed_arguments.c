#include "shim/objects/pushed_arguments.h"

#include "shim/objects/frame.h"

#include <dwarf.h>
#include <stdlib.h>

enum { GENERAL_REGISTERS = 16, RETURN_ADDRESS_BYTES = 8 };

/* A row of the unwinding table. */
struct row {
    Dwarf_Addr end;
    int64_t depth;  /* of the stack pointer in its frame, or UNKNOWN_SIZE */
    unsigned saved; /* a bit for each register that is on the stack */
};

static bool read_row(Dwarf_CFI *table, Dwarf_Addr address, struct row *row)
{
    Dwarf_Frame *frame;
    Dwarf_Op room[3], *ops;
    size_t count;
    if (dwarf_cfi_addrframe(table, address, &frame) != 0)
        return false;
    *row = (struct row){.depth = UNKNOWN_SIZE};
    dwarf_frame_info(frame, NULL, &row->end, NULL);
    if (dwarf_frame_cfa(frame, &ops, &count) == 0 && count == 1 && ops->atom == DW_OP_bregx &&
        ops->number == X86_STACK_POINTER)
        row->depth = (int64_t)ops->number2;
    for (int number = 0; number < GENERAL_REGISTERS; number++)
        if (dwarf_frame_register(frame, number, room, &ops, &count) == 0 && count > 0)
            row->saved |= 1U << number;
    free(frame);
    return row->end > address;
}

int64_t pushed_argument_bytes(const struct code *code, Dwarf_Die *function, Dwarf_Addr pc)
{
    Dwarf_Addr bias, at;
    Dwarf_CFI *table = dwfl_module_eh_cfi(code->binary->module, &bias);
    struct row now, row;
    if (!table || !read_row(table, pc, &now) || now.depth == UNKNOWN_SIZE ||
        dwarf_lowpc(function, &at) != 0)
        return UNKNOWN_SIZE;
    /* clang lists the saved registers only once the frame is complete. */
    for (; at <= pc && read_row(table, at, &row); at = row.end)
        if (row.saved == now.saved && row.depth > RETURN_ADDRESS_BYTES)
            return row.depth <= now.depth ? now.depth - row.depth : UNKNOWN_SIZE;
    return UNKNOWN_SIZE;
}
