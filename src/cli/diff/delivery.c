#include "cli/diff/delivery.h"

#include <stdlib.h>

struct delivery *message_delivery(const struct post *send, const struct post *receive)
{
    struct delivery *delivery = allocated(malloc(sizeof *delivery));
    *delivery = (struct delivery){.comm = send->view->comm,
                                  .order = send->order,
                                  .is_archive = is_archive(send->data.type) && send->data.bytes > 0,
                                  .sender = party_of(send),
                                  .receiver = party_of(receive),
                                  .tag = send->tag,
                                  .data = send->data,
                                  .received_as = receive->is_doubtful ? NULL : receive->data.type,
                                  .bytes_taken = send->data.bytes};
    if (delivery->received_as && receive->data.bytes < send->data.bytes)
        delivery->bytes_taken = receive->data.bytes;
    return delivery;
}

static void add_member(struct delivery *delivery, const struct post *post)
{
    struct collective_delivery *collective = delivery->collective;
    collective->members[post->view->position] =
        (struct contribution){.party = party_of(post),
                              .order = post->order,
                              .result_hash = post->outcome->result_hash,
                              .first_part = collective->part_count,
                              .part_count = post->parts.out_count,
                              .first_room = collective->room_count,
                              .room_count = post->parts.in_count};
    for (size_t i = 0; i < post->parts.out_count; i++)
        APPEND(collective->parts, collective->part_count, post->parts.out[i]);
    for (size_t i = 0; i < post->parts.in_count; i++)
        APPEND(collective->rooms, collective->room_count, post->parts.in[i]);
    collective->root = post->root >= 0 ? post->root : collective->root;
    collective->reduction = post->reduction ? post->reduction : collective->reduction;
    delivery->is_archive |= is_for_archive(post);
    delivery->order = post->order > delivery->order ? post->order : delivery->order;
}

struct delivery *collective_delivery(const struct gathering *gathering)
{
    int size = gathering->comm->members->size;
    if (gathering->arrived < size || gathering->members[0]->site->action <= ACTION_BARRIER)
        return NULL;
    struct collective_delivery *collective =
        allocated(calloc(1, sizeof *collective + (size_t)size * sizeof *collective->members));
    struct delivery *delivery = allocated(malloc(sizeof *delivery));
    *delivery = (struct delivery){.comm = gathering->comm, .collective = collective};
    collective->root = NO_ROOT;
    for (int i = 0; i < size; i++)
        add_member(delivery, gathering->members[i]);
    delivery->sender = collective->members[collective->root >= 0 ? collective->root : 0].party;
    return delivery;
}

void delivery_free(struct delivery *delivery)
{
    if (delivery && delivery->collective) {
        free(delivery->collective->parts);
        free(delivery->collective->rooms);
        free(delivery->collective);
    }
    free(delivery);
}

struct transfer transfer_of(const struct delivery *delivery)
{
    const struct collective_delivery *collective = delivery->collective;
    return (struct transfer){.comm = delivery->comm,
                             .order = delivery->order,
                             .sender = delivery->sender,
                             .receiver = delivery->receiver,
                             .data = delivery->data,
                             .is_collective = collective,
                             .tag = delivery->tag,
                             .root = collective ? collective->root : NO_ROOT,
                             .reduction = collective ? collective->reduction : REDUCTION_NONE};
}

/* ---- Comparing ---- */

static enum aspect compare_data(const struct data *a, const struct data *b, bool ignores_contents)
{
    if (compare_types(a, b) == TYPES_DIFFER)
        return ASPECT_TYPE;
    if (a->bytes != b->bytes)
        return ASPECT_LENGTH;
    if (ignores_contents || a->bytes == 0)
        return ASPECT_NONE;
    if (a->hash == NO_HASH || b->hash == NO_HASH)
        return ASPECT_UNKNOWN;
    return a->hash == b->hash ? ASPECT_NONE : ASPECT_CONTENTS;
}

/* What is packed gets its type from the receiver. */
static struct data as_received(const struct delivery *message)
{
    struct data data = message->data;
    if (message->received_as && !is_untyped(message->received_as))
        data.type = message->received_as;
    return data;
}

static void compare_messages(const struct delivery *const runs[RUNS], bool ignores_contents,
                             struct difference *difference)
{
    const struct data received[RUNS] = {as_received(runs[BEFORE]), as_received(runs[AFTER])};
    difference->aspect = compare_data(&runs[BEFORE]->data, &runs[AFTER]->data, ignores_contents);
    if (difference->aspect != ASPECT_TYPE &&
        compare_types(&received[BEFORE], &received[AFTER]) == TYPES_DIFFER) {
        difference->aspect = ASPECT_TYPE;
        for (int run = 0; run < RUNS; run++)
            difference->runs[run].data = received[run];
    }
    if (difference->aspect < ASPECT_CONTENTS &&
        runs[BEFORE]->bytes_taken != runs[AFTER]->bytes_taken) {
        difference->aspect = ASPECT_TAKEN;
        for (int run = 0; run < RUNS; run++)
            difference->runs[run].taken =
                (struct data){received[run].type, runs[run]->bytes_taken, NO_HASH};
    }
}

/* The one member that gets a part, or -1 if there are several. */
static int receiver_of(const struct delivery *delivery, int sender, size_t part)
{
    const struct membership *members = delivery->comm->members;
    enum action action = delivery->sender.site->action;
    if (action == ACTION_GATHER || action == ACTION_REDUCE)
        return delivery->collective->root;
    if (action != ACTION_SCATTER && action != ACTION_ALLTOALL)
        return -1;
    size_t first = members->split < members->size && sender < members->split ? members->split : 0;
    return first + part < (size_t)members->size ? (int)(first + part) : -1;
}

static const struct data *part_of(const struct delivery *delivery, int member, size_t part)
{
    static const struct signature unknown;
    static const struct data nothing = {&unknown, 0, NO_HASH};
    const struct contribution *from = &delivery->collective->members[member];
    return part < from->part_count ? &delivery->collective->parts[from->first_part + part]
                                   : &nothing;
}

static void show_part(const struct delivery *delivery, int member, size_t part,
                      struct transfer *transfer)
{
    const struct contribution *members = delivery->collective->members;
    int receiver = receiver_of(delivery, member, part);
    transfer->order = members[member].order;
    transfer->sender = members[member].party;
    transfer->receiver = receiver >= 0 ? members[receiver].party : (struct party){0};
    transfer->data = *part_of(delivery, member, part);
}

static void compare_parts(const struct delivery *const runs[RUNS], bool ignores_contents,
                          struct difference *difference)
{
    for (int i = 0; i < runs[BEFORE]->comm->members->size; i++) {
        const struct contribution *before = &runs[BEFORE]->collective->members[i];
        const struct contribution *after = &runs[AFTER]->collective->members[i];
        for (size_t part = 0; part < before->part_count || part < after->part_count; part++) {
            enum aspect aspect = compare_data(part_of(runs[BEFORE], i, part),
                                              part_of(runs[AFTER], i, part), ignores_contents);
            if (aspect <= difference->aspect)
                continue;
            difference->aspect = aspect;
            for (int run = 0; run < RUNS; run++)
                show_part(runs[run], i, part, &difference->runs[run]);
        }
    }
}

/* Finds a part for which a member has room in both runs, but not the same room. */
static bool find_other_room(const struct delivery *const runs[RUNS], int member,
                            struct data found[RUNS])
{
    size_t next[RUNS] = {0, 0};
    for (;;) {
        uint64_t ends[RUNS];
        for (int run = 0; run < RUNS; run++) {
            const struct collective_delivery *collective = runs[run]->collective;
            if (next[run] == collective->members[member].room_count)
                return false;
            const size_t index = collective->members[member].first_room + next[run];
            found[run] = collective->rooms[index].data;
            ends[run] = collective->rooms[index].end;
        }
        if (compare_data(&found[BEFORE], &found[AFTER], true) != ASPECT_NONE)
            return true;
        next[BEFORE] += ends[BEFORE] <= ends[AFTER];
        next[AFTER] += ends[AFTER] <= ends[BEFORE];
    }
}

/* A neighbourhood may give any room to a neighbour that is MPI_PROC_NULL. */
static void compare_rooms(const struct delivery *const runs[RUNS], struct difference *difference)
{
    if (is_among_neighbors(runs[BEFORE]->sender.site))
        return;
    struct data rooms[RUNS];
    for (int i = 0; i < runs[BEFORE]->comm->members->size; i++) {
        if (!find_other_room(runs, i, rooms))
            continue;
        difference->aspect = ASPECT_TAKEN;
        for (int run = 0; run < RUNS; run++) {
            difference->runs[run].receiver = runs[run]->collective->members[i].party;
            difference->runs[run].taken = rooms[run];
        }
        return;
    }
}

static void compare_results(const struct delivery *const runs[RUNS], struct difference *difference)
{
    for (int i = 0; i < runs[BEFORE]->comm->members->size; i++) {
        uint64_t before = runs[BEFORE]->collective->members[i].result_hash;
        uint64_t after = runs[AFTER]->collective->members[i].result_hash;
        if (before == after || before == NO_HASH || after == NO_HASH)
            continue;
        difference->aspect = ASPECT_RESULT;
        for (int run = 0; run < RUNS; run++)
            difference->runs[run].sender = runs[run]->collective->members[i].party;
        return;
    }
}

/* MPI's own operations give the same result from the same data, but for rounding, which may vary
 * with the form of the call. What a program's own operation does shows only in its result. */
static void compare_collectives(const struct delivery *const runs[RUNS], bool ignores_contents,
                                struct difference *difference)
{
    const struct collective_delivery *before = runs[BEFORE]->collective;
    const struct collective_delivery *after = runs[AFTER]->collective;
    bool has_own_operation =
        before->reduction == REDUCTION_USER || after->reduction == REDUCTION_USER;
    if (runs[BEFORE]->sender.site->action != runs[AFTER]->sender.site->action)
        difference->aspect = ASPECT_CALL;
    else if (before->root != after->root)
        difference->aspect = ASPECT_ROOT;
    else if (before->reduction != after->reduction && !has_own_operation)
        difference->aspect = ASPECT_OPERATION;
    else
        compare_parts(runs, ignores_contents, difference);
    if (difference->aspect < ASPECT_CONTENTS)
        compare_rooms(runs, difference);
    if (difference->aspect < ASPECT_CONTENTS && has_own_operation && !ignores_contents)
        compare_results(runs, difference);
}

struct difference compare_deliveries(const struct delivery *before, const struct delivery *after,
                                     bool ignores_contents)
{
    const struct delivery *const runs[RUNS] = {before, after};
    struct difference difference = {ASPECT_NONE, {transfer_of(before), transfer_of(after)}};
    if (before->is_archive != after->is_archive)
        difference.aspect = ASPECT_ARCHIVE;
    else if (before->collective)
        compare_collectives(runs, ignores_contents, &difference);
    else
        compare_messages(runs, ignores_contents, &difference);
    return difference;
}
