/* The checks of the memory that a described call uses. Each reports what it finds. */
#ifndef MPISLICE_SHIM_CHECK_CHECK_H
#define MPISLICE_SHIM_CHECK_CHECK_H

#include "shim/check/region.h"
#include "shim/objects/object.h"

/* extent.c: whether each buffer lies in its object, and then check_contents. */
void check_buffers(struct call *call);

/* Whether an array of counts or the like has `length` entries, as far as is known. */
bool check_array_length(struct call *call, const struct buffer *buffer, const char *what,
                        const void *array, int length, size_t entry_size);

/* The `overruns` of mps_tool. */
bool claim_overruns(const void *start, size_t bytes, size_t *room, char *description,
                    size_t description_size);

/* contents.c: whether the datatype fits the C type of an object that holds all of `bounds`. */
void check_contents(struct call *call, const struct buffer *buffer, const struct object *object,
                    struct span bounds);

/* overlap.c: within the call, and with pending requests. */
void check_overlap(struct call *call);

/* lifetime.c: the newest requests' stack buffers must still exist when `call` is made. */
void check_stack_buffers(struct call *call);

/* At MPI_Finalize. */
void check_all_completed(void);

COLD void report_restart(struct call *start, struct call *active);

#endif
