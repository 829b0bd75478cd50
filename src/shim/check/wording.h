/* Phrases that findings about buffers share. */
#ifndef MPISLICE_SHIM_CHECK_WORDING_H
#define MPISLICE_SHIM_CHECK_WORDING_H

#include "shim/check/region.h"
#include "shim/objects/object.h"

/* "the send buffer (80 MPI_DOUBLE)", "part 2 of the receive buffer (16 MPI_INT at displacement
 * 64)". An `index` of -1 means all parts. */
void say_buffer(struct finding *finding, const struct call *call, const struct buffer *buffer,
                int index);

/* say_object, with the name of a pointer to a heap block. Only while `call` runs. */
void say_named_object(struct finding *finding, const struct call *call,
                      const struct object *object);

/* "bytes [0, 64) of ...", or their address if they lie in no known object. */
void say_bytes(struct finding *finding, const struct call *call, struct span bytes);

/* "bytes [0, 96) of ..., and ends 16 bytes past it", for a span that leaves its object. */
void say_overrun(struct finding *finding, const struct call *call, const struct object *object,
                 struct span span);

/* Has the report draw `span` against an array at `start`. `type` may be NULL. */
void draw_overrun(struct finding *finding, const char *name, const struct declared_type *type,
                  uintptr_t start, size_t size, struct span span);

#endif
