/* Whether a reduction's operation exists, and is defined for its datatype. */
#include "shim/blind_spots.h"
#include "shim/check/arguments.h"
#include "shim/map.h"
#include "shim/memory.h"

enum operand { INTEGERS = 1, REALS = 2, COMPLEXES = 4, PAIRS = 8, DERIVED = 16, ANY_OPERAND = 31 };

/* What the standard allows, and what the MPI library adds to it. */
#ifdef OPEN_MPI
enum { TRUTH_VALUES = INTEGERS };
#else
enum { TRUTH_VALUES = INTEGERS | REALS };
#endif

static const struct {
    MPI_Op handle;
    const char *name;
    unsigned operands;
} predefined[] = {
    {MPI_SUM, "MPI_SUM", INTEGERS | REALS | COMPLEXES},
    {MPI_MAX, "MPI_MAX", INTEGERS | REALS},
    {MPI_MIN, "MPI_MIN", INTEGERS | REALS},
    {MPI_PROD, "MPI_PROD", INTEGERS | REALS | COMPLEXES},
    {MPI_LAND, "MPI_LAND", TRUTH_VALUES},
    {MPI_LOR, "MPI_LOR", TRUTH_VALUES},
    {MPI_LXOR, "MPI_LXOR", TRUTH_VALUES},
    {MPI_BAND, "MPI_BAND", INTEGERS},
    {MPI_BOR, "MPI_BOR", INTEGERS},
    {MPI_BXOR, "MPI_BXOR", INTEGERS},
    {MPI_MINLOC, "MPI_MINLOC", PAIRS},
    {MPI_MAXLOC, "MPI_MAXLOC", PAIRS},
    {MPI_REPLACE, "MPI_REPLACE", 0},
    {MPI_NO_OP, "MPI_NO_OP", 0},
};

static struct handle_map operations; /* only the freed ones */

void operation_made(MPI_Op op)
{
    map_remove(&operations.map, (uintptr_t)op);
}

void operation_freed(MPI_Op op)
{
    if (op && op != MPI_OP_NULL)
        handle_map_bury(&operations, (uintptr_t)op);
}

static unsigned operand_of(const struct datatype *type)
{
    if (!type->is_predefined)
        return DERIVED;
    if (type->block_count > 0)
        return PAIRS;
    switch (type->uniform ? type->uniform->class : BASIC_OTHER) {
    case BASIC_OTHER:
        return ANY_OPERAND;
    case BASIC_REAL:
        return REALS;
    case BASIC_COMPLEX:
        return COMPLEXES;
    default:
        return INTEGERS;
    }
}

bool check_operation(struct call *call)
{
    const struct buffer *data = call->send.part_count ? &call->send : &call->receive;
    if (data->part_count == 0)
        return true;
    if (!call->op || call->op == MPI_OP_NULL)
        return refuse_handle(call, "operation", HANDLE_NULL);
    const struct part *part = data->parts;
    for (size_t i = 0; i < LENGTH(predefined); i++) {
        if (predefined[i].handle != call->op)
            continue;
        if (!predefined[i].operands)
            return refuse(call, "%s is only for one-sided calls", predefined[i].name);
        return part->count == 0 || predefined[i].operands & operand_of(part->type) ||
               refuse(call, "%s is not defined for %s", predefined[i].name, part->type->name);
    }
    return !map_get(&operations.map, (uintptr_t)call->op) || may_miss(BLIND_TO_OPERATIONS) ||
           refuse_handle(call, "operation", HANDLE_FREED);
}
