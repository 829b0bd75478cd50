#include "shim/signal_handlers.h"

#include "shim/interpose.h"
#include "shim/lifecycle.h"
#include "symbols/origin.h"

#include <link.h>
#include <mpislice/tool.h>
#include <signal.h>
#include <string.h>

static struct sigaction before_sigterm, before_sigint;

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

/* Crashes are logged from here on, as when main has an array that is too large for the stack. But a
 * script's helper may crash without failing the job. This runs after `attach`. */
__attribute__((constructor(201))) static void watch(void)
{
    if (is_linked_to_mpi())
        mps_watch_early_crashes();
}

void watch_signals_unseen(void)
{
    NEXT(sigaction)(SIGTERM, NULL, &before_sigterm);
    NEXT(sigaction)(SIGINT, NULL, &before_sigint);
    mps_watch_signals();
}

static bool is_in_library(uintptr_t address)
{
    return address - process.library_start < process.library_size;
}

static void step_aside(int number, uintptr_t caller)
{
    if (number > 0 && !is_in_library(caller))
        mps_unwatch_early_crashes(number);
}

/* After MPI_Init, a crash has MPI's own handler anyway. */
static struct sigaction as_shown(int number, struct sigaction former, uintptr_t caller)
{
    if (is_in_library(caller) || !is_in_library((uintptr_t)former.sa_handler))
        return former;
    return number == SIGTERM ? before_sigterm : number == SIGINT ? before_sigint : former;
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *former)
{
    step_aside(number, RETURN_ADDRESS);
    const int result = NEXT(sigaction)(number, action, former);
    if (result == 0 && former)
        *former = as_shown(number, *former, RETURN_ADDRESS);
    return result;
}

static sighandler_t replace_handler(__typeof__(&signal) replace, int number, sighandler_t handler,
                                    uintptr_t caller)
{
    step_aside(number, caller);
    const struct sigaction former = {.sa_handler = replace(number, handler)};
    return as_shown(number, former, caller).sa_handler;
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    return replace_handler(NEXT(signal), number, handler, RETURN_ADDRESS);
}

/* What `signal` becomes under -std=c11. */
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return replace_handler(NEXT(__sysv_signal), number, handler, RETURN_ADDRESS);
}
