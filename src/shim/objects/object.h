/* The object that holds an address: a heap block, a global or a stack variable. */
#ifndef MPISLICE_SHIM_OBJECTS_OBJECT_H
#define MPISLICE_SHIM_OBJECTS_OBJECT_H

#include "shim/finding.h"
#include "shim/objects/frame.h"
#include "shim/objects/heap.h"

enum storage {
    ON_HEAP,
    IN_GLOBAL,
    IN_LOCAL,
    IN_FRAME /* on the stack, in no variable that is known: the object is the rest of the frame */
};

struct object {
    enum storage storage;
    uintptr_t start;
    size_t size;
    struct heap_block *block;         /* ON_HEAP */
    const struct variable *variable;  /* IN_GLOBAL, IN_LOCAL */
    const struct declared_type *type; /* or NULL; valid until the next look-up on the stack */
    const struct code *code;          /* IN_LOCAL, IN_FRAME: where the frame's function is */
    const struct variable *above;     /* IN_FRAME: the variable at which it ends, or NULL */
    struct return_mark mark;
    /* The calls from that frame to MPI, until the next look-up. The length is SIZE_MAX if they are
     * unknown. */
    const struct return_mark *path;
    size_t path_length;
};

/* A cached answer can be out of date for a variable-length array, or miss that a slot is shared.
 * It is good enough to pass a
 * buffer, but a finding needs a FRESH one. */
enum freshness { CACHED, FRESH };

/* Only the caller and the stack pointer of `call` are used. */
bool object_find(const struct call *call, uintptr_t address, enum freshness freshness,
                 struct object *object);

bool stack_object_find(const struct call *call, uintptr_t address, enum freshness freshness,
                       struct object *object);

struct object heap_object(struct heap_block *block);

static inline bool object_holds(const struct object *object, uintptr_t start, uintptr_t end)
{
    return start >= object->start && end <= object->start + object->size;
}

/* "grid, a static double[60][40] of 19200 bytes declared at grid.c:11" */
void say_object(struct finding *finding, const struct object *object);

/* "double[60][40]" */
void say_type(struct finding *finding, const struct declared_type *type);

#endif
