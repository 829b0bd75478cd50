/* The contender that sends slices from C. */
#include "slice_of.h"
#include "transfer.h"

MPS_INLINE mps_slice describe(const transfer *t, const region *r, char *array, size_t size,
                              region_form form)
{
    const int *extent = r->extent, *lo = r->start, *n = r->length;
    if (form == TABLE || form == PICKS) {
        const int rows = form == PICKS ? 2 * r->run_count : r->run_count;
        const mps_slice table =
            mps_cols(MPS_ROW_PTRS(r->tables[array != t->arrays[0]], rows, TABLE_COLUMNS), 0,
                     r->run_lengths[0]);
        return form == PICKS ? mps_runs(table, r->picks, (size_t)r->run_count) : table;
    }
    if (form != FIELD)
        return slice_of(r, array, size, form == INDEX ? RUNS : form);
    const mps_slice whole = MPS_PTR((double *)array, extent[0], extent[1], extent[2], COMPONENTS);
    return mps_dim(
        mps_dim(mps_block(whole, lo[0], lo[0] + n[0], lo[1], lo[1] + n[1]), 2, lo[2], lo[2] + n[2]),
        3, 0, 1);
}

MPS_INLINE void round_trip(const transfer *t, unsigned turn, size_t size, region_form form)
{
    char *array = t->arrays[0];
    for (int sender = 0; sender < 2; sender++) {
        const region *r = region_of(t, turn, sender);
        mps_request request;
        if (t->is_blocking && sender == rank)
            mps_send(describe(t, r, array, size, form), peer, 0, WORLD);
        else if (t->is_blocking)
            mps_recv(describe(t, r, array, size, form), peer, 0, WORLD, MPI_STATUS_IGNORE);
        else if (sender == rank)
            mps_isend(describe(t, r, array, size, form), peer, 0, WORLD, &request);
        else
            mps_irecv(describe(t, r, array, size, form), peer, 0, WORLD, &request);
        if (!t->is_blocking)
            mps_wait(&request, MPI_STATUS_IGNORE);
    }
}

MPS_INLINE void exchange(const transfer *t, unsigned turn, size_t size, region_form form)
{
    const region *out = region_of(t, turn, rank), *in = region_of(t, turn, peer);
    if (t->is_blocking) {
        mps_sendrecv(describe(t, out, array_to_send(t, turn), size, form), peer, 0,
                     describe(t, in, array_to_fill(t, turn), size, form), peer, 0, WORLD,
                     MPI_STATUS_IGNORE);
        return;
    }
    mps_request requests[2];
    mps_irecv(describe(t, in, array_to_fill(t, turn), size, form), peer, 0, WORLD, &requests[0]);
    mps_isend(describe(t, out, array_to_send(t, turn), size, form), peer, 0, WORLD, &requests[1]);
    mps_waitall(2, requests, MPI_STATUSES_IGNORE);
}

#define EACH_FORM(X, size) X(size, RUNS) X(size, MATRIX) X(size, BOX)
#define EACH_CASE(X)                                                                               \
    EACH_FORM(X, 1)                                                                                \
    EACH_FORM(X, 4) EACH_FORM(X, 8) EACH_FORM(X, 16) X(8, INDEX) X(8, TABLE) X(8, PICKS) X(8, FIELD)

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
