/* The first pass over a rank's records. It checks every number, so that the replay need not. */
#ifndef MPISLICE_CLI_RECORDING_SCAN_H
#define MPISLICE_CLI_RECORDING_SCAN_H

#include "cli/recording/recording.h"

/* Reads on from the first record, to the end or else to what it notes as the cursor's damage. */
void scan_rank(struct recording *recording, int rank, struct cursor *cursor);

const char *record_text(struct pool *pool, const struct record *record, int index);

#endif
