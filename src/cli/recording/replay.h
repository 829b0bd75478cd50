/* Runs a recording again under the strictest MPI that the standard allows: a send waits for its
 * receive, and a collective for all its members. That orders causes before effects with no clock,
 * keeps only open posts in memory, and gets stuck exactly where the run relied on buffering. */
#ifndef MPISLICE_CLI_RECORDING_REPLAY_H
#define MPISLICE_CLI_RECORDING_REPLAY_H

#include "cli/recording/matcher.h"

struct replay {
    const struct recording *recording;
    struct matcher matcher;
    struct table open_posts;
    uint64_t post_count;
    struct replayed_rank *ranks;
    int *running, running_count, turn;
    int *chain, chain_length; /* each of these ranks waits for the next */
};

void replay_start(struct replay *replay, const struct recording *recording,
                  struct match_visitor visitor);

/* Goes a little further. Returns false at the end, once the matcher has finished. */
bool replay_step(struct replay *replay);

/* A post that has not completed, or NULL. */
struct post *replay_open_post(const struct replay *replay, int rank, uint64_t number);

/* Only after the end. */
void replay_free(struct replay *replay);

#endif
