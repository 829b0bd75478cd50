#include "shim/describe.h"

#include "shim/check/arguments.h"
#include "shim/check/check.h"
#include "shim/memory.h"
#include "shim/message.h"

static void set_part_count(struct buffer *buffer, int count)
{
    buffer->parts = count > 1 ? allocate((size_t)count, sizeof *buffer->parts) : &buffer->only;
}

static void add_part(struct buffer *buffer, struct part part)
{
    datatype_retain(part.type);
    buffer->parts[buffer->part_count++] = part;
}

static inline void release_parts(struct buffer *buffer)
{
    for (int i = 0; i < buffer->part_count; i++)
        datatype_release(buffer->parts[i].type);
    if (buffer->parts && buffer->parts != &buffer->only)
        free(buffer->parts);
    buffer->parts = NULL;
    buffer->part_count = 0;
}

static inline bool whole(struct call *call, struct buffer *buffer)
{
    const struct buffer_arguments *given = &buffer->given;
    buffer->only.address = (uintptr_t)given->address;
    buffer->only.count = given->count;
    if (!check_not_in_place(call, buffer) || !check_count_and_type(call, buffer, -1, &buffer->only))
        return false;
    datatype_retain(buffer->only.type);
    buffer->parts = &buffer->only;
    buffer->part_count = 1;
    return true;
}

static bool divided(struct call *call, struct buffer *buffer, int count)
{
    const struct buffer_arguments *given = &buffer->given;
    if (!check_not_in_place(call, buffer) || !check_part_arrays(call, buffer, count))
        return false;
    bool has_counts = given->form != ONE_COUNT;
    uintptr_t start = (uintptr_t)given->address, next = start;
    set_part_count(buffer, count);
    for (int i = 0; i < count; i++) {
        struct part part = {next, has_counts ? given->counts[i] : given->count, NULL};
        if (!check_count_and_type(call, buffer, has_counts ? i : -1, &part))
            return false;
        uintptr_t extent = (uintptr_t)part.type->extent;
        if (given->form >= ELEMENT_DISPLACEMENTS)
            part.address = start + (uintptr_t)displacement_of(given, i) *
                                       (given->form == ELEMENT_DISPLACEMENTS ? extent : 1);
        next += (uintptr_t)part.count * extent;
        add_part(buffer, part);
    }
    return true;
}

/* Describes `buffer` as `count` of the other side's parts. */
static bool in_place(struct buffer *buffer, const struct part *parts, int count)
{
    buffer->in_place = true;
    set_part_count(buffer, count);
    for (int i = 0; i < count; i++)
        add_part(buffer, parts[i]);
    return true;
}

static bool asks_in_place(const struct call *call, const struct buffer *buffer)
{
    return buffer->given.address == MPI_IN_PLACE && !call->comm->is_inter;
}

static bool for_peer(struct call *call, struct buffer *buffer, int peer)
{
    if (!whole(call, buffer))
        return false;
    if (peer == MPI_PROC_NULL)
        release_parts(buffer);
    return true;
}

static bool describe_send(struct call *call)
{
    return check_destination(call) && for_peer(call, &call->send, call->dest);
}

static bool describe_receive(struct call *call)
{
    return (call_has(call, MATCHED) || check_source(call)) &&
           for_peer(call, &call->receive, call->source);
}

static bool is_root(const struct call *call)
{
    return call->root == (call->comm->is_inter ? MPI_ROOT : call->comm->rank);
}

/* A gather, a scatter or a reduction: `all` is the root's side, and `own` is everyone's. */
static bool describe_rooted(struct call *call, struct buffer *all, struct buffer *own)
{
    if (!is_root(call))
        return call->root == MPI_PROC_NULL || whole(call, own);
    bool reduces = call->kind->operation == OP_REDUCE;
    if (!(reduces ? whole(call, all) : divided(call, all, call->comm->peers)))
        return false;
    if (asks_in_place(call, own))
        return in_place(own, &all->parts[reduces ? 0 : call->comm->rank], 1);
    return call->comm->is_inter || whole(call, own);
}

static bool describe_broadcast(struct call *call)
{
    return call->root == MPI_PROC_NULL || whole(call, is_root(call) ? &call->send : &call->receive);
}

static bool describe_all_to_all(struct call *call)
{
    struct buffer *send = &call->send, *receive = &call->receive;
    int peers = call->comm->peers;
    if (!divided(call, receive, peers))
        return false;
    if (call->kind->operation == OP_ALLGATHER)
        return asks_in_place(call, send) ? in_place(send, &receive->parts[call->comm->rank], 1)
                                         : whole(call, send);
    return asks_in_place(call, send) ? in_place(send, receive->parts, peers)
                                     : divided(call, send, peers);
}

static void read_in_place(struct call *call)
{
    call->send.in_place = asks_in_place(call, &call->send);
    if (call->send.in_place)
        call->send.given.address = call->receive.given.address;
}

static bool describe_reduction(struct call *call)
{
    read_in_place(call);
    bool has_result = call->kind->operation != OP_EXSCAN || call->comm->rank != 0;
    return whole(call, &call->send) && (!has_result || whole(call, &call->receive));
}

static bool describe_reduce_scatter(struct call *call)
{
    read_in_place(call);
    if (!divided(call, &call->send, call->comm->size))
        return false;
    call->receive.given.count = (int)call->send.parts[call->comm->rank].count;
    return whole(call, &call->receive);
}

static bool for_neighbors(struct call *call, struct buffer *buffer, int degree)
{
    if (!divided(call, buffer, degree))
        return false;
    for (uint64_t absent = call->comm->absent_neighbors; absent; absent &= absent - 1)
        buffer->parts[__builtin_ctzll(absent)].count = 0;
    return true;
}

static bool describe_neighborhood(struct call *call)
{
    const struct communicator *comm = call->comm;
    if (!check_topology(call) || !for_neighbors(call, &call->receive, comm->in_degree))
        return false;
    if (call->kind->operation == OP_NEIGHBOR_ALLTOALL)
        return for_neighbors(call, &call->send, comm->out_degree);
    return comm->out_degree == 0 || whole(call, &call->send);
}

static bool describe_sides(struct call *call)
{
    switch (call->kind->operation) {
    case OP_SEND:
        return describe_send(call);
    case OP_RECV:
        return describe_receive(call);
    case OP_SENDRECV:
        return describe_send(call) && describe_receive(call);
    case OP_PROBE:
        return check_source(call);
    case OP_BCAST:
        return check_root(call) && describe_broadcast(call);
    case OP_GATHER:
        return check_root(call) && describe_rooted(call, &call->receive, &call->send);
    case OP_SCATTER:
        return check_root(call) && describe_rooted(call, &call->send, &call->receive);
    case OP_REDUCE:
        return check_root(call) && describe_rooted(call, &call->receive, &call->send) &&
               check_operation(call);
    case OP_ALLGATHER:
    case OP_ALLTOALL:
        return describe_all_to_all(call);
    case OP_ALLREDUCE:
    case OP_SCAN:
    case OP_EXSCAN:
        return describe_reduction(call) && check_operation(call);
    case OP_REDUCE_SCATTER:
        return describe_reduce_scatter(call) && check_operation(call);
    case OP_NEIGHBOR_ALLGATHER:
    case OP_NEIGHBOR_ALLTOALL:
        return describe_neighborhood(call);
    case OP_COMM_FREE:
        return check_freeable(call);
    default:
        return true;
    }
}

static bool find_communicator(struct call *call)
{
    if (call->kind->operation == OP_RECV && call_has(call, MATCHED))
        return check_message(call) && message_take(call);
    enum handle_state state;
    call->comm = communicator_find(call->comm_handle, &state);
    if (!call->comm)
        return refuse_handle(call, "communicator", state);
    communicator_retain(call->comm);
    return true;
}

bool describe(struct call *call)
{
    if (call->kind->operation == OP_LOCAL) {
        check_ingredients(call);
        return false;
    }
    call->is_described = find_communicator(call) && describe_sides(call) &&
                         check_addresses(call, &call->send) &&
                         check_addresses(call, &call->receive);
    if (!call->is_described)
        description_release(call);
    return call->is_described;
}

void description_release(struct call *call)
{
    release_parts(&call->send);
    release_parts(&call->receive);
    if (call->comm)
        communicator_release(call->comm);
    call->comm = NULL;
}

static void move_parts(struct buffer *to, struct buffer *from)
{
    if (from->parts == &from->only)
        to->parts = &to->only;
    from->parts = NULL;
    from->part_count = 0;
}

void description_move(struct call *to, struct call *from)
{
    *to = *from;
    move_parts(&to->send, &from->send);
    move_parts(&to->receive, &from->receive);
    from->comm = NULL;
}
