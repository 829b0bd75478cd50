/* One lock for the library's pools and caches. It is taken only under MPI_THREAD_MULTIPLE, and
 * until the first call has learnt the level. */
#ifndef MPISLICE_SLICE_LOCK_H
#define MPISLICE_SLICE_LOCK_H

#include "slice/problem.h"

#include <pthread.h>

INTERNAL bool calls_are_concurrent;
extern pthread_mutex_t cache_mutex;

ALWAYS_INLINE void lock_caches(void)
{
    if (UNLIKELY(calls_are_concurrent))
        pthread_mutex_lock(&cache_mutex);
}

ALWAYS_INLINE void unlock_caches(void)
{
    if (UNLIKELY(calls_are_concurrent))
        pthread_mutex_unlock(&cache_mutex);
}

#endif
