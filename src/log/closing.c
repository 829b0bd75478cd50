#include "log/closing.h"

#include "log/job.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

/* A disk that hangs must not keep a rank from ending. */
enum { MAX_WAIT_MS = 5000 };

static atomic_int appends_under_way;
static _Atomic(pthread_t) closer;

bool begin_append(void)
{
    appends_under_way++; /* first, so that a closer either sees this or is seen */
    const pthread_t closed_by = closer;
    if (!closed_by || pthread_equal(closed_by, pthread_self()))
        return true;
    end_append();
    return false;
}

void end_append(void)
{
    appends_under_way--;
}

void close_log(void)
{
    if (job_is_forked_child())
        return; /* the count may be that of threads which it does not have */
    closer = pthread_self();
    for (int ms = 0; ms < MAX_WAIT_MS && appends_under_way > 0; ms++)
        poll(NULL, 0, 1);
}
