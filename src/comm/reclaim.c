#include "comm/reclaim.h"

#include "log/record.h"

/* Takes back a few lines, each only once the last has come. On Zen 5 one takes about 110 ns from a
 * core with another last cache, and 40 or less from a nearer place. */
static bool lies_far_away(char *flat, size_t bytes)
{
    enum { SAMPLES = 4, FAR_NS = 75 };
    const volatile char no_bits = 0; /* the address waits for a byte that may never have been set */
    const int64_t start = monotonic_ns();
    for (size_t i = 0, at = 0; i < SAMPLES; i++) {
        at += bytes / (SAMPLES + 1);
        at += __atomic_exchange_n(&flat[at], 0, __ATOMIC_SEQ_CST) & no_bits;
    }
    return monotonic_ns() - start > (int64_t)SAMPLES * FAR_NS;
}

/* A string store claims whole lines without fetching them. memset need not use one. */
void clear_unless_near(char *flat, size_t bytes)
{
    if (bytes >= SOONER_SAMPLED_THAN_CLEARED && !lies_far_away(flat, bytes))
        return;
#ifdef __x86_64__
    __asm__ volatile("rep stosb" : "+D"(flat), "+c"(bytes) : "a"(0) : "memory");
#else
    memset(flat, 0, bytes);
#endif
}

static void clear_and_pack(const layout *l, char *flat)
{
    clear_unless_near(flat, l->bytes);
    pack(l, flat);
}

/* With one store to a line, the processor waits for many at once. */
static void touch_and_pack(const layout *l, char *flat)
{
    volatile char *const lines = flat;
    for (size_t at = 0, end = l->bytes; at < end; at += CACHE_LINE)
        lines[at] = 0;
    pack(l, flat);
}

mover *loader_of_plain_buffer(const layout *l, int line, call_mode mode)
{
    if (may_be_cleared(l, mode))
        return clear_and_pack;
    return is_worth_touching(l->bytes) && is_two_way(line, TO_READ) ? touch_and_pack
                                                                    : mover_for(l, PACKING);
}
