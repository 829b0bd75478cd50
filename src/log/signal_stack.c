#include "log/signal_stack.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>

/* The program's own handlers run here too, and were written for an ordinary stack. Pages that
 * are never touched cost nothing. */
enum { STACK_BYTES = 2 << 20, GUARD_BYTES = 64 << 10, ENOUGH_BYTES = 128 << 10 };

struct spare_stack {
    char guard[GUARD_BYTES];
    char stack[STACK_BYTES];
    stack_t previous;
};

static pthread_key_t stack_key;
static bool has_stack_key;

static void release(void *memory)
{
    struct spare_stack *spare = memory;
    stack_t current;
    if (sigaltstack(NULL, &current) != 0 ||
        (current.ss_sp == spare->stack && sigaltstack(&spare->previous, NULL) != 0))
        return; /* the thread is exiting from a handler, on this very stack */
    munmap(spare, sizeof *spare);
}

static void create_stack_key(void)
{
    has_stack_key = pthread_key_create(&stack_key, release) == 0;
}

void provide_signal_stack(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_stack_key);
    stack_t current;
    if (!has_stack_key || sigaltstack(NULL, &current) != 0 ||
        (!(current.ss_flags & SS_DISABLE) && current.ss_size >= ENOUGH_BYTES))
        return;
    struct spare_stack *spare = pthread_getspecific(stack_key); /* the program has replaced it */
    if (!spare)
        spare = mmap(NULL, sizeof *spare, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (spare == MAP_FAILED)
        return;
    mprotect(spare->guard, sizeof spare->guard, PROT_NONE);
    spare->previous = current;
    sigaltstack(&(stack_t){.ss_sp = spare->stack, .ss_size = sizeof spare->stack}, NULL);
    pthread_setspecific(stack_key, spare);
}
