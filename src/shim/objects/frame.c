#include "shim/objects/frame.h"

#include "shim/interpose.h"
#include "shim/large_stack.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <pthread.h>

enum { DEEPEST_FRAME = 4096 };

/* A bit for each DWARF register that keeps its value across a call. On these two machines
 * libunwind numbers registers as DWARF does. */
#if defined(__x86_64__)
#define PRESERVED_REGISTERS UINT64_C(0xf0c8) /* rbx, rbp, rsp, r12 to r15 */
#elif defined(__aarch64__)
#define PRESERVED_REGISTERS UINT64_C(0xbff80000) /* x19 to x29, sp */
#else
#define PRESERVED_REGISTERS UINT64_C(0)
#endif

const struct stack_bounds *this_stack(void)
{
    static THREAD_LOCAL struct stack_bounds bounds;
    pthread_attr_t attributes;
    if (!bounds.end && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *start;
        size_t size;
        pthread_attr_getstack(&attributes, &start, &size);
        pthread_attr_destroy(&attributes);
        bounds = (struct stack_bounds){(uintptr_t)start, (uintptr_t)start + size};
    }
    return &bounds;
}

static uintptr_t register_of(unw_cursor_t *cursor, int number)
{
    unw_word_t value = 0;
    unw_get_reg(cursor, number, &value);
    return value;
}

bool is_on_fibre(void)
{
    const uintptr_t end = end_of_contexts();
    unw_context_t machine;
    unw_cursor_t cursor;
    if (unw_getcontext(&machine) != 0 || unw_init_local(&cursor, &machine) != 0)
        return false;
    for (int depth = 0; depth < DEEPEST_FRAME && unw_step(&cursor) > 0; depth++)
        if (register_of(&cursor, UNW_REG_IP) == end)
            return true;
    return false;
}

bool frame_register(const struct frame *frame, unsigned number, uintptr_t *value)
{
    unw_word_t word;
    if (number >= 64 || !(PRESERVED_REGISTERS >> number & 1) ||
        unw_get_reg(frame->registers, (int)number, &word) != 0)
        return false;
    int64_t pushed = number == X86_STACK_POINTER ? frame->code->locals->pushed_bytes : 0;
    if (pushed == UNKNOWN_SIZE)
        return false;
    *value = word + (uintptr_t)pushed;
    return true;
}

static struct return_mark mark_of(unw_cursor_t *caller, const struct frame *frame)
{
    unw_save_loc_t saved;
    if (unw_get_save_loc(caller, UNW_REG_IP, &saved) != 0 || saved.type != UNW_SLT_MEMORY ||
        saved.u.addr < frame->start || saved.u.addr >= frame->end)
        return (struct return_mark){0};
    const uintptr_t *slot = (const uintptr_t *)saved.u.addr;
    return (struct return_mark){slot, *slot};
}

void visit_frames(uintptr_t return_address, bool (*visit)(void *, const struct frame *),
                  void *context)
{
    unw_context_t machine;
    unw_cursor_t cursor;
    if (unw_getcontext(&machine) != 0 || unw_init_local(&cursor, &machine) != 0)
        return;
    while (register_of(&cursor, UNW_REG_IP) != return_address)
        if (unw_step(&cursor) <= 0)
            return;
    for (int depth = 0; depth < DEEPEST_FRAME; depth++) {
        unw_cursor_t caller = cursor;
        if (unw_step(&caller) <= 0 || unw_is_signal_frame(&caller) > 0)
            return;
        struct frame frame = {.code = code_at(register_of(&cursor, UNW_REG_IP)),
                              .start = register_of(&cursor, UNW_REG_SP),
                              .end = register_of(&caller, UNW_REG_SP),
                              .registers = &cursor};
        if (frame.end <= frame.start || frame.start < this_stack()->start ||
            frame.end > this_stack()->end)
            return;
        frame.mark = mark_of(&caller, &frame);
        if (!visit(context, &frame))
            return;
        cursor = caller;
    }
}
