/* Logs a crash ahead of MPI_Init, as when main has an array that is too large for the stack. The
 * program never sees that handler: it goes as soon as anything asks for the signal's. */
#include "shim/interpose.h"
#include "shim/lifecycle.h"
#include "symbols/origin.h"

#include <link.h>
#include <mpislice/tool.h>
#include <signal.h>
#include <string.h>

static bool needs_mpi(const struct link_map *binary)
{
    uintptr_t names = 0;
    for (const ElfW(Dyn) *entry = binary->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            names = entry->d_un.d_ptr;
    if (names < binary->l_addr) /* where the loader cannot write to the section */
        names += binary->l_addr;
    for (const ElfW(Dyn) *entry = binary->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        const char *name = (const char *)(names + entry->d_un.d_val);
        if (entry->d_tag == DT_NEEDED && strncmp(name, "libmpi", 6) == 0 &&
            origin_of_module(name) == ORIGIN_MPI)
            return true;
    }
    return false;
}

static bool is_linked_to_mpi(void)
{
    for (const struct link_map *binary = _r_debug.r_map; binary; binary = binary->l_next)
        if (origin_of_module(binary->l_name) == ORIGIN_USER && needs_mpi(binary))
            return true;
    return false;
}

/* After the shim has found the library. A script's helper may crash without failing the job. */
__attribute__((constructor(201))) static void watch(void)
{
    if (is_linked_to_mpi())
        mps_watch_early_crashes();
}

static void step_aside(int number, uintptr_t caller)
{
    if (number > 0 && caller - process.library_start >= process.library_size)
        mps_unwatch_early_crashes(number);
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *former)
{
    step_aside(number, RETURN_ADDRESS);
    return NEXT(sigaction)(number, action, former);
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    step_aside(number, RETURN_ADDRESS);
    return NEXT(signal)(number, handler);
}

/* What `signal` becomes under -std=c11. */
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    step_aside(number, RETURN_ADDRESS);
    return NEXT(__sysv_signal)(number, handler);
}
