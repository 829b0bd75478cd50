#include "shim/record/watchdog.h"

#include "shim/record/stream.h"

#include <mpislice/tool.h>

#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* In seconds. A thread that uses more CPU time than this for each poll is computing, and so is
 * one that leaves a longer gap between polls: it looks at MPI now and then, but is not waiting. */
static const double MOST_CPU_PER_POLL = 50e-6, LONGEST_POLL_GAP = 0.5;
/* A launcher's teardown stops the polls before it kills, and must not erase the verdict. */
static const double POLLING_SHOWN_FOR = 3;
static const double TICK = 0.05;
static const double WAIT_FOR_STACK = 2;
static const double WAIT_FOR_OTHER_RANKS = 0.3; /* to time out too, and log their own stacks */

struct watch {
    struct watched_thread thread;
    bool is_used;
    uint64_t polls;
    double cpu, since_poll, waited;
};

volatile uint64_t progress;

static struct watch watches[LIVE_THREADS];
static pthread_mutex_t watches_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t exit_key;
static pthread_t watchdog;
static bool is_running;
static sem_t stop_requested, stack_logged;
static double time_allowed;
static char message[256];
static const mps_finding finding = {.kind = MPS_KIND_HANG, .message = message};

static double seconds_on(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static bool wait_for(sem_t *semaphore, double seconds)
{
    double end = seconds_on(CLOCK_MONOTONIC) + seconds;
    struct timespec deadline = {(time_t)end, (long)((end - (double)(time_t)end) * 1e9)};
    return sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline) == 0;
}

/* It never returns, so that the recording shows the call that was stuck. */
static void log_own_stack(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    mps_log_finding_in_handler(&finding, context);
    sem_post(&stack_logged);
    for (;;)
        pause();
}

static void describe_stall(const struct watched_thread *thread)
{
    char peer[32] = "", tag[32] = "";
    bool is_blocked = thread->shown->activity == ACTIVITY_BLOCKED;
    if (is_blocked && thread->peer >= 0)
        snprintf(peer, sizeof peer, " with rank %d", thread->peer);
    if (is_blocked && thread->tag >= 0)
        snprintf(tag, sizeof tag, ", tag %d", thread->tag);
    snprintf(message, sizeof message, "no progress for %g s, %s %s%s%s", time_allowed,
             is_blocked ? "blocked in" : "polling with", thread->call_name, peer, tag);
}

/* MPI_Abort may not be called from this thread, and a launcher ends the job just the same. */
static _Noreturn void end_job(const struct watched_thread *thread)
{
    live->ending = ENDING_TIMED_OUT;
    describe_stall(thread);
    struct sigaction action = {.sa_sigaction = log_own_stack, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    sigaction(SIGRTMAX - 1, &action, NULL);
    pthread_kill(thread->id, SIGRTMAX - 1);
    if (!wait_for(&stack_logged, WAIT_FOR_STACK)) /* the program blocks signals */
        mps_log_finding(&finding);
    wait_for(&stack_logged, WAIT_FOR_OTHER_RANKS);
    _exit(EXIT_FAILURE);
}

static void change_activity(struct watch *watch, uint32_t from, uint32_t to)
{
    __atomic_compare_exchange_n(&watch->thread.shown->activity, &from, to, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
}

static bool is_polling(struct watch *watch, bool has_progressed, double elapsed)
{
    uint64_t polls = watch->thread.polls - watch->polls;
    double cpu = seconds_on(watch->thread.cpu_clock) - watch->cpu;
    watch->polls += polls;
    watch->cpu += cpu;
    watch->since_poll = polls > 0 ? 0 : watch->since_poll + elapsed;
    /* The spare polls pay for a slow wake from sleep, and for looking up a site. */
    bool is_computing = cpu > MOST_CPU_PER_POLL * (double)(polls + 20);
    if (has_progressed || is_computing || watch->since_poll > POLLING_SHOWN_FOR) {
        change_activity(watch, ACTIVITY_POLLING, ACTIVITY_OUTSIDE);
        watch->thread.is_stalled = false;
    } else if (polls > 0) {
        if (watch->thread.is_stalled)
            change_activity(watch, ACTIVITY_OUTSIDE, ACTIVITY_POLLING);
        watch->thread.is_stalled = true;
    }
    return watch->thread.is_stalled && watch->since_poll <= LONGEST_POLL_GAP;
}

static void inspect(struct watch *watch, bool has_progressed, double elapsed)
{
    bool is_waiting = is_polling(watch, has_progressed, elapsed) ||
                      (!has_progressed && watch->thread.shown->activity == ACTIVITY_BLOCKED);
    watch->waited = is_waiting ? watch->waited + elapsed : 0;
    if (time_allowed > 0 && watch->waited >= time_allowed &&
        (watch->since_poll == 0 || watch->thread.shown->activity == ACTIVITY_BLOCKED))
        end_job(&watch->thread);
}

static void *watch_progress(void *unused)
{
    uint64_t seen = progress;
    double then = seconds_on(CLOCK_MONOTONIC), stalled = 0;
    while (!wait_for(&stop_requested, TICK)) {
        double now = seconds_on(CLOCK_MONOTONIC);
        /* Time that the whole process spent suspended is not time spent waiting. */
        double elapsed = now - then < LONGEST_POLL_GAP ? now - then : TICK;
        bool has_progressed = progress != seen;
        then = now;
        seen = progress;
        stalled = has_progressed ? 0 : stalled + elapsed;
        live->stalled_ms = (uint64_t)(stalled * 1000);
        pthread_mutex_lock(&watches_lock);
        for (int i = 0; i < LIVE_THREADS; i++)
            if (watches[i].is_used)
                inspect(&watches[i], has_progressed, elapsed);
        pthread_mutex_unlock(&watches_lock);
    }
    return unused;
}

static void forget_thread(void *own_watch)
{
    struct watch *watch = own_watch;
    pthread_mutex_lock(&watches_lock);
    watch->is_used = false;
    if (is_running)
        watch->thread.shown->activity = ACTIVITY_NO_THREAD;
    pthread_mutex_unlock(&watches_lock);
}

struct watched_thread *watchdog_add_thread(void)
{
    static struct live_thread unshown;
    static struct watched_thread unwatched = {.shown = &unshown};
    struct watched_thread *thread = &unwatched;
    pthread_mutex_lock(&watches_lock);
    for (int i = 0; i < LIVE_THREADS && thread == &unwatched; i++) {
        if (watches[i].is_used)
            continue;
        watches[i] = (struct watch){.thread = {.shown = &live->threads[i], .id = pthread_self()},
                                    .is_used = true};
        thread = &watches[i].thread;
        thread->shown->activity = ACTIVITY_OUTSIDE;
        pthread_getcpuclockid(thread->id, &thread->cpu_clock);
        pthread_setspecific(exit_key, &watches[i]);
    }
    pthread_mutex_unlock(&watches_lock);
    return thread;
}

void watchdog_start(double timeout)
{
    time_allowed = timeout;
    sem_init(&stop_requested, 0, 0);
    sem_init(&stack_logged, 0, 0);
    pthread_key_create(&exit_key, forget_thread);
    sigset_t all, before; /* the program's signals must go to the program's threads */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&watchdog, NULL, watch_progress, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    is_running = error == 0;
    if (error)
        fprintf(stderr, "mpislice: rank %d: cannot watch for hangs (%s)\n", mps_this_job()->rank,
                strerror(error));
}

void watchdog_stop(void)
{
    if (!is_running)
        return;
    sem_post(&stop_requested);
    pthread_join(watchdog, NULL);
    pthread_mutex_lock(&watches_lock);
    is_running = false;
    pthread_mutex_unlock(&watches_lock);
}
