/* Point-to-point work. Each contender has two forms of step, each blocking or not: a round trip,
 * and an exchange in which both ranks send and receive at once. */
#ifndef BENCH_TRANSFER_H
#define BENCH_TRANSFER_H

#include "race.h"
#include "region.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    region *regions; /* a power of two of them; each message takes the next */
    unsigned region_count;
    bool is_contiguous, is_blocking;
    bool resends; /* every exchange sends the same array, not the one that it last received */
    char *arrays[2];
    char *flat[2];
    MPI_Datatype cached;
    MPI_Datatype with_spare[2]; /* a contiguous array, and then an element somewhere else */
} transfer;

static inline const region *region_of(const transfer *t, unsigned turn, int sender)
{
    return &t->regions[(2 * turn + (unsigned)sender) & (t->region_count - 1)];
}

static inline char *array_to_send(const transfer *t, unsigned turn)
{
    return t->arrays[t->resends ? 0 : turn % 2];
}

static inline char *array_to_fill(const transfer *t, unsigned turn)
{
    return t->arrays[t->resends ? 1 : 1 - turn % 2];
}

/* A program knows its element type and its dimensions, so a step is compiled for each. */
step_function *step_of_slices(const region *r, bool is_exchange);
step_function *step_of_cxx_slices(const region *r, bool is_exchange);

void round_trip_of_boost(void *state, unsigned turn);
void exchange_of_boost(void *state, unsigned turn);

typedef enum {
    ROUND_TRIP,
    NONBLOCKING_TRIP,
    EXCHANGE,
    SENDRECV,
    EXCHANGE_OF_OLD_DATA
} transfer_form;

void race_transfer(const char *shape, transfer_form form, region *regions, unsigned count);

#ifdef __cplusplus
}
#endif

#endif
