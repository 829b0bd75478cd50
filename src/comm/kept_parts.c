#include "comm/kept_parts.h"

#include "comm/kept_tables.h"
#include "slice/members.h"

typedef struct kept_part {
    mps_slice slice;
    uintptr_t corner;
    const abridged_runs *abridged;
    const kept_table *table;
} kept_part;

typedef struct {
    uint64_t digest; /* the same from any line */
    bool has_a_list;
} summary;

static summary summary_of(const call *c, const mps_slice *out, const mps_slice *in)
{
    summary all = {0, false};
    for (errand task = SENDS; task <= RECEIVES; task++) {
        const mps_slice *s = task == SENDS ? out : in;
        for (int peer = 0; peer < c->comm->peers; peer++, s++) {
            if (is_none(s))
                continue;
            all.digest = scrambled(all.digest + s->element + ((unsigned)s->flags << CHAR_BIT)) +
                         key_of_slice(s, task, 0, peer, c->comm->handle).digest;
            all.has_a_list |= has_listed_rows(s);
        }
    }
    return all;
}

/* ---- Knowing a call again ---- */

/* How far the parts have moved since the last call. */
typedef struct {
    uintptr_t in_any, in_all; /* the bits of their shifts; equal if the shifts are */
} shifts;

/* It may be the one that gives MPI a datatype. */
static bool is_still_empty(call *c, const mps_slice *s, purpose use, layout *l)
{
    MPI_Datatype before = l->element.datatype;
    if (is_none(s))
        return before == MPI_BYTE;
    return check(c, s, use, l) && l->count == 0 && l->element.datatype == before;
}

static bool follow_part(const mps_slice *s, kept_part *kept, plan_key key, layout *l, shifts *moved)
{
    const int dims = dims_to_compare(s);
    if (!is_alike(s, dims, &kept->slice) || !has_same_runs(s, &kept->slice, kept->abridged) ||
        (is_table(s) && !confirm_table(kept->table, key, s)))
        return false;
    const uintptr_t shift = is_table(s) ? 0 : corner_of(s, dims) - kept->corner;
    kept->corner += shift;
    shift_layout(l, shift);
    moved->in_any |= shift;
    moved->in_all &= shift;
    return true;
}

static bool follow_side(call *c, const mps_slice *slices, parts *p, kept_part *const *kept,
                        plan_key key, shifts *moved)
{
    for (int i = 0; i < p->n; i++) {
        layout *l = &p->layouts[i];
        l->slice = &slices[i];
        if (!(kept[i] ? follow_part(&slices[i], kept[i], key, l, moved)
                      : is_still_empty(c, &slices[i], p->use, l)))
            return false;
    }
    return true;
}

/* Moves the plan to where the parts now lie. If they are not its own, it is left unusable. */
static bool follow_parts(call *c, pending *plan, const mps_slice *out, const mps_slice *in)
{
    all_parts *all = plan->kept.parts;
    shifts moved = {0, UINTPTR_MAX};
    if (!follow_side(c, out, &all->sent, all->kept, plan->kept.key, &moved) ||
        !follow_side(c, in, &all->received, all->kept + all->sent.n, plan->kept.key, &moved))
        return false;
    all->is_arranged &= moved.in_any == moved.in_all;
    return true;
}

/* ---- Keeping a call ---- */

/* As many lists may take turns as a multigrid cycle has. More would leave the processor's cache. */
static bool is_recent(communicator *comm, uint64_t digest)
{
    for (int i = 0; i < RECENT_ALL_TO_ALLS; i++)
        if (comm->recent_all_to_alls[i] == digest)
            return true;
    comm->recent_all_to_alls[comm->all_to_alls_noted++ % RECENT_ALL_TO_ALLS] = digest;
    return false;
}

/* Adds to `bytes` about twice what keeping them takes. A plan holds one datatype for each side. */
static bool is_keepable(const parts *p, plan_key key, size_t *bytes)
{
    for (const layout *l = p->layouts; l < p->layouts + p->n; l++) {
        if (l->count == 0)
            continue;
        if (l->element.wire_size == 0 || l->element.datatype != p->element.datatype ||
            (is_table(l->slice) && !is_table_keepable(key, l->slice)))
            return false;
        *bytes += weight_of_list(l) + 2 * (sizeof(kept_part) + 4 * (size_t)CACHE_LINE);
    }
    *bytes += weight_of_element(&p->element);
    return true;
}

static bool remember_part(call *c, layout *l, kept_part *kept)
{
    const mps_slice *s = l->slice;
    *kept = (kept_part){slice_to_keep(l), corner_of(s, MPS_MAX_DIMS), NULL, NULL};
    if (l->pieces)
        arrange_pieces(c, l);
    if (is_table(s) && !(kept->table = remember_table(c, l)))
        return false;
    kept->abridged = abridge_runs(s->runs, s->run_count, &c->held.memory, &c->problem);
    return !(s->flags & MPS_HAS_RUNS_) || copy_list(&kept->slice, l, &c->held.memory, &c->problem);
}

static bool remember_side(call *c, const parts *p, kept_part **kept)
{
    const int types_before = c->held.type_count;
    for (int i = 0; i < p->n; i++) {
        layout *l = &p->layouts[i];
        kept[i] = l->count ? take(c, 1, sizeof **kept) : NULL;
        if (l->count && !(kept[i] && remember_part(c, l, kept[i]) &&
                          (c->held.type_count > types_before || hold_the_element(c, l))))
            return false;
    }
    return true;
}

/* All share one block, since each would otherwise take a kilobyte or more. */
static bool remember_parts(call *c, all_parts *all, size_t bytes)
{
    const size_t n = (size_t)all->sent.n;
    char *area = take(c, 1, bytes);
    if (!area)
        return false;
    scratch_use_area(&c->held.memory, area, bytes);
    return (all->kept = take(c, n, 2 * sizeof(kept_part *))) &&
           remember_side(c, &all->sent, all->kept) &&
           remember_side(c, &all->received, all->kept + n);
}

/* Finding them takes a struct's room, and the parts may never be staged. */
static bool remember_members(call *c, parts *p)
{
    return !has_holes(&p->element) || p->element.size >= SMALL_BYTES ||
           (p->members = find_members(&p->element, &c->held.memory, &c->problem));
}

static void keep_parts(call *c, pending *plan, plan_key key)
{
    enum { TOO_DEAR_TO_WAIT = 1 << 20 }; /* for other plans to go stale */
    all_parts *all = plan->kept.parts;
    size_t weight = 4 * ((size_t)all->sent.n * sizeof(kept_part *) + CACHE_LINE);
    tick(1); /* or a table's pause might never end */
    if (!is_keepable(&all->sent, key, &weight) || !is_keepable(&all->received, key, &weight) ||
        !remember_members(c, &all->received))
        return;
    plan->kept.bytes = weight + scratch_capacity(&c->held.memory);
    if (!start_keeping(plan, key, plan->kept.bytes >= TOO_DEAR_TO_WAIT ? start_of_streak(key) : 0))
        return;
    if (remember_parts(c, all, weight / 2)) /* a block may be twice as large as was asked */
        scratch_keep(&c->held.memory);
    else
        forget_plan(plan);
}

static pending *plan_anew(const call *c, plan_key key, const mps_slice *out, const mps_slice *in,
                          size_t n)
{
    call own;
    pending *plan = start_own_call(c, &own);
    if (!plan)
        return NULL;
    all_parts *all = plan->kept.parts = take(&own, 1, sizeof *all);
    const bool is_sound = all && check_all_parts(&own, all, out, in, n);
    if (is_sound)
        keep_parts(&own, plan, key);
    return end_own_call(&own, plan, is_sound);
}

pending *plan_for_all_parts(call *c, const mps_slice *out, const mps_slice *in, size_t n)
{
    if (!out || !in || n != (size_t)c->comm->peers || attached_tool.overruns || !is_running())
        return NULL;
    const summary slices = summary_of(c, out, in);
    const uint64_t caller = caller_of(WITH_ALL_PEERS, c->header.site.line, 0);
    const plan_key key = {caller, scrambled(slices.digest + caller)};
    pending *plan = take_plan_by_key(key, c->comm->handle);
    if (!plan) {
        const bool repeats = slices.has_a_list ? is_recent(c->comm, slices.digest) : is_repeat(key);
        return repeats ? plan_anew(c, key, out, in, n) : NULL;
    }
    if (follow_parts(c, plan, out, in))
        return plan;
    drop_plan(plan);
    return NULL;
}
