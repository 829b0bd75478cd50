#include "log/backtrace.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <stdbool.h>

/* At about a microsecond each. A corrupt stack may be a cycle. */
enum { MAX_STEPS = 1 << 19 };

/* The outer frames are a ring. */
static size_t slot_of(size_t depth)
{
    return depth < INNER_FRAMES ? depth : INNER_FRAMES + (depth - INNER_FRAMES) % OUTER_FRAMES;
}

void backtrace_capture(struct backtrace *trace, void *signal_context)
{
    unw_context_t here;
    unw_cursor_t cursor;
    trace->depth = 0;
    if (signal_context ? unw_init_local2(&cursor, signal_context, UNW_INIT_SIGNAL_FRAME) != 0
                       : unw_getcontext(&here) != 0 || unw_init_local(&cursor, &here) != 0)
        return;
    bool was_interrupted = signal_context != NULL;
    do {
        unw_word_t address = 0;
        unw_get_reg(&cursor, UNW_REG_IP, &address);
        if (trace->depth > 0)
            was_interrupted = unw_is_signal_frame(&cursor) > 0;
        /* A return address may belong to the line after the call, or to the next function. */
        trace->addresses[slot_of(trace->depth)] = address - (address > 0 && !was_interrupted);
        trace->depth++;
    } while (trace->depth < MAX_STEPS && unw_step(&cursor) > 0);
}

size_t backtrace_kept(const struct backtrace *trace)
{
    return trace->depth < MAX_FRAMES ? trace->depth : MAX_FRAMES;
}

uintptr_t backtrace_address(const struct backtrace *trace, size_t frame)
{
    size_t skipped = frame < INNER_FRAMES ? 0 : trace->depth - backtrace_kept(trace);
    return trace->addresses[slot_of(frame + skipped)];
}

static uintptr_t interrupted_register(void *signal_context, unw_regnum_t which)
{
    unw_cursor_t cursor;
    unw_word_t value = 0;
    if (unw_init_local2(&cursor, signal_context, UNW_INIT_SIGNAL_FRAME) == 0)
        unw_get_reg(&cursor, which, &value);
    return value;
}

uintptr_t interrupted_address(void *signal_context)
{
    return interrupted_register(signal_context, UNW_REG_IP);
}

uintptr_t interrupted_stack_pointer(void *signal_context)
{
    return interrupted_register(signal_context, UNW_REG_SP);
}

void backtrace_symbol(uintptr_t address, char *name, size_t size)
{
    unw_word_t offset;
    int status = unw_get_accessors(unw_local_addr_space)
                     ->get_proc_name(unw_local_addr_space, address, name, size, &offset, NULL);
    if (status != 0 && status != -UNW_ENOMEM)
        name[0] = '\0';
}
