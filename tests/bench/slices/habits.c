#include "habits.h"

#include "race.h"
#include "slice_of.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_MESSAGES = 26, TAGS = 32000 };

/* A straggler is the first message, which is sent only once the others have arrived. */
typedef enum { WAITALL, WAITANY, WAITANY_WITH_A_STRAGGLER, TEST, TESTALL } ending;

typedef struct {
    const char *name;
    int messages; /* each way, each from an array of its own */
    ending end;
    bool counts_tags, has_wildcards, wants_statuses, has_room_to_spare;
} habit;

static const habit habits[] = {
    {"a tag for each step", 1, WAITALL, .counts_tags = true},
    {"wildcards", 1, WAITALL, .has_wildcards = true, .wants_statuses = true},
    {"room to spare", 1, WAITALL, .has_room_to_spare = true, .wants_statuses = true},
    {"test", 1, TEST, false, false, false, false},
    {"6 by testall", 6, TESTALL, false, false, false, false},
    {"6 by waitany", 6, WAITANY, false, false, false, false},
    {"6 with a straggler", 6, WAITANY_WITH_A_STRAGGLER, false, false, false, false},
    {"6 by waitall", 6, WAITALL, false, false, false, false},
    {"26 by waitany", MOST_MESSAGES, WAITANY, false, false, false, false},
    {"26 by waitall", MOST_MESSAGES, WAITALL, false, false, false, false},
};

typedef struct {
    habit how;
    region sent, received;
    MPI_Datatype sent_type, received_type;
    char *arrays, *flats;
    size_t spacing, flat_spacing;
} job;

/* Each step sends what the last received. */
static char *array_of(const job *j, unsigned turn, int message, bool is_received)
{
    return j->arrays + (2 * (size_t)message + (turn + is_received) % 2) * j->spacing;
}

static char *flat_of(const job *j, int message, bool is_received)
{
    return j->flats + (2 * (size_t)message + is_received) * j->flat_spacing;
}

static int tag_of(const job *j, unsigned turn, int message)
{
    return j->how.counts_tags ? (int)(turn % TAGS) : message;
}

static int source_of(const job *j)
{
    return j->how.has_wildcards ? MPI_ANY_SOURCE : peer;
}

static int awaited_tag(const job *j, unsigned turn, int message)
{
    return j->how.has_wildcards ? MPI_ANY_TAG : tag_of(j, turn, message);
}

static bool waits_for_any(const job *j)
{
    return j->how.end == WAITANY || j->how.end == WAITANY_WITH_A_STRAGGLER;
}

MPS_INLINE void send_slice(const job *j, unsigned turn, int message, mps_request *sends)
{
    mps_isend(slice_of(&j->sent, array_of(j, turn, message, false), sizeof(double), MATRIX), peer,
              tag_of(j, turn, message), WORLD, &sends[message]);
}

static void exchange_slices(void *state, unsigned turn)
{
    const job *j = state;
    const int n = j->how.messages;
    mps_request requests[2 * MOST_MESSAGES];
    MPI_Status statuses[2 * MOST_MESSAGES];
    for (int i = 0; i < n; i++) {
        char *array = array_of(j, turn, i, true);
        if (j->how.has_room_to_spare)
            mps_irecv_upto(slice_of(&j->received, array, sizeof(double), MATRIX), source_of(j),
                           awaited_tag(j, turn, i), WORLD, &requests[i]);
        else
            mps_irecv(slice_of(&j->received, array, sizeof(double), MATRIX), source_of(j),
                      awaited_tag(j, turn, i), WORLD, &requests[i]);
    }
    const bool has_straggler = j->how.end == WAITANY_WITH_A_STRAGGLER;
    for (int i = has_straggler; i < n; i++)
        send_slice(j, turn, i, requests + n);
    int index, is_done = 0;
    for (int i = 0; i < n && waits_for_any(j); i++) {
        if (has_straggler && i == n - 1)
            send_slice(j, turn, 0, requests + n);
        mps_waitany(n, requests, &index, MPI_STATUS_IGNORE);
    }
    while (j->how.end == TEST && !is_done)
        mps_test(requests, &is_done, MPI_STATUS_IGNORE);
    while (j->how.end == TESTALL && !is_done)
        mps_testall(n, requests, &is_done, MPI_STATUSES_IGNORE);
    const int first = j->how.end == WAITALL ? 0 : n;
    mps_waitall(2 * n - first, requests + first,
                j->how.wants_statuses ? statuses : MPI_STATUSES_IGNORE);
}

typedef enum { RAW, CACHED_TYPE, PACKING } means;

MPS_INLINE void unpack_message(const job *j, unsigned turn, int message, means by)
{
    if (by == PACKING)
        unpack_by_hand(&j->sent, array_of(j, turn, message, true), flat_of(j, message, true));
}

MPS_INLINE void send_by_hand(const job *j, unsigned turn, int message, means by, MPI_Request *sends)
{
    char *array = array_of(j, turn, message, false), *flat = flat_of(j, message, false);
    if (by == PACKING)
        pack_by_hand(&j->sent, array, flat);
    MPI_Isend(by == PACKING ? flat : array, by == CACHED_TYPE ? 1 : j->sent.count,
              by == CACHED_TYPE ? j->sent_type : MPI_DOUBLE, peer, tag_of(j, turn, message), WORLD,
              &sends[message]);
}

MPS_INLINE void exchange_by_hand(const job *j, unsigned turn, means by)
{
    const int n = j->how.messages;
    MPI_Request requests[2 * MOST_MESSAGES];
    MPI_Status statuses[2 * MOST_MESSAGES];
    for (int i = 0; i < n; i++)
        MPI_Irecv(by == PACKING ? flat_of(j, i, true) : array_of(j, turn, i, true),
                  by == CACHED_TYPE ? 1 : j->received.count,
                  by == CACHED_TYPE ? j->received_type : MPI_DOUBLE, source_of(j),
                  awaited_tag(j, turn, i), WORLD, &requests[i]);
    const bool has_straggler = j->how.end == WAITANY_WITH_A_STRAGGLER;
    for (int i = has_straggler; i < n; i++)
        send_by_hand(j, turn, i, by, requests + n);
    int index, is_done = 0;
    for (int i = 0; i < n && waits_for_any(j); i++) {
        if (has_straggler && i == n - 1)
            send_by_hand(j, turn, 0, by, requests + n);
        MPI_Waitany(n, requests, &index, MPI_STATUS_IGNORE);
        unpack_message(j, turn, index, by);
    }
    while (j->how.end == TEST && !is_done)
        MPI_Test(requests, &is_done, MPI_STATUS_IGNORE);
    while (j->how.end == TESTALL && !is_done)
        MPI_Testall(n, requests, &is_done, MPI_STATUSES_IGNORE);
    const int first = j->how.end == WAITALL ? 0 : n;
    MPI_Waitall(2 * n - first, requests + first,
                j->how.wants_statuses ? statuses : MPI_STATUSES_IGNORE);
    for (int i = 0; i < n && !waits_for_any(j); i++)
        unpack_message(j, turn, i, by);
}

static void exchange_raw(void *state, unsigned turn)
{
    exchange_by_hand(state, turn, RAW);
}

static void exchange_cached_type(void *state, unsigned turn)
{
    exchange_by_hand(state, turn, CACHED_TYPE);
}

static void exchange_packing(void *state, unsigned turn)
{
    exchange_by_hand(state, turn, PACKING);
}

/* The first rows of the same columns, in an array of twice as many. */
static region in_a_taller_array(const region *r, int rows)
{
    return make_window(sizeof(double), (int[]){1, 2 * r->extent[1], r->extent[2]}, r->start,
                       (int[]){1, rows, r->length[2]});
}

static void race_habit(const char *group, const habit *how, const char *shape, const region *r)
{
    job j = {.how = *how, .sent = *r, .received = *r};
    if (how->has_room_to_spare) {
        j.sent = in_a_taller_array(r, r->length[1]);
        j.received = in_a_taller_array(r, 2 * r->length[1]);
    }
    j.spacing = in_whole_lines(array_bytes(&j.sent));
    j.flat_spacing = in_whole_lines(message_bytes(&j.received));
    const size_t buffers = 2 * (size_t)how->messages;
    char kind[64];
    snprintf(kind, sizeof kind, "%s: %s", group, how->name);
    const workload work = {kind, shape, message_bytes(r), sizeof(double), buffers * j.spacing,
                           NULL};
    if (!is_wanted(&work))
        return;
    j.arrays = allocate(work.memory_bytes);
    j.flats = allocate(buffers * j.flat_spacing);
    j.sent_type = build_type(&j.sent);
    j.received_type = build_type(&j.received);
    race(&work, j.arrays,
         (contender[]){{"slices", exchange_slices},
                       r->width == r->row_stride ? (contender){"raw", exchange_raw}
                                                 : (contender){"packing", exchange_packing},
                       {"cached type", exchange_cached_type},
                       {NULL, NULL}},
         &j);
    MPI_Type_free(&j.sent_type);
    MPI_Type_free(&j.received_type);
    free(j.flats);
    free(j.arrays);
}

void race_habits(const char *shape, const region *r)
{
    for (size_t i = 0; i < LENGTH_OF(habits); i++)
        race_habit(habits[i].messages > 1 ? "several" : "one", &habits[i], shape, r);
}

void race_in_bulk(const char *shape, const region *r)
{
    for (size_t i = 0; i < LENGTH_OF(habits); i++)
        if (habits[i].messages > 1 && habits[i].end == WAITALL)
            race_habit("bulk", &habits[i], shape, r);
}
