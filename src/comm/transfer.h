/* Checking and planning one send or one receive, in a slot that the caller then posts. */
#ifndef MPISLICE_COMM_TRANSFER_H
#define MPISLICE_COMM_TRANSFER_H

#include "comm/kept_plans.h"
#include "slice/tool.h"

ALWAYS_INLINE bool has_valid_tag(endpoint peer, bool has_wildcards)
{
    return is_tag(peer.tag) || (has_wildcards && peer.tag == MPI_ANY_TAG);
}

/* Either endpoint may be NULL. */
ALWAYS_INLINE void name_endpoints(call_header *header, const endpoint *dest, const endpoint *source)
{
    header->has = (dest ? HAS_DEST : 0) | (source ? HAS_SOURCE : 0);
    if (dest)
        header->dest = *dest;
    if (source)
        header->source = *source;
}

/* The communicator and the endpoints are checked later, and only if there is no kept plan. */
ALWAYS_INLINE bool enter_transfer(call *c, mps_site site, const char *name, const endpoint *dest,
                                  const endpoint *source)
{
    const bool has_entered = enter_call(c, site, name);
    name_endpoints(&c->header, dest, source);
    return has_entered;
}

ALWAYS_INLINE endpoint *peer_in(call_header *header, errand task)
{
    return (task & RECEIVES) ? &header->source : &header->dest;
}

ALWAYS_INLINE length_rule rule_of(errand task)
{
    return (task & MAY_FALL_SHORT) ? AT_MOST : EXACTLY;
}

ALWAYS_INLINE const char *name_of_request(errand task)
{
    return !(task & RECEIVES)        ? "mps_isend"
           : (task & MAY_FALL_SHORT) ? "mps_irecv_upto"
                                     : "mps_irecv";
}

/* What a receive that is planned without a `call` needs besides its layout and its wire. */
ALWAYS_INLINE void address_receive(pending *p, errand task, endpoint source, MPI_Comm comm)
{
    p->plan.rule = rule_of(task);
    p->plan.probes_first = false;
    p->comm = comm;
    p->header.source = source;
    p->header.name = name_of_request(task);
    p->header.has = HAS_SOURCE;
    p->planned_role = RECEIVING;
}

/* Lets a message describe the slice that a kept plan now serves. */
ALWAYS_INLINE void note_slice(pending *p, const mps_slice *s, int dims, errand task)
{
    if (!(task & COMPLETES_LATER)) {
        p->plan.layout.slice = s;
    } else if (task & RECEIVES) {
        p->slice.base = s->base;
        p->slice.name = s->name;
#pragma GCC unroll 4
        for (int d = 0; d < dims; d++)
            p->slice.start[d] = s->start[d];
    }
}

ALWAYS_INLINE bool still_holds(pending *p, const mps_slice *s, errand task, int line)
{
    return LIKELY(p->kept.doubt == NO_DOUBT) ||
           (p->kept.doubt == ONLY_THE_ROUTE && is_still_settled(p, task, line)) ||
           confirm_plan(p, s, task, line);
}

/* Like receives that are pending together have a plan each, which restarts only for its own tag. */
ALWAYS_INLINE pending **link_to_likeliest_plan(plan_key key, errand task, int tag)
{
    pending **link = bucket_of(key);
    if (IS_OPEN_MPI && is_posted_receive(task) && LIKELY(*link) &&
        UNLIKELY((*link)->header.source.tag != tag) && (*link)->next)
        bring_plan_to_front(link, key.digest, tag);
    return link;
}

ALWAYS_INLINE pending *take_likeliest_plan(plan_key key, const mps_slice *s, int dims, errand task,
                                           int tag, MPI_Comm comm)
{
    pending *p = LIKELY(*census_of(key))
                     ? take_if_alike(link_to_likeliest_plan(key, task, tag), key, s, dims, comm)
                     : NULL;
    if (LIKELY(p))
        note_slice(p, s, dims, task);
    return p;
}

ALWAYS_INLINE pending *recall_array(const mps_slice *s, int dims, errand task, int line, int peer,
                                    int tag, MPI_Comm comm)
{
    const plan_key key = key_of(s, dims, task, line, peer, comm);
    pending *p = take_likeliest_plan(key, s, dims, task, tag, comm);
    if (LIKELY(p))
        move_plan(p, s, dims);
    return p;
}

pending *recall_table(const mps_slice *s, errand task, int line, int peer, int tag, MPI_Comm comm);

/* A tool sees every call in full. */
ALWAYS_INLINE pending *recall_slice(const mps_slice *s, errand task, int line, endpoint peer,
                                    MPI_Comm comm)
{
    if (UNLIKELY(attached_tool.overruns) || !has_valid_tag(peer, task & RECEIVES))
        return NULL;
    return UNLIKELY(is_table(s)) ? recall_table(s, task, line, peer.rank, peer.tag, comm)
           : s->dims == 2        ? recall_array(s, 2, task, line, peer.rank, peer.tag, comm)
           : s->dims < 2         ? recall_array(s, 1, task, line, peer.rank, peer.tag, comm)
           : s->dims == 3        ? recall_array(s, 3, task, line, peer.rank, peer.tag, comm)
                                 : recall_array(s, 4, task, line, peer.rank, peer.tag, comm);
}

/* A slot with a kept plan, if one is at hand without a lock. */
ALWAYS_INLINE pending *recall_transfer(const mps_slice *s, errand task, int line, endpoint peer,
                                       MPI_Comm comm)
{
    pending *p = UNLIKELY(calls_are_concurrent) ? NULL : recall_slice(s, task, line, peer, comm);
    return LIKELY(p) && still_holds(p, s, task, line) ? p : NULL;
}

/* A slot with a plan, for a call that holds nothing; or NULL if the call is refused. */
pending *plan_transfer(call *c, const mps_slice *s, errand task, MPI_Comm comm);

/* The wire of a planned send, with the slice's elements in it. */
ALWAYS_INLINE const wire *loaded_wire(const pending *p)
{
    if (p->plan.wire.is_staged)
        p->plan.move(&p->plan.layout, p->plan.wire.buffer);
    return &p->plan.wire;
}

int post_receive_anew(pending *p, int tag);

ALWAYS_INLINE int post_receive(pending *p, int tag)
{
    if (LIKELY(p->is_persistent) && LIKELY(tag == p->header.source.tag))
        return MPI_Start(&p->raw);
    return post_receive_anew(p, tag);
}

#endif
