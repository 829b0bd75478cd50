/* Whether MPI is up, and the one lock over the shim's records. */
#ifndef MPISLICE_SHIM_LIFECYCLE_H
#define MPISLICE_SHIM_LIFECYCLE_H

#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct process {
    bool is_running;  /* between MPI_Init and the end of MPI_Finalize, and not a forked child */
    bool is_threaded; /* MPI_THREAD_MULTIPLE; at lower levels, the program takes turns itself */
    int largest_tag;
    uintptr_t library_start, library_size; /* libmpislice's code */
    pthread_mutex_t lock;                  /* recursive */
};

extern struct process process;

/* Starts the shim if MPI was initialised behind its back, as Open MPI's Fortran bindings do. */
bool start_late(void);

static inline bool is_running(void)
{
    return __atomic_load_n(&process.is_running, __ATOMIC_ACQUIRE) || start_late();
}

static inline void shim_lock(void)
{
    if (process.is_threaded)
        pthread_mutex_lock(&process.lock);
}

static inline void shim_unlock(void)
{
    if (process.is_threaded)
        pthread_mutex_unlock(&process.lock);
}

#endif
