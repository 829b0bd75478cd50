/* What is known of a return address. Each is resolved once. */
#ifndef MPISLICE_SHIM_CODE_H
#define MPISLICE_SHIM_CODE_H

#include "shim/binaries.h"
#include "shim/call.h"
#include "shim/map.h"

enum route { DIRECTLY, THROUGH_BOOST, THROUGH_ARCHIVE, ROUTES };

struct code {
    uintptr_t address;
    struct binary *binary;             /* or NULL */
    const struct source_frame *frames; /* innermost first; none for MPI's and the runtime's code */
    size_t frame_count;
    const struct source_frame *user_frame; /* the innermost that is the program's own, or NULL */
    enum route route;                      /* what the frames inside that one are */
    struct site *sites[ROUTES];
    struct locals *locals;
    struct map jumps; /* for each MPI function's name, the code that really called it */
};

struct code *code_at(uintptr_t return_address);

/* The program's own line at or above a return address that is on this thread's stack. */
const struct site *site_above(uintptr_t return_address);

/* The line at a return address: the program's own if it is inlined there. */
const struct site *site_at(uintptr_t return_address);

#endif
