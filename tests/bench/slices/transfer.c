#include "transfer.h"

#include <stdlib.h>

static inline void send_or_receive(const transfer *t, int sender, void *buffer, int count,
                                   MPI_Datatype type)
{
    MPI_Request request;
    if (t->is_blocking && sender == rank)
        MPI_Send(buffer, count, type, peer, 0, WORLD);
    else if (t->is_blocking)
        MPI_Recv(buffer, count, type, peer, 0, WORLD, MPI_STATUS_IGNORE);
    else if (sender == rank)
        MPI_Isend(buffer, count, type, peer, 0, WORLD, &request);
    else
        MPI_Irecv(buffer, count, type, peer, 0, WORLD, &request);
    if (!t->is_blocking)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
}

typedef struct {
    void *buffer;
    int count;
    MPI_Datatype type;
} message;

MPS_INLINE void exchange(const transfer *t, message out, message in)
{
    MPI_Request requests[2];
    if (t->is_blocking) {
        MPI_Sendrecv(out.buffer, out.count, out.type, peer, 0, in.buffer, in.count, in.type, peer,
                     0, WORLD, MPI_STATUS_IGNORE);
        return;
    }
    MPI_Irecv(in.buffer, in.count, in.type, peer, 0, WORLD, &requests[0]);
    MPI_Isend(out.buffer, out.count, out.type, peer, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Contiguous work starts at the start of its array. */
static void round_trip_of_raw(void *state, unsigned turn)
{
    const transfer *t = state;
    for (int sender = 0; sender < 2; sender++) {
        const region *r = region_of(t, turn, sender);
        send_or_receive(t, sender, t->arrays[0], r->count, r->element);
    }
}

static void exchange_of_raw(void *state, unsigned turn)
{
    const transfer *t = state;
    const region *out = region_of(t, turn, rank), *in = region_of(t, turn, peer);
    exchange(t, (message){array_to_send(t, turn), out->count, out->element},
             (message){array_to_fill(t, turn), in->count, in->element});
}

static void probe_then_receive(void *buffer, const region *r)
{
    MPI_Message probed;
    MPI_Mprobe(peer, 0, WORLD, &probed, MPI_STATUS_IGNORE);
    MPI_Mrecv(buffer, r->count, r->element, &probed, MPI_STATUS_IGNORE);
}

/* Raw MPI with nothing added but a guard against long messages, which shows what that costs. */
static void round_trip_of_guard(void *state, unsigned turn)
{
    const transfer *t = state;
    const region *r = t->regions;
    (void)turn;
    for (int sender = 0; sender < 2; sender++) {
        if (sender == rank) {
            send_or_receive(t, sender, t->arrays[0], r->count, r->element);
        } else if (t->is_blocking && message_bytes(r) >= 4096) {
            probe_then_receive(t->arrays[0], r);
        } else {
            send_or_receive(t, sender, t->arrays[0], 1, t->with_spare[0]);
        }
    }
}

static void exchange_of_guard(void *state, unsigned turn)
{
    const transfer *t = state;
    const region *r = t->regions;
    char *out = array_to_send(t, turn), *in = array_to_fill(t, turn);
    if (!t->is_blocking || message_bytes(r) < 4096) {
        exchange(t, (message){out, r->count, r->element},
                 (message){in, 1, t->with_spare[in != t->arrays[0]]});
        return;
    }
    MPI_Request sending;
    MPI_Isend(out, r->count, r->element, peer, 0, WORLD, &sending);
    probe_then_receive(in, r);
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
}

static MPI_Datatype build_with_spare(const region *r, const char *array)
{
    static long double spare;
    const MPI_Aint offsets[] = {0, (MPI_Aint)((uintptr_t)&spare - (uintptr_t)array)};
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){r->count, 1}, offsets,
                           (MPI_Datatype[]){r->element, r->element}, &type);
    MPI_Type_commit(&type);
    return type;
}

static void round_trip_of_cached_type(void *state, unsigned turn)
{
    const transfer *t = state;
    (void)turn;
    for (int sender = 0; sender < 2; sender++)
        send_or_receive(t, sender, t->arrays[0], 1, t->cached);
}

static void exchange_of_cached_type(void *state, unsigned turn)
{
    const transfer *t = state;
    exchange(t, (message){array_to_send(t, turn), 1, t->cached},
             (message){array_to_fill(t, turn), 1, t->cached});
}

static void round_trip_of_new_type(void *state, unsigned turn)
{
    const transfer *t = state;
    for (int sender = 0; sender < 2; sender++) {
        MPI_Datatype type = build_type(region_of(t, turn, sender));
        send_or_receive(t, sender, t->arrays[0], 1, type);
        MPI_Type_free(&type);
    }
}

static void exchange_of_new_type(void *state, unsigned turn)
{
    const transfer *t = state;
    MPI_Datatype in = build_type(region_of(t, turn, peer));
    MPI_Datatype out = build_type(region_of(t, turn, rank));
    exchange(t, (message){array_to_send(t, turn), 1, out},
             (message){array_to_fill(t, turn), 1, in});
    MPI_Type_free(&in);
    MPI_Type_free(&out);
}

static void round_trip_of_packing(void *state, unsigned turn)
{
    const transfer *t = state;
    for (int sender = 0; sender < 2; sender++) {
        const region *r = region_of(t, turn, sender);
        if (sender == rank)
            pack_by_hand(r, t->arrays[0], t->flat[0]);
        send_or_receive(t, sender, t->flat[0], r->count, r->element);
        if (sender != rank)
            unpack_by_hand(r, t->arrays[0], t->flat[0]);
    }
}

static void exchange_of_packing(void *state, unsigned turn)
{
    const transfer *t = state;
    const region *out = region_of(t, turn, rank);
    const region *in = region_of(t, turn, peer);
    if (t->is_blocking) {
        pack_by_hand(out, array_to_send(t, turn), t->flat[0]);
        exchange(t, (message){t->flat[0], out->count, out->element},
                 (message){t->flat[1], in->count, in->element});
        unpack_by_hand(in, array_to_fill(t, turn), t->flat[1]);
        return;
    }
    MPI_Request receiving, sending;
    MPI_Irecv(t->flat[1], in->count, in->element, peer, 0, WORLD, &receiving);
    pack_by_hand(out, array_to_send(t, turn), t->flat[0]);
    MPI_Isend(t->flat[0], out->count, out->element, peer, 0, WORLD, &sending);
    MPI_Wait(&receiving, MPI_STATUS_IGNORE);
    unpack_by_hand(in, array_to_fill(t, turn), t->flat[1]);
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
}

#define FORM_OF(name) (form < EXCHANGE ? round_trip_of_##name : exchange_of_##name)

static void list_contenders(const transfer *t, transfer_form form, contender *next)
{
    *next++ = (contender){"slices", step_of_slices(t->regions, form >= EXCHANGE)};
#ifdef WITH_BOOST
    if (t->regions->form <= BOX) {
        *next++ = (contender){"C++ slices", step_of_cxx_slices(t->regions, form >= EXCHANGE)};
        *next++ = (contender){"Boost.MPI", FORM_OF(boost)};
    }
#endif
    bool are_both_contiguous = t->is_contiguous;
    MPI_Allreduce(MPI_IN_PLACE, &are_both_contiguous, 1, MPI_C_BOOL, MPI_LAND, WORLD);
    *next++ = (contender){are_both_contiguous ? "raw" : "packing",
                          t->is_contiguous ? FORM_OF(raw) : FORM_OF(packing)};
    if (are_both_contiguous)
        *next++ = (contender){"guard", FORM_OF(guard)};
    if (t->region_count == 1)
        *next++ = (contender){"cached type", FORM_OF(cached_type)};
    *next++ = (contender){"new type", FORM_OF(new_type)};
    next->name = NULL;
}

static void resize_arrays(void *state, unsigned turn)
{
    const transfer *t = state;
    for (unsigned i = 0; i < t->region_count; i++)
        t->regions[i].extent[1] =
            t->regions->most_rows -
            (int)((t->region_count * turn + i) & ((unsigned)t->regions->most_rows - 1));
}

void race_transfer(const char *shape, transfer_form form, region *regions, unsigned count)
{
    static const char *const kinds[] = {"blocking", "nonblocking", "exchange", "sendrecv",
                                        "exchange of old data"};
    const size_t bytes = message_bytes(regions);
    const size_t spacing = in_whole_lines(array_bytes(regions));
    const workload work = {kinds[form],
                           shape,
                           bytes,
                           regions->element_size,
                           (form < EXCHANGE ? 1 : 2) * spacing,
                           regions->most_rows ? resize_arrays : NULL};
    if (!is_wanted(&work))
        return;
    char *memory = allocate(work.memory_bytes);
    transfer t = {.regions = regions,
                  .region_count = count,
                  .is_contiguous = regions->form == MATRIX && regions->width == regions->row_stride,
                  .is_blocking = form == ROUND_TRIP || form == SENDRECV,
                  .resends = form == EXCHANGE_OF_OLD_DATA,
                  .arrays = {memory, memory + spacing},
                  .flat = {allocate(bytes), allocate(bytes)},
                  .cached = build_type(regions)};
    contender contenders[8];
    for (int i = 0; i < 2; i++) {
        t.with_spare[i] = build_with_spare(regions, t.arrays[i]);
        for (int row = 0; regions->tables[i] && row < regions->run_count; row++)
            regions->tables[i][regions->picks ? regions->picks[row].lo : row] =
                (double *)t.arrays[i] + regions->run_starts[row];
    }
    list_contenders(&t, form, contenders);
    race(&work, memory, contenders, &t);
    MPI_Type_free(&t.cached);
    for (int i = 0; i < 2; i++) {
        MPI_Type_free(&t.with_spare[i]);
        free(t.flat[i]);
    }
    free(memory);
}
