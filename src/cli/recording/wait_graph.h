/* Who waits for whom at the end of a run that did not finish, and who could still have gone on. */
#ifndef MPISLICE_CLI_RECORDING_WAIT_GRAPH_H
#define MPISLICE_CLI_RECORDING_WAIT_GRAPH_H

#include "cli/recording/replay.h"

enum rank_condition {
    RANK_UNKNOWN, /* its recording ends early */
    RANK_OUTSIDE, /* of the recorded calls; one of its threads is, at least */
    RANK_WAITING,
    RANK_FINALIZING,
    RANK_EXITED
};

/* What keeps a rank where it is. */
struct wait {
    enum rank_condition condition;
    const struct call_site *site; /* that it is in; NULL if it is in none */
    bool is_polling;
    bool is_stuck;           /* whatever the ranks that can go on may do */
    const struct post *post; /* that it needs; or NULL */
    int awaited;             /* the rank most to blame, or -1 */
};

/* One for each rank, from a finished replay. They are the pool's. */
const struct wait *find_waits(struct pool *pool, const struct replay *replay);

#endif
