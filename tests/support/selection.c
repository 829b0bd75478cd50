#include "selection.h"

#include "mpi_suite.h"
#include "specimen.h"
#include "spy.h"

void select_bytes(selection *chosen, unsigned char *first, size_t n)
{
    assert_true(chosen->count + n <= MOST_SELECTED);
    for (size_t i = 0; i < n; i++)
        chosen->at[chosen->count++] = first + i;
}

static void draw_bytes(dice *d, unsigned char *bytes, size_t n)
{
    for (size_t i = 0; i < n; i += sizeof(size_t)) {
        const size_t drawn = roll(d, SIZE_MAX);
        memcpy(&bytes[i], &drawn, sizeof drawn);
    }
}

static void assert_is_sent(mps_slice s, const selection *chosen, dice *d)
{
    static unsigned char flat[MOST_SELECTED], expected[MOST_SELECTED];
    mps_request request;
    draw_bytes(d, expected, chosen->count);
    for (size_t i = 0; i < chosen->count; i++)
        *chosen->at[i] = expected[i];
    assert_ok(mps_isend(s, rank, 0, WORLD, &request));
    assert_ok(
        MPI_Recv(flat, (int)chosen->count, MPI_UNSIGNED_CHAR, rank, 0, WORLD, MPI_STATUS_IGNORE));
    assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
    assert_memory_equal(flat, expected, chosen->count);
}

bool assert_travels(mps_slice s, const selection *chosen)
{
    static dice d = {1};
    static unsigned char flat[MOST_SELECTED];
    static unsigned char expected[MOST_AROUND];
    mps_request request;
    assert_is_sent(s, chosen, &d);
    assert_true(chosen->bytes <= sizeof expected);
    memcpy(expected, chosen->memory, chosen->bytes);
    draw_bytes(&d, flat, chosen->count);
    for (size_t i = 0; i < chosen->count; i++)
        expected[chosen->at[i] - chosen->memory] = flat[i];
    /* The wildcard gives it the route of a message from another rank. */
    assert_ok(mps_irecv(s, MPI_ANY_SOURCE, 0, WORLD, &request));
    const bool is_restarted = strcmp(spy.last, "MPI_Start") == 0;
    MPI_Send(flat, (int)chosen->count, MPI_UNSIGNED_CHAR, rank, 0, WORLD);
    assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
    assert_int_equal(memcmp(chosen->memory, expected, chosen->bytes), 0);
    return is_restarted;
}

void assert_travels_repeatedly(mps_slice s, const selection *chosen)
{
    for (int step = 0; step < STEPS_TO_A_PLAN; step++)
        assert_travels(s, chosen);
}
