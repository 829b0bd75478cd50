/* The path of an intercepted call: describe, check, show to the observer, post, track. */
#ifndef MPISLICE_SHIM_INTERCEPT_H
#define MPISLICE_SHIM_INTERCEPT_H

#include "shim/call.h"
#include "shim/interpose.h"
#include "shim/lifecycle.h"

#include <string.h>

/* Declares `call`, in the very function that the program called. */
#define DECLARE_CALL(function, operation, traits)                                                  \
    static const struct call_kind kind = {#function, operation, traits};                           \
    struct call call;                                                                              \
    call_clear(&call);                                                                             \
    call_enter(&call, &kind, RETURN_ADDRESS, (uintptr_t)__builtin_dwarf_cfa())

/* In pieces, since compilers zero the whole with a string instruction that is slow to start. */
static inline void call_clear(struct call *call)
{
    enum { PIECE = 16 };
#pragma GCC unroll 64
    for (size_t at = 0; at < sizeof *call; at += PIECE)
        memset((char *)call + at, 0, sizeof *call - at < PIECE ? sizeof *call - at : PIECE);
}

static inline void call_enter(struct call *call, const struct call_kind *kind, uintptr_t caller,
                              uintptr_t stack_pointer)
{
    call->kind = kind;
    call->caller = caller;
    call->stack_pointer = stack_pointer;
    call->from_library = caller - process.library_start < process.library_size;
}

/* Everything that comes before MPI gets a call whose arguments are filled in. */
void call_begin(struct call *call);

/* Everything that comes after. Returns `error`. */
int call_end(struct call *call, int error);

#endif
