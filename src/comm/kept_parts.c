#include "comm/kept_parts.h"

#include "comm/transfer.h"

static bool may_have_elements(const mps_slice *s)
{
    return s->length[0] != 0 && (s->run_count > 0 || !(s->flags & MPS_HAS_RUNS_));
}

/* 0 for a call that has no list, or would take too many of the kept plans. */
static uint64_t digest_of_call(const mps_slice *out, const mps_slice *in, size_t n)
{
    enum { MOST_PARTS = MOST_KEPT_PLANS / 4 };
    uint64_t digest = 0;
    size_t parts = 0;
    bool has_a_list = false;
    for (size_t i = 0; i < 2 * n && parts <= MOST_PARTS; i++) {
        const mps_slice *s = i < n ? &out[i] : &in[i - n];
        if (!may_have_elements(s))
            continue;
        parts++;
        has_a_list |= has_listed_rows(s);
        digest = scrambled(digest + s->runs_fingerprint + (uint64_t)s->length[0] + i);
    }
    return has_a_list && parts <= MOST_PARTS ? digest : 0;
}

/* As many may take turns as a multigrid cycle has. More would leave the processor's cache. */
static bool is_recent(communicator *comm, uint64_t digest)
{
    for (int i = 0; i < RECENT_ALL_TO_ALLS; i++)
        if (comm->recent_all_to_alls[i] == digest)
            return true;
    comm->recent_all_to_alls[comm->all_to_alls_noted++ % RECENT_ALL_TO_ALLS] = digest;
    return false;
}

pending **take_plans_of_parts(call *c, const mps_slice *out, const mps_slice *in, size_t n)
{
    if (!out || !in || n != (size_t)c->comm->peers || attached_tool.overruns)
        return NULL;
    const uint64_t digest = digest_of_call(out, in, n);
    pending **plans =
        digest && is_recent(c->comm, digest) ? take(c, n, 2 * sizeof(pending *)) : NULL;
    for (size_t i = 0; plans && i < 2 * n; i++) {
        const mps_slice *s = i < n ? &out[i] : &in[i - n];
        plans[i] = may_have_elements(s) ? plan_for_no_peer(c, s, i < n ? SENDS : RECEIVES) : NULL;
    }
    return plans;
}

/* Backwards, so that like parts get the same plans again. */
void return_plans_of_parts(pending *const *plans, size_t n)
{
    for (size_t i = plans ? 2 * n : 0; i-- > 0;)
        if (plans[i])
            return_slot(plans[i]);
}

/* Each plan notes the search that it last passed, and where it then lay. */
static uintptr_t shift_since_search(const pending *p)
{
    return p->plan.layout.lowest - p->kept.search.lowest;
}

bool were_found_apart(pending *const *plans, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!plans[i] || !plans[i]->kept.search.number ||
            plans[i]->kept.search.number != plans[0]->kept.search.number ||
            shift_since_search(plans[i]) != shift_since_search(plans[0]))
            return false;
    return true;
}

void note_as_apart(pending *const *plans, size_t count)
{
    static _Atomic(uint64_t) searches;
    const uint64_t search = ++searches;
    for (size_t i = 0; i < count; i++) {
        if (plans[i]) {
            plans[i]->kept.search.number = search;
            plans[i]->kept.search.lowest = plans[i]->plan.layout.lowest;
        }
    }
}
