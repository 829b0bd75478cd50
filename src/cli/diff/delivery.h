/* What a run delivered, in a form that does not depend on the calls that delivered it. */
#ifndef MPISLICE_CLI_DIFF_DELIVERY_H
#define MPISLICE_CLI_DIFF_DELIVERY_H

#include "cli/recording/post.h"

enum run { BEFORE, AFTER, RUNS };

/* One rank's side of a delivery. */
struct party {
    const struct call_site *site;
    uint64_t number; /* of the post, among its rank's */
    int rank;
};

static inline struct party party_of(const struct post *post)
{
    return (struct party){post->site, post->number, post->rank};
}

struct contribution {
    struct party party;
    uint64_t order, result_hash;
    size_t first_part, part_count;
    size_t first_room, room_count;
};

struct collective_delivery {
    int root;
    enum reduction reduction;
    struct data *parts;
    struct equal_parts *rooms;
    size_t part_count, room_count;
    struct contribution members[];
};

struct delivery {
    struct delivery *next;
    const struct comm *comm;
    uint64_t order;
    bool is_archive; /* or the length of one */
    struct party sender;
    struct collective_delivery *collective; /* NULL for a message, which the rest describe */
    struct party receiver;
    int tag;
    struct data data;
    const struct signature *received_as; /* or NULL */
    uint64_t bytes_taken;                /* fewer than were sent, if the receive was too short */
};

struct delivery *message_delivery(const struct post *send, const struct post *receive);

/* NULL if it carries no data, as a barrier does, or if a rank never came to it. */
struct delivery *collective_delivery(const struct gathering *gathering);

void delivery_free(struct delivery *delivery);

enum aspect {
    ASPECT_NONE,
    ASPECT_UNKNOWN,  /* the contents have no hash */
    ASPECT_ARCHIVE,  /* on one side only */
    ASPECT_CONTENTS, /* the differences start here */
    ASPECT_RESULT,
    ASPECT_TAKEN, /* the same is sent, but a receiver takes less of it, or another type */
    ASPECT_LENGTH,
    ASPECT_TYPE,
    ASPECT_OPERATION,
    ASPECT_ROOT,
    ASPECT_CALL,
    ASPECT_PRESENCE,
    ASPECT_UNMET /* see unmet.h */
};

/* A delivery, or the one transfer of a collective that matters, as it is shown. */
struct transfer {
    const struct comm *comm; /* NULL if this run has no such delivery */
    uint64_t order;
    struct party sender, receiver; /* the receiver has no site if there are many */
    struct data data;              /* no type if there is none to show */
    struct data taken;             /* likewise */
    bool is_collective;
    int tag, root;
    enum reduction reduction;
};

struct difference {
    enum aspect aspect;
    struct transfer runs[RUNS];
};

struct transfer transfer_of(const struct delivery *delivery);

struct difference compare_deliveries(const struct delivery *before, const struct delivery *after,
                                     bool ignores_contents);

#endif
