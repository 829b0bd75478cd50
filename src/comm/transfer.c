#include "comm/transfer.h"

#include "comm/kept_tables.h"
#include "comm/send.h"
#include "slice/rows.h"

COLD static void explain_endpoint(call *c, endpoint peer, bool is_rank)
{
    text *t = begin_problem(&c->problem, MPS_KIND_ARGUMENT, is_rank ? MPI_ERR_RANK : MPI_ERR_TAG);
    if (is_rank)
        say(t, "there is no rank %d: the %s has ranks 0 to %d (%d in all)", peer.rank,
            c->comm->is_inter ? "remote group" : "communicator", c->comm->peers - 1,
            c->comm->peers);
    else
        say(t, "tag %d is outside 0 to %d", peer.tag, runtime.largest_tag);
}

ALWAYS_INLINE bool check_endpoint(call *c, endpoint peer, bool has_wildcards)
{
    const bool has_rank = has_peer(c->comm, peer.rank) || peer.rank == MPI_PROC_NULL ||
                          (has_wildcards && peer.rank == MPI_ANY_SOURCE);
    if (has_rank && has_valid_tag(peer, has_wildcards))
        return true;
    explain_endpoint(c, peer, !has_rank);
    return false;
}

static bool check_endpoints(call *c, MPI_Comm comm)
{
    const call_header *header = &c->header;
    return (c->comm = find_communicator(comm, &c->problem)) &&
           (!(header->has & HAS_DEST) || check_endpoint(c, header->dest, false)) &&
           (!(header->has & HAS_SOURCE) || check_endpoint(c, header->source, true));
}

/* Of a call's two slices, a problem names the one that has it. */
static bool check_transferred(call *c, const mps_slice *s, errand task, layout *l)
{
    return (task & IN_A_PAIR)
               ? check_argument(c, (task & RECEIVES) ? "in" : "out", s, purpose_of(task), l)
               : check(c, s, purpose_of(task), l);
}

/* Gives a receive what it will need of the slice after the call has returned. */
static bool outlive_call(call *c, pending *p, bool is_kept)
{
    layout *l = &p->plan.layout;
    if (!is_kept)
        p->slice = *l->slice;
    l->slice = &p->slice;
    return is_kept || !p->plan.wire.is_staged || !borrows_list(l) ||
           copy_list(&p->slice, l, &c->held.memory, &c->problem);
}

static bool plan_errand(call *c, pending *p, plan_key key, errand task, int peer)
{
    receive *r = &p->plan;
    r->rule = rule_of(task);
    r->serves_one_address = r->probes_first = false;
    if (is_small_block_better_in_place(&r->layout) && peer != MPI_PROC_NULL &&
        !is_own_message(c, purpose_of(task)) && is_among_recent(key))
        return ((task & RECEIVES) || check_committed(c, &r->layout)) &&
               plan_with_datatype(c, &r->layout, &r->wire);
    return (task & RECEIVES) ? plan_receive(c, r, peer, mode_of(task))
                             : plan_send(c, p, peer, mode_of(task), is_among_recent(key));
}

ALWAYS_INLINE pending *recall_table_of(const mps_slice *s, int dims, errand task, int line,
                                       int peer, int tag, MPI_Comm comm)
{
    const plan_key key = key_of_table(key_of(s, dims, task, line, peer, comm), s, dims);
    return take_likeliest_plan(key, s, dims, task, tag, comm);
}

pending *recall_table(const mps_slice *s, errand task, int line, int peer, int tag, MPI_Comm comm)
{
    return LIKELY(s->dims == 2)
               ? recall_table_of(s, 2, task, line, peer, tag, comm)
               : recall_table_of(s, dims_to_compare(s), task, line, peer, tag, comm);
}

NEVER_INLINE static pending *recall_among_threads(const mps_slice *s, errand task, int line,
                                                  endpoint peer, MPI_Comm comm)
{
    lock_caches();
    pending *p = recall_slice(s, task, line, peer, comm);
    unlock_caches();
    return p && still_holds(p, s, task, line) ? p : NULL;
}

static bool ends_an_exchange_on_trial(const pending *p, errand task)
{
    return UNLIKELY(p->plan.layout.bytes >= SMALL_BYTES) && is_posted_receive(task) &&
           p->planned_role == RECEIVING && may_end_a_trial(&p->plan.layout, p->plan.wire.is_staged);
}

static void take_first_turn(pending *p, bool is_kept)
{
    if (!is_kept)
        go_by_the_rule(&p->trial);
    begin_turn(&p->trial, &p->plan.layout, &p->plan.wire);
}

static pending *plan_anew(call *c, plan_key key, const mps_slice *s, errand task, endpoint peer)
{
    pending *p = new_slot(&c->problem);
    if (UNLIKELY(!p))
        return NULL;
    p->comm = c->comm->handle;
    p->header.name = c->header.name; /* not the whole header, which was only just stored */
    p->header.has = c->header.has;
    *peer_in(&p->header, task) = peer;
    p->planned_role = (task & RECEIVES) && peer.rank != MPI_PROC_NULL ? RECEIVING : SENDING;
    scratch_use_area(&c->held.memory, p->area, sizeof p->area);
    bool ok =
        check_transferred(c, s, task, &p->plan.layout) && plan_errand(c, p, key, task, peer.rank);
    const bool is_kept = ok && keep_plan(c, p, key, task, peer);
    ok = ok && (!is_posted_receive(task) || outlive_call(c, p, is_kept));
    if (ok && ends_an_exchange_on_trial(p, task))
        p->timing = NOTES_ARRIVAL;
    if (!is_kept && (!holds_nothing(&c->held) || p->timing != UNTIMED))
        p->home = NULL;
    move_holdings(&c->held, &p->held);
    hold_nothing(c);
    if (UNLIKELY(!ok)) {
        empty_slot(p);
        return NULL;
    }
    if (UNLIKELY(p->timing == ON_TRIAL))
        take_first_turn(p, is_kept);
    return p;
}

NEVER_INLINE static pending *find_or_plan(call *c, const mps_slice *s, errand task, MPI_Comm comm)
{
    if (!check_endpoints(c, comm))
        return NULL;
    const endpoint peer = *peer_in(&c->header, task);
    const int line = c->header.site.line;
    const plan_key key = key_of_slice(s, task, line, peer.rank, comm);
    const bool may_be_kept = !attached_tool.overruns && (calls_are_concurrent || *census_of(key));
    pending *p = may_be_kept ? take_idle_plan(key, s, comm) : NULL;
    if (!p || !still_holds(p, s, task, line))
        return plan_anew(c, key, s, task, peer);
    note_slice(p, s, MPS_MAX_DIMS, task);
    return p;
}

pending *plan_transfer(call *c, const mps_slice *s, errand task, MPI_Comm comm)
{
    pending *p = calls_are_concurrent ? recall_among_threads(s, task, c->header.site.line,
                                                             *peer_in(&c->header, task), comm)
                                      : NULL;
    return p ? p : find_or_plan(c, s, task, comm);
}

/* A plan gives up its request when its tag changes, and makes another once the tag has settled. */
static void follow_tag(pending *p, int tag)
{
    enum { SETTLED_AFTER = 16 };
    if (p->is_persistent)
        MPI_Request_free(&p->raw);
    p->is_persistent = false;
    if (tag != p->header.source.tag)
        p->posts_until_restart = SETTLED_AFTER;
    else if (--p->posts_until_restart == 0)
        make_persistent(p);
}

int post_receive_anew(pending *p, int tag)
{
    if (p->is_persistent || p->posts_until_restart)
        follow_tag(p, tag);
    p->header.source.tag = tag;
    const wire *w = &p->plan.wire;
    return p->is_persistent ? MPI_Start(&p->raw)
                            : MPI_Irecv(w->buffer, w->count, w->type, p->header.source.rank, tag,
                                        p->comm, &p->raw);
}
