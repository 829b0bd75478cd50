/* A datatype costs MPI a few nanoseconds for each stretch, where a copy loop costs far less. But
 * with a datatype the two ranks copy at the same time, and with packing one after the other. */
#include "comm/tuning.h"

#include "comm/runtime.h"

#include <stdlib.h>
#include <strings.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

struct tuning tuning;

/* The largest power of two that divides a stride. */
static size_t roundness_of(size_t stride)
{
    return stride & -stride;
}

static bool is_listed(const traffic *t)
{
    return t->stride == 0;
}

/* Whether packing waits for memory more than it copies. A stretch takes a cache line, and counts
 * for more where a long stride takes a TLB entry too, or a round one crowds few cache sets. */
static bool outgrows_the_cache(const traffic *t)
{
    enum { DEAREST = 768, CACHE_BYTES = 1280 * KB };
    const size_t roundness = roundness_of(t->stride);
    size_t cost = t->stride / 8 > roundness ? t->stride / 8 : roundness;
    cost = cost < CACHE_LINE ? CACHE_LINE : cost > DEAREST ? DEAREST : cost;
    return t->stretches * (cost + 2 * t->stretch) > CACHE_BYTES;
}

/* Stretches that share cache lines are quick to pack, until the message itself is large. */
static bool packs_dense_stretches(const traffic *t)
{
    if (t->stretch < (t->is_two_way ? 12 : 8))
        return true;
    if (t->stretch > 16)
        return t->is_two_way && t->bytes < 192 * (size_t)KB;
    return t->bytes < (t->stretch < 16 || t->is_two_way ? 512 : 192) * (size_t)KB;
}

static bool packs_one_way(const traffic *t)
{
    if (is_listed(t) && t->stretch < 48)
        return t->stretch < 16 || t->bytes < 384 * (size_t)KB;
    if (t->stretch >= 32)
        return false;
    if (t->stride < CACHE_LINE)
        return packs_dense_stretches(t);
    return t->stretch < 2 || (t->stretch < 16 && !outgrows_the_cache(t));
}

/* Stretches with whole cache lines between them, but several to a page. */
static bool is_scattered(const traffic *t)
{
    return t->stride >= t->stretch + 2 * (size_t)CACHE_LINE && t->stride < 768;
}

static bool packs_two_ways(const traffic *t)
{
    if (is_listed(t) && t->stretch < 48)
        return true;
    if (t->stretch < 32) {
        if (t->stride < CACHE_LINE)
            return packs_dense_stretches(t);
        if (roundness_of(t->stride) >= 512)
            return t->stretch <= 16 || t->bytes >= 128 * (size_t)KB;
        return t->stride < KB || t->stretch < 4 || !outgrows_the_cache(t);
    }
    if (t->bytes < (is_listed(t) ? 32 : 96) * (size_t)KB)
        return t->use == TO_READ && t->stretch <= 128;
    if (is_listed(t))
        return t->stretch <= 80 && t->bytes <= 512 * (size_t)KB;
    return t->stretch <= 64 && is_scattered(t) &&
           (t->stretch == 32 || t->bytes <= 512 * (size_t)KB || t->bytes >= 3 * (size_t)MB);
}

static bool xeon_packs(const traffic *t)
{
    return t->is_two_way ? packs_two_ways(t) : packs_one_way(t);
}

/* The two copies do not overlap in a message of one fragment, which tells from a few pages on. */
static bool xeon_copies_twice(size_t bytes, call_mode mode)
{
    return bytes <= 256 << 10 && (mode == AMONG_OTHERS || bytes <= 8 << 10 || bytes > 32 << 10);
}

/* Each stretch evicts one of the last few, since they all fall into the same cache sets. Packing
 * is then no quicker than MPI's own loop, and unpacking is slower. */
static bool crowds_the_cache(const traffic *t)
{
    return roundness_of(t->stride) >= 2 * (size_t)KB &&
           (t->stretch < 32 || (t->stretch <= 64 && !t->is_two_way && t->bytes >= 128 << 10));
}

static bool packs_in_a_crowd(const traffic *t)
{
    return (t->is_two_way && t->stretches >= 16 << 10) ||
           (t->use == TO_READ && t->bytes <= 16 << 10 && roundness_of(t->stride) <= 4 << 10);
}

static bool zen4_packs(const traffic *t)
{
    if (crowds_the_cache(t))
        return packs_in_a_crowd(t);
    if (t->stretch < (is_listed(t) ? 192 : 96))
        return true;
    if (t->is_two_way)
        return t->mode != NONBLOCKING && t->bytes >= 192 << 10;
    return t->bytes >= 384 << 10 && t->bytes < 3 << 20;
}

static bool zen4_copies_twice(size_t bytes, call_mode mode)
{
    return bytes <= (size_t)(mode == AMONG_OTHERS ? 256 : 128) * KB;
}

static bool zen5_packs(const traffic *t)
{
    if (crowds_the_cache(t))
        return packs_in_a_crowd(t);
    if (t->stretch >= 2 * (size_t)KB)
        return false;
    if (t->is_two_way && t->stretch < (is_listed(t) ? 512 : 96))
        return true;
    if (t->stretch <= 16)
        return t->bytes < 6 << 20;
    const bool is_posted_exchange = t->is_two_way && t->mode == NONBLOCKING;
    return t->bytes < (is_posted_exchange ? 3 << 19 : 3 << 20);
}

static bool zen5_copies_twice(size_t bytes, call_mode mode)
{
    (void)mode;
    return bytes <= MB;
}

static bool mpich_packs(const traffic *t)
{
    return t->is_two_way ? t->stretch < KB || t->bytes < 512 * (size_t)KB
                         : t->stretch < 256 || t->bytes < 16 * (size_t)KB;
}

typedef enum { XEON, ZEN4, ZEN5, PROCESSORS } processor;

static const struct {
    const char *name;
    struct tuning tuning;
} measured[PROCESSORS] = {[XEON] = {"xeon", {xeon_packs, xeon_copies_twice}},
                          [ZEN4] = {"zen4", {zen4_packs, zen4_copies_twice}},
                          [ZEN5] = {"zen5", {zen5_packs, zen5_copies_twice}}};

/* The nearest of those that were measured. */
static processor this_processor(void)
{
#ifdef __x86_64__
    enum { FAMILY_OF_ZEN5 = 0x1a };
    unsigned signature, unused;
    if (__builtin_cpu_is("amd") && __get_cpuid(1, &signature, &unused, &unused, &unused))
        return (signature >> 8 & 0xf) + (signature >> 20 & 0xff) >= FAMILY_OF_ZEN5 ? ZEN5 : ZEN4;
#endif
    return XEON;
}

static processor named_processor(const char *name)
{
    for (processor p = XEON; p < PROCESSORS; p++)
        if (strcasecmp(name, measured[p].name) == 0)
            return p;
    text message = {0};
    say(&message, "MPISLICE_TUNING is ignored: it must be xeon, zen4 or zen5, not \"%s\"", name);
    mps_log_finding(
        &(mps_finding){.kind = MPS_KIND_ARGUMENT, .is_warning = true, .message = message.chars});
    return this_processor();
}

void choose_tuning(void)
{
    const char *name = getenv("MPISLICE_TUNING");
    tuning = measured[name && *name ? named_processor(name) : this_processor()].tuning;
    if (!IS_OPEN_MPI)
        tuning.is_quicker_packed = mpich_packs;
}
