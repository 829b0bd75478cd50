#include "slice/element.h"

#include "slice/wording.h"

#include <limits.h>
#include <string.h>

#define NAMED(type, datatype, family)                                                              \
    {                                                                                              \
#type, datatype, sizeof(type), family                                                      \
    }

const named_type named_types[] = {
    [MPS_STRUCT] = {"struct", MPI_DATATYPE_NULL, 0, FAMILY_DERIVED},
    /* The standard defines no reduction on MPI_CHAR, but Open MPI and MPICH both do. */
    [MPS_CHAR] = NAMED(char, MPI_CHAR, FAMILY_INTEGER),
    [MPS_SIGNED_CHAR] = NAMED(signed char, MPI_SIGNED_CHAR, FAMILY_INTEGER),
    [MPS_UNSIGNED_CHAR] = NAMED(unsigned char, MPI_UNSIGNED_CHAR, FAMILY_INTEGER),
    [MPS_SHORT] = NAMED(short, MPI_SHORT, FAMILY_INTEGER),
    [MPS_UNSIGNED_SHORT] = NAMED(unsigned short, MPI_UNSIGNED_SHORT, FAMILY_INTEGER),
    [MPS_INT] = NAMED(int, MPI_INT, FAMILY_INTEGER),
    [MPS_UNSIGNED] = NAMED(unsigned, MPI_UNSIGNED, FAMILY_INTEGER),
    [MPS_LONG] = NAMED(long, MPI_LONG, FAMILY_INTEGER),
    [MPS_UNSIGNED_LONG] = NAMED(unsigned long, MPI_UNSIGNED_LONG, FAMILY_INTEGER),
    [MPS_LONG_LONG] = NAMED(long long, MPI_LONG_LONG, FAMILY_INTEGER),
    [MPS_UNSIGNED_LONG_LONG] = NAMED(unsigned long long, MPI_UNSIGNED_LONG_LONG, FAMILY_INTEGER),
    [MPS_FLOAT] = NAMED(float, MPI_FLOAT, FAMILY_REAL),
    [MPS_DOUBLE] = NAMED(double, MPI_DOUBLE, FAMILY_REAL),
    [MPS_LONG_DOUBLE] = NAMED(long double, MPI_LONG_DOUBLE, FAMILY_REAL),
    [MPS_BOOL] = {"bool", MPI_C_BOOL, sizeof(bool), FAMILY_LOGICAL},
    [MPS_FLOAT_COMPLEX] = NAMED(float _Complex, MPI_C_FLOAT_COMPLEX, FAMILY_COMPLEX),
    [MPS_DOUBLE_COMPLEX] = NAMED(double _Complex, MPI_C_DOUBLE_COMPLEX, FAMILY_COMPLEX),
    [MPS_LONG_DOUBLE_COMPLEX] =
        NAMED(long double _Complex, MPI_C_LONG_DOUBLE_COMPLEX, FAMILY_COMPLEX),
    [MPS_WCHAR] = NAMED(wchar_t, MPI_WCHAR, FAMILY_UNKNOWN),
    [MPS_BYTE] = {"byte", MPI_BYTE, 1, FAMILY_BYTE},
};

element_family family_of(MPI_Datatype datatype)
{
    for (int e = MPS_CHAR; e <= MPS_BYTE; e++)
        if (named_types[e].datatype == datatype)
            return named_types[e].family;
    const MPI_Datatype pairs[] = {MPI_2INT,      MPI_SHORT_INT,  MPI_LONG_INT,
                                  MPI_FLOAT_INT, MPI_DOUBLE_INT, MPI_LONG_DOUBLE_INT};
    for (size_t i = 0; i < sizeof pairs / sizeof pairs[0]; i++)
        if (pairs[i] == datatype)
            return FAMILY_PAIR;
    const MPI_Datatype sized[] = {MPI_INT8_T,  MPI_INT16_T,  MPI_INT32_T,  MPI_INT64_T,
                                  MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T};
    for (size_t i = 0; i < sizeof sized / sizeof sized[0]; i++)
        if (sized[i] == datatype)
            return FAMILY_INTEGER;
    int integers, addresses, datatypes;
    int combiner = MPI_COMBINER_NAMED;
    MPI_Type_get_envelope(datatype, &integers, &addresses, &datatypes, &combiner);
    const bool may_be_predefined = combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_DUP ||
                                   combiner == MPI_COMBINER_F90_INTEGER ||
                                   combiner == MPI_COMBINER_F90_REAL ||
                                   combiner == MPI_COMBINER_F90_COMPLEX;
    return may_be_predefined ? FAMILY_UNKNOWN : FAMILY_DERIVED;
}

COLD static text *begin_type_problem(const mps_slice *s, problem *p)
{
    text *t = begin_problem(p, MPS_KIND_TYPE, MPI_ERR_TYPE);
    say_array(t, s);
    return t;
}

#define REFUSE_TYPE(s, p, ...) (say(begin_type_problem(s, p), __VA_ARGS__), false)

static bool resolve_datatype(const mps_slice *s, element_type *e, problem *p)
{
    if (s->datatype == MPI_DATATYPE_NULL)
        return REFUSE_TYPE(s, p, ", was given MPI_DATATYPE_NULL by mps_typed");
    MPI_Count lower, extent, first, reach, wire_size;
    if (!mpi_ok(p, MPI_Type_get_extent_x(s->datatype, &lower, &extent)) ||
        !mpi_ok(p, MPI_Type_get_true_extent_x(s->datatype, &first, &reach)) ||
        !mpi_ok(p, MPI_Type_size_x(s->datatype, &wire_size)))
        return false;
    const MPI_Count size = (MPI_Count)s->element_size;
    if (extent != size)
        return REFUSE_TYPE(s, p,
                           ", has elements of %lld bytes, but its datatype's extent is %lld; "
                           "MPI_Type_create_resized sets the extent",
                           (long long)size, (long long)extent);
    if (wire_size > 0 && (first < 0 || reach > size - first))
        return REFUSE_TYPE(
            s, p, ", has elements of %lld bytes, but its datatype touches bytes [%lld, %lld)",
            (long long)size, (long long)first, (long long)(first + reach));
    *e = (element_type){s->datatype, s->element_size, (size_t)wire_size};
    return true;
}

bool resolve_unusual_element(const mps_slice *s, bool is_empty, element_type *e, problem *p)
{
    if (s->flags & MPS_HAS_DATATYPE_) {
        if (resolve_datatype(s, e, p))
            return true;
        if (!is_empty || p->kind == MPS_KIND_MPI)
            return false;
    }
    *e = (element_type){MPI_BYTE, 1, 1};
    if (is_empty)
        return true;
    if (s->element == MPS_STRUCT)
        return REFUSE_TYPE(s, p, ", has no MPI datatype; give it one with mps_typed");
    return REFUSE_TYPE(s, p, ", was described with element %d and size %zu, which do not agree",
                       s->element, s->element_size);
}

/* Two handles may describe one struct. They do if they send the same bytes in the same order. */
static bool send_same_bytes(const element_type *a, const element_type *b, bool *same, scratch *s,
                            problem *p)
{
    *same = true;
    if (a->size > INT_MAX || a->wire_size > INT_MAX)
        return true;
    unsigned char *sample = scratch_take(s, 1, a->size + 2 * a->wire_size, p);
    if (!sample)
        return false;
    unsigned char *from_a = sample + a->size;
    unsigned char *from_b = from_a + a->wire_size;
    const int room = (int)a->wire_size;
    memset(from_a, 0, 2 * a->wire_size); /* MPICH skips the padding of a long double */
    /* Each byte holds its own offset, one digit of that at a time. */
    for (size_t shift = 0; *same && a->size >> shift; shift += CHAR_BIT) {
        int a_length = 0;
        int b_length = 0;
        for (size_t i = 0; i < a->size; i++)
            sample[i] = (unsigned char)(i >> shift);
        if (!mpi_ok(p, MPI_Pack(sample, 1, a->datatype, from_a, room, &a_length, MPI_COMM_WORLD)) ||
            !mpi_ok(p, MPI_Pack(sample, 1, b->datatype, from_b, room, &b_length, MPI_COMM_WORLD)))
            return false;
        *same = memcmp(from_a, from_b, a->wire_size) == 0;
    }
    return true;
}

/* Which kinds of number a datatype is built from. A complex number counts as real and a bool as an
 * integer, since programs and Boost build them so. Anything else may stand for any. */
static unsigned numbers_in(MPI_Datatype datatype, scratch *s, problem *p)
{
    int integer_count, address_count, member_count, combiner;
    if (MPI_Type_get_envelope(datatype, &integer_count, &address_count, &member_count, &combiner))
        return FAMILY_UNKNOWN;
    if (combiner == MPI_COMBINER_NAMED) {
        const element_family family = family_of(datatype);
        if (family == FAMILY_PAIR)
            return datatype == MPI_2INT || datatype == MPI_SHORT_INT || datatype == MPI_LONG_INT
                       ? FAMILY_INTEGER
                       : FAMILY_INTEGER | FAMILY_REAL;
        return (family & (FAMILY_REAL | FAMILY_COMPLEX))      ? FAMILY_REAL
               : (family & (FAMILY_INTEGER | FAMILY_LOGICAL)) ? FAMILY_INTEGER
                                                              : FAMILY_UNKNOWN;
    }
    int *integers = scratch_take(s, (size_t)integer_count, sizeof *integers, p);
    MPI_Aint *addresses = scratch_take(s, (size_t)address_count, sizeof *addresses, p);
    MPI_Datatype *members = scratch_take(s, (size_t)member_count, sizeof *members, p);
    if (!integers || !addresses || !members || member_count == 0 ||
        MPI_Type_get_contents(datatype, integer_count, address_count, member_count, integers,
                              addresses, members))
        return FAMILY_UNKNOWN;
    unsigned numbers = 0;
    for (int i = 0; i < member_count; i++) {
        if (combiner != MPI_COMBINER_STRUCT || integers[1 + i] > 0)
            numbers |= numbers_in(members[i], s, p);
        int unused, member_combiner;
        MPI_Type_get_envelope(members[i], &unused, &unused, &unused, &member_combiner);
        if (member_combiner != MPI_COMBINER_NAMED)
            MPI_Type_free(&members[i]);
    }
    return numbers;
}

static bool families_differ(MPI_Datatype a, MPI_Datatype b, scratch *s, problem *p)
{
    const unsigned both = family_of(a) | family_of(b);
    if (!(both & (FAMILY_DERIVED | FAMILY_UNKNOWN)) && (both & (both - 1)))
        return true;
    const unsigned in_a = numbers_in(a, s, p);
    const unsigned in_b = numbers_in(b, s, p);
    return in_a != in_b && !((in_a | in_b) & FAMILY_UNKNOWN);
}

bool check_same_element(const mps_slice *a, const element_type *a_type, const mps_slice *b,
                        const element_type *b_type, scratch *s, problem *p)
{
    if (a_type->datatype == b_type->datatype)
        return true;
    bool same = ((a->flags | b->flags) & MPS_HAS_DATATYPE_) && a_type->size == b_type->size &&
                a_type->wire_size == b_type->wire_size &&
                !families_differ(a_type->datatype, b_type->datatype, s, p);
    if (same && !send_same_bytes(a_type, b_type, &same, s, p))
        return false;
    if (same)
        return true;
    text *t = begin_type_problem(a, p);
    say(t, ", and ");
    say_array(t, b);
    say(t, ", have different element types");
    return false;
}
