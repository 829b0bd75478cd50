/* A recorded run, as a first pass over its files finds it: what the records refer to, and how each
 * post ended. The posts themselves stay on disk until they are replayed. */
#ifndef MPISLICE_CLI_RECORDING_RECORDING_H
#define MPISLICE_CLI_RECORDING_RECORDING_H

#include "cli/logs/job.h"
#include "cli/recording/cursor.h"
#include "cli/recording/signature.h"
#include "cli/recording/table.h"

enum { MOST_RANKS = 1 << 20, ANY = -1 };

/* Ranks share one object for each. */
struct call_site {
    const char *call, *file, *function; /* without a line, `file` is as "app+0x1a2b" */
    int line;
    enum action action;
    unsigned traits;
};

/* World ranks. An intercommunicator's are one group and then, from `split`, the other. */
struct membership {
    struct key key; /* the same in every run */
    int size, split;
    int *ranks;
};

struct comm {
    uint32_t index;
    enum comm_origin origin;
    const struct membership *members;
    const struct comm *parent;       /* or NULL */
    const struct call_site *made_at; /* or NULL */
    uint64_t *collective_counts;     /* for each member; NULL if there are none */
    bool carries_data;
};

/* A communicator as one of its members sees it. */
struct comm_view {
    struct comm *comm; /* NULL if it cannot be identified across ranks */
    int position;      /* its own, among the members */
    int first_peer, peer_count;
};

/* How a post ended. There is one for each, so it is small. */
struct outcome {
    union {
        struct {
            int32_t source, tag;
        };
        uint64_t result_hash;
    };
    uint32_t bytes; /* the low bits of what arrived; for a matched probe, the index of its take */
    uint8_t completion;
    bool has_ended : 1, has_status : 1, is_matched_probe : 1;
    bool announces_archive : 1; /* a collective with the length of the archive that follows it */
};

/* The receive that follows a matched probe. */
struct take {
    const struct call_site *site; /* NULL if there was none */
    struct data room;
    uint64_t arrived; /* bytes, as the probe saw them */
};

struct rank_recording {
    const char *path; /* NULL if the rank has no recording */
    struct live_file *live;
    uint64_t record_count, total_posts;
    enum ending ending;
    enum stop_reason stop_reason;
    bool is_damaged, has_threads;
    const struct call_site *finalize_site, *last_site;

    const struct call_site **sites;
    const struct signature **types;
    struct comm_view *comms;
    struct outcome *outcomes;
    struct take *takes;
    size_t site_count, type_count, comm_count, post_count, take_count;
};

struct recording {
    int size; /* 0 if the run has no recording that can be read */
    struct rank_recording *ranks;
    struct comm **comms; /* in order of creation, among those with the same members */
    size_t comm_count;

    /* A sentence for each file that is missing, damaged or too new, and for each other thing that
     * keeps the recording from covering the whole run. */
    const char **problems, **gaps;
    size_t problem_count, gap_count;
    bool is_running, is_blind, is_temporary, has_archives, has_halo;
    uint64_t untraced_posts, halo_posts;

    struct table known_sites, known_types, known_members, known_comms;
    struct pool pool;
};

/* Loads the recordings of the job's chosen run. */
void recording_load(struct recording *recording, const struct job *job);
void recording_free(struct recording *recording);

/* The rank went on after its recording ends. */
static inline bool is_cut(const struct rank_recording *rank)
{
    return !rank->path || rank->is_damaged || rank->stop_reason != STOP_NONE;
}

/* All that the rank ever posted is known. */
static inline bool has_finalized(const struct rank_recording *rank)
{
    return rank->finalize_site && !is_cut(rank);
}

static inline bool is_among_neighbors(const struct call_site *site)
{
    return site->action == ACTION_NEIGHBOR_ALLGATHER || site->action == ACTION_NEIGHBOR_ALLTOALL;
}

static inline int peer_in_world(const struct comm_view *view, int peer)
{
    return view->comm->members->ranks[view->first_peer + peer];
}

/* "matmul.c:31", or what is known without debug information. */
const char *describe_place(struct pool *pool, const struct call_site *site);

/* "MPI_Send at matmul.c:31" */
const char *describe_call(struct pool *pool, const struct call_site *site);

/* "MPI_SUM" */
const char *reduction_name(enum reduction reduction);

/* "MPI_COMM_WORLD", "the communicator made at grid.c:12" */
const char *describe_comm(struct pool *pool, const struct comm *comm);

#endif
