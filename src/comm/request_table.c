#include "comm/request_table.h"

#include "slice/lock.h"

#include <stdlib.h>

_Static_assert(sizeof(mps_request) == sizeof(uint64_t), "a handle holds two 32-bit halves");

/* Slots are numbered from 2^FIRST_ORDER, and page k has those from 2^k to 2^(k+1). Pages never
 * move, so finding a slot needs no lock. */
enum { FIRST_ORDER = 4, ORDERS = 32 };
#define ONE_GENERATION ((uintptr_t)1 << 32)

static _Atomic(pending *) pages[ORDERS];
static int next_order = FIRST_ORDER;
static pending *unused;

static void add_page(void)
{
    const size_t slots = (size_t)1 << next_order;
    pending *page = next_order < ORDERS ? calloc(slots, sizeof *page) : NULL;
    if (!page)
        return;
    for (size_t i = slots; i-- > 0;) {
        page[i].handle = (mps_request)(ONE_GENERATION + slots + i);
        page[i].next_unused = unused;
        unused = &page[i];
    }
    pages[next_order++] = page;
}

pending *new_request(request_role role, problem *p)
{
    lock_caches();
    if (!unused)
        add_page();
    pending *request = unused;
    if (request)
        unused = request->next_unused;
    unlock_caches();
    if (!request) {
        describe_mpi_error(p, MPI_ERR_NO_MEM);
        return NULL;
    }
    request->role = role;
    request->is_cancelled = request->is_done = false;
    return request;
}

pending *find_request(mps_request handle)
{
    const uint32_t number = (uint32_t)(uintptr_t)handle;
    const int order = 31 - __builtin_clz(number | 1);
    pending *page = atomic_load_explicit(&pages[order], memory_order_acquire);
    pending *request = page ? &page[number - ((uint32_t)1 << order)] : NULL;
    return request && request->handle == handle && request->role != UNUSED ? request : NULL;
}

void delete_request(pending *request)
{
    release_holdings(&request->held);
    request->role = UNUSED;
    request->handle = (mps_request)((uintptr_t)request->handle + ONE_GENERATION);
    lock_caches();
    request->next_unused = unused;
    unused = request;
    unlock_caches();
}

static void warn_of(const pending *request)
{
    call c = {.header = request->header};
    say(begin_problem(&c.problem, MPS_KIND_LIFETIME, MPI_ERR_REQUEST),
        "the request was not completed before MPI_Finalize");
    warn_of_problem(&c);
}

void warn_of_pending_requests(void)
{
    bool is_empty = true;
    for (int order = FIRST_ORDER; order < next_order; order++) {
        const pending *page = pages[order];
        for (size_t i = 0; i < (size_t)1 << order; i++) {
            is_empty &= page[i].role == UNUSED;
            if (page[i].role == SENDING || page[i].role == RECEIVING)
                warn_of(&page[i]);
        }
    }
    for (; is_empty && next_order > FIRST_ORDER; unused = NULL)
        free(atomic_exchange(&pages[--next_order], NULL));
}
