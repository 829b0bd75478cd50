/* A thread that watches the rank's progress. It tells polling from computing, and ends a job
 * that has been stuck for too long. */
#ifndef MPISLICE_RECORD_WATCHDOG_H
#define MPISLICE_RECORD_WATCHDOG_H

#include "format/recording.h"

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

/* A thread that calls MPI. The watchdog reads these with no lock, so they are volatile. */
struct watched_thread {
    volatile struct live_thread *shown; /* what a report will see */
    const char *volatile call_name;
    volatile int peer, tag;   /* of a blocking point-to-point call; else negative */
    volatile uint64_t polls;  /* requests and probes that it has tried in vain */
    volatile bool is_stalled; /* set by the watchdog: it is worth saying what the polls are for */
    pthread_t id;
    clockid_t cpu_clock;
};

/* Counts posts and completions. */
extern volatile uint64_t progress __attribute__((visibility("hidden")));

/* `timeout` is in seconds; with 0 the job is never ended. */
void watchdog_start(double timeout);
void watchdog_stop(void);

/* Begins to watch the calling thread, until it exits. */
struct watched_thread *watchdog_add_thread(void);

#endif
