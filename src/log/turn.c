#include "log/turn.h"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Longer than a launcher takes to end a rank that has called MPI_Abort. */
enum { MAX_WAIT_MS = 5000 };

static long this_thread(void)
{
    return syscall(SYS_gettid);
}

bool take_turn(struct turn *turn)
{
    for (int ms = 0; ms < MAX_WAIT_MS; ms++) {
        long owner = 0;
        if (atomic_compare_exchange_strong(&turn->thread, &owner, this_thread()))
            return true;
        if (owner == this_thread())
            return false;
        poll(NULL, 0, 1);
    }
    return false;
}

bool has_turn(const struct turn *turn)
{
    return turn->thread == this_thread();
}

void end_turn(struct turn *turn)
{
    turn->thread = 0;
}
