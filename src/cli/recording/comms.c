#include "cli/recording/comms.h"

#include <stdlib.h>

bool comm_builder_add(struct comm_builder *builder, const struct record *record)
{
    uint64_t world = (uint64_t)builder->recording->size;
    uint64_t first = record->numbers[1], step = record->numbers[2], count = record->numbers[3];
    struct group *group = &builder->groups[record->numbers[0] != 0];
    if (first >= world || step > world || count == 0 || count > world - (uint64_t)group->size ||
        first + step * (count - 1) >= world)
        return false;
    APPEND(group->progressions, group->length,
           (struct progression){(int)first, (int)step, (int)count});
    group->size += (int)count;
    return true;
}

static int *list_ranks(const struct group *group, int *ranks)
{
    for (size_t i = 0; i < group->length; i++)
        for (int k = 0; k < group->progressions[i].count; k++)
            *ranks++ = group->progressions[i].first + k * group->progressions[i].step;
    return ranks;
}

static struct key key_of_group(const struct group *group)
{
    return key_of_bytes(group->progressions, group->length * sizeof *group->progressions);
}

static const struct membership *membership_of(struct recording *recording,
                                              const struct group *first, const struct group *second)
{
    const struct key keys[] = {key_of_group(first), key_of_group(second)};
    struct key key = key_of_bytes(keys, sizeof keys);
    struct membership *members = table_find(&recording->known_members, key);
    if (members)
        return members;
    int size = first->size + second->size;
    members = pool_zeroed(&recording->pool, 1, sizeof *members);
    *members = (struct membership){key, size, first->size,
                                   pool_zeroed(&recording->pool, (size_t)size, sizeof(int))};
    list_ranks(second, list_ranks(first, members->ranks));
    table_put(&recording->known_members, key, members);
    return members;
}

static struct comm *identify(struct comm_builder *builder, enum comm_origin origin,
                             const struct comm *parent, const struct membership *members)
{
    struct recording *recording = builder->recording;
    /* A rank with slices and a rank without may make the same communicator. */
    uint64_t lineage[] = {origin == ORIGIN_HALO ? ORIGIN_PARENT : origin, (uintptr_t)parent,
                          (uintptr_t)members, 0};
    lineage[3] = table_count_up(&builder->made_before, key_of_bytes(lineage, sizeof lineage));
    struct key key = key_of_bytes(lineage, sizeof lineage);
    struct comm *comm = table_find(&recording->known_comms, key);
    if (comm)
        return comm;
    /* MPI_Comm_create_group is no post, so the last one may have made another communicator. */
    const struct rank_recording *self = &recording->ranks[builder->rank];
    const struct call_site *last =
        self->post_count > builder->posts_before ? self->last_site : NULL;
    comm = pool_zeroed(&recording->pool, 1, sizeof *comm);
    *comm = (struct comm){.index = (uint32_t)recording->comm_count,
                          .origin = origin,
                          .members = members,
                          .parent = parent,
                          .made_at = last && last->action == ACTION_MAKE_COMM ? last : NULL};
    recording->has_halo |= origin == ORIGIN_HALO;
    table_put(&recording->known_comms, key, comm);
    APPEND(recording->comms, recording->comm_count, comm);
    return comm;
}

static bool make_view(struct comm_builder *builder, const uint64_t *numbers, struct comm_view *view)
{
    const struct rank_recording *self = &builder->recording->ranks[builder->rank];
    const struct group *local = &builder->groups[0], *remote = &builder->groups[1];
    uint64_t origin = numbers[0], parent = numbers[1], own_rank = numbers[2];
    bool has_parent = origin == ORIGIN_PARENT || origin == ORIGIN_HALO;
    if (origin >= ORIGINS || own_rank >= (uint64_t)local->size ||
        (has_parent && parent >= self->comm_count))
        return false;
    bool is_inter = remote->size > 0;
    bool is_second = is_inter && remote->progressions[0].first < local->progressions[0].first;
    const struct membership *members =
        membership_of(builder->recording, is_second ? remote : local, is_second ? local : remote);
    view->position = (is_second ? members->split : 0) + (int)own_rank;
    view->first_peer = is_inter && !is_second ? members->split : 0;
    view->peer_count = is_inter ? remote->size : local->size;
    if (members->ranks[view->position] != builder->rank)
        return false;
    view->comm = identify(builder, (enum comm_origin)origin,
                          has_parent ? self->comms[parent].comm : NULL, members);
    return true;
}

bool comm_builder_finish(struct comm_builder *builder, const struct record *record,
                         struct comm_view *view)
{
    *view = (struct comm_view){0};
    bool is_valid =
        record->numbers[0] == ORIGIN_UNSEEN || make_view(builder, record->numbers, view);
    builder->posts_before = builder->recording->ranks[builder->rank].post_count;
    for (int i = 0; i < 2; i++) {
        free(builder->groups[i].progressions);
        builder->groups[i] = (struct group){0};
    }
    return is_valid;
}

void comm_builder_free(struct comm_builder *builder)
{
    free(builder->groups[0].progressions);
    free(builder->groups[1].progressions);
    table_free(&builder->made_before);
}
