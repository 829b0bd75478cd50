/* Compares where a datatype puts its data with where a C type has it. */
#ifndef MPISLICE_SHIM_CHECK_LAYOUT_H
#define MPISLICE_SHIM_CHECK_LAYOUT_H

#include "shim/check/region.h"
#include "shim/objects/c_type.h"

/* Memory seen as `element`s from `start`. Nothing is known from `end` on. */
struct view {
    const struct c_type *element;
    int64_t start, end;
    bool is_array;
    bool is_guess; /* it comes from a pointer, so the last member may be longer than it says */
};

/* The scalar at some address. */
struct leaf {
    const struct c_type *type;   /* NULL for padding */
    const struct member *member; /* the innermost that has a name, or NULL */
    int64_t offset;              /* within the scalar */
    int64_t left;                /* the bytes of this same type that follow */
    bool is_in_array;
};

enum misfit { FITS, WRONG_SCALAR, WRONG_STRIDE, PAST_MEMBER };

struct verdict {
    enum misfit misfit;
    bool is_doubtful; /* programs also do this on purpose */
    int part;         /* or -1 for all */
    /* WRONG_SCALAR */
    int64_t address;
    const struct basic_type *basic;
    struct leaf leaf;
    /* WRONG_STRIDE and PAST_MEMBER */
    const struct c_type *structure;
    const struct member *array;
    int64_t array_start;
    struct span span;
};

/* `bounds` are those of all the buffer's parts. */
struct verdict layout_compare(const struct view *view, const struct buffer *buffer,
                              struct span bounds);

/* Whether a scalar of this type can travel as `basic`. Signedness is not compared. */
bool scalar_fits(const struct c_type *type, const struct basic_type *basic);

#endif
