#include "shim/large_stack.h"

#include "shim/objects/heap.h"

#include <ucontext.h>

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

void run_on_large_stack(void (*work)(void *), void *argument)
{
    static _Alignas(64) char stack[2 << 20]; /* pages that are never touched cost nothing */
    task.work = work;
    task.argument = argument;
    getcontext(&task.own);
    task.own.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    task.own.uc_link = &task.callers;
    makecontext(&task.own, run_task, 0);
    own_allocations++;
    swapcontext(&task.callers, &task.own);
    own_allocations--;
}

uintptr_t end_of_contexts(void)
{
    if (!task.return_address)
        run_on_large_stack(NULL, NULL);
    return task.return_address;
}
