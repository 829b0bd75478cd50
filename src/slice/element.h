/* A slice's element type, as MPI sees it. */
#ifndef MPISLICE_SLICE_ELEMENT_H
#define MPISLICE_SLICE_ELEMENT_H

#include "slice/scratch.h"

typedef struct {
    MPI_Datatype datatype;
    size_t size;      /* in memory */
    size_t wire_size; /* less than `size` if the datatype omits members or padding */
} element_type;

/* The groups by which the MPI standard says what a reduction supports. */
typedef enum {
    FAMILY_INTEGER = 1,
    FAMILY_REAL = 2,
    FAMILY_COMPLEX = 4,
    FAMILY_LOGICAL = 8,
    FAMILY_BYTE = 16,
    FAMILY_PAIR = 32,
    FAMILY_DERIVED = 64,
    FAMILY_UNKNOWN = 128
} element_family;

typedef struct {
    const char *name;
    MPI_Datatype datatype;
    size_t size;
    element_family family;
} named_type;

/* Indexed by mps_element. */
INTERNAL const named_type named_types[];

bool resolve_unusual_element(const mps_slice *s, bool is_empty, element_type *e, problem *p);

ALWAYS_INLINE bool has_named_element(const mps_slice *s)
{
    return LIKELY(s->element != MPS_STRUCT && s->element <= MPS_BYTE &&
                  !(s->flags & MPS_HAS_DATATYPE_) &&
                  named_types[s->element].size == s->element_size);
}

ALWAYS_INLINE void set_named_element(const mps_slice *s, element_type *e)
{
    *e = (element_type){named_types[s->element].datatype, s->element_size, s->element_size};
}

/* Refuses a struct without a datatype, and a datatype that does not fit the element. An empty
 * slice needs no type, and gets MPI_BYTE if it has none. */
static inline bool resolve_element(const mps_slice *s, bool is_empty, element_type *e, problem *p)
{
    if (!has_named_element(s))
        return resolve_unusual_element(s, is_empty, e, p);
    set_named_element(s, e);
    return true;
}

static inline bool has_holes(const element_type *e)
{
    return e->wire_size != e->size;
}

element_family family_of(MPI_Datatype datatype);

/* Refuses two slices, neither empty, whose element types differ. */
bool check_same_element(const mps_slice *a, const element_type *a_type, const mps_slice *b,
                        const element_type *b_type, scratch *s, problem *p);

#endif
