/* log_slow_disk ENDING: ends the process in one thread while another keeps failing. Records reach
 * the disk in two halves, and every ending takes a while, so a record is always under way. */
#include <mpislice/mpislice.h>
#include <mpislice/tool.h>

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BETWEEN_FAILURES_MS = 5, ENDING_MS = 30, BETWEEN_HALVES_MS = 100, MAX_FAILURES = 1000 };

static sem_t has_failed;
static pthread_mutex_t file_lock = PTHREAD_MUTEX_INITIALIZER; /* as the kernel has for appends */

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t write(int fd, const void *bytes, size_t length)
{
    if (!memmem(bytes, length, "{\"version\"", strlen("{\"version\"")))
        return syscall(SYS_write, fd, bytes, length);
    pthread_mutex_lock(&file_lock);
    ssize_t written = syscall(SYS_write, fd, bytes, length / 2);
    poll(NULL, 0, BETWEEN_HALVES_MS);
    written += syscall(SYS_write, fd, (const char *)bytes + length / 2, length - length / 2);
    pthread_mutex_unlock(&file_lock);
    return written;
}

off_t lseek(int fd, off_t offset, int whence)
{
    pthread_mutex_lock(&file_lock);
    offset = syscall(SYS_lseek, fd, offset, whence);
    pthread_mutex_unlock(&file_lock);
    return offset;
}

int close(int fd)
{
    if (gettid() == getpid())
        poll(NULL, 0, ENDING_MS);
    return (int)syscall(SYS_close, fd);
}

/* It lasts until a failure has both begun and ended. */
static ssize_t flush_slowly(void *cookie, const char *bytes, size_t length)
{
    (void)cookie, (void)bytes;
    while (sem_trywait(&has_failed) == 0)
        continue;
    sem_wait(&has_failed);
    sem_wait(&has_failed);
    poll(NULL, 0, ENDING_MS);
    return (ssize_t)length;
}

/* As Open MPI's handler does. */
static void die_slowly(int number)
{
    poll(NULL, 0, ENDING_MS);
    signal(number, SIG_DFL);
    raise(number);
}

static void *keep_failing(void *unused)
{
    for (int line = 1; line <= MAX_FAILURES; line++) {
        mps_fail_at(mps_site_at("worker.c", line, MPS_RETURN), MPS_KIND_TYPE, MPI_ERR_TYPE, "busy");
        sem_post(&has_failed);
        poll(NULL, 0, BETWEEN_FAILURES_MS);
    }
    return unused;
}

int main(int argc, char **argv)
{
    const char *ending = argc > 1 ? argv[1] : "";
    if (strcmp(ending, "handled_crash") == 0)
        signal(SIGILL, die_slowly);
    mps_watch_signals();
    stdout = fopencookie(NULL, "w", (cookie_io_functions_t){.write = flush_slowly});
    puts("flushed as the process ends");
    pthread_t worker;
    sem_init(&has_failed, 0, 0);
    pthread_create(&worker, NULL, keep_failing, NULL);
    sem_wait(&has_failed);
    if (strcmp(ending, "failure") == 0)
        mps_fail_at(mps_site_at("main.c", 1, MPS_ABORT), MPS_KIND_TYPE, MPI_ERR_TYPE, "fatal");
    if (strstr(ending, "crash"))
        raise(SIGILL);
    if (strcmp(ending, "stop") == 0)
        raise(SIGTERM);
    return 0;
}
