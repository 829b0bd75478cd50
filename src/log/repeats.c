#include "log/repeats.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <stdatomic.h>

enum { MAX_SITES = 1 << 14, CALLERS_IN_A_SITE = 32 };

struct counter {
    _Atomic uint64_t site; /* 0 while the slot is free */
    _Atomic uint64_t count, logged_total;
};

static struct counter counters[MAX_SITES];
static atomic_bool has_repeats;

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

uint64_t site_of(const mps_finding *finding)
{
    uint64_t site = mix(1, 2 * (uint64_t)finding->kind + finding->is_warning);
    if (finding->file) {
        for (const char *c = finding->file; *c; c++)
            site = mix(site, (unsigned char)*c);
        site = mix(site, (uint64_t)finding->line);
    } else {
        void *callers[CALLERS_IN_A_SITE];
        int count = unw_backtrace(callers, CALLERS_IN_A_SITE);
        for (int i = 0; i < count; i++)
            site = mix(site, (uintptr_t)callers[i]);
        /* One MPI_Finalize may find the requests of many lines. */
        for (size_t i = 0; i < finding->related_count; i++)
            site = mix(site, (uint64_t)finding->related[i].line);
    }
    return site ? site : 1;
}

uint64_t failures_of(uint64_t site)
{
    for (size_t probe = 0; probe < MAX_SITES; probe++) {
        const struct counter *counter = &counters[(site + probe) % MAX_SITES];
        uint64_t owner = counter->site;
        if (owner == site || owner == 0)
            return owner ? counter->count : 0;
    }
    return 0;
}

uint64_t count_failure(uint64_t site)
{
    for (size_t probe = 0; probe < MAX_SITES; probe++) {
        struct counter *counter = &counters[(site + probe) % MAX_SITES];
        uint64_t owner = 0;
        if (atomic_compare_exchange_strong(&counter->site, &owner, site) || owner == site) {
            uint64_t count = ++counter->count;
            if (count == 2)
                has_repeats = true;
            return count;
        }
    }
    return 1; /* the table is full: better to write too much than to lose a failure */
}

bool is_milestone(uint64_t count)
{
    if (count == 2)
        return true;
    while (count > 10 && count % 10 == 0)
        count /= 10;
    return count == 10;
}

void record_totals(struct record_space *space)
{
    for (size_t i = 0; has_repeats && i < MAX_SITES; i++) {
        uint64_t count = counters[i].count;
        if (count > 1 && atomic_exchange(&counters[i].logged_total, count) != count)
            record_repeats(space, counters[i].site, count, true);
    }
}
