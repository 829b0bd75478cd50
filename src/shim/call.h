/* One description for every intercepted call, whatever its MPI signature. */
#ifndef MPISLICE_SHIM_CALL_H
#define MPISLICE_SHIM_CALL_H

#include "shim/communicator.h"
#include "shim/datatype.h"

/* What a call does. Blocking, nonblocking and persistent forms share one, as do the plain, `v`
 * and `w` forms of a collective. */
enum operation {
    OP_SEND,
    OP_RECV,
    OP_SENDRECV,
    OP_PROBE,
    OP_BARRIER,
    OP_BCAST,
    OP_GATHER,
    OP_SCATTER,
    OP_ALLGATHER,
    OP_ALLTOALL,
    OP_REDUCE,
    OP_ALLREDUCE,
    OP_REDUCE_SCATTER,
    OP_SCAN,
    OP_EXSCAN,
    OP_NEIGHBOR_ALLGATHER,
    OP_NEIGHBOR_ALLTOALL,
    OP_COMM_MAKE,
    OP_COMM_FREE,
    OP_COMPLETE, /* every wait and test */
    OP_FINALIZE,
    OP_LOCAL /* makes or frees a datatype, say; never shown to the observer */
};

enum call_trait {
    NONBLOCKING = 1 << 0, /* starts a request */
    PERSISTENT = 1 << 1,  /* MPI_Send_init and the like, and each start of such a request */
    SYNCHRONOUS = 1 << 2,
    BUFFERED = 1 << 3,
    READY = 1 << 4,
    MATCHED = 1 << 5,   /* MPI_Mprobe, MPI_Improbe, MPI_Mrecv, MPI_Imrecv */
    POLLS = 1 << 6,     /* returns at once, perhaps with nothing: the tests, MPI_Iprobe */
    REPLACES = 1 << 7,  /* MPI_Sendrecv_replace */
    WAITS_ANY = 1 << 8, /* a wait or test that one of its requests satisfies */
    SUBGROUP = 1 << 9   /* MPI_Comm_create_group: not collective over all of `comm` */
};

/* A row of calls.def. */
struct call_kind {
    const char *name; /* "MPI_Isend" */
    enum operation operation;
    unsigned traits;
};

/* `count` elements of `type` at `address`, which is MPI_BOTTOM for a type of absolute addresses. */
struct part {
    uintptr_t address;
    int64_t count;
    struct datatype *type; /* never NULL; MPI_BYTE's for an empty part with no valid type */
};

/* One side's arguments as the program gave them. */
struct buffer_arguments {
    const void *address;
    const int *counts;
    const void *displacements;
    const MPI_Datatype *types;
    MPI_Datatype type;
    int count;
    enum { ONE_COUNT, COUNTS, ELEMENT_DISPLACEMENTS, BYTE_DISPLACEMENTS, AINT_DISPLACEMENTS } form;
};

/* What this rank sends or receives. A side that MPI ignores here has no parts: a broadcast's root
 * only sends, the others only receive, and MPI_PROC_NULL gets nothing. A side that is divided among
 * ranks or neighbours has a part for each, in order. With MPI_IN_PLACE, the parts say where the
 * data really is. */
struct buffer {
    struct part *parts;
    int part_count;
    bool in_place;
    struct part only; /* the storage of a single part */
    struct buffer_arguments given;
};

static inline int64_t displacement_of(const struct buffer_arguments *given, int index)
{
    if (given->form == AINT_DISPLACEMENTS)
        return ((const MPI_Aint *)given->displacements)[index];
    return ((const int *)given->displacements)[index];
}

struct call {
    const struct call_kind *kind;
    struct communicator *comm; /* NULL for OP_COMPLETE and for MPI_MESSAGE_NO_PROC */
    int dest, send_tag;
    int source, receive_tag; /* of a probe too; for a matched receive, those of its message */
    int root;                /* MPI_ROOT or MPI_PROC_NULL in an intercommunicator's root group */
    MPI_Op op;
    struct buffer send, receive;

    /* After a blocking receive or a probe, its status, even if the program ignores it. */
    MPI_Status *status;
    /* OP_COMPLETE: the handles as they were on entry. See request_find. */
    const MPI_Request *requests;
    int request_count;
    /* After OP_COMM_MAKE: the new communicator, or NULL if this rank has none. That of
     * MPI_Comm_idup must not be given to MPI until its request completes. */
    struct communicator *made;

    /* The observer's own, at first zero. It travels from `before` to `after`, on to the request's
     * copy of the call, and from a matched probe to its receive. */
    uint64_t notes[4];

    bool from_library;       /* libmpislice made the call, and has checked it */
    bool shares_memory;      /* what it sends, a receive may change */
    uintptr_t caller;        /* the return address */
    uintptr_t stack_pointer; /* the caller's */
    const struct site *site; /* read it through call_site */

    /* Arguments that only the wrappers need. */
    MPI_Comm comm_handle;
    MPI_Comm *new_comm;
    MPI_Datatype *new_type;
    MPI_Request *request;
    MPI_Message *message;
    int *flag;
    bool is_described; /* the arguments are valid, and `comm` and the parts are set */
};

static inline bool call_has(const struct call *call, unsigned traits)
{
    return (call->kind->traits & traits) != 0;
}

/* The program's own line for a call: never one of MPI, Boost or mpislice. Sites are never freed. */
struct site {
    unsigned index;       /* 0, 1, 2, ... in order of first use */
    const char *file;     /* NULL without debug information */
    int line;             /* or 0 */
    const char *function; /* or NULL */
    const char *module;   /* the binary's path, or NULL */
    uintptr_t offset;     /* of the return address in that binary */
    bool through_boost;   /* Boost.MPI made the call on that line's behalf */
    bool through_archive; /* and its data is a serialized archive, or the length of one */
};

/* Cached by return address. The first use for a call must be on its own thread, while it runs;
 * a request's copy of its call already has its site. */
const struct site *call_site(struct call *call);

/* The call that started a request which is still active, or NULL. */
struct call *request_find(MPI_Request handle);

#endif
