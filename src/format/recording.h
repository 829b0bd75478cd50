/* The files that `mpislice run --record` writes, as docs/recording.md specifies them. Released
 * recordings must stay readable: never renumber anything here. */
#ifndef MPISLICE_FORMAT_RECORDING_H
#define MPISLICE_FORMAT_RECORDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "recordings are little-endian");

#define RECORDING_MAGIC "MPSLREC\n"
#define RECORDING_SUFFIX ".rec"
#define LIVE_SUFFIX ".live"

enum {
    RECORDING_VERSION = 1,
    BLOCK_CAPACITY = 32768,
    MOST_NUMBERS = 6,
    MOST_TEXTS = 3,
    LONGEST_TEXT = 4095,
    LONGEST_NUMBER = 10,
    NO_HASH = 0
};

struct file_header {
    char magic[8];
    uint64_t version;
};

/* Whole records follow. The checksum is their XXH3, seeded with this header's file offset. */
struct block_header {
    uint64_t length, checksum;
};

/* A record is its kind in one byte, its numbers in LEB128, perhaps a hash in eight bytes, and its
 * texts, each a length and that many bytes. Sites, types, communicators and posts (sends, receives
 * and collectives) are each numbered from 0 in order. An age counts posts back from the latest. */
enum record_kind {
    RECORD_START = 1,  /* rank, size; run, node, launch */
    RECORD_SITE,       /* line, action, site_traits; call, file, function */
    RECORD_ELEMENTS,   /* element_class, size, count; name: a piece of the next type */
    RECORD_TYPE,       /* the pieces repeat without end; with none, the type is unknown */
    RECORD_MEMBERS,    /* is remote, first, step, count: world ranks of the next communicator */
    RECORD_COMM,       /* comm_origin, parent, own rank */
    RECORD_SEND,       /* site, comm, destination, tag, type, bytes; hash */
    RECORD_RECEIVE,    /* site, comm, source + 1, tag + 1 (0 for any), type, bytes; or a probe */
    RECORD_TAKE,       /* site, age of the matched probe, type, bytes */
    RECORD_PART_OUT,   /* type, bytes; hash: sent by the next collective */
    RECORD_PARTS_IN,   /* type, bytes, how many such parts: received by the next collective */
    RECORD_COLLECTIVE, /* site, comm, root_code, reduction */
    RECORD_DONE,       /* age, completion */
    RECORD_RECEIVED,   /* age, completion, source, tag, bytes */
    RECORD_REDUCED,    /* age, completion; hash of the result */
    RECORD_FINALIZE,   /* site */
    RECORD_CAVEAT,     /* caveat */
    RECORD_END,        /* stop_reason, posts in the whole run */
    RECORD_KINDS
};

struct record_layout {
    uint8_t numbers, hashes, texts;
};

static const struct record_layout record_layouts[RECORD_KINDS] = {
    [RECORD_START] = {2, 0, 3},    [RECORD_SITE] = {3, 0, 3},     [RECORD_ELEMENTS] = {3, 0, 1},
    [RECORD_TYPE] = {0, 0, 0},     [RECORD_MEMBERS] = {4, 0, 0},  [RECORD_COMM] = {3, 0, 0},
    [RECORD_SEND] = {6, 1, 0},     [RECORD_RECEIVE] = {6, 0, 0},  [RECORD_TAKE] = {4, 0, 0},
    [RECORD_PART_OUT] = {2, 1, 0}, [RECORD_PARTS_IN] = {3, 0, 0}, [RECORD_COLLECTIVE] = {4, 0, 0},
    [RECORD_DONE] = {2, 0, 0},     [RECORD_RECEIVED] = {5, 0, 0}, [RECORD_REDUCED] = {2, 1, 0},
    [RECORD_FINALIZE] = {1, 0, 0}, [RECORD_CAVEAT] = {1, 0, 0},   [RECORD_END] = {2, 0, 0}};

enum action {
    ACTION_SEND,
    ACTION_RECEIVE,
    ACTION_SENDRECV,
    ACTION_PROBE,
    ACTION_WAIT,
    ACTION_FINALIZE,
    ACTION_MAKE_COMM, /* the collectives start here */
    ACTION_BARRIER,
    ACTION_BCAST,
    ACTION_GATHER,
    ACTION_SCATTER,
    ACTION_ALLGATHER,
    ACTION_ALLTOALL,
    ACTION_NEIGHBOR_ALLGATHER,
    ACTION_NEIGHBOR_ALLTOALL,
    ACTION_REDUCE, /* the reductions start here */
    ACTION_ALLREDUCE,
    ACTION_REDUCE_SCATTER,
    ACTION_SCAN,
    ACTION_EXSCAN,
    ACTIONS
};

enum site_trait {
    SITE_BUFFERED = 1 << 0,
    SITE_SYNCHRONOUS = 1 << 1,
    SITE_MATCHED = 1 << 2, /* MPI_Mprobe and its kin */
    SITE_BOOST = 1 << 3,   /* Boost.MPI made the call on the line's behalf */
    SITE_LIBRARY = 1 << 4, /* libmpislice did, and may have posted more room than the slice has */
    SITE_ARCHIVE = 1 << 5  /* Boost.MPI was serializing */
};

enum element_class {
    ELEMENT_BYTE,
    ELEMENT_PACKED,
    ELEMENT_ARCHIVE, /* MPI_BYTE or MPI_PACKED that Boost.MPI serialized */
    ELEMENT_CHARACTER,
    ELEMENT_SIGNED,
    ELEMENT_UNSIGNED,
    ELEMENT_BOOLEAN,
    ELEMENT_REAL,
    ELEMENT_COMPLEX,
    ELEMENT_OTHER,
    ELEMENT_CLASSES
};

enum comm_origin {
    ORIGIN_WORLD,
    ORIGIN_SELF,
    ORIGIN_PARENT,
    ORIGIN_HALO,   /* mps_halo_exchange's copy of its parent */
    ORIGIN_BRIDGE, /* MPI_Intercomm_create, whose two sides have different parents */
    ORIGIN_UNSEEN, /* made out of sight, or reaching outside this job: it has no members */
    ORIGINS
};

enum root_code { ROOT_NONE, ROOT_HERE, ROOT_BESIDE, ROOT_RANK_0 }; /* MPI_ROOT, MPI_PROC_NULL */

/* X(name) for each of MPI's own, numbered from REDUCTION_USER + 1. */
#define EACH_REDUCTION(X)                                                                          \
    X(MAX) X(MIN) X(SUM) X(PROD) X(LAND) X(BAND) X(LOR) X(BOR) X(LXOR) X(BXOR) X(MAXLOC) X(MINLOC)
#define REDUCTION_ENUMERATOR(name) REDUCTION_##name,
enum reduction { REDUCTION_NONE, REDUCTION_USER, EACH_REDUCTION(REDUCTION_ENUMERATOR) REDUCTIONS };

enum completion {
    COMPLETION_AWAITED, /* the program could not have gone on without it */
    COMPLETION_CHOSEN,  /* a test, a wait for any, or a receive that a free probe led to */
    COMPLETION_FAILED,
    COMPLETION_CANCELLED,
    COMPLETION_FREED,
    COMPLETIONS
};

enum caveat {
    CAVEAT_THREADS = 1 << 0, /* several threads call MPI, so the order of posts is not certain */
    CAVEAT_BLIND = 1 << 1,   /* the program can communicate without being seen */
    CAVEAT_TEMPORARY =
        1 << 2 /* for --timeout alone: a rank removes its files once it has finalized */
};

enum stop_reason { STOP_NONE, STOP_AT_LIMIT, STOP_DISK_FULL, STOP_REASONS };

/* The live file: mapped while the rank runs, so that it outlasts SIGKILL, and removed once
 * MPI_Finalize has returned. */

enum { LIVE_THREADS = 16, LIVE_WANTS = 32 };
enum activity { ACTIVITY_NO_THREAD, ACTIVITY_OUTSIDE, ACTIVITY_BLOCKED, ACTIVITY_POLLING };
enum ending { ENDING_NONE, ENDING_FINALIZED, ENDING_EXITED, ENDING_ABORTED, ENDING_TIMED_OUT };
enum want_flag { WANTS_ANY = 1 << 0, WANTS_MORE = 1 << 1 /* than the list holds */ };

#define WANT_PROBE UINT64_MAX

/* Some of 128 consecutive posts, or else a probe that has found nothing yet. */
enum { POSTS_IN_WANT = 128 };
struct live_want {
    uint64_t first_post; /* or WANT_PROBE */
    union {
        uint64_t posts[POSTS_IN_WANT / 64]; /* a bit for each */
        struct {
            uint32_t site, comm, source, tag; /* as in RECORD_RECEIVE */
        };
    };
};

static inline bool wants_post(const struct live_want *want, uint64_t post)
{
    uint64_t bit = post - want->first_post;
    return want->first_post != WANT_PROBE && bit < POSTS_IN_WANT &&
           (want->posts[bit / 64] >> bit % 64 & 1);
}

struct live_thread {
    uint32_t activity, site, flags, want_count;
    struct live_want wants[LIVE_WANTS];
};

struct live_file {
    struct file_header header;
    uint64_t posts;
    uint64_t stalled_ms; /* since the last post or completion, by this rank's own clock */
    uint32_t ending, stop_reason;
    struct live_thread threads[LIVE_THREADS];
    uint64_t block_offset; /* where the block below belongs in the recording */
    struct block_header block;
    uint8_t records[BLOCK_CAPACITY];
};

#endif
