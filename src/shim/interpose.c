#include "shim/interpose.h"

#define SECTION_BOUND(symbol) __asm__(symbol) __attribute__((visibility("hidden")))

extern struct next_function first_next[] SECTION_BOUND("__start_next_functions");
extern struct next_function end_of_next[] SECTION_BOUND("__stop_next_functions");

__attribute__((constructor(101))) static void look_up_all(void)
{
    for (struct next_function *next = first_next; next != end_of_next; next++)
        if (!next->address)
            __atomic_store_n(&next->address, dlsym(RTLD_NEXT, next->name), __ATOMIC_RELAXED);
    dlerror(); /* a C program has no operator new */
}
