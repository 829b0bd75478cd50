#include "comm/parts.h"

#include "comm/gap.h"
#include "comm/route.h"
#include "slice/copy_members.h"
#include "slice/tool.h"

/* Even an empty part gives its type, since Open MPI relays some collectives in it. */
static bool check_one_element_type(call *c, parts *p)
{
    const layout *first = NULL;
    p->element = p->layouts[0].element;
    for (int i = 0; i < p->n; i++) {
        const layout *l = &p->layouts[i];
        if (!first && (l->count > 0 || p->element.datatype == MPI_BYTE))
            p->element = l->element;
        if (l->count == 0)
            continue;
        first = first ? first : l;
        if (!check_same_element(first->slice, &first->element, l->slice, &l->element,
                                &c->held.memory, &c->problem)) {
            prefix_problem(&c->problem, "%s[%td] and %s[%d]", p->argument, first - p->layouts,
                           p->argument, i);
            return false;
        }
    }
    return true;
}

bool check_parts(call *c, parts *p, const char *argument, const mps_slice *slices, size_t n,
                 purpose use)
{
    *p = (parts){.argument = argument,
                 .use = use,
                 .n = c->comm->peers,
                 .left_out = NO_PART,
                 .mode = COLLECTIVE};
    if (!check_list(c, argument, slices, n, true) ||
        !(p->layouts = take(c, n, sizeof(layout) + 2 * sizeof(int))))
        return false;
    p->counts = (int *)(p->layouts + n);
    p->displacements = p->counts + n;
    for (int i = 0; i < p->n; i++) {
        if (!check(c, &slices[i], use, &p->layouts[i])) {
            prefix_problem(&c->problem, "%s[%d]", argument, i);
            return false;
        }
    }
    return check_one_element_type(c, p);
}

bool check_parts_apart(call *c, const parts *p, const buffer_use *other)
{
    const size_t n = p->whole ? 1 : (size_t)p->n;
    if (p->whole && (!other || !hulls_meet(p->whole, other->layout)))
        return true;
    buffer_use *uses = take(c, n + 1, sizeof *uses);
    if (!uses)
        return false;
    for (size_t i = 0; i < n; i++)
        uses[i] = p->whole ? (buffer_use){p->whole, p->use == TO_WRITE, "whole", -1}
                           : use_of_part(p, (int)i);
    if (other)
        uses[n] = *other;
    return check_no_conflict(uses, n + (other != NULL), &c->held.memory, &c->problem);
}

static size_t count_of(const parts *p, int index)
{
    return index == p->left_out ? 0 : p->layouts[index].count;
}

static size_t greatest_common_divisor(size_t a, size_t b)
{
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

/* Counts are in elements, or past INT_MAX in the largest unit that divides them all. The choice
 * rests on the counts alone, so the ranks of an allgather make the same one, as Open MPI needs. */
static bool choose_unit(call *c, parts *p)
{
    size_t total = 0;
    bool fits = true;
    p->unit_elements = 1;
    for (int i = 0; i < p->n; i++)
        fits &= !__builtin_add_overflow(total, p->layouts[i].count, &total);
    if (fits && total <= INT_MAX)
        return true;

    /* Open MPI relays counts between the groups of an intercommunicator as numbers of elements. */
    const bool has_units = !(IS_OPEN_MPI && c->comm->is_inter);
    size_t unit = has_units ? 0 : 1;
    for (int i = 0; i < p->n; i++)
        unit = greatest_common_divisor(p->layouts[i].count, unit);
    size_t offset = 0;
    for (int i = 0; i < p->n && fits; i++) {
        const size_t units = p->layouts[i].count / unit;
        fits = has_units && (units == 0 || (units <= INT_MAX && offset <= INT_MAX));
        offset += units;
    }
    if (!fits)
        return REFUSE(&c->problem, MPS_KIND_EXTENT, MPI_ERR_COUNT,
                      "one MPI call cannot carry the %zu elements of %s: in units of %zu, %s, a "
                      "count or an offset passes INT_MAX (%d)",
                      total, p->argument, unit,
                      has_units ? "the largest that divides every part"
                                : "which Open MPI needs on an intercommunicator",
                      INT_MAX);
    p->unit_elements = unit;
    return true;
}

/* Fills in displacements from the lowest part, in steps of `step` bytes, if they are whole steps
 * that fit an int. */
static bool point_at_parts(parts *p, size_t step)
{
    uintptr_t lowest = UINTPTR_MAX;
    p->lowest_part = NO_PART;
    for (int i = 0; i < p->n; i++) {
        if (count_of(p, i) && p->layouts[i].lowest < lowest) {
            lowest = p->layouts[i].lowest;
            p->lowest_part = i;
        }
    }
    for (int i = 0; i < p->n; i++) {
        const size_t offset = count_of(p, i) ? p->layouts[i].lowest - lowest : 0;
        if (offset % step != 0 || offset / step > INT_MAX)
            return false;
        p->displacements[i] = (int)(offset / step);
    }
    return true;
}

static bool are_contiguous(const parts *p)
{
    for (int i = 0; i < p->n; i++)
        if (count_of(p, i) && !is_contiguous(&p->layouts[i]))
            return false;
    return true;
}

/* The layout whose datatype serves every part, if there is one. */
static const layout *shared_layout(const parts *p)
{
    const layout *first = NULL;
    for (int i = 0; i < p->n; i++) {
        const layout *l = &p->layouts[i];
        if (!count_of(p, i))
            continue;
        first = first ? first : l;
        if (l->pieces || !same_shape(&first->pattern, &l->pattern, true))
            return NULL;
    }
    return first;
}

/* In a transpose, the sender or the receiver is contiguous. Packing a large part at the other then
 * keeps its single copy. */
static bool is_packed_for_one_copy(const parts *p, const layout *each)
{
    return p->mode == WITH_A_SEND && !has_holes(&each->element) &&
           !is_quick_to_copy_twice(each, p->mode);
}

/* Open MPI gains by packing longer stretches only while the buffer stays in the cache. */
static bool gains_only_in_the_cache(const layout *l)
{
    return IS_OPEN_MPI && l->bytes >= SMALL_BYTES && l->pattern.chunk > 32;
}

/* The parts would all be staged at once, so their total counts too. */
static bool are_better_packed(const call *c, const parts *p, const layout *each)
{
    layout all = *each;
    all.count = 0;
    for (int i = 0; i < p->n; i++)
        all.count += count_of(p, i);
    all.bytes = all.count * all.element.size;
    if (is_too_large_to_stage(each) || !scratch_pool_can_lend(all.bytes))
        return false;
    return is_packed_for_one_copy(p, each) ||
           (is_better_packed(c, each, p->use, p->mode) &&
            (!gains_only_in_the_cache(each) || is_better_packed(c, &all, p->use, p->mode)));
}

/* The standard says that a scatter should read no location twice. */
static bool find_repeated_reads(call *c, const parts *p, bool *has_repeats)
{
    *has_repeats = false;
    if (p->use == TO_WRITE || (p->whole && p->whole->ascends))
        return true;
    buffer_use *uses = take(c, (size_t)p->n, sizeof *uses);
    size_t n = 0;
    for (int i = 0; uses && i < p->n; i++)
        if (count_of(p, i))
            uses[n++] = (buffer_use){&p->layouts[i], true, NULL, i};
    conflict found;
    if (!uses || !find_conflict(uses, n, &found, &c->held.memory, &c->problem))
        return false;
    *has_repeats = found.first != NULL;
    return true;
}

static char *place_of(const parts *p, int index)
{
    return p->buffer + (size_t)p->displacements[index] * p->unit_elements * p->element.size;
}

static void arrange_for_staging(parts *p)
{
    p->staged_units = 0;
    for (int i = 0; i < p->n; i++) {
        p->displacements[i] = p->counts[i] ? (int)p->staged_units : 0;
        p->staged_units += (size_t)p->counts[i];
    }
}

static void count_each_part_as_a_unit(parts *p, const layout *each)
{
    p->each = each;
    for (int i = 0; i < p->n; i++)
        p->counts[i] = p->counts[i] > 0;
}

static void arrange_with_gaps(parts *p, const layout *each)
{
    p->is_staged = true;
    p->unit_elements = each->count + 1;
    count_each_part_as_a_unit(p, each);
    arrange_for_staging(p);
}

static bool are_staged_with_gaps(const parts *p)
{
    return p->is_staged && p->each;
}

bool arrange_parts(call *c, parts *p)
{
    if (!choose_unit(c, p))
        return false;
    p->each = NULL;
    for (int i = 0; i < p->n; i++)
        p->counts[i] = (int)(count_of(p, i) / p->unit_elements);

    const bool is_plain = are_contiguous(p);
    const layout *each = !is_plain && p->may_choose_datatype ? shared_layout(p) : NULL;
    const layout *shared = each && !are_better_packed(c, p, each) ? each : NULL;
    if (each && !shared && is_better_with_a_gap(each, p->mode, p->are_known_to_repeat)) {
        arrange_with_gaps(p, each);
        return true;
    }
    bool must_stage = p->must_stage || !(is_plain || shared);
    if (!must_stage && !find_repeated_reads(c, p, &must_stage))
        return false;
    p->is_staged =
        must_stage || !point_at_parts(p, p->element.size * (shared ? 1 : p->unit_elements));
    if (p->is_staged)
        arrange_for_staging(p);
    else if (shared)
        count_each_part_as_a_unit(p, shared);
    return true;
}

static bool hold_unit(call *c, parts *p)
{
    if (p->each)
        return are_staged_with_gaps(p)
                   ? type_with_a_gap(c, p->each, &p->unit)
                   : type_of_layout(c, p->each, WITH_EXTENT, p->element.size, &p->unit);
    p->unit = p->element.datatype;
    return p->unit_elements == 1 ||
           type_of_elements(c, &p->element, p->unit_elements, AS_IT_IS, 0, &p->unit);
}

/* A call has only one buffer each way, so it is worth a huge page as soon as the kernel may read
 * it, which it cannot if the parts have gaps. A large one to be written is taken alike, so that a
 * call in the other direction finds that same buffer in its own cache, and not in its peer's. */
static char *take_staging(call *c, const parts *p)
{
    const size_t unit_bytes = p->unit_elements * p->element.size;
    size_t bytes;
    if (!are_staged_with_gaps(p) && !__builtin_mul_overflow(p->staged_units, unit_bytes, &bytes) &&
        (p->use == TO_READ || bytes > 192 << 10) &&
        ((bytes >= SMALL_BYTES && kernel_copies_messages()) || ucx_has_the_kernel_copy(bytes)))
        return scratch_take_huge(&c->held.memory, bytes, &c->problem);
    return take(c, p->staged_units, unit_bytes);
}

bool load_parts(call *c, parts *p)
{
    if (!hold_unit(c, p))
        return false;
    if (!p->is_staged) {
        p->buffer = p->lowest_part == NO_PART ? empty_wire(p->use).buffer
                                              : (char *)p->layouts[p->lowest_part].lowest;
        return true;
    }
    if (!(p->buffer = take_staging(c, p)))
        return false;
    for (int i = 0; i < p->n && p->use == TO_READ; i++)
        stage_part(p, i);
    return true;
}

void stage_part(const parts *p, int index)
{
    if (!p->is_staged || !p->counts[index])
        return;
    const layout *l = &p->layouts[index];
    char *const place = place_of(p, index);
    if (are_staged_with_gaps(p)) {
        pack_with_a_gap(l, place);
    } else {
        reclaim(l, COLLECTIVE, place);
        pack(l, place);
    }
}

bool deliver_parts(call *c, const parts *p, int skipped)
{
    const member_list *members = p->members;
    for (int i = 0; i < p->n && p->is_staged; i++) {
        layout *l = &p->layouts[i];
        if (i == skipped || !p->counts[i])
            continue;
        if (are_staged_with_gaps(p))
            close_gap(l, place_of(p, i));
        if (LIKELY(!has_holes(&p->element))) {
            mover_for(l, UNPACKING)(l, place_of(p, i));
            continue;
        }
        if (!members && !(members = find_members(&p->element, &c->held.memory, &c->problem)))
            return false;
        l->members = members;
        unpack_members(l, place_of(p, i));
    }
    return true;
}
