/* Does what its first argument names, for the tests of the command. */
#include <mpislice/mpislice.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static struct sigaction former;

static void pass_signal_on(int number, siginfo_t *info, void *context)
{
    if (former.sa_flags & SA_SIGINFO)
        former.sa_sigaction(number, info, context);
    else
        signal(number, SIG_DFL);
}

static void chain_handler(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = pass_signal_on, .sa_flags = SA_SIGINFO}, &former);
}

int main(int argc, char **argv)
{
#define WHEN(name) if (strcmp(argv[1], name) == 0)
    WHEN("early") MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &(MPI_Comm){0}); // early
    WHEN("huge-array") outgrow_stack();
    WHEN("no-argument") rank = atoi(argv[2]); // no-argument
    WHEN("chained") chain_handler();
    WHEN("own-folder") setenv("MPISLICE_LOG_DIR", argv[2], 1);
    MPI_Init(&argc, &argv);
    WHEN("chained") *(volatile int *)8 = 0; // chained
    WHEN("own-folder") too_long();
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
