/* frames SCENARIO: fails below inlined functions, tail calls and fortified wrappers. */
#include <mpislice/mpislice.h>

#include <stdio.h>
#include <string.h>

#define OUT_OF_LINE __attribute__((noinline))

void mps_relay(int *target); /* in relay.c; a user's function, for all its name */
int *volatile nowhere;
volatile int sink;

static inline __attribute__((always_inline)) void store(int *target)
{
    *target = 1; // store
}

OUT_OF_LINE void update(int *target)
{
    store(target); // update
    sink++;
}

OUT_OF_LINE static void forward(int *target)
{
    sink++;
    mps_relay(target); // forward
}

OUT_OF_LINE static void either_way(int *target)
{
    if (sink) {
        sink = 5;
        mps_relay(target); // not taken
    } else {
        update(target); // taken
    }
}

OUT_OF_LINE static void copy(const char *text)
{
    char small[4];
    strcpy(small, text); // copy
    puts(small);
}

OUT_OF_LINE static void send_astray(int *data)
{
    MPI_Send(data, 1, MPI_INT, 99, 0, MPI_COMM_WORLD); // sends astray
}

OUT_OF_LINE static void call_astray(void (*step)(void))
{
    step(); // calls astray
    sink++;
}

OUT_OF_LINE static void iterate(void (*step)(void))
{
    call_astray(step); // iterates
    sink++;
}

OUT_OF_LINE static void send_block(bool has_runs)
{
    static double A[100][50];
    const mps_slice rows = mps_runs(MPS_ARRAY(A), (mps_range[]){{0, 3}, {50, 52}}, 2);
    mps_send(has_runs ? mps_cols(rows, 40, 60) : mps_block(MPS_ARRAY(A), 90, 110, 10, 20), // block
             MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    sink++;
}

int main(int argc, char **argv)
{
    mps_watch_signals();
    if (strcmp(argv[1], "inlined") == 0)
        update(nowhere); // main: inlined
    if (strcmp(argv[1], "tail") == 0)
        forward(nowhere); // main: tail
    if (strcmp(argv[1], "either") == 0)
        either_way(nowhere); // main: either
    if (strcmp(argv[1], "fortified") == 0)
        copy(argv[1]); // main: fortified
    if (strcmp(argv[1], "assert") == 0)
        MPS_ASSERT(argc == 0, "has arguments"); // main: assert
    if (strcmp(argv[1], "null") == 0 || strcmp(argv[1], "stale") == 0)
        iterate(argv[1][0] == 's' ? (void (*)(void))(uintptr_t)argv : NULL); // main: astray
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "block") == 0 || strcmp(argv[1], "runs") == 0)
        send_block(argv[1][0] == 'r'); // main: block
    mps_send(MPS_VALUE(argc), MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    send_astray(&argc); // main: mpi
    return MPI_Finalize();
}
