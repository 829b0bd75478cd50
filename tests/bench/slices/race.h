/* Times several ways to do one piece of work, interleaved in one job of two ranks. */
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include <stdbool.h>
#include <stddef.h>

#define WORLD MPI_COMM_WORLD
#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))

#ifdef __cplusplus
extern "C" {
#endif

typedef void step_function(void *state, unsigned turn); /* each step has the next turn */

typedef struct {
    const char *name;
    step_function *step;
} contender;

typedef struct {
    const char *kind, *shape;
    size_t bytes, element_size; /* of one message */
    size_t memory_bytes;        /* of all the arrays that a step reads or writes */
    step_function *before_step; /* for every contender alike, or NULL */
} workload;

extern int rank, peer;

/* Starts MPI. Only work whose label matches the regular expression is wanted. */
void start_races(const char *pattern, int rounds);

bool is_wanted(const workload *work);

static inline size_t in_whole_lines(size_t bytes)
{
    return (bytes + 63) / 64 * 64;
}

/* Page-aligned and touched. It ends the job if there is none. */
void *allocate(size_t bytes);

/* Checks that the contenders, listed up to one without a name, all leave `memory` alike. Then
 * prints a line for each, with the seconds that a step took in every round. */
void race(const workload *work, char *memory, const contender *contenders, void *state);

#ifdef __cplusplus
}
#endif

#endif
