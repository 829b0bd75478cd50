/* Threads may lose each other's writes here. That only changes when a list is prepared. */
#include "comm/patience.h"

#include "comm/scramble.h"

#include <stdatomic.h>

enum { KNOWN_LINES = 1024, SET_BITS = 10, WAYS = 4, MOST_UNPAID = 32 };

/* The lowest bits of a list's entry. The others are its digest's. */
enum { USES = 63, IS_GRANTED = 64, STATE = USES | IS_GRANTED };

/* How many lists have had their yes at this line since one last paid. */
static _Atomic(uint8_t) *unpaid_at(outlay what, int line)
{
    static _Atomic(uint8_t) unpaid[KNOWN_LINES][2];
    return &unpaid[(unsigned)line % KNOWN_LINES][what == FOR_A_PLAN];
}

void note_that_it_paid(outlay what, int line)
{
    atomic_store_explicit(unpaid_at(what, line), 0, memory_order_relaxed);
}

static bool grant_on_trust(outlay what, int line)
{
    const uint8_t unpaid = atomic_load_explicit(unpaid_at(what, line), memory_order_relaxed);
    if (unpaid < MOST_UNPAID)
        atomic_store_explicit(unpaid_at(what, line), unpaid + 1, memory_order_relaxed);
    return unpaid < MOST_UNPAID;
}

/* The list's own entry, or one to overwrite. Two lists that took turns in one would never pay. */
static _Atomic(uint64_t) *entry_of(uint64_t name)
{
    static _Atomic(uint64_t) lists[1 << SET_BITS][WAYS];
    _Atomic(uint64_t) *const set = lists[name >> (64 - SET_BITS)];
    for (int way = 0; way < WAYS; way++)
        if ((atomic_load_explicit(&set[way], memory_order_relaxed) ^ name) <= STATE)
            return &set[way];
    for (int way = WAYS - 1; way > 0; way--) /* the oldest goes */
        atomic_store_explicit(&set[way], atomic_load_explicit(&set[way - 1], memory_order_relaxed),
                              memory_order_relaxed);
    return set;
}

static bool count_use(outlay what, int line, uint64_t digest, bool may_trust)
{
    const uint64_t name = scrambled(digest + what) & ~(uint64_t)STATE;
    _Atomic(uint64_t) *const entry = entry_of(name);
    uint64_t state = atomic_load_explicit(entry, memory_order_relaxed) ^ name;
    if (state > STATE)
        state = may_trust && grant_on_trust(what, line) ? IS_GRANTED : 0;
    if ((state & USES) == what)
        return true;
    if ((++state & USES) == what) {
        note_that_it_paid(what, line);
        state |= IS_GRANTED;
    }
    atomic_store_explicit(entry, name | state, memory_order_relaxed);
    return state & IS_GRANTED;
}

bool is_likely_to_pay(outlay what, int line, uint64_t digest)
{
    return count_use(what, line, digest, true);
}

bool would_have_paid(outlay what, int line, uint64_t digest)
{
    return count_use(what, line, digest, false);
}
