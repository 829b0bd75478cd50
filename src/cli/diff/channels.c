#include "cli/diff/channels.h"

#include <stdlib.h>

/* Boost.MPI builds collectives from messages on MPI's largest tag, which is at least this. */
enum { LEAST_RESERVED_TAG = 32767 };

static struct key combined(struct key key, uint64_t first, uint64_t second)
{
    const uint64_t fields[] = {key.high, key.low, first, second};
    return key_of_bytes(fields, sizeof fields);
}

/* A name for each communicator by how it was made. Those of the halo exchange count apart. */
static struct key *lineages_of(const struct recording *recording)
{
    struct key *lineages = allocated(calloc(recording->comm_count + 1, sizeof *lineages));
    struct table made = {0};
    for (size_t i = 0; i < recording->comm_count; i++) {
        const struct comm *comm = recording->comms[i];
        struct key parent = comm->parent ? lineages[comm->parent->index] : (struct key){0};
        struct key kind =
            combined(combined(comm->members->key, parent.high, parent.low), 0, comm->origin);
        lineages[i] = combined(kind, 1, table_count_up(&made, kind));
    }
    table_free(&made);
    return lineages;
}

static struct key kin_of(const struct comm *comm)
{
    return combined(comm->members->key, 2, comm->origin == ORIGIN_HALO);
}

struct pairing {
    struct table kin_counts[RUNS], lineages[RUNS], numbers;
};

static bool has_twin(const struct pairing *pairing, struct key lineage)
{
    return table_find(&pairing->lineages[BEFORE], lineage) &&
           table_find(&pairing->lineages[AFTER], lineage);
}

static bool is_outnumbered(const struct pairing *pairing, const struct comm *comm)
{
    return table_find(&pairing->kin_counts[BEFORE], kin_of(comm)) !=
           table_find(&pairing->kin_counts[AFTER], kin_of(comm));
}

static uint32_t number_of(struct pairing *pairing, struct key name)
{
    if (!table_find(&pairing->numbers, name))
        table_put(&pairing->numbers, name, (void *)(pairing->numbers.count + 1));
    return (uint32_t)(uintptr_t)table_find(&pairing->numbers, name);
}

void pair_comms(struct comm_pairs *pairs, const struct recording recordings[RUNS],
                bool twins_go_first)
{
    struct pairing pairing = {0};
    struct key *lineages[RUNS];
    for (int run = 0; run < RUNS; run++) {
        lineages[run] = lineages_of(&recordings[run]);
        for (size_t i = 0; i < recordings[run].comm_count; i++) {
            if (recordings[run].comms[i]->carries_data) {
                table_count_up(&pairing.kin_counts[run], kin_of(recordings[run].comms[i]));
                table_count_up(&pairing.lineages[run], lineages[run][i]);
            }
        }
    }
    for (int run = 0; run < RUNS; run++) {
        struct table named = {0};
        pairs->numbers[run] = allocated(calloc(recordings[run].comm_count + 1, sizeof(uint32_t)));
        for (size_t i = 0; i < recordings[run].comm_count; i++) {
            const struct comm *comm = recordings[run].comms[i];
            struct key name = lineages[run][i];
            bool goes_by_lineage =
                has_twin(&pairing, name) && (twins_go_first || is_outnumbered(&pairing, comm));
            if (comm->carries_data && !goes_by_lineage)
                name = combined(kin_of(comm), 3, table_count_up(&named, kin_of(comm)));
            pairs->numbers[run][i] = number_of(&pairing, name);
        }
        table_free(&named);
    }
    for (int run = 0; run < RUNS; run++) {
        free(lineages[run]);
        table_free(&pairing.kin_counts[run]);
        table_free(&pairing.lineages[run]);
    }
    table_free(&pairing.numbers);
}

/* Numbers are given in order of first use, so equal pairings have equal numbers. */
bool are_paired_alike(const struct comm_pairs *a, const struct comm_pairs *b,
                      const struct recording recordings[RUNS])
{
    for (int run = 0; run < RUNS; run++)
        for (size_t i = 0; i < recordings[run].comm_count; i++)
            if (recordings[run].comms[i]->carries_data && a->numbers[run][i] != b->numbers[run][i])
                return false;
    return true;
}

void comm_pairs_free(struct comm_pairs *pairs)
{
    free(pairs->numbers[BEFORE]);
    free(pairs->numbers[AFTER]);
}

struct key channel_of(const struct comm_pairs *pairs, enum run run, const struct delivery *delivery)
{
    uint32_t comm = pairs->numbers[run][delivery->comm->index];
    if (delivery->collective) /* a neighbourhood's may be a halo, which a port replaces */
        return (struct key){two_halves(comm, is_among_neighbors(delivery->sender.site)),
                            UINT64_MAX};
    return (struct key){
        two_halves(comm, (uint32_t)delivery->tag),
        two_halves((uint32_t)delivery->sender.rank, (uint32_t)delivery->receiver.rank)};
}

struct key route_of(const struct comm_pairs *pairs, enum run run, const struct delivery *delivery)
{
    struct key channel = channel_of(pairs, run, delivery);
    bool is_of_collective = delivery->is_archive && delivery->tag >= LEAST_RESERVED_TAG;
    return (struct key){channel.high >> 32, is_of_collective ? UINT64_MAX : channel.low};
}
