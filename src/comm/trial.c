#include "comm/trial.h"

#include "comm/gap.h"
#include "comm/patience.h"

#include <float.h>

/* The turns are fixed, since an exchange is slowest if just one of its ranks packs. The
 * packed ones come first, so that the buffer is allocated early. */
enum { TURNS_OF_A_ROUTE = 3, TIMED_TURNS = 2 * TURNS_OF_A_ROUTE };

enum { KNOWN_ARRIVALS = 64 };

/* Another thread's only blur a time. */
static struct {
    atomic_uint count;
    _Atomic(double) times[KNOWN_ARRIVALS];
} arrivals;

static atomic_bool are_trials_over;

static bool consult_the_rule(trial *t, const layout *l, call_mode mode, uint8_t exchanges)
{
    const traffic send = traffic_of(l, TO_READ, mode, exchanges);
    if (!needs_trials(&send))
        return false;
    t->exchanges = exchanges;
    t->packs_by_rule = is_quicker_packed(&send);
    return true;
}

/* Without a gap, Open MPI would have the kernel copy the message to a contiguous receiver. */
enum { PACKS_WITH_A_GAP = IS_OPEN_MPI };

/* For a list that would do without one. A table's rows may change at any step. */
static bool is_worth_a_datatype_to_try(const trial *t, const layout *l, int line)
{
    return t->packs_by_rule &&
           (is_table(l->slice) ? would_have_paid(FOR_A_DATATYPE, line, l->fingerprint)
                               : is_likely_to_pay(FOR_A_DATATYPE, line, l->fingerprint));
}

/* Leaves aside whether a list has lasted. */
ALWAYS_INLINE bool is_fit_for_trial(trial *t, const layout *l, call_mode mode, int line)
{
    if (LIKELY(l->bytes < SMALL_BYTES) || !has_trials() || is_too_large_to_stage(l) ||
        are_trials_over)
        return false;
    *t = (trial){.staged = {.count = 1, .is_staged = true}, .is_posted = mode == NONBLOCKING};
    return consult_the_rule(t, l, mode, exchanges_at(line, TO_READ)) &&
           (!PACKS_WITH_A_GAP || may_have_a_gap(l, true));
}

bool may_go_on_trial(trial *t, const layout *l, call_mode mode, int line, bool packs)
{
    return is_fit_for_trial(t, l, mode, line) &&
           (!l->pieces || !packs || is_worth_a_datatype_to_try(t, l, line));
}

bool awaits_a_trial(const layout *l, call_mode mode, int line)
{
    trial t;
    return l->pieces && is_table(l->slice) && is_fit_for_trial(&t, l, mode, line) &&
           t.packs_by_rule;
}

void end_all_trials(void)
{
    are_trials_over = true;
}

bool plan_trial(call *c, const layout *l, call_mode mode, trial *t, wire *w, mover **load)
{
    enum { NS_FOR_A_STRETCH = 20 }; /* and one for a byte */
    t->longest_copy = 1e-9 * (double)(l->bytes + NS_FOR_A_STRETCH * stretch_count(l));
    if (!plan_with_datatype(c, l, w))
        return false;
    t->in_place = w->type;
    *load =
        PACKS_WITH_A_GAP ? pack_with_a_gap : loader_of_plain_buffer(l, c->header.site.line, mode);
    return PACKS_WITH_A_GAP ? type_with_a_gap(c, l, &t->staged.type)
                            : wire_of_elements(c, &l->element, l->count, &t->staged);
}

void go_by_the_rule(trial *t)
{
    t->turn = TIMED_TURNS + 1;
    t->least[false] = t->least[true] = DBL_MAX;
}

bool goes_on_trying(trial *t, const layout *l, call_mode mode, int line)
{
    const uint8_t exchanges = exchanges_at(line, TO_READ);
    if (are_trials_over || (exchanges != t->exchanges && !consult_the_rule(t, l, mode, exchanges)))
        return false;
    if (mode == NONBLOCKING)
        count_request();
    return true;
}

/* Without a buffer the message goes in place. */
static void try_to_stage(trial *t, const layout *l, wire *w)
{
    problem ignored;
    const size_t bytes = l->bytes + (PACKS_WITH_A_GAP ? l->element.size : 0);
    if (!scratch_pool_can_lend(bytes))
        return;
    t->staged.buffer = PACKS_WITH_A_GAP ? scratch_take_block(&t->loan, 1, bytes, &ignored)
                                        : scratch_take_huge(&t->loan, bytes, &ignored);
    if (t->staged.buffer)
        *w = t->staged;
}

void note_arrival(void)
{
    arrivals.times[arrivals.count++ % KNOWN_ARRIVALS] = MPI_Wtime();
}

/* One rank's send often ends halfway through a posted exchange, so its receives count too. */
static double end_of_exchange(const trial *t)
{
    const unsigned since = arrivals.count - t->arrivals;
    if (!t->is_posted || t->exchanges == 0 || since < t->exchanges || since > KNOWN_ARRIVALS)
        return t->end;
    const double last = arrivals.times[(t->arrivals + t->exchanges - 1) % KNOWN_ARRIVALS];
    return last > t->end ? last : t->end;
}

/* A tie goes to the route that needs no buffer. */
static bool has_packing_won(const trial *t)
{
    if (t->least[false] > t->longest_copy && t->least[true] > t->longest_copy)
        return t->packs_by_rule;
    return t->least[true] < 0.95 * t->least[false];
}

static void judge_last_turn(trial *t)
{
    const double seconds = end_of_exchange(t) - t->start;
    if (seconds < t->least[t->was_packed])
        t->least[t->was_packed] = seconds;
}

void begin_turn(trial *t, const layout *l, wire *w)
{
    if (t->turn == 0)
        t->least[false] = t->least[true] = DBL_MAX;
    else if (t->turn <= TIMED_TURNS)
        judge_last_turn(t);
    const bool is_timed = t->turn < TIMED_TURNS;
    if (is_timed ? t->turn < TURNS_OF_A_ROUTE : has_packing_won(t))
        try_to_stage(t, l, w);
    t->was_packed = w->is_staged;
    t->arrivals = arrivals.count;
    if (is_timed)
        t->start = MPI_Wtime();
}

void end_turn(trial *t, const layout *l, wire *w)
{
    if (t->turn++ < TIMED_TURNS)
        t->end = MPI_Wtime();
    if (w->is_staged)
        scratch_release(&t->loan);
    *w = (wire){.buffer = l->start, .count = 1, .type = t->in_place};
}
