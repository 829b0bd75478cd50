/* Threads share the caches of plans, datatypes and buffers. `scripts/test threads` runs this under
 * ThreadSanitizer. */
#include "mpi_suite.h"
#include "specimen.h"

#include <pthread.h>

enum { THREADS = 3, TRIALS = 31, REPEATS = 5 };

/* Threads that share a communicator and differ in their tags take over each other's plans. */
typedef struct worker {
    int tag;
    MPI_Comm own; /* for collectives */
    void (*transfer)(const struct worker *w, mps_slice out, mps_slice in);
} worker;

/* Some are large enough to be probed for, or fenced. */
static shape shape_of_trial(dice *d, element_kind kind, uint64_t trial)
{
    const ptrdiff_t rows = (300 << 10) / (3 * (ptrdiff_t)kind.size);
    return trial % 10 == 0 && kind.size >= 4 ? (shape){2, {rows, 3, 1, 1}} : random_shape(d);
}

static uint64_t message_of(const worker *w, int sender, int repeat)
{
    return (uint64_t)(w->tag * REPEATS + repeat) * 2 + (uint64_t)sender;
}

/* All threads draw the same shapes, so that they meet at the same entries, with different data. */
static void *work(void *argument)
{
    const worker *w = argument;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        dice d = {trial};
        const element_kind kind = random_element(&d);
        const shape selected = shape_of_trial(&d, kind, trial);
        specimen out = make_specimen(&d, kind, selected), in = make_specimen(&d, kind, selected);
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            fill_specimen(&out, message_of(w, rank, repeat));
            w->transfer(w, out.slice, in.slice);
            expect_message(&in, message_of(w, 1 - rank, repeat), in.count);
            assert_memory_equal(in.memory, in.expected, in.bytes);
        }
        verify_specimen(&out);
        verify_specimen(&in);
    }
    return NULL;
}

static void run_workers(worker model)
{
    pthread_t threads[THREADS];
    worker workers[THREADS];
    for (uint64_t seed = 0; seed < TRIALS; seed++) /* makes the struct types, which they share */
        random_element(&(dice){seed});
    for (int i = 0; i < THREADS; i++) {
        workers[i] = model;
        workers[i].tag = i;
        MPI_Comm_dup(WORLD, &workers[i].own);
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++) { /* the others are still at work when the first is freed */
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&workers[i].own);
    }
}

static void post_and_wait(const worker *w, mps_slice out, mps_slice in)
{
    mps_request requests[2];
    assert_ok(mps_irecv(in, 1 - rank, w->tag, WORLD, &requests[0]));
    assert_ok(mps_isend(out, 1 - rank, w->tag, WORLD, &requests[1]));
    assert_ok(mps_waitall(2, requests, MPI_STATUSES_IGNORE));
}

TEST(threads_post_requests_at_once)
{
    run_workers((worker){.transfer = post_and_wait});
}

static void block(const worker *w, mps_slice out, mps_slice in)
{
    for (int sender = 0; sender < 2; sender++)
        assert_ok(sender == rank ? mps_send(out, 1 - rank, w->tag, WORLD)
                                 : mps_recv(in, sender, w->tag, WORLD, MPI_STATUS_IGNORE));
}

TEST(threads_block_at_once)
{
    run_workers((worker){.transfer = block});
}

static void swap(const worker *w, mps_slice out, mps_slice in)
{
    assert_ok(mps_sendrecv(out, 1 - rank, w->tag, in, 1 - rank, w->tag, WORLD, MPI_STATUS_IGNORE));
}

TEST(threads_call_sendrecv_at_once)
{
    run_workers((worker){.transfer = swap});
}

static void broadcast(const worker *w, mps_slice out, mps_slice in)
{
    for (int root = 0; root < 2; root++)
        assert_ok(mps_bcast(root == rank ? out : in, root, w->own));
}

TEST(threads_broadcast_at_once)
{
    run_workers((worker){.transfer = broadcast});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_post_requests_at_once),
        cmocka_unit_test(threads_block_at_once),
        cmocka_unit_test(threads_call_sendrecv_at_once),
        cmocka_unit_test(threads_broadcast_at_once),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_MULTIPLE);
}
