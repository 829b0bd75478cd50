/* Which of two runs' differences to show. */
#ifndef MPISLICE_CLI_DIFF_EARLIEST_H
#define MPISLICE_CLI_DIFF_EARLIEST_H

#include "cli/diff/delivery.h"

struct earliest {
    struct difference paired, alone[RUNS];
    struct key channel;     /* of `paired` */
    bool has_surplus[RUNS]; /* on that channel */
};

void note_paired(struct earliest *earliest, struct key channel,
                 const struct difference *difference);

/* For a delivery that only this run has, once its channel's pairs have all been noted. */
void note_alone(struct earliest *earliest, struct key channel, enum run run,
                const struct delivery *delivery);

struct difference choose_earliest(const struct earliest *earliest);

#endif
