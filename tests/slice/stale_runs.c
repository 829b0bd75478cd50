/* Each function changes a list between mps_runs and the call, in a way that an optimiser might
 * overlook. Prints the calls that were not refused for it. */
#include <mpislice/mpislice.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNS = 3 };
static double cells[20], others[20];

#define SOUND_LIST                                                                                 \
    {                                                                                              \
        {0, 1}, {4, 5},                                                                            \
        {                                                                                          \
            8, 9                                                                                   \
        }                                                                                          \
    }
#define SEND(s) mps_send(s, MPI_PROC_NULL, 0, MPI_COMM_SELF)

static int on_the_stack(void)
{
    mps_range runs[] = SOUND_LIST;
    const mps_slice s = mps_runs(MPS_ARRAY(cells), runs, RUNS);
    runs[2].hi++;
    return SEND(s);
}

static int in_a_static_array(void)
{
    static mps_range runs[] = SOUND_LIST;
    const mps_slice s = mps_runs(MPS_ARRAY(cells), runs, RUNS);
    runs[1].lo--;
    return mps_recv(s, MPI_PROC_NULL, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

static int on_the_heap(void)
{
    mps_request request;
    mps_range *runs = calloc(RUNS, sizeof *runs);
    if (!runs)
        abort();
    const mps_slice s = mps_runs(MPS_ARRAY(cells), runs, RUNS);
    memcpy(&runs[1], &(mps_range){2, 3}, sizeof *runs);
    const int result = mps_isend(s, MPI_PROC_NULL, 0, MPI_COMM_SELF, &request);
    free(runs);
    return result;
}

static int in_a_struct_beside_the_first(void)
{
    struct {
        mps_range out[RUNS], in[RUNS];
    } lists = {SOUND_LIST, SOUND_LIST};
    const mps_slice in = mps_runs(MPS_ARRAY(others), lists.in, RUNS);
    lists.in[2].lo--;
    return mps_sendrecv(mps_runs(MPS_ARRAY(cells), lists.out, RUNS), MPI_PROC_NULL, 0, in,
                        MPI_PROC_NULL, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

__attribute__((noinline)) static int through_restrict(mps_range *restrict runs)
{
    const mps_slice s = mps_runs(MPS_ARRAY(cells), runs, RUNS);
    runs[2].hi++;
    return SEND(s);
}

__attribute__((noinline)) static int through_an_alias(const mps_range *runs, ptrdiff_t *bound)
{
    const mps_slice s = mps_runs(MPS_ARRAY(cells), runs, RUNS);
    ++*bound;
    return SEND(s);
}

__attribute__((noinline)) static int only_sometimes(mps_range *runs, int changes)
{
    const mps_slice s = mps_runs(MPS_ARRAY(cells), runs, RUNS);
    for (int i = 0; i < changes; i++)
        runs[i].hi++;
    return SEND(s);
}

static int in_an_inlined_helper(mps_slice s, mps_range *restrict runs)
{
    runs[1].hi++;
    return SEND(s);
}

static mps_slice with_a_list_that_dies(void)
{
    const mps_range runs[] = SOUND_LIST;
    return mps_runs(MPS_ARRAY(cells), runs, RUNS); // NOLINT(*StackAddressEscape): the fault itself
}

/* The dead list may happen to be intact, and is then as good as a live one. */
static void expect_a_dead_list_to_send_all_or_nothing(void)
{
    MPI_Request request;
    MPI_Status status;
    int count;
    MPI_Irecv(others, RUNS, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &request);
    const int result = mps_send(with_a_list_that_dies(), 0, 0, MPI_COMM_SELF);
    if (result != MPI_SUCCESS)
        MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Get_count(&status, MPI_DOUBLE, &count);
    if (result == MPI_SUCCESS ? count != RUNS : !strstr(mps_last_error(), "has changed"))
        puts("a dead list");
}

static void expect_refusal(int result, const char *call)
{
    if (result != MPI_ERR_ARG || !strstr(mps_last_error(), "has changed"))
        puts(call);
}

#define EXPECT_REFUSAL(call) expect_refusal(call, #call)

int main(int argc, char **argv)
{
    mps_range runs[] = SOUND_LIST;
    MPI_Init(&argc, &argv);
    mps_on_failure(MPS_RETURN);
    EXPECT_REFUSAL(on_the_stack());
    EXPECT_REFUSAL(in_a_static_array());
    EXPECT_REFUSAL(on_the_heap());
    EXPECT_REFUSAL(in_a_struct_beside_the_first());
    EXPECT_REFUSAL(through_restrict(runs));
    EXPECT_REFUSAL(through_an_alias(runs, &runs[1].hi));
    EXPECT_REFUSAL(only_sometimes(runs, argc));
    EXPECT_REFUSAL(in_an_inlined_helper(mps_runs(MPS_ARRAY(cells), runs, RUNS), runs));
    expect_a_dead_list_to_send_all_or_nothing();
    return MPI_Finalize();
}
