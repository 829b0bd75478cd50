/* Programs repeat their sends and receives. When a line repeats one, its slot keeps the plan. A
 * later slice that equals the checked one in all that the checker reads, but for its address, needs
 * no second check, layout, buffer or datatype. Nothing here refuses a call. */
#ifndef MPISLICE_COMM_KEPT_PLANS_H
#define MPISLICE_COMM_KEPT_PLANS_H

#include "comm/kept_slices.h"
#include "comm/request_table.h"
#include "comm/scramble.h"

/* Open plans, which open_plans.h describes, are kept even if all other places are taken. */
enum { MOST_KEPT_PLANS = 512, MOST_OPEN_PLANS = 64 };
enum { PLAN_BUCKET_BITS = 10, CENSUS_BITS = 12, FEW_RUNS = 8 };

/* What a call does with its slice: it sends or receives, and may do so in these ways. */
typedef unsigned errand;
enum { SENDS = 0, RECEIVES = 1, COMPLETES_LATER = 2, MAY_FALL_SHORT = 4, IN_A_PAIR = 8 };
/* These mark the keys of open plans, of all-to-alls and of halos. */
enum { OF_ANY_SHAPE = 16, WITH_ALL_PEERS = 32, OF_A_HALO = 64, ERRAND_BITS = 7 };

/* Threads may lose each other's writes to `clock` and `recent`. That only delays keeping. */
INTERNAL struct kept_plans {
    pending *idle[1 << PLAN_BUCKET_BITS];
    uint16_t census[1 << CENSUS_BITS]; /* how many are kept, by their digests */
    _Atomic(uint64_t) clock;           /* counts calls */
    atomic_size_t count;               /* of kept plans; it changes only under the lock */
    _Atomic(uint64_t) recent[1 << PLAN_BUCKET_BITS][2]; /* digests of calls that had no plan */
} kept_plans;

ALWAYS_INLINE uint64_t tick(uint64_t calls)
{
    const uint64_t now = atomic_load_explicit(&kept_plans.clock, memory_order_relaxed) + calls;
    atomic_store_explicit(&kept_plans.clock, now, memory_order_relaxed);
    return now;
}

ALWAYS_INLINE purpose purpose_of(errand task)
{
    return (task & RECEIVES) ? TO_WRITE : TO_READ;
}

ALWAYS_INLINE call_mode mode_of(errand task)
{
    return (task & COMPLETES_LATER) ? NONBLOCKING : (task & IN_A_PAIR) ? WITH_A_SEND : BLOCKING;
}

ALWAYS_INLINE bool is_posted_receive(errand task)
{
    return (task & RECEIVES) && (task & COMPLETES_LATER);
}

ALWAYS_INLINE uint64_t caller_of(errand task, int line, int peer)
{
    return (uint64_t)((unsigned)line << ERRAND_BITS | task) << 32 | (unsigned)peer;
}

ALWAYS_INLINE plan_key key_of(const mps_slice *s, int dims, errand task, int line, int peer,
                              MPI_Comm comm)
{
    const uint64_t caller = caller_of(task, line, peer);
    uint64_t sum = (uintptr_t)comm + (uintptr_t)s->datatype + s->runs_fingerprint;
#pragma GCC unroll 4
    for (int d = 0; d < dims; d++)
        sum = 9 * (sum + (uint64_t)s->length[d]) + (uint64_t)s->extent[d];
    return (plan_key){caller, scrambled(sum + caller)};
}

ALWAYS_INLINE size_t bucket_index_of(plan_key key)
{
    return key.digest >> (64 - PLAN_BUCKET_BITS);
}

ALWAYS_INLINE pending **bucket_of(plan_key key)
{
    return &kept_plans.idle[bucket_index_of(key)];
}

/* Asked first, since a look at another call's plan would miss the processor's cache. */
ALWAYS_INLINE uint16_t *census_of(plan_key key)
{
    return &kept_plans.census[key.digest >> (64 - CENSUS_BITS)];
}

/* Takes the idle plan at `link`, if it is that of a call like this one. It may still need moving
 * and confirming. */
ALWAYS_INLINE pending *take_if_alike(pending **link, plan_key key, const mps_slice *s, int dims,
                                     MPI_Comm comm)
{
    pending *p = *link;
    if (UNLIKELY(!p) || UNLIKELY(p->kept.key.caller != key.caller) || UNLIKELY(p->comm != comm) ||
        !is_alike(s, dims, &p->slice) || (p->kept.has_few_runs && !has_same_few_runs(s, &p->slice)))
        return NULL;
    *link = p->next;
    p->kept.last_use = tick(1);
    return p;
}

/* Moves a plan to the slice's address. Not for a table, whose base says nothing of its rows. */
ALWAYS_INLINE void move_plan(pending *p, const mps_slice *s, int dims)
{
    const uintptr_t shift = corner_of(s, dims) - p->kept.corner;
    p->kept.corner += shift;
    shift_layout(&p->plan.layout, shift);
    if (!p->plan.wire.is_staged)
        p->plan.wire.buffer = p->plan.layout.start;
}

/* Has a bucket start with the receive for this tag, unless that lies deep in it. The rest may
 * change their order. */
void bring_plan_to_front(pending **bucket, uint64_t digest, int tag);

/* Searches the whole bucket, and moves the plan that it finds. It is safe among threads. */
pending *take_idle_plan(plan_key key, const mps_slice *s, MPI_Comm comm);

/* For a plan that is not of one slice, and that its caller compares. It is safe among threads. */
pending *take_plan_by_key(plan_key key, MPI_Comm comm);

ALWAYS_INLINE bool is_still_settled(const pending *p, errand task, int line)
{
    return p->kept.is_settled &&
           has_as_many_exchanges(line, purpose_of(task), p->kept.route.exchanges,
                                 mode_of(task) == NONBLOCKING);
}

/* Compares a long list, asks again for the route, and moves a guard. A plan that no longer holds is
 * dropped. */
bool confirm_plan(pending *p, const mps_slice *s, errand task, int line);

/* For a call that has no plan. */
ALWAYS_INLINE bool is_among_recent(plan_key key)
{
    _Atomic(uint64_t) *const pair = kept_plans.recent[bucket_index_of(key)];
    return atomic_load_explicit(&pair[0], memory_order_relaxed) == key.digest ||
           atomic_load_explicit(&pair[1], memory_order_relaxed) == key.digest;
}

/* The same, but notes the call if it is new. */
ALWAYS_INLINE bool has_come_lately(plan_key key)
{
    if (is_among_recent(key))
        return true;
    _Atomic(uint64_t) *const pair = kept_plans.recent[bucket_index_of(key)];
    const uint64_t newer = atomic_load_explicit(&pair[0], memory_order_relaxed);
    atomic_store_explicit(&pair[1], newer, memory_order_relaxed);
    atomic_store_explicit(&pair[0], key.digest, memory_order_relaxed);
    return false;
}

/* Whether a call that has no plan has come before, and should have its plan kept. Once the plans
 * are all taken only one such call in 16 should, or shapes that recur by chance would churn them.
 * Asking again after a yes gives the same answer. */
ALWAYS_INLINE bool is_repeat(plan_key key)
{
    if (has_come_lately(key) &&
        (atomic_load_explicit(&kept_plans.count, memory_order_relaxed) < MOST_KEPT_PLANS ||
         scrambled(tick(0)) >> 60 == 0))
        return true;
    tick(1);
    return false;
}

/* A plan that has left the processor's cache costs more than a shortcut, as plans do when there are
 * `few_plans` or more that take turns. Not for use among threads. */
bool is_plan_likely_cached(plan_key key, size_t few_plans);

/* Keeps the plan that a call has just made in its slot, if it repeats, is of a kind to keep and has
 * room. The slot then has its own copy of the slice, and of its list. */
bool keep_plan(call *c, pending *p, plan_key key, errand task, endpoint peer);

/* Notes a call without a plan. From its line's third such call in a row, returns the clock at the
 * first; until then 0. */
uint64_t start_of_streak(plan_key key);

/* Finds room for a plan whose `kept.bytes` is set. Plans idle from before `since` may give way. */
bool start_keeping(pending *p, plan_key key, uint64_t since);

/* A collective plans in a call of its own, so that the slot gets what that holds, and a problem is
 * left for the collective to find. Both give the slot, or NULL. */
pending *start_own_call(const call *c, call *own);
pending *end_own_call(call *own, pending *p, bool is_planned);

/* Starting a persistent receive saves Open MPI as much time as the guard costs it. */
void make_persistent(pending *p);

/* Keeps the open plan of a receive that holds nothing. */
void keep_open_plan(pending *p, plan_key key, errand task);

/* Drops a plan that has long lain idle. Not for use among threads. */
bool drop_if_stale(pending *p);

/* Has a slot that is in use emptied when it ends, even if its plan was to be kept. */
void forget_plan(pending *p);

/* For a plan that has been taken, and turns out not to serve. */
static inline void drop_plan(pending *p)
{
    forget_plan(p);
    empty_slot(p);
}

/* A receive that failed may have left its request in any state, so its plan is not kept. */
ALWAYS_INLINE void return_slot_of_receive(pending *p, bool has_received)
{
    if (UNLIKELY(!has_received))
        forget_plan(p);
    return_slot(p);
}

/* Gives a kept receive another staged wire, unless it is in use. Not for use among threads. */
bool rewire_if_idle(pending *p, wire w);

/* For a communicator that is being freed. */
void forget_plans_of(MPI_Comm comm);

#endif
