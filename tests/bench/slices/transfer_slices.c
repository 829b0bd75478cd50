/* The contender that sends slices from C. */
#include "slice_of.h"
#include "transfer.h"

MPS_INLINE void round_trip(const transfer *t, unsigned turn, size_t size, region_form form)
{
    char *array = t->arrays[0];
    for (int sender = 0; sender < 2; sender++) {
        const region *r = region_of(t, turn, sender);
        mps_request request;
        if (t->is_blocking && sender == rank)
            mps_send(slice_of(r, array, size, form), peer, 0, WORLD);
        else if (t->is_blocking)
            mps_recv(slice_of(r, array, size, form), peer, 0, WORLD, MPI_STATUS_IGNORE);
        else if (sender == rank)
            mps_isend(slice_of(r, array, size, form), peer, 0, WORLD, &request);
        else
            mps_irecv(slice_of(r, array, size, form), peer, 0, WORLD, &request);
        if (!t->is_blocking)
            mps_wait(&request, MPI_STATUS_IGNORE);
    }
}

MPS_INLINE void exchange(const transfer *t, unsigned turn, size_t size, region_form form)
{
    const region *out = region_of(t, turn, rank), *in = region_of(t, turn, peer);
    if (t->is_blocking) {
        mps_sendrecv(slice_of(out, array_to_send(t, turn), size, form), peer, 0,
                     slice_of(in, array_to_fill(t, turn), size, form), peer, 0, WORLD,
                     MPI_STATUS_IGNORE);
        return;
    }
    mps_request requests[2];
    mps_irecv(slice_of(in, array_to_fill(t, turn), size, form), peer, 0, WORLD, &requests[0]);
    mps_isend(slice_of(out, array_to_send(t, turn), size, form), peer, 0, WORLD, &requests[1]);
    mps_waitall(2, requests, MPI_STATUSES_IGNORE);
}

#define EACH_FORM(X, size) X(size, RUNS) X(size, MATRIX) X(size, BOX)
#define EACH_CASE(X) EACH_FORM(X, 1) EACH_FORM(X, 4) EACH_FORM(X, 8) EACH_FORM(X, 16)

#define DEFINE_STEPS(size, form)                                                                   \
    static void round_trip_##size##_##form(void *state, unsigned turn)                             \
    {                                                                                              \
        round_trip(state, turn, size, form);                                                       \
    }                                                                                              \
    static void exchange_##size##_##form(void *state, unsigned turn)                               \
    {                                                                                              \
        exchange(state, turn, size, form);                                                         \
    }
EACH_CASE(DEFINE_STEPS)

#define LIST_STEPS(size, form) {size, form, round_trip_##size##_##form, exchange_##size##_##form},

step_function *step_of_slices(const region *r, bool is_exchange)
{
    static const struct {
        size_t element_size;
        region_form form;
        step_function *round_trip, *exchange;
    } steps[] = {EACH_CASE(LIST_STEPS)};
    size_t i = 0;
    while (steps[i].element_size != r->element_size || steps[i].form != r->form)
        i++;
    return is_exchange ? steps[i].exchange : steps[i].round_trip;
}
