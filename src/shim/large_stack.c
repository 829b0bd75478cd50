#include "shim/large_stack.h"

#include "shim/objects/frame.h"
#include "shim/objects/heap.h"

#include <ucontext.h>

enum { ENOUGH_BYTES = 1 << 20 };

static struct {
    void (*work)(void *);
    void *argument;
    ucontext_t own, callers;
    uintptr_t return_address;
} task;

static void run_task(void)
{
    task.return_address = RETURN_ADDRESS;
    if (task.work)
        task.work(task.argument);
}

static void switch_stacks(void (*work)(void *), void *argument)
{
    static _Alignas(64) char stack[2 * ENOUGH_BYTES]; /* untouched pages cost nothing */
    task.work = work;
    task.argument = argument;
    getcontext(&task.own);
    task.own.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    task.own.uc_link = &task.callers;
    makecontext(&task.own, run_task, 0);
    swapcontext(&task.callers, &task.own);
}

/* The thread's own stack is better if it will do: a backtrace from the other ends there. */
void run_on_large_stack(void (*work)(void *), void *argument)
{
    own_allocations++;
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (here > this_stack()->start + ENOUGH_BYTES && here < this_stack()->end && !is_on_fibre())
        work(argument);
    else
        switch_stacks(work, argument);
    own_allocations--;
}

uintptr_t end_of_contexts(void)
{
    if (!task.return_address)
        switch_stacks(NULL, NULL);
    return task.return_address;
}
