/* Slots for sends and receives. A request's handle is its slot's number and generation, so one that
 * is stale or was never set is refused without being followed. */
#ifndef MPISLICE_COMM_REQUEST_TABLE_H
#define MPISLICE_COMM_REQUEST_TABLE_H

#include "comm/receive.h"
#include "comm/trial.h"
#include "slice/same_list.h"

#include <mpislice/request.h>

/* A receive from MPI_PROC_NULL has nothing to complete, and counts as a send. */
typedef enum __attribute__((packed)) { NO_REQUEST, SENDING, RECEIVING, ADOPTED } request_role;

/* A send's `trial` may choose the wire of each message, and go by when its receives end. */
typedef enum __attribute__((packed)) { UNTIMED, ON_TRIAL, NOTES_ARRIVAL } timing;

typedef struct {
    uint64_t caller; /* the line, the errand and the peer */
    uint64_t digest;
} plan_key;

/* What is left to confirm of a plan once a slice is found alike. More than the route is left if it
 * has an `only_start`, many runs or a table. */
typedef enum __attribute__((packed)) { NO_DOUBT, ONLY_THE_ROUTE, MORE_THAN_THE_ROUTE } doubt;

/* What kept_plans.h needs to know the same call again. */
typedef struct {
    plan_key key;
    uintptr_t corner; /* the address of the window's first element */
    uint64_t last_use;
    size_t bytes; /* about what it holds */
    bool has_few_runs;
    bool is_routed;  /* it could be packed or not */
    bool is_settled; /* only other exchanges could change its route */
    doubt doubt;
    unsigned char uses; /* of a plan that is open or being confirmed; it wraps */
    ruling route;
    const char *only_start;         /* the one address that its guard serves, or NULL */
    const abridged_runs *abridged;  /* its list of runs, or NULL */
    const struct kept_table *table; /* if the slice is a table of rows */
    struct pending **place;         /* its place among the kept plans, or NULL */
    uint64_t serial; /* no other plan has had it; 0 in a slot that has not been kept */
    struct {
        uint64_t serial;
        uintptr_t distance;
    } apart_from; /* the send that this receive was last found not to overlap, and where it lay */
    union {
        struct all_parts *parts; /* if it is the plan of an all-to-all */
        struct faces *faces;     /* or of a halo */
    };
} plan_record;

enum { SLOT_AREA = 1280 }; /* enough to guard a receive of 512 bytes */

typedef struct pending {
    mps_request handle;
    request_role role;
    bool is_cancelled;
    bool is_done;                      /* MPI has completed it, with `error` and `status` */
    bool is_late;                      /* mps_waitany has tested it in vain */
    bool is_persistent;                /* `raw` is the slot's own, and outlasts its completion */
    unsigned char posts_until_restart; /* if not 0, it was persistent until its tag changed */
    request_role planned_role;
    timing timing;
    int index; /* in the last array that it was listed in; never negative */
    MPI_Request raw;
    MPI_Comm comm;
    struct pending **home; /* the list that it joins when it ends, or NULL if it is emptied first */
    struct pending *next;
    plan_record kept;
    call_header header;
    receive plan; /* a send uses only the layout and the wire */
    mps_slice slice;
    holdings held;
    trial trial;
    int error;
    MPI_Status status;
    _Alignas(max_align_t) char area[SLOT_AREA];
} pending;

/* Page k has 2^k slots. Pages never move, so finding a slot needs no lock. A handle has the page in
 * its lowest bits, then the slot, and the generation in its upper half. */
enum { FIRST_PAGE = 6, PAGE_BITS = 5, LAST_PAGE = 32 - PAGE_BITS };
#define ONE_GENERATION ((uintptr_t)1 << 32)

INTERNAL struct request_table {
    pending *unused;
    _Atomic(pending *) pages[1 << PAGE_BITS];
    pending first_page[1 << FIRST_PAGE]; /* so that a call from a finalizer leaks nothing */
} request_table;

/* A slot that holds nothing. NULL if every slot is in use. */
ALWAYS_INLINE pending *unused_slot(void)
{
    lock_caches();
    pending *slot = request_table.unused;
    if (LIKELY(slot))
        request_table.unused = slot->next;
    unlock_caches();
    return slot;
}

pending *slot_from_new_page(problem *p);

/* NULL if there is no memory. */
ALWAYS_INLINE pending *new_slot(problem *p)
{
    pending *slot = unused_slot();
    return LIKELY(slot) ? slot : slot_from_new_page(p);
}

/* Releases what a slot holds, and makes it unused. */
void empty_slot(pending *slot);

void end_timed_use(pending *slot);

ALWAYS_INLINE void return_slot(pending *slot)
{
    if (UNLIKELY(slot->timing != UNTIMED))
        end_timed_use(slot);
    lock_caches();
    pending **home = slot->home;
    if (LIKELY(home)) {
        slot->next = *home;
        *home = slot;
    }
    unlock_caches();
    if (UNLIKELY(!home))
        empty_slot(slot);
}

ALWAYS_INLINE mps_request start_request(pending *slot, request_role role)
{
    slot->role = role;
    slot->is_cancelled = slot->is_done = slot->is_late = false;
    return slot->handle;
}

/* NULL if there is no such slot. Most programs need only the first page, which is always there. */
ALWAYS_INLINE pending *slot_numbered(uint32_t number)
{
    const uint32_t order = number % (1 << PAGE_BITS), index = number >> PAGE_BITS;
    if (LIKELY((number & ~(((1U << FIRST_PAGE) - 1) << PAGE_BITS)) == FIRST_PAGE))
        return &request_table.first_page[index];
    pending *page = atomic_load_explicit(&request_table.pages[order], memory_order_acquire);
    return page && index >> order == 0 ? &page[index] : NULL;
}

/* NULL if the handle is not that of a pending request. */
ALWAYS_INLINE pending *find_request(mps_request handle)
{
    pending *slot = slot_numbered((uint32_t)(uintptr_t)handle);
    return LIKELY(slot) && LIKELY(slot->handle == handle) && LIKELY(slot->role != NO_REQUEST)
               ? slot
               : NULL;
}

/* Makes the handle stale, but keeps the slot and what it holds from being used again. */
ALWAYS_INLINE void retire_request(pending *request)
{
    request->role = NO_REQUEST;
    request->handle = (mps_request)((uintptr_t)request->handle + ONE_GENERATION);
}

ALWAYS_INLINE void delete_request(pending *request)
{
    retire_request(request);
    return_slot(request);
}

/* For MPI_Finalize: logs those that were never completed, and frees the table if none is left.
 * Returns whether it has. */
bool close_request_table(void);

#endif
