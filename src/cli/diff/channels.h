/* A channel is a sequence of deliveries that two runs should have in common: the messages of one
 * communicator, sender, receiver and tag, or one communicator's collectives. */
#ifndef MPISLICE_CLI_DIFF_CHANNELS_H
#define MPISLICE_CLI_DIFF_CHANNELS_H

#include "cli/diff/delivery.h"

/* For each run and each of its communicators, a number that it shares with its counterpart. */
struct comm_pairs {
    uint32_t *numbers[RUNS];
};

/* Communicators that carry data and have the same members pair up in order of creation, so a port
 * may work on a copy. Twins, which were made alike, go first on request or if one run has more. */
void pair_comms(struct comm_pairs *pairs, const struct recording recordings[RUNS],
                bool twins_go_first);
bool are_paired_alike(const struct comm_pairs *a, const struct comm_pairs *b,
                      const struct recording recordings[RUNS]);
void comm_pairs_free(struct comm_pairs *pairs);

struct key channel_of(const struct comm_pairs *pairs, enum run run,
                      const struct delivery *delivery);

/* The channels that an archive on this one may stand in for: any between the same two ranks, or
 * the communicator's collectives. */
struct key route_of(const struct comm_pairs *pairs, enum run run, const struct delivery *delivery);

#endif
