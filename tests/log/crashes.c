/* log_crashes SETTING CRASH: crashes after mps_watch_signals. The tests find the lines by their
 * comments. */
#include "waiting.h"

#include <mpislice/mpislice.h>

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, HANDLER_STATUS = 42 };

static int *volatile null_pointer;
static void (*volatile null_function)(void);
static volatile int zero, sink;
static char *volatile guarded_page;
static sigjmp_buf probe_failed;

/* ---- Crashes ---- */

static void write_to_null(void)
{
    *null_pointer = 1; // crash: write_to_null
}

static void call_null(void)
{
    null_function(); // crash: call_null
    sink++;
}

// clang-format off
// NOLINTNEXTLINE(misc-no-recursion)
__attribute__((noinline)) static void recurse(void) { if (!zero) recurse(); sink++; } // crash: overflow_stack
// clang-format on

static void overflow_stack(void)
{
    setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
    recurse();
    sink++;
}

static void *watch_and_overflow(void *unused)
{
    mps_watch_signals();
    recurse();
    return unused;
}

static void overflow_thread_stack(void)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 18);
    pthread_create(&thread, &small, watch_and_overflow, NULL);
    pthread_join(thread, NULL);
}

static void read_past_file(void)
{
    const char *empty = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    sink = (unsigned char)*empty; // crash: read_past_file
}

static void divide_by_zero(void)
{
    sink = sink / zero; // crash: divide_by_zero
    raise(SIGFPE);      /* not every processor traps */
}

static void call_abort(void)
{
    abort(); // crash: call_abort
}

static void smash_stack(void)
{
    char *volatile frame = __builtin_frame_address(0);
    memset(frame, 0x5a, 256);
    *null_pointer = 1; // crash: smash_stack
}

static void write_to_guarded_page(void)
{
    guarded_page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *guarded_page = 1;
}

static void fault_often(void)
{
    for (int i = 0; i < 1000; i++)
        write_to_guarded_page();
}

static void probe_memory(void)
{
    if (sigsetjmp(probe_failed, 1) == 0)
        write_to_null();
}

static void terminate(void)
{
    raise(SIGTERM); // crash: terminate
    sink++;
}

static void crash_in_child(void)
{
    int status = 0;
    if (fork() == 0)
        write_to_null();
    wait(&status);
    printf("the child died of %d\n", WTERMSIG(status));
}

/* ---- The program's own handlers ---- */

static void exit_on_signal(int number, siginfo_t *info, void *context)
{
    exit(info->si_signo == number && context ? HANDLER_STATUS : 1);
}

static void unguard_page(int number)
{
    (void)number;
    mprotect(guarded_page, PAGE, PROT_READ | PROT_WRITE);
}

static void jump_back(int number)
{
    siglongjmp(probe_failed, number);
}

static void say_so(int number)
{
    (void)number;
    sink = (int)write(STDOUT_FILENO, "handled\n", strlen("handled\n"));
}

static void install_handler(const char *setting)
{
    static const struct {
        const char *name;
        struct sigaction action;
    } handlers[] = {{"exits", {.sa_sigaction = exit_on_signal, .sa_flags = SA_SIGINFO}},
                    {"mends", {.sa_handler = unguard_page}},
                    {"mends_once", {.sa_handler = unguard_page, .sa_flags = SA_RESETHAND}},
                    {"jumps", {.sa_handler = jump_back}},
                    {"returns", {.sa_handler = say_so}},
                    {"once", {.sa_handler = say_so, .sa_flags = SA_RESETHAND}},
                    {"ignores", {.sa_handler = SIG_IGN}}};
    struct sigaction action = {.sa_handler = SIG_DFL}; /* some MPIs install theirs before main */
    for (size_t i = 0; i < sizeof handlers / sizeof *handlers; i++)
        if (strcmp(setting, handlers[i].name) == 0)
            action = handlers[i].action;
    const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGTERM};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaction(numbers[i], &action, NULL);
}

static void crash(const char *name)
{
#define NAMED(function) #function, function
    static const struct {
        const char *name;
        void (*run)(void);
    } crashes[] = {{NAMED(write_to_null)},  {NAMED(call_null)},
                   {NAMED(overflow_stack)}, {NAMED(overflow_thread_stack)},
                   {NAMED(read_past_file)}, {NAMED(divide_by_zero)},
                   {NAMED(call_abort)},     {NAMED(smash_stack)},
                   {NAMED(probe_memory)},   {NAMED(write_to_guarded_page)},
                   {NAMED(terminate)},      {NAMED(crash_in_child)},
                   {NAMED(fault_often)}};
    for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++)
        if (strcmp(name, crashes[i].name) == 0)
            crashes[i].run();
}

static void crash_on_rank_1(const char *name)
{
    MPI_Init(NULL, NULL);
    mps_watch_signals();
    hold_all_but_rank_1();
    crash(name);
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 64;
    if (strcmp(argv[1], "mpi") == 0) {
        crash_on_rank_1(argv[2]);
        return 0;
    }
    install_handler(argv[1]);
    if (strcmp(argv[1], "unwatched") != 0) {
        mps_watch_signals();
        mps_watch_signals();
    }
    crash(argv[2]);
    puts("survived");
    return 0;
}
