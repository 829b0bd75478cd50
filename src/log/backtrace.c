#include "log/backtrace.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <stdatomic.h>
#include <stdbool.h>

/* At about a microsecond each. A corrupt stack may be a cycle. */
enum { MAX_STEPS = 1 << 19 };

/* The outer frames are a ring. */
static size_t slot_of(size_t depth)
{
    return depth < INNER_FRAMES ? depth : INNER_FRAMES + (depth - INNER_FRAMES) % OUTER_FRAMES;
}

/* After a call to memory that is not code, libunwind would guess by the frame pointer and so skip
 * a frame. This logs the bad address, and gives the context of its caller. */
static bool undo_bad_call(struct backtrace *trace, const ucontext_t *context, unw_context_t *caller)
{
#ifdef __x86_64__
    const greg_t *registers = context->uc_mcontext.gregs;
    if (registers[REG_RIP] != registers[REG_CR2]) /* which holds the address that faulted */
        return false;
    trace->addresses[trace->depth++] = (uintptr_t)registers[REG_RIP];
    atomic_signal_fence(memory_order_seq_cst); /* the next read may fault too */
    *caller = (unw_context_t){.uc_mcontext = context->uc_mcontext};
    caller->uc_mcontext.gregs[REG_RIP] = *(const greg_t *)registers[REG_RSP];
    caller->uc_mcontext.gregs[REG_RSP] += sizeof(greg_t);
    return true;
#else
    (void)trace, (void)context, (void)caller;
    return false;
#endif
}

void backtrace_capture(struct backtrace *trace, void *signal_context)
{
    unw_context_t caller;
    unw_cursor_t cursor;
    trace->depth = 0;
    bool was_interrupted = signal_context && !undo_bad_call(trace, signal_context, &caller);
    if (!signal_context && unw_getcontext(&caller) != 0)
        return;
    if (was_interrupted ? unw_init_local2(&cursor, signal_context, UNW_INIT_SIGNAL_FRAME) != 0
                        : unw_init_local(&cursor, &caller) != 0)
        return;
    const size_t first = trace->depth;
    do {
        unw_word_t address = 0;
        unw_get_reg(&cursor, UNW_REG_IP, &address);
        if (trace->depth > first)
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
