/* Preloaded into a host's ranks, this sets their wall clock a day back. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SECONDS_IN_A_DAY = 24 * 60 * 60 };

int clock_gettime(clockid_t clock, struct timespec *now)
{
    const int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (result == 0 && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE))
        now->tv_sec -= SECONDS_IN_A_DAY;
    return result;
}
