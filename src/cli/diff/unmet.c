#include "cli/diff/unmet.h"

#include <stdlib.h>

static struct key route_between(const struct transfer *call)
{
    if (call->is_collective)
        return (struct key){UINT64_MAX, 0};
    return (struct key){(uint64_t)call->sender.rank, (uint64_t)call->receiver.rank};
}

static void note(void *context, const struct post *post)
{
    struct unmet_calls *unmet = context;
    const bool is_collective = post->kind == POST_COLLECTIVE;
    const struct transfer call = {.comm = post->view->comm,
                                  .order = post->order,
                                  .sender = party_of(post),
                                  .receiver = {.rank = post->peer},
                                  .data = is_collective ? (struct data){0} : post->data,
                                  .is_collective = is_collective,
                                  .tag = post->tag,
                                  .root = is_collective ? post->root : NO_ROOT,
                                  .reduction = post->reduction};
    if (table_find(&unmet->firsts, route_between(&call)))
        return;
    struct transfer *kept = allocated(malloc(sizeof *kept));
    *kept = call;
    table_put(&unmet->firsts, route_between(&call), kept);
}

void note_if_skipped(struct unmet_calls *unmet, const struct gathering *gathering)
{
    if (gathering->arrived == gathering->comm->members->size)
        return;
    struct post *const *caller = gathering->members;
    while (!*caller)
        caller++;
    note(unmet, *caller);
}

void note_unreceived(struct unmet_calls *unmet, const struct matcher *matcher)
{
    visit_never_received(matcher, note, unmet);
}

static bool shows_every_call(const struct recording *recording)
{
    for (int rank = 0; rank < recording->size; rank++)
        if (!has_finalized(&recording->ranks[rank]))
            return false;
    return !recording->is_blind && recording->untraced_posts == 0;
}

uint64_t find_newly_unmet(const struct unmet_calls unmet[RUNS],
                          const struct recording recordings[RUNS], struct difference *first)
{
    if (!shows_every_call(&recordings[BEFORE]) || !shows_every_call(&recordings[AFTER]))
        return 0;
    uint64_t count = 0;
    const struct transfer *call;
    for (size_t i = 0; (call = table_next(&unmet[AFTER].firsts, &i));)
        if (!table_find(&unmet[BEFORE].firsts, route_between(call)) &&
            (count++ == 0 || call->order < first->runs[AFTER].order))
            *first = (struct difference){ASPECT_UNMET, {[AFTER] = *call}};
    return count;
}

void unmet_calls_free(struct unmet_calls *unmet)
{
    table_free_with_values(&unmet->firsts);
}
