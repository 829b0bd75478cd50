#include "shim/record/posts.h"

#include "shim/data_hash.h"
#include "shim/options.h"
#include "shim/record/definitions.h"
#include "shim/record/stream.h"

static uint64_t bytes_of(const struct part *part)
{
    return (uint64_t)part->count * (uint64_t)part->type->size;
}

/* A timeout alone needs no hashes. */
static uint64_t hash_of(const struct part *part)
{
    return run_options.record ? hash_part(part) : NO_HASH;
}

static uint64_t age_of(uint64_t note)
{
    return live->posts - note;
}

static void record_send(struct call *call, uint32_t site)
{
    const struct part *part = call->send.parts;
    if (stream_is_open())
        PUT(RECORD_SEND, site, comm_number(call->comm), (uint64_t)call->dest,
            (uint64_t)call->send_tag, type_number(call, part->type), bytes_of(part), hash_of(part));
    call->notes[NOTE_OUTGOING] = ++live->posts;
}

static void record_receive(struct call *call, uint32_t site)
{
    const struct part *part = call->kind->operation == OP_PROBE ? NULL : call->receive.parts;
    if (stream_is_open())
        PUT(RECORD_RECEIVE, site, comm_number(call->comm), or_any(call->source, MPI_ANY_SOURCE),
            or_any(call->receive_tag, MPI_ANY_TAG), part ? type_number(call, part->type) : 0,
            part ? bytes_of(part) : 0);
    call->notes[NOTE_INCOMING] = ++live->posts;
}

/* The probe has already taken the message off its queue, so it stands as the post. */
static void record_take(struct call *call, uint32_t site)
{
    const struct part *part = call->receive.parts;
    if (stream_is_open() && call->notes[NOTE_INCOMING])
        PUT(RECORD_TAKE, site, age_of(call->notes[NOTE_INCOMING]), type_number(call, part->type),
            bytes_of(part));
    call->notes[NOTE_INCOMING] = 0;
}

static bool is_reduction(const struct call *call)
{
    return call->kind->operation >= OP_REDUCE && call->kind->operation <= OP_EXSCAN;
}

static enum reduction reduction_of(const struct call *call)
{
    if (!is_reduction(call) || call->send.part_count + call->receive.part_count == 0)
        return REDUCTION_NONE;
#define RETURN_IF_SAME(name)                                                                       \
    if (call->op == MPI_##name)                                                                    \
        return REDUCTION_##name;
    EACH_REDUCTION(RETURN_IF_SAME)
    return REDUCTION_USER;
}

static uint64_t root_of(const struct call *call)
{
    enum operation operation = call->kind->operation;
    if (operation != OP_BCAST && operation != OP_GATHER && operation != OP_SCATTER &&
        operation != OP_REDUCE)
        return ROOT_NONE;
    if (call->root == MPI_ROOT)
        return ROOT_HERE;
    return call->root == MPI_PROC_NULL ? ROOT_BESIDE : ROOT_RANK_0 + (uint64_t)call->root;
}

static void record_parts(const struct call *call)
{
    for (int i = 0; i < call->send.part_count; i++) {
        const struct part *part = &call->send.parts[i];
        PUT(RECORD_PART_OUT, type_number(call, part->type), bytes_of(part), hash_of(part));
    }
    const struct part *parts = call->receive.parts;
    for (int first = 0, end; first < call->receive.part_count; first = end) {
        for (end = first + 1; end < call->receive.part_count; end++)
            if (parts[end].type != parts[first].type || parts[end].count != parts[first].count)
                break;
        PUT(RECORD_PARTS_IN, type_number(call, parts[first].type), bytes_of(&parts[first]),
            (uint64_t)(end - first));
    }
}

static void record_collective(struct call *call, uint32_t site)
{
    if (stream_is_open()) {
        uint32_t comm = comm_number(call->comm);
        record_parts(call);
        PUT(RECORD_COLLECTIVE, site, comm, root_of(call), reduction_of(call));
    }
    call->notes[NOTE_OUTGOING] = ++live->posts;
}

void record_posts(struct call *call, uint32_t site)
{
    enum operation operation = call->kind->operation;
    if (operation == OP_RECV && call_has(call, MATCHED)) {
        record_take(call, site);
        return;
    }
    call->notes[NOTE_OUTGOING] = call->notes[NOTE_INCOMING] = 0;
    if (operation <= OP_PROBE) {
        if ((operation == OP_SEND || operation == OP_SENDRECV) && call->dest != MPI_PROC_NULL)
            record_send(call, site);
        if (operation != OP_SEND && call->source != MPI_PROC_NULL)
            record_receive(call, site);
    } else if (operation <= OP_COMM_MAKE && !call_has(call, SUBGROUP)) {
        record_collective(call, site);
    }
}

/* Other collectives only move data, which was hashed where it came from. */
static bool has_result(const struct call *call)
{
    bool is_undefined = call->kind->operation == OP_EXSCAN && call->comm->rank == 0;
    return is_reduction(call) && call->receive.part_count == 1 && !is_undefined;
}

static uint64_t bytes_in(const MPI_Status *status)
{
    int few = MPI_UNDEFINED;
    PMPI_Get_count(status, MPI_BYTE, &few); /* the quicker of the two */
    if (few != MPI_UNDEFINED)
        return (uint64_t)few;
    MPI_Count many = 0;
    PMPI_Get_elements_x(status, MPI_BYTE, &many);
    return (uint64_t)many;
}

static void record_received(const struct call *call, const MPI_Status *status,
                            enum completion completion)
{
    uint64_t age = age_of(call->notes[NOTE_INCOMING]);
#ifdef MPICH /* 4.0 does not set the status of MPI_Isendrecv */
    if (call->kind->operation == OP_SENDRECV && call_has(call, NONBLOCKING))
        status = NULL;
#endif
    /* A call that failed may have left its status unset. */
    if (completion > COMPLETION_FAILED || !status || status->MPI_SOURCE < 0 ||
        status->MPI_SOURCE >= call->comm->peers || status->MPI_TAG < 0) {
        PUT(RECORD_DONE, age, completion);
        return;
    }
    if (completion == COMPLETION_AWAITED && call->notes[NOTE_CHOSEN])
        completion = COMPLETION_CHOSEN;
    PUT(RECORD_RECEIVED, age, completion, (uint64_t)status->MPI_SOURCE, (uint64_t)status->MPI_TAG,
        bytes_in(status));
}

void record_completion(struct call *call, const MPI_Status *status, enum completion completion)
{
    if (!stream_is_open())
        return;
    uint64_t outgoing = call->notes[NOTE_OUTGOING];
    if (outgoing && completion <= COMPLETION_CHOSEN && has_result(call))
        PUT(RECORD_REDUCED, age_of(outgoing), completion, hash_of(call->receive.parts));
    else if (outgoing)
        PUT(RECORD_DONE, age_of(outgoing), completion);
    if (call->notes[NOTE_INCOMING])
        record_received(call, status, completion);
}
