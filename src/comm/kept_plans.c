#include "comm/kept_plans.h"

#include "comm/kept_tables.h"
#include "comm/patience.h"
#include "comm/small_fence.h"
#include "slice/rows.h"
#include "slice/strip.h"

/* A plan gives way only once it has lain idle for this many calls, or for all of a large newcomer's
 * streak. One that has given way, and returns, displaces only those that lay idle all the while. So
 * a program that has more plans than fit goes on using those that do. */
enum { STALE_AFTER = 4 * MOST_KEPT_PLANS };

enum { MOST_KEPT_BYTES = 128 << 20 };

struct kept_plans kept_plans;
static pending *all_kept[MOST_KEPT_PLANS + MOST_OPEN_PLANS];
static size_t kept_bytes, hand;
static uint64_t ever_kept;

enum { LONGEST_STREAK = 3, LINE_BITS = 8 };

static size_t line_index_of(plan_key key)
{
    return scrambled(key.caller) >> (64 - LINE_BITS);
}

/* How many times running this line has just asked the same for this peer. */
static unsigned streak_of(plan_key key)
{
    static _Atomic(uint64_t)
        last[1 << LINE_BITS]; /* a digest, with the streak in its lowest bits */
    _Atomic(uint64_t) *const noted = &last[line_index_of(key)];
    const uint64_t digest = key.digest & ~(uint64_t)LONGEST_STREAK;
    const uint64_t before = atomic_load_explicit(noted, memory_order_relaxed) ^ digest;
    const unsigned streak =
        before > LONGEST_STREAK ? 0 : (unsigned)before + (before < LONGEST_STREAK);
    atomic_store_explicit(noted, digest | streak, memory_order_relaxed);
    return streak;
}

/* The clock at the start of a streak that has lasted for three calls, or else 0. */
static uint64_t steady_since(plan_key key, unsigned streak)
{
    static _Atomic(uint64_t) starts[1 << LINE_BITS];
    _Atomic(uint64_t) *const start = &starts[line_index_of(key)];
    if (streak == 0)
        atomic_store_explicit(start, tick(0), memory_order_relaxed);
    return streak > 1 ? atomic_load_explicit(start, memory_order_relaxed) : 0;
}

uint64_t start_of_streak(plan_key key)
{
    return steady_since(key, streak_of(key));
}

bool is_plan_likely_cached(plan_key key, size_t few_plans)
{
    return kept_plans.count < few_plans || streak_of(key) == LONGEST_STREAK;
}

/* A guard has room for several elements, however few the slice has. One for a datatype without any
 * data is built from bytes, and would not keep MPI from giving that datatype's handle to another.
 */
static bool is_unusually_empty(const layout *l)
{
    const mps_slice *s = l->slice;
    return l->element.wire_size == 0 ||
           (l->count == 0 && (is_table(s) || s->run_count > 0 || l->element.size >= SMALL_BYTES));
}

/* Plans that take turns at a line are better off sharing one buffer, which stays in the cache,
 * unless their lists are dear to prepare. So are tables whose rows are evenly spaced. A larger
 * buffer of its own costs a plan more in cache misses than keeping it saves. That comes sooner
 * under UCX, where the peer reads the buffer itself and so takes it into its cache. */
static bool may_keep_a_buffer(const layout *l, unsigned streak)
{
    if (l->bytes < SMALL_BYTES || is_kept_for_its_runs(l, streak <= 1))
        return true;
    const bool is_under_ucx =
        IS_OPEN_MPI ? !runtime.overruns_receives : runtime.ucx_copies_messages;
    return l->bytes <= (is_under_ucx ? 8 << 10 : 64 << 10) && streak > 1 &&
           (l->pieces || !is_table(l->slice));
}

static bool is_keepable(const call *c, const receive *plan, plan_key key, errand task,
                        unsigned streak)
{
    const int line = c->header.site.line;
    const layout *l = &plan->layout;
    if (is_unusually_empty(l) || !is_running() || attached_tool.overruns ||
        (is_table(l->slice) && !is_table_keepable(key, l->slice)))
        return false;
    if (plan->wire.is_staged)
        return may_keep_a_buffer(l, streak) &&
               ((task & RECEIVES) || is_own_message(c, TO_READ) ||
                !awaits_a_trial(l, mode_of(task), line)) &&
               (!l->pieces || is_likely_to_pay(FOR_A_PLAN, line, key.digest));
    /* A plan's list lies in its datatype, which follow_with_spare replaces. */
    return !plan->serves_one_address || !l->pieces;
}

/* What must stay the same for a streak to go on. Tables of one shape share one, as arrays do. */
static plan_key key_of_streak(const call *c, const pending *p, plan_key key, errand task, int peer)
{
    const mps_slice *s = p->plan.layout.slice;
    return is_table(s) ? key_of(s, dims_to_compare(s), task, c->header.site.line, peer, p->comm)
                       : key;
}

typedef struct {
    uint64_t digest, last_use;
} eviction;

/* Has the key's digest if its plan has had to give way lately. */
static eviction *eviction_of(plan_key key)
{
    static eviction evictions[1 << PLAN_BUCKET_BITS];
    return &evictions[bucket_index_of(key)];
}

/* The next six run under the lock. */
static void add_to_kept(pending *p, plan_key key)
{
    p->kept.key = key;
    p->kept.place = &all_kept[kept_plans.count++];
    *p->kept.place = p;
    kept_bytes += p->kept.bytes;
    p->home = bucket_of(key);
    ++*census_of(key);
    p->kept.last_use = tick(0);
    p->kept.serial = ++ever_kept;
}

static void stop_keeping(pending *p)
{
    if (p->kept.place) {
        pending *last = all_kept[--kept_plans.count];
        *p->kept.place = last;
        last->kept.place = p->kept.place;
        kept_bytes -= p->kept.bytes;
        --*census_of(p->kept.key);
    }
    p->kept.place = NULL;
    p->home = NULL;
}

/* False if the plan is in use. */
static bool move_if_idle(pending *p, pending **list)
{
    for (pending **link = p->home; *link; link = &(*link)->next) {
        if (*link == p) {
            *link = p->next;
            p->next = *list;
            *list = p;
            return true;
        }
    }
    return false;
}

static bool has_room(size_t bytes)
{
    return kept_plans.count < MOST_KEPT_PLANS && kept_bytes + bytes <= MOST_KEPT_BYTES;
}

/* Whether the plans that have lain idle since then weigh enough to make room. */
static bool are_enough_idle(size_t bytes, uint64_t since)
{
    size_t total = kept_bytes + bytes;
    for (size_t i = 0; i < kept_plans.count && total > MOST_KEPT_BYTES; i++)
        total -= all_kept[i]->kept.last_use < since ? all_kept[i]->kept.bytes : 0;
    return total <= MOST_KEPT_BYTES;
}

/* Looks for stale plans among a few. A large newcomer looks at more. */
static bool make_room(size_t bytes, uint64_t since, pending **dropped)
{
    const size_t effort = 2 + bytes / 2048;
    const uint64_t now = tick(2);
    if (since && !are_enough_idle(bytes, since))
        since = 0;
    for (size_t i = 0; i < effort && i < MOST_KEPT_PLANS; i++) {
        if (has_room(bytes) || kept_plans.count == 0)
            break;
        pending *old = all_kept[hand++ % kept_plans.count];
        const uint64_t last_use = old->kept.last_use;
        if ((now > last_use + STALE_AFTER || last_use < since) && move_if_idle(old, dropped)) {
            *eviction_of(old->kept.key) = (eviction){old->kept.key.digest, last_use};
            stop_keeping(old);
        }
    }
    return has_room(bytes);
}

/* Without the lock, as MPI may call the user while it frees a datatype. */
static void empty_all(pending *list)
{
    while (list) {
        pending *p = list;
        list = p->next;
        empty_slot(p);
    }
}

bool start_keeping(pending *p, plan_key key, uint64_t since)
{
    pending *dropped = NULL;
    lock_caches();
    const eviction *earlier = eviction_of(key);
    if (earlier->digest == key.digest && earlier->last_use < since)
        since = earlier->last_use;
    const bool is_kept = make_room(p->kept.bytes, since, &dropped);
    if (is_kept)
        add_to_kept(p, key);
    unlock_caches();
    empty_all(dropped);
    return is_kept;
}

pending *start_own_call(const call *c, call *own)
{
    pending *p = new_slot(&own->problem);
    if (!p)
        return NULL;
    p->comm = c->comm->handle;
    p->home = NULL;
    own->header = c->header;
    own->comm = c->comm;
    hold_nothing(own);
    scratch_use_area(&own->held.memory, p->area, sizeof p->area);
    return p;
}

pending *end_own_call(call *own, pending *p, bool is_planned)
{
    move_holdings(&own->held, &p->held);
    if (is_planned)
        return p;
    empty_slot(p);
    return NULL;
}

void forget_plan(pending *p)
{
    lock_caches();
    stop_keeping(p);
    unlock_caches();
}

/* Requests mostly end in the order of their posting, which leaves their plans listed backwards. So
 * the plans that were passed over are turned round, and the next calls need not search. */
void bring_plan_to_front(pending **bucket, uint64_t digest, int tag)
{
    enum { MOST_TRIED = 32 };
    pending *wanted = *bucket;
    for (int tried = 1; wanted->header.source.tag != tag || wanted->kept.key.digest != digest;
         tried++)
        if (tried == MOST_TRIED || !(wanted = wanted->next))
            return;
    pending *turned = wanted->next;
    for (pending *p = *bucket, *next; turned != wanted; turned = p, p = next) {
        next = p->next;
        p->next = turned;
    }
    *bucket = wanted;
}

pending *take_idle_plan(plan_key key, const mps_slice *s, MPI_Comm comm)
{
    pending *p = NULL;
    lock_caches();
    for (pending **link = bucket_of(key); *link; link = &(*link)->next)
        if ((*link)->kept.key.digest == key.digest &&
            (p = take_if_alike(link, key, s, MPS_MAX_DIMS, comm)))
            break;
    unlock_caches();
    if (p && !is_table(s))
        move_plan(p, s, MPS_MAX_DIMS);
    return p;
}

pending *take_plan_by_key(plan_key key, MPI_Comm comm)
{
    lock_caches();
    pending **link = bucket_of(key), *p;
    while ((p = *link) && (p->kept.key.digest != key.digest || p->kept.key.caller != key.caller ||
                           p->comm != comm))
        link = &p->next;
    if (p) {
        *link = p->next;
        p->kept.last_use = tick(1);
    }
    unlock_caches();
    return p;
}

static bool has_same_list(pending *p, const mps_slice *s)
{
    return (p->kept.has_few_runs || has_same_runs(s, &p->slice, p->kept.abridged)) &&
           (!is_table(s) || confirm_table(p->kept.table, p->kept.key, s));
}

/* A list goes on asking until its line has heard that it paid. */
static bool has_same_route(pending *p, errand task, int line)
{
    const layout *l = &p->plan.layout;
    const bool is_staged = p->plan.wire.is_staged;
    if (!p->kept.is_routed || is_still_settled(p, task, line))
        return true;
    if (is_large_slice_better_packed(line, l, purpose_of(task), mode_of(task), &p->kept.route) !=
        is_staged)
        return false;
    if (mode_of(task) == NONBLOCKING)
        count_request();
    p->kept.is_settled = p->kept.route.is_made && p->kept.route.packs == is_staged &&
                         (!l->pieces || p->kept.uses >= FOR_A_DATATYPE);
    return true;
}

static bool takes_next_turn(pending *p, errand task, int line)
{
    if (!goes_on_trying(&p->trial, &p->plan.layout, mode_of(task), line))
        return false;
    begin_turn(&p->trial, &p->plan.layout, &p->plan.wire);
    return true;
}

/* A plan that has moved takes the datatype whose spare element suits its new address. */
static bool follow_with_spare(pending *p)
{
    receive *r = &p->plan;
    if (!p->kept.only_start || p->kept.only_start == r->layout.start)
        return true;
    call c;
    hold_nothing(&c);
    library_call_depth++;
    const bool has_followed = plan_with_spare(&c, &r->layout, false, &r->wire);
    return_types(&p->held);
    move_types(&c.held, &p->held);
    leave_call();
    p->kept.only_start = r->layout.start;
    return has_followed;
}

bool confirm_plan(pending *p, const mps_slice *s, errand task, int line)
{
    if (UNLIKELY(++p->kept.uses == FOR_A_PLAN))
        note_that_it_paid(FOR_A_PLAN, line);
    if (UNLIKELY(p->kept.uses == FOR_A_DATATYPE) && p->kept.route.has_datatype)
        note_that_it_paid(FOR_A_DATATYPE, line);
    if (has_same_list(p, s) && follow_with_spare(p) &&
        (p->timing == ON_TRIAL ? takes_next_turn(p, task, line) : has_same_route(p, task, line)))
        return true;
    drop_plan(p);
    return false;
}

void forget_plans_of(MPI_Comm comm)
{
    pending *dropped = NULL;
    lock_caches();
    for (size_t i = kept_plans.count; i-- > 0;) {
        pending *p = all_kept[i];
        if (p->comm == comm) {
            move_if_idle(p, &dropped);
            stop_keeping(p);
        }
    }
    unlock_caches();
    empty_all(dropped);
}

/* The only datatype held so far is that of the wire. If it was built from the whole list, it has a
 * copy of it already. */
static bool own_the_list(call *c, pending *p)
{
    layout *l = &p->plan.layout;
    mps_slice *s = &p->slice;
    if (is_table(s) && !(p->kept.table = remember_table(c, l)))
        return false;
    if (s->run_count == 0)
        return true;
    if (p->plan.wire.is_staged || c->held.type_count == 0 || l->pieces != s->runs ||
        l->piece_count != s->run_count)
        return copy_list(s, l, &c->held.memory, &c->problem);
    s->runs = l->pieces = blocks_of(c->held.types[0]);
    return true;
}

static void arrange_for_copying(call *c, receive *plan, errand task)
{
    layout *l = &plan->layout;
    if (!l->pieces || !plan->wire.is_staged)
        return;
    const direction way = (task & RECEIVES) ? UNPACKING : PACKING;
    const bool has_usual_mover = plan->move == mover_for(l, way);
    arrange_pieces(c, l);
    if (has_usual_mover)
        plan->move = mover_for(l, way);
}

void make_persistent(pending *p)
{
    const wire *w = &p->plan.wire;
    const endpoint source = p->header.source;
    p->is_persistent = MPI_Recv_init(w->buffer, w->count, w->type, source.rank, source.tag, p->comm,
                                     &p->raw) == MPI_SUCCESS;
}

bool rewire_if_idle(pending *p, wire w)
{
    pending *taken = NULL;
    if (!p->kept.place || !move_if_idle(p, &taken))
        return false;
    p->plan.wire = w;
    if (p->is_persistent) {
        MPI_Request_free(&p->raw);
        make_persistent(p);
    }
    return_slot(p);
    return true;
}

void keep_open_plan(pending *p, plan_key key, errand task)
{
    p->kept.bytes = 0;
    add_to_kept(p, key);
    if (task & (COMPLETES_LATER | IN_A_PAIR))
        make_persistent(p);
}

bool drop_if_stale(pending *p)
{
    pending *dropped = NULL;
    if (!p->kept.place || tick(0) <= p->kept.last_use + STALE_AFTER || !move_if_idle(p, &dropped))
        return false;
    stop_keeping(p);
    empty_slot(p);
    return true;
}

bool keep_plan(call *c, pending *p, plan_key key, errand task, endpoint peer)
{
    const layout *l = &p->plan.layout;
    const mps_slice *s = l->slice;
    /* A large call comes too seldom to wait for its one chance in 16. */
    const bool is_large = l->bytes >= SMALL_BYTES;
    const plan_key shape = is_large ? key_of_streak(c, p, key, task, peer.rank) : key;
    const unsigned streak = is_large ? streak_of(shape) : 0;
    const uint64_t since = is_large ? steady_since(shape, streak) : 0;
    if (streak < LONGEST_STREAK && !is_repeat(key))
        return false;
    tick(1);
    /* A table's streak is that of its shape, so it must also have come before itself. */
    if ((is_table(s) && !has_come_lately(key)) || !is_keepable(c, &p->plan, key, task, streak))
        return false;
    const bool is_staged = p->plan.wire.is_staged;
    p->slice = slice_to_keep(l);
    p->kept.bytes =
        weight_of_element(&l->element) + weight_of_list(l) + scratch_capacity(&c->held.memory);
    p->kept.corner = corner_of(s, MPS_MAX_DIMS);
    const bool is_own = is_own_message(c, purpose_of(task));
    p->kept.is_routed = !is_contiguous(l) && routing_of(l) == BY_THE_RULE &&
                        peer.rank != MPI_PROC_NULL &&
                        !has_lasting_route(l, purpose_of(task), mode_of(task), is_own, is_staged);
    p->kept.route = (ruling){.has_buffer = is_staged, .has_datatype = !is_staged, .is_own = is_own};
    p->kept.uses = 1;
    p->kept.is_settled = false;
    p->kept.has_few_runs = (s->flags & MPS_HAS_RUNS_) && s->run_count <= FEW_RUNS;
    p->kept.only_start = p->plan.serves_one_address ? l->start : NULL;
    const bool has_more = p->kept.only_start || s->run_count > FEW_RUNS || is_table(s);
    p->kept.doubt = has_more ? MORE_THAN_THE_ROUTE : p->kept.is_routed ? ONLY_THE_ROUTE : NO_DOUBT;
    if (!start_keeping(p, key, since))
        return false;
    arrange_for_copying(c, &p->plan, task);
    if (!own_the_list(c, p) || (c->held.type_count == 0 && !hold_the_element(c, l))) {
        forget_plan(p);
        return false;
    }
    if ((task & RECEIVES) && l->bytes <= MOST_EAGER_BYTES && is_staged)
        fence_small_receive(c, p, peer.rank);
    p->kept.abridged = abridge_runs(p->slice.runs, s->run_count, &c->held.memory, &c->problem);
    scratch_keep(&c->held.memory);
    if ((task & RECEIVES) && (task & (COMPLETES_LATER | IN_A_PAIR)) && is_staged &&
        !p->plan.probes_first && runtime.overruns_receives)
        make_persistent(p);
    return true;
}
