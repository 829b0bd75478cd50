/* Sends that are never received, and collectives that a rank skips. They deliver nothing, yet a
 * port that adds one has changed the program. */
#ifndef MPISLICE_CLI_DIFF_UNMET_H
#define MPISLICE_CLI_DIFF_UNMET_H

#include "cli/diff/delivery.h"
#include "cli/recording/matcher.h"

/* One run's. Their number may depend on timing, so it has only the first between any two ranks, and
 * the first collective. */
struct unmet_calls {
    struct table firsts;
};

void note_if_skipped(struct unmet_calls *unmet, const struct gathering *gathering);

/* For a matcher that has finished. */
void note_unreceived(struct unmet_calls *unmet, const struct matcher *matcher);

/* Counts those that only the later run has, and gives the first. There are none unless both runs
 * are recorded whole. */
uint64_t find_newly_unmet(const struct unmet_calls unmet[RUNS],
                          const struct recording recordings[RUNS], struct difference *first);

void unmet_calls_free(struct unmet_calls *unmet);

#endif
