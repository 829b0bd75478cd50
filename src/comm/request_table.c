#include "comm/request_table.h"

#include <stdlib.h>

_Static_assert(sizeof(mps_request) == sizeof(uint64_t), "a handle holds two 32-bit halves");

struct request_table request_table;
static int next_order = FIRST_PAGE;

static bool add_page(void)
{
    const size_t slots = (size_t)1 << next_order;
    pending *page = next_order == FIRST_PAGE     ? request_table.first
                    : next_order < REQUEST_PAGES ? calloc(slots, sizeof *page)
                                                 : NULL;
    if (!page)
        return false;
    for (size_t i = slots; i-- > 0;) {
        page[i].handle = (mps_request)(ONE_GENERATION + slots + i);
        page[i].next_unused = request_table.unused;
        request_table.unused = &page[i];
    }
    request_table.pages[next_order++] = page;
    return true;
}

pending *request_from_new_page(request_role role, problem *p)
{
    pending *request = NULL;
    while (!request) {
        lock_caches();
        const bool has_room = request_table.unused || add_page();
        unlock_caches();
        if (!has_room) {
            describe_mpi_error(p, MPI_ERR_NO_MEM);
            return NULL;
        }
        request = unused_request(role);
    }
    return request;
}

pending *slot_in_later_page(uint32_t number)
{
    const int order = 31 - __builtin_clz(number | 1);
    pending *page = atomic_load_explicit(&request_table.pages[order], memory_order_acquire);
    return page ? &page[number - ((uint32_t)1 << order)] : NULL;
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
    size_t slots_in_use = ((size_t)1 << next_order) - ((size_t)1 << FIRST_PAGE);
    for (int order = FIRST_PAGE; order < next_order; order++) {
        const pending *page = request_table.pages[order];
        for (size_t i = 0; i < (size_t)1 << order; i++)
            if (page[i].role == SENDING || page[i].role == RECEIVING)
                warn_of(&page[i]);
    }
    for (const pending *slot = request_table.unused; slot; slot = slot->next_unused)
        slots_in_use--;
    for (; slots_in_use == 0 && next_order > FIRST_PAGE; request_table.unused = NULL) {
        pending *page = atomic_exchange(&request_table.pages[--next_order], NULL);
        if (page != request_table.first)
            free(page);
    }
}
