/* A send, a receive, a probe or one rank's part in a collective, while it is replayed. */
#ifndef MPISLICE_CLI_RECORDING_POST_H
#define MPISLICE_CLI_RECORDING_POST_H

#include "cli/recording/recording.h"

enum post_kind { POST_SEND, POST_RECEIVE, POST_PROBE, POST_COLLECTIVE };
enum { NO_ROOT = -1, ROOT_UNSAID = -2 };

struct parts {
    struct data *out;
    struct equal_parts {
        struct data data;
        uint64_t end; /* the index after the last of them */
    } * in;
    size_t out_count, in_count;
};

struct post {
    enum post_kind kind;
    int rank;
    uint64_t number; /* among its rank's posts */
    uint64_t order;  /* among all posts: a cause comes before its effect */
    const struct call_site *site;
    const struct comm_view *view;
    const struct outcome *outcome;
    bool is_matched; /* with its message, or with all the members that ever came */
    int holders;
    struct cycle *cycle; /* that it would have been stuck in, had MPI not let it go on */

    /* Point to point. A receive has the peer and tag that it got, if that is known. */
    int peer, tag;    /* a world rank and a tag, or ANY */
    struct data data; /* what is sent, or the room for it; no type for a probe */
    bool is_wildcard;
    bool is_doubtful; /* the recording leaves open which message this receive got */
    struct post *next;

    /* Collectives. */
    uint64_t sequence; /* among those on its communicator */
    int root;          /* a position among the members */
    enum reduction reduction;
    struct parts parts;
    struct gathering *gathering;
};

/* One collective, on all its ranks. */
struct gathering {
    const struct comm *comm;
    uint64_t sequence;
    int expected, arrived; /* the members that come to it at all, and so far */
    int first_absent;
    struct post *members[]; /* NULL for one that is absent */
};

/* Ranks that would each wait for the next, if MPI buffered nothing. */
enum { MOST_LINKS = 6 };
struct cycle {
    int length;
    struct link {
        enum post_kind kind;
        int rank, awaited;
        const struct call_site *site;
    } links[MOST_LINKS];
};

/* Reads a record that the scan has checked. Returns NULL if its communicator is not known. */
struct post *post_from_record(const struct rank_recording *recorded, int rank, uint64_t number,
                              const struct record *record);
void post_release(struct post *post);

void parts_add(struct parts *parts, const struct rank_recording *recorded,
               const struct record *record);
void parts_free(struct parts *parts);

/* A collective that carries a Boost archive, or the length of the one that follows it. */
bool is_for_archive(const struct post *collective);

/* NULL if there is no such part. */
const struct data *part_out(const struct post *post, int index);
const struct data *part_in(const struct post *post, int index);

static inline bool ended_as(const struct post *post, enum completion completion)
{
    return post->outcome->has_ended && post->outcome->completion == completion;
}

/* Whether a receive or a probe accepts this sender and tag, on this communicator. */
static inline bool accepts(const struct post *receive, const struct comm *comm, int sender, int tag)
{
    return receive->view->comm == comm && (receive->peer == ANY || receive->peer == sender) &&
           (receive->tag == ANY || receive->tag == tag);
}

static inline bool are_in_one_group(const struct membership *members, int a, int b)
{
    return (a < members->split) == (b < members->split);
}

/* The rank in its own group of the member at a position. */
static inline int rank_in_group(const struct membership *members, int position)
{
    return position < members->split ? position : position - members->split;
}

#endif
