/* What can be said of an address that lies in no object. */
#ifndef MPISLICE_SHIM_OBJECTS_STRAYS_H
#define MPISLICE_SHIM_OBJECTS_STRAYS_H

#include "shim/objects/object.h"

enum stray {
    NOT_KNOWN_TO_STRAY, /* a mapping, a device's memory, another thread's stack */
    PAST_OBJECT,        /* sets the object */
    IN_FREED_BLOCK,     /* sets the object */
    IN_NO_BLOCK,
    IN_DEAD_STACK
};

enum stray stray_at(const struct call *call, uintptr_t address, struct object *object);

/* A persistent request has been made for a buffer at `address`. */
void remember_block_at(uintptr_t address);

/* Whether that buffer's block, which is then `object`, is known to have been freed since. */
bool has_lost_block_at(uintptr_t address, struct object *object);

#endif
