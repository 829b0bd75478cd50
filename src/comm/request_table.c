#include "comm/request_table.h"

#include <stdlib.h>

_Static_assert(sizeof(mps_request) == sizeof(uint64_t), "a handle holds two 32-bit halves");

struct request_table request_table;
static int next_order = FIRST_PAGE;

static bool add_page(void)
{
    const size_t slots = (size_t)1 << next_order;
    pending *page = next_order == FIRST_PAGE  ? request_table.first_page
                    : next_order <= LAST_PAGE ? calloc(slots, sizeof *page)
                                              : NULL;
    if (!page)
        return false;
    for (size_t i = slots; i-- > 0;) {
        page[i].handle = (mps_request)(ONE_GENERATION + (i << PAGE_BITS) + (size_t)next_order);
        page[i].home = &request_table.unused;
        page[i].next = request_table.unused;
        request_table.unused = &page[i];
    }
    request_table.pages[next_order++] = page;
    return true;
}

pending *slot_from_new_page(problem *p)
{
    pending *slot = NULL;
    while (!slot) {
        lock_caches();
        const bool has_room = request_table.unused || add_page();
        unlock_caches();
        if (!has_room) {
            describe_mpi_error(p, MPI_ERR_NO_MEM);
            return NULL;
        }
        slot = unused_slot();
    }
    return slot;
}

void empty_slot(pending *slot)
{
    /* Open MPI itself frees a request that has failed. */
    if (UNLIKELY(slot->is_persistent) && slot->raw != MPI_REQUEST_NULL)
        MPI_Request_free(&slot->raw);
    if (UNLIKELY(slot->timing == ON_TRIAL))
        scratch_release(&slot->trial.loan);
    slot->timing = UNTIMED;
    slot->is_persistent = false;
    slot->posts_until_restart = 0;
    slot->kept.serial = slot->kept.apart_from.serial = 0;
    release_holdings(&slot->held);
    slot->home = &request_table.unused;
    return_slot(slot);
}

void end_timed_use(pending *slot)
{
    if (slot->timing == ON_TRIAL)
        end_turn(&slot->trial, &slot->plan.layout, &slot->plan.wire);
    else
        note_arrival();
}

static void warn_of(const pending *request)
{
    call c = {.header = request->header};
    say(begin_problem(&c.problem, MPS_KIND_LIFETIME, MPI_ERR_REQUEST),
        "the request was not completed before MPI_Finalize");
    warn_of_problem(&c);
}

bool close_request_table(void)
{
    size_t slots_in_use = ((size_t)1 << next_order) - ((size_t)1 << FIRST_PAGE);
    for (int order = FIRST_PAGE; order < next_order; order++) {
        const pending *page = request_table.pages[order];
        for (size_t i = 0; i < (size_t)1 << order; i++)
            if (page[i].role == SENDING || page[i].role == RECEIVING)
                warn_of(&page[i]);
    }
    for (const pending *slot = request_table.unused; slot; slot = slot->next)
        slots_in_use--;
    for (; slots_in_use == 0 && next_order > FIRST_PAGE; request_table.unused = NULL) {
        pending *page = atomic_exchange(&request_table.pages[--next_order], NULL);
        if (page != request_table.first_page)
            free(page);
    }
    return slots_in_use == 0;
}
