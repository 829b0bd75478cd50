/* A thread's stack as addresses. Everything here is async-signal-safe. */
#ifndef MPISLICE_LOG_BACKTRACE_H
#define MPISLICE_LOG_BACKTRACE_H

#include <stddef.h>
#include <stdint.h>

/* A deeper stack keeps both ends, which show where a recursion is and how it began. */
enum { INNER_FRAMES = 96, OUTER_FRAMES = 32, MAX_FRAMES = INNER_FRAMES + OUTER_FRAMES };

struct backtrace {
    size_t depth; /* of the whole stack */
    uintptr_t addresses[MAX_FRAMES];
};

/* Unwinds from a signal handler's third argument or, if that is NULL, from here. The trace is
 * usable after every step, in case a corrupt stack makes the next one fault. */
void backtrace_capture(struct backtrace *trace, void *signal_context);

size_t backtrace_kept(const struct backtrace *trace);

/* An address inside the call or the interrupted instruction; the innermost frame is 0. */
uintptr_t backtrace_address(const struct backtrace *trace, size_t frame);

/* Where a signal found its thread, from the handler's third argument. */
uintptr_t interrupted_address(void *signal_context);
uintptr_t interrupted_stack_pointer(void *signal_context);

/* The symbol that holds an address, not demangled; "" if there is none. */
void backtrace_symbol(uintptr_t address, char *name, size_t size);

#endif
