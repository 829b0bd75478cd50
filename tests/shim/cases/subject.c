/* Does what its first argument names, for the tests of the command. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <mpislice/mpislice.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static int rank;
static double room[1000];

static void echo(int argc, char **argv)
{
    char line[100] = "";
    const char *preload = getenv("LD_PRELOAD");
    for (int i = 0; i < argc; i++)
        printf("[%s]", argv[i]);
    printf("\npreload: %s\ninput: %s", preload ? preload : "none", fgets(line, sizeof line, stdin) ? line : "");
    fputs("to stderr\n", stderr);
}

static double *make_row(void)
{
    return calloc(1, sizeof(double)); // allocates
}

static void too_long(void)
{
    double *row = make_row(); // makes the row
    for (int i = 0; i < 3; i++)
        MPI_Bcast(row, 2, MPI_DOUBLE, 0, MPI_COMM_SELF); // too long
}

static void wrong_type(void)
{
    MPI_Bcast(room, 2, MPI_INT, 0, MPI_COMM_SELF); // wrong type
}

static void freed_datatype(void)
{
    MPI_Datatype type;
    MPI_Type_contiguous(2, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    MPI_Datatype copy = type;
    MPI_Type_free(&type);
    MPI_Bcast(room, 1, copy, 0, MPI_COMM_SELF); // freed-datatype
}

static void freed_communicator(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm copy = comm;
    MPI_Comm_free(&comm);
    MPI_Barrier(copy); // freed-communicator
}

static void add(void *in, void *sum, int *count, MPI_Datatype *type)
{
}

static void freed_operation(void)
{
    MPI_Op op;
    MPI_Op_create(add, 1, &op);
    MPI_Op copy = op;
    MPI_Op_free(&op);
    MPI_Allreduce(room, room + 1, 1, MPI_DOUBLE, copy, MPI_COMM_SELF); // freed-operation
}

static void restart(void)
{
    MPI_Request request;
    MPI_Recv_init(room, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &request);
    MPI_Start(&request);
    MPI_Start(&request); // restart
}

static void truncated(void)
{
    if (rank == 0)
        MPI_Send(room, 2, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(room, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // truncated
    MPI_Barrier(MPI_COMM_WORLD);
}

static void claims(void)
{
    double local[4] = {0}, *volatile hidden = local;
    mps_on_failure(MPS_RETURN);
    mps_bcast(MPS_PTR(hidden, 4), 0, MPI_COMM_SELF);
    mps_bcast(MPS_PTR(hidden, 5), 0, MPI_COMM_SELF); // claims too much of a local
    hidden = make_row();
    mps_bcast(mps_rows(MPS_PTR(hidden, 2), 0, 1), 0, MPI_COMM_SELF); // claims too much of a block
}

static void handles_errors(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (MPI_Send(room, 1, MPI_DOUBLE, 99, 0, MPI_COMM_WORLD) != MPI_SUCCESS)
        puts("handled");
}

static void outgrow_stack(void) { volatile char huge[1 << 30]; huge[0] = 1; } // huge-array

static void *fail_in_thread(void *unused)
{
    MPI_Bcast(room, 1001, MPI_DOUBLE, 0, MPI_COMM_SELF); // small-stack
    return unused;
}

static void use_small_stack(void)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    pthread_attr_setguardsize(&small, 1 << 20);
    pthread_create(&thread, &small, fail_in_thread, NULL);
    pthread_join(thread, NULL);
}

/* The checker's first records would fit into the block. */
static void send_freed_block(void)
{
    double *volatile block = calloc(1000, sizeof *block);
    free(block);
    MPI_Bcast(block, 4, MPI_DOUBLE, 0, MPI_COMM_WORLD); // freed-block
}

static void say_handled(int number)
{
    _exit(write(STDOUT_FILENO, "handled\n", 8) == 8 ? 42 : number);
}

/* As runtimes do, which leave any other handler alone. */
static void handle_crashes_if_nobody_does(void)
{
    struct sigaction former;
    sigaction(SIGSEGV, NULL, &former);
    if (former.sa_handler == SIG_DFL && signal(SIGFPE, SIG_DFL) == SIG_DFL)
        signal(SIGSEGV, say_handled);
}

static void handle_termination_if_nobody_does(void)
{
    struct sigaction former;
    sigaction(SIGTERM, NULL, &former);
    if (former.sa_handler == SIG_DFL && signal(SIGTERM, say_handled) == SIG_DFL)
        raise(SIGTERM);
}

static void use_small_signal_stack(void)
{
    char *memory = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory + (1 << 19), 8192, PROT_READ | PROT_WRITE);
    sigaltstack(&(stack_t){.ss_sp = memory + (1 << 19), .ss_size = 8192}, NULL);
}

static void look_for_hooks(void)
{
    for (int i = 0; i < 2; i++)
        dlsym(RTLD_DEFAULT, "no_such_hook");
}

static void ask_for_error_late(void)
{
    dlopen("no-such-library.so", RTLD_NOW);
    int flag = 0;
    errno = EISDIR;
    MPI_Bcast(&flag, 1, MPI_INT, 0, MPI_COMM_SELF);
    puts(errno == EISDIR && dlerror() ? "the errors are kept" : "an error is lost");
}

static int count_open(mode_t type)
{
    int count = 0;
    struct stat status;
    for (int descriptor = 3; descriptor < 256; descriptor++)
        count += fstat(descriptor, &status) == 0 && (status.st_mode & S_IFMT) == type;
    return count;
}

static void load_libraries(char **paths)
{
    double *value = calloc(1, sizeof *value);
    while (*paths)
        if (!dlopen(*paths++, RTLD_NOW))
            abort();
    MPI_Bcast(value, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    free(value);
    printf("%d descriptors\n", count_open(S_IFREG));
}

int main(int argc, char **argv)
{
#define WHEN(name) if (strcmp(argv[1], name) == 0)
    WHEN("early") MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &(MPI_Comm){0}); // early
    WHEN("huge-array") outgrow_stack();
    WHEN("no-argument") rank = atoi(argv[2]); // no-argument
    WHEN("own-handler") handle_crashes_if_nobody_does();
    WHEN("signal-stack") use_small_signal_stack();
    WHEN("hooks") look_for_hooks();
    WHEN("pipes") return count_open(S_IFIFO);
    WHEN("own-folder") setenv("MPISLICE_LOG_DIR", argv[2], 1);
    MPI_Init(&argc, &argv);
    WHEN("own-handler") *(volatile int *)8 = 0;
    WHEN("signal-stack") *(volatile int *)8 = 0; // signal-stack
    WHEN("late-handler") handle_termination_if_nobody_does();
    WHEN("hooks") ask_for_error_late();
    WHEN("own-folder") too_long();
    WHEN("libraries") load_libraries(argv + 2);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    WHEN("small-stack") use_small_stack();
    WHEN("freed-block") send_freed_block();
    WHEN("echo") echo(argc, argv);
    WHEN("faults") too_long(), wrong_type();
    WHEN("freed-datatype") freed_datatype();
    WHEN("freed-communicator") freed_communicator();
    WHEN("freed-operation") freed_operation();
    WHEN("restart") restart();
    WHEN("truncated") truncated();
    WHEN("claims") claims();
    WHEN("handles-errors") handles_errors();
    WHEN("crash") *(volatile int *)8 = 0; // crash
    MPI_Finalize();
    WHEN("late") MPI_Barrier(MPI_COMM_WORLD); // late
    puts("finished");
    WHEN("echo") return 7;
    return 0;
}
