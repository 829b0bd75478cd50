/* Finds what one run has replaced by something that cannot be compared with it: plain data by a
 * Boost archive, or a hand-written halo by mps_halo_exchange. It counts each channel in both. */
#ifndef MPISLICE_CLI_DIFF_CENSUS_H
#define MPISLICE_CLI_DIFF_CENSUS_H

#include "cli/diff/channels.h"

enum excuse { NO_EXCUSE, EXCUSE_ARCHIVE, EXCUSE_HALO, EXCUSE_NO_HASH, EXCUSES };

struct balance {
    int64_t plain, archives; /* how many more BEFORE has than AFTER */
    uint64_t to_come[RUNS];
};

/* All zero is a census that excuses nothing. */
struct census {
    struct table channels, routes; /* of balances */
    int64_t halo_balance;
    bool has_replaced_halo;
};

void census_add(struct census *census, const struct comm_pairs *pairs, enum run run,
                const struct delivery *delivery);
void census_finish(struct census *census, const struct recording recordings[RUNS]);
void census_free(struct census *census);

/* Counts a delivery off. Returns false if the other run is known to have no more on its channel. */
bool census_count_off(struct census *census, struct key channel, enum run run);

/* Why a delivery has no counterpart, whatever the other run holds. */
enum excuse census_sets_aside(const struct census *census, const struct comm_pairs *pairs,
                              enum run run, const struct delivery *delivery);

/* Why a plain delivery may have none. Only so many on a channel may, and this uses one up. */
enum excuse census_spend_excuse(struct census *census, const struct comm_pairs *pairs, enum run run,
                                const struct delivery *delivery);

#endif
