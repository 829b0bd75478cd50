#include "comm/operation.h"

#include "slice/wording.h"

typedef struct {
    MPI_Op op;
    const char *name;
    unsigned families;
} operation;

#define OPERATION(op, families)                                                                    \
    {                                                                                              \
        op, #op, families                                                                          \
    }

/* From "Predefined Reduction Operations" in the MPI standard. */
static const operation predefined[] = {
    OPERATION(MPI_SUM, FAMILY_INTEGER | FAMILY_REAL | FAMILY_COMPLEX),
    OPERATION(MPI_MAX, FAMILY_INTEGER | FAMILY_REAL),
    OPERATION(MPI_MIN, FAMILY_INTEGER | FAMILY_REAL),
    OPERATION(MPI_PROD, FAMILY_INTEGER | FAMILY_REAL | FAMILY_COMPLEX),
    OPERATION(MPI_LAND, FAMILY_INTEGER | FAMILY_LOGICAL),
    OPERATION(MPI_LOR, FAMILY_INTEGER | FAMILY_LOGICAL),
    OPERATION(MPI_LXOR, FAMILY_INTEGER | FAMILY_LOGICAL),
    OPERATION(MPI_BAND, FAMILY_INTEGER | FAMILY_BYTE),
    OPERATION(MPI_BOR, FAMILY_INTEGER | FAMILY_BYTE),
    OPERATION(MPI_BXOR, FAMILY_INTEGER | FAMILY_BYTE),
    OPERATION(MPI_MAXLOC, FAMILY_PAIR),
    OPERATION(MPI_MINLOC, FAMILY_PAIR),
    OPERATION(MPI_REPLACE, 0),
    OPERATION(MPI_NO_OP, 0),
    OPERATION(MPI_OP_NULL, 0),
};

/* NULL for one of the program's own. */
static const operation *find_predefined(MPI_Op op)
{
    for (size_t i = 0; i < sizeof predefined / sizeof predefined[0]; i++)
        if (predefined[i].op == op)
            return &predefined[i];
    return NULL;
}

static bool is_defined_for(const operation *known, element_family family)
{
    return known->families && (family & (known->families | FAMILY_UNKNOWN));
}

bool is_operation_for(MPI_Op op, element_family family)
{
    const operation *known = find_predefined(op);
    return !known || is_defined_for(known, family);
}

bool check_operation(MPI_Op op, const layout *l, problem *p)
{
    const operation *known = find_predefined(op);
    if (!known)
        return true;
    if (known->families == 0)
        return REFUSE(p, MPS_KIND_ARGUMENT, MPI_ERR_OP, "%s is not a reduction", known->name);
    const element_family family = l->count ? family_of(l->element.datatype) : FAMILY_UNKNOWN;
    if (is_defined_for(known, family))
        return true;
    text *t = begin_problem(p, MPS_KIND_TYPE, MPI_ERR_OP);
    say(t, "%s is not defined for the elements of ", known->name);
    say_array(t, l->slice);
    if (family == FAMILY_DERIVED)
        say(t, "; a derived datatype needs an operation from MPI_Op_create");
    return false;
}

MPI_Datatype any_type_for(MPI_Op op)
{
    return op == MPI_MAXLOC || op == MPI_MINLOC ? MPI_2INT : MPI_INT;
}
