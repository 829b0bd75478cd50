/* log_lives_on SCARE: the main thread seems about to end the process, and then another fails. */
#include <mpislice/mpislice.h>
#include <mpislice/tool.h>

#include <pthread.h>
#include <signal.h>
#include <string.h>

extern void (*late_cleanup)(void);

static void *fail(void *unused)
{
    mps_fail_at(mps_site_at("worker.c", 1, MPS_ABORT), MPS_KIND_TYPE, MPI_ERR_TYPE, "late");
    return unused;
}

static void fail_in_a_thread(void)
{
    pthread_t worker;
    pthread_create(&worker, NULL, fail, NULL);
    pthread_join(worker, NULL);
}

static void carry_on(int number)
{
    signal(number, number == SIGABRT ? carry_on : SIG_DFL);
}

int main(int argc, char **argv)
{
    const char *scare = argc > 1 ? argv[1] : "";
    const int number = strcmp(scare, "SIGABRT") == 0 ? SIGABRT : SIGILL;
    signal(number, carry_on);
    mps_watch_signals();
    if (strcmp(scare, "exit") == 0) {
        late_cleanup = fail_in_a_thread;
        return 0;
    }
    raise(number);
    fail_in_a_thread();
    return 0;
}
