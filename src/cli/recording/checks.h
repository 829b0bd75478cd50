/* What is wrong between ranks, judged as the replay pairs their calls. */
#ifndef MPISLICE_CLI_RECORDING_CHECKS_H
#define MPISLICE_CLI_RECORDING_CHECKS_H

#include "cli/recording/analysis.h"
#include "cli/recording/matcher.h"

void check_message(struct analysis *analysis, const struct post *send, const struct post *receive);
void check_collective(struct analysis *analysis, const struct gathering *gathering);

/* For a post that has been matched. */
void check_buffering(struct analysis *analysis, const struct post *post);

/* Once the matcher has finished. */
void check_unreceived(struct analysis *analysis, const struct matcher *matcher);

/* The library logs a message of the wrong length without knowing the line that sent it. Call the
 * first before the replay, and the second after it, to add those lines. */
void find_refusals(struct analysis *analysis);
void complete_refusals(struct analysis *analysis);

#endif
