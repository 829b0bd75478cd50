/* Pairs posts by MPI's rules. Messages between two ranks with one tag and communicator never
 * overtake each other, and a wildcard's status says which it got, so each such channel is a queue.
 * Collectives pair by their order on the communicator. */
#ifndef MPISLICE_CLI_RECORDING_MATCHER_H
#define MPISLICE_CLI_RECORDING_MATCHER_H

#include "cli/recording/post.h"

/* What it is shown lasts only for the call. */
struct match_visitor {
    void (*message)(void *context, const struct post *send, const struct post *receive);
    void (*collective)(void *context, const struct gathering *gathering);
    void *context;
};

struct post_list {
    struct post **posts;
    size_t count;
};

struct matcher {
    const struct recording *recording;
    struct match_visitor visitor;
    struct table channels, gatherings;
    uint64_t **collectives_posted; /* by communicator, and then by member */
    struct matcher_rank {
        bool has_ended;
        size_t open_wildcards;
        struct post_list unresolved; /* receives of which no status tells */
        struct post_list unreceived; /* after matcher_finish: sends to this rank, in order */
    } * ranks;
    bool has_unseen_sends; /* after matcher_finish: a receive got what no recorded call sent */
};

void matcher_start(struct matcher *matcher, const struct recording *recording,
                   struct match_visitor visitor);
void matcher_add(struct matcher *matcher, struct post *post);

/* The rank that must post something before this can be matched, or -1 if none will. */
int matcher_awaited(const struct matcher *matcher, const struct post *post);

/* After the last post: gives the unresolved receives the messages that are left. */
void matcher_finish(struct matcher *matcher);

/* After that: the sends that no receive can have got. */
typedef void post_visitor(void *context, const struct post *post);
void visit_never_received(const struct matcher *matcher, post_visitor *visit, void *context);

void matcher_free(struct matcher *matcher);

/* Whether the member at a position makes the collective with this number, sooner or later. */
static inline bool comes_to(const struct comm *comm, int position, uint64_t sequence)
{
    return comm->collective_counts[position] > sequence;
}

#endif
