/* The program's pointer variables that lead into an object. They say what a heap block holds. */
#ifndef MPISLICE_SHIM_OBJECTS_POINTERS_H
#define MPISLICE_SHIM_OBJECTS_POINTERS_H

#include "shim/objects/object.h"

enum { MOST_POINTERS = 32 };

struct pointer {
    uintptr_t value;
    struct c_type *type, *pointee;
    const struct variable *variable; /* the pointer itself, or the variable it was reached from */
    const char *member;              /* its own name, if it is a member */
    const char *function;            /* in which it was seen, or NULL */
    bool is_managed;                 /* by a class of the C++ library, so it does not dangle */
    bool is_variable;                /* it is `variable` itself */
    bool is_doubtful; /* it may be no such pointer, so it can excuse a buffer but not accuse it */
};

/* A pointer that leads elsewhere, but not to the start of a block. It may have been shifted, as in
 * `malloc(size) - first_index`, and so belong to any object. */
struct outsider {
    uintptr_t value;
    struct c_type *pointee;
};

struct pointers {
    struct pointer found[MOST_POINTERS]; /* from the innermost frame outward */
    size_t count;
    struct c_type *lost[MOST_POINTERS]; /* the pointees of those that were optimised away */
    size_t lost_count;
    struct outsider outsiders[MOST_POINTERS];
    size_t outsider_count;
    bool is_optimised; /* some of the frames are */
    bool is_cut_short; /* there was too much to look through, or a tail call removed a frame */
    bool is_blind;     /* the calling function has no debug information, or is not C or C++ */
};

/* A DEEP search follows longer chains, and looks at the globals of other units. A WIDE one follows
 * longer arrays. */
enum reach { NEAR, DEEP, WIDE };

/* Finds those that point between the start of `object` and `address`. */
void pointers_find(const struct call *call, const struct object *object, uintptr_t address,
                   enum reach reach, struct pointers *pointers);

/* " (through rows, a double *)", " (through data, a double * within grid)" */
void say_pointer(struct finding *finding, const struct pointer *pointer);

#endif
