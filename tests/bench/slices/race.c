#include "race.h"

#include <mpislice/failure.h>

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CONTENDERS = 12, MOST_ROUNDS = 1000, PAGE = 4096 };
static const double batch_seconds = 250e-6;

int rank, peer;
static regex_t wanted;
static int round_count;

void start_races(const char *pattern, int rounds)
{
    int size;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    peer = 1 - rank;
    round_count = rounds;
    MPS_ASSERT(size == 2, "the benchmark needs 2 ranks, not %d", size);
    MPS_ASSERT(rounds > 0 && rounds <= MOST_ROUNDS, "the rounds must be 1 to %d", MOST_ROUNDS);
    MPS_ASSERT(regcomp(&wanted, pattern, REG_EXTENDED | REG_NOSUB) == 0,
               "%s is not a regular expression", pattern);
}

bool is_wanted(const workload *work)
{
    char label[200];
    snprintf(label, sizeof label, "%s/%s/%zu/%zu", work->kind, work->shape, work->element_size,
             work->bytes);
    return regexec(&wanted, label, 0, NULL, 0) == 0;
}

void *allocate(size_t bytes)
{
    void *memory = aligned_alloc(PAGE, (bytes / PAGE + 1) * PAGE);
    MPS_ASSERT(memory, "no memory for %zu bytes", bytes);
    return memset(memory, 0, bytes);
}

/* MPICH and Open MPI 5 may leave out the padding of x86's long double, which then holds whatever
 * the array or a staging buffer did. */
static void clear_padding(char *memory, size_t bytes, size_t element_size)
{
    enum { X87_BYTES = 10 };
    for (size_t at = 0; element_size == 16 && at + element_size <= bytes; at += element_size)
        memset(memory + at + X87_BYTES, 0, element_size - X87_BYTES);
}

static void fill(char *memory, size_t bytes, size_t element_size)
{
    uint64_t word = (uint64_t)rank + 1;
    for (size_t at = 0; at < bytes; at += sizeof word) {
        word = word * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        memcpy(memory + at, &word, bytes - at < sizeof word ? bytes - at : sizeof word);
    }
    clear_padding(memory, bytes, element_size);
}

static void check_agreement(const workload *work, char *memory, const contender *contenders,
                            void *state)
{
    const size_t bytes = work->memory_bytes;
    char *before = allocate(bytes);
    char *after = allocate(bytes);
    fill(before, bytes, work->element_size);
    for (const contender *c = contenders; c->name; c++) {
        memcpy(memory, before, bytes);
        c->step(state, 0);
        clear_padding(memory, bytes, work->element_size);
        if (c == contenders)
            memcpy(after, memory, bytes);
        MPS_ASSERT(memcmp(after, memory, bytes) == 0, "%s and %s disagree on %s of %s",
                   contenders->name, c->name, work->kind, work->shape);
    }
    MPS_ASSERT(rank == 0 || memcmp(before, after, bytes) != 0, "%s of %s delivers nothing",
               work->kind, work->shape);
    free(before);
    free(after);
}

static void take_steps(const workload *work, const contender *c, void *state, unsigned first,
                       unsigned end)
{
    for (unsigned turn = first; turn != end; turn++) {
        if (work->before_step)
            work->before_step(state, turn);
        c->step(state, turn);
    }
}

/* Untimed steps come first, since the last contender has left other things in the caches. */
static double time_step(const workload *work, const contender *c, void *state, unsigned steps)
{
    static unsigned next_turn; /* so that work that changes does not start again in each batch */
    const unsigned first = next_turn + steps / 4 + 1;
    take_steps(work, c, state, next_turn, first);
    next_turn = first + steps;
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    take_steps(work, c, state, first, first + steps);
    double seconds = (MPI_Wtime() - start) / steps;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static unsigned steps_in_a_batch(const workload *work, const contender *c, void *state)
{
    unsigned steps = 1;
    while (time_step(work, c, state, steps) * steps < batch_seconds)
        steps *= 2;
    return steps;
}

/* Both ranks draw the same order. */
static void shuffle(size_t *order, size_t n)
{
    static unsigned seed = 1;
    for (size_t i = 0; i < n; i++) {
        const size_t other = (size_t)rand_r(&seed) % (i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

void race(const workload *work, char *memory, const contender *contenders, void *state)
{
    static double seconds[MOST_CONTENDERS][MOST_ROUNDS];
    unsigned steps[MOST_CONTENDERS];
    size_t order[MOST_CONTENDERS];
    size_t n = 0;
    check_agreement(work, memory, contenders, state);
    for (; n < MOST_CONTENDERS && contenders[n].name; n++)
        steps[n] = steps_in_a_batch(work, &contenders[n], state);
    for (int round = 0; round < round_count; round++) {
        shuffle(order, n);
        for (size_t i = 0; i < n; i++)
            seconds[order[i]][round] =
                time_step(work, &contenders[order[i]], state, steps[order[i]]);
    }
    check_agreement(work, memory, contenders, state); /* again, now that they reuse what they can */
    for (size_t i = 0; i < n && rank == 0; i++) {
        printf("%s\t%s\t%zu\t%zu\t%s", work->kind, work->shape, work->element_size, work->bytes,
               contenders[i].name);
        for (int round = 0; round < round_count; round++)
            printf("\t%.4e", seconds[i][round]);
        printf("\n");
    }
    fflush(stdout);
}
