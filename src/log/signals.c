/* mps_watch_signals. The handler, and all that it calls, is async-signal-safe. */
#include "log/closing.h"
#include "log/fail.h"
#include "log/job.h"
#include "log/record.h"
#include "log/repeats.h"
#include "log/signal_stack.h"
#include "log/text.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Once one rank has died of SIGTERM, Open MPI kills the rest at once, logged or not. */
enum { LINGER_MS = 1000, MAX_WAIT_FOR_SPACE_MS = 5000 };
enum { NULL_PAGE_BYTES = 4096, STACK_REACH_BYTES = 64 << 10 };

static struct watched_signal {
    int number;
    bool is_crash; /* else a request to stop */
    const char *name, *meaning;
    struct sigaction previous;
    bool is_early;                 /* watched only until the program shows an interest */
    _Atomic uint64_t pending_site; /* of a crash whose handler has not returned */
} watched[] = {
    {.number = SIGSEGV, .is_crash = true, .name = "SIGSEGV", .meaning = "segmentation fault"},
    {.number = SIGBUS, .is_crash = true, .name = "SIGBUS", .meaning = "bus error"},
    {.number = SIGFPE, .is_crash = true, .name = "SIGFPE", .meaning = "arithmetic error"},
    {.number = SIGILL, .is_crash = true, .name = "SIGILL", .meaning = "illegal instruction"},
    {.number = SIGABRT, .is_crash = true, .name = "SIGABRT", .meaning = "aborted"},
    {.number = SIGTERM, .name = "SIGTERM"},
    {.number = SIGINT, .name = "SIGINT"},
};
#define WATCHED_COUNT (sizeof watched / sizeof *watched)

/* Not the space that ordinary code uses: a handler may interrupt that, and cannot wait for it. */
static struct record_space space;
static atomic_long space_owner;
static sigjmp_buf unwinding_failed;
static volatile sig_atomic_t is_unwinding;
static bool has_watched_signals;

static long this_thread(void)
{
    return syscall(SYS_gettid);
}

static bool take_space(void)
{
    for (int ms = 0; ms < MAX_WAIT_FOR_SPACE_MS; ms++) {
        long owner = 0;
        if (atomic_compare_exchange_strong(&space_owner, &owner, this_thread()))
            return true;
        if (owner == this_thread())
            return false;
        poll(NULL, 0, 1);
    }
    return false;
}

/* A smashed stack can make the unwinder fault; the frames up to there are still worth having. */
static void capture_stack(void *context)
{
    if (sigsetjmp(unwinding_failed, 1) == 0) {
        sigset_t faults, before;
        sigemptyset(&faults);
        sigaddset(&faults, SIGSEGV);
        sigaddset(&faults, SIGBUS);
        is_unwinding = true;
        pthread_sigmask(SIG_UNBLOCK, &faults, &before);
        backtrace_capture(&space.trace, context);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    is_unwinding = false;
}

static void describe_crash(struct text *message, const struct watched_signal *signal,
                           const siginfo_t *info, void *context)
{
    text_add(message, signal->meaning);
    text_add(message, " (");
    text_add(message, signal->name);
    text_add(message, ")");
    uintptr_t address = (uintptr_t)info->si_addr, stack = interrupted_stack_pointer(context);
    if (info->si_code <= 0) {
        text_add(message, info->si_pid == getpid() ? "" : ": sent by another process");
    } else if (signal->number == SIGFPE) {
        text_add(message, info->si_code == FPE_INTDIV ? ": integer division by zero" : "");
    } else if (signal->number == SIGILL || info->si_code == SI_KERNEL) {
        return; /* the address is not that of any data */
    } else if (address == 0 && interrupted_address(context) == 0) {
        text_add(message, ": a call through a null pointer");
    } else if (address + STACK_REACH_BYTES > stack && address < stack + NULL_PAGE_BYTES) {
        text_add(message, ": stack overflow");
    } else {
        text_add(message, address < NULL_PAGE_BYTES ? ": a null pointer, at" : ": at");
        text_add(message, " address 0x");
        text_add_hex(message, address, 1);
    }
}

static bool has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void log_last_finding(const mps_finding *finding, void *context, uint64_t site)
{
    struct occurrence occurrence = {finding, site, monotonic_ns(), true};
    if (take_space()) {
        capture_stack(context);
        record_finding(&space, &occurrence);
        record_totals(&space);
        space_owner = 0;
    }
}

void mps_log_finding_in_handler(const mps_finding *finding, void *context)
{
    int saved_errno = errno;
    log_last_finding(finding, context, interrupted_address(context));
    errno = saved_errno;
}

static void log_crash(const struct watched_signal *signal, const siginfo_t *info, void *context,
                      uint64_t site)
{
    char buffer[128];
    struct text message = text_in(buffer, sizeof buffer);
    describe_crash(&message, signal, info, context);
    log_last_finding(&(mps_finding){.kind = MPS_KIND_SIGNAL, .message = buffer}, context, site);
}

static void log_recovery(uint64_t site)
{
    if (take_space()) {
        record_recovery(&space, site);
        space_owner = 0;
    }
}

/* Does what would have happened without us. The default action waits until the handler returns,
 * so a core dump shows the interrupted code. */
static void act_as_before(struct watched_signal *signal, siginfo_t *info, void *context)
{
    struct sigaction previous = signal->previous;
    if (!has_handler(&previous)) {
        sigaction(signal->number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        raise(signal->number);
        return;
    }
    if (previous.sa_flags & SA_RESETHAND)
        signal->previous.sa_handler = SIG_DFL;
    sigset_t mask = ((ucontext_t *)context)->uc_sigmask;
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&previous.sa_mask, number) == 1)
            sigaddset(&mask, number);
    if (!(previous.sa_flags & SA_NODEFER))
        sigaddset(&mask, signal->number);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (previous.sa_flags & SA_SIGINFO)
        previous.sa_sigaction(signal->number, info, context);
    else
        previous.sa_handler(signal->number);
}

static bool is_pending(int number)
{
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, number) == 1;
}

static void pass_on(struct watched_signal *signal, siginfo_t *info, void *context)
{
    struct sigaction now;
    act_as_before(signal, info, context);
    sigaction(signal->number, NULL, &now);
    if (now.sa_handler == SIG_DFL && is_pending(signal->number))
        close_log();
}

static void on_signal(int number, siginfo_t *info, void *context);

/* After the program's handler has returned: did it arrange to die of the fault? If it neither did
 * that nor mended it, the fault comes again, and is logged then. */
static bool has_recovered(const struct watched_signal *signal)
{
    struct sigaction now;
    sigaction(signal->number, NULL, &now);
    return signal->number != SIGABRT && now.sa_sigaction == on_signal &&
           !is_pending(signal->number);
}

/* Some programs fault on purpose, again and again, and their handlers carry on. So a crash is
 * logged before such a handler only the first time, and is taken back if the program survives. */
static void on_crash(struct watched_signal *signal, siginfo_t *info, void *context)
{
    uint64_t site = (uint64_t)interrupted_address(context) << 8 | (uint64_t)signal->number;
    bool is_logged = failures_of(site) == 0 || !has_handler(&signal->previous);
    if (is_logged) {
        log_crash(signal, info, context, site);
        if (failures_of(site) == 0)
            count_failure(site);
        uint64_t jumped_out_of = atomic_exchange(&signal->pending_site, site);
        if (jumped_out_of != 0 && jumped_out_of != site)
            log_recovery(jumped_out_of);
    }
    pass_on(signal, info, context);
    signal->pending_site = 0;
    if (has_recovered(signal) == is_logged) {
        if (is_logged)
            log_recovery(site);
        else
            log_crash(signal, info, context, site);
    }
}

static void on_stop(struct watched_signal *signal, siginfo_t *info, void *context)
{
    bool ends_process = !has_handler(&signal->previous);
    if (take_space()) {
        capture_stack(context);
        record_stop(&space, signal->name, ends_process);
        record_totals(&space);
        space_owner = 0;
    }
    if (ends_process && job_identity()->size != 1)
        poll(NULL, 0, LINGER_MS);
    pass_on(signal, info, context);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    if (is_unwinding && space_owner == this_thread())
        siglongjmp(unwinding_failed, 1);
    int saved_errno = errno;
    struct watched_signal *signal = watched;
    while (signal->number != number)
        signal++;
    if (job_is_forked_child() || (signal->is_crash && is_ending_job()))
        pass_on(signal, info, context);
    else if (signal->is_crash)
        on_crash(signal, info, context);
    else
        on_stop(signal, info, context);
    errno = saved_errno;
}

/* A handler that left by siglongjmp has unblocked its signal; one that called exit has not. */
__attribute__((destructor)) static void take_back_survived_crashes(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (struct watched_signal *signal = watched; signal < watched + WATCHED_COUNT; signal++)
        if (signal->pending_site != 0 && !(signal->previous.sa_flags & SA_NODEFER) &&
            !sigismember(&blocked, signal->number) && !job_is_forked_child())
            log_recovery(signal->pending_site);
}

static void install_handler(struct watched_signal *signal)
{
    sigaction(signal->number, NULL, &signal->previous);
    if (signal->previous.sa_handler == SIG_IGN)
        return;
    struct sigaction action = {.sa_sigaction = on_signal};
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | (signal->previous.sa_flags & SA_RESTART);
    sigfillset(&action.sa_mask);
    sigaction(signal->number, &action, NULL);
}

/* libunwind is left to set itself up in the handler. It opens a pipe, which a program that starts
 * by closing its descriptors would replace with files of its own. */
void mps_watch_early_crashes(void)
{
    job_guess();
    provide_signal_stack();
    for (struct watched_signal *signal = watched; signal < watched + WATCHED_COUNT; signal++) {
        if (signal->is_crash && !has_watched_signals) {
            install_handler(signal);
            signal->is_early = true;
        }
    }
}

void mps_unwatch_early_crashes(int number)
{
    for (struct watched_signal *signal = watched; signal < watched + WATCHED_COUNT; signal++) {
        if (signal->is_early && (number == 0 || number == signal->number)) {
            struct sigaction now;
            signal->is_early = false;
            if (sigaction(signal->number, NULL, &now) == 0 && now.sa_sigaction == on_signal)
                sigaction(signal->number, &signal->previous, NULL);
        }
    }
}

static bool may_call_mpi(void)
{
    int is_main_thread = 0;
    return mpi_is_running() && PMPI_Is_thread_main(&is_main_thread) == MPI_SUCCESS &&
           is_main_thread;
}

static void install_handlers(void)
{
    backtrace_capture(&space.trace, NULL); /* libunwind sets itself up on first use */
    mps_unwatch_early_crashes(0);
    has_watched_signals = true;
    for (struct watched_signal *signal = watched; signal < watched + WATCHED_COUNT; signal++)
        install_handler(signal);
}

void mps_watch_signals(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    job_refresh();
    provide_signal_stack();
    pthread_once(&once, install_handlers);
    if (may_call_mpi())
        mps_log_mpi_errors(MPI_COMM_WORLD);
}
