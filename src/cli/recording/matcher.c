#include "cli/recording/matcher.h"

#include <stdlib.h>

/* These keep the time linear when thousands of receives are left open. */
enum { MOST_UNRESOLVED_COMPARED = 16, MOST_CANDIDATES = 4096 };

void matcher_start(struct matcher *matcher, const struct recording *recording,
                   struct match_visitor visitor)
{
    *matcher = (struct matcher){
        .recording = recording,
        .visitor = visitor,
        .collectives_posted = allocated(calloc(recording->comm_count + 1, sizeof(uint64_t *))),
        .ranks = allocated(calloc((size_t)recording->size + 1, sizeof *matcher->ranks))};
}

/* ---- Messages ---- */

static void pair_up(struct matcher *matcher, struct post *send, struct post *receive)
{
    send->is_matched = receive->is_matched = true;
    matcher->ranks[receive->rank].open_wildcards -= receive->is_wildcard;
    matcher->visitor.message(matcher->visitor.context, send, receive);
}

static struct key channel_of(const struct post *post)
{
    uint32_t self = (uint32_t)post->rank, peer = (uint32_t)post->peer;
    return (struct key){two_halves(post->view->comm->index, (uint32_t)post->tag),
                        post->kind == POST_SEND ? two_halves(self, peer) : two_halves(peer, self)};
}

/* A channel holds only sends or only receives, in a ring; the table has its last. */
static void add_to_channel(struct matcher *matcher, struct post *post)
{
    struct key channel = channel_of(post);
    struct post *last = table_find(&matcher->channels, channel);
    if (last && last->kind != post->kind) {
        struct post *first = last->next;
        last->next = first->next;
        if (first == last)
            table_remove(&matcher->channels, channel);
        bool is_send = post->kind == POST_SEND;
        pair_up(matcher, is_send ? post : first, is_send ? first : post);
        post_release(first);
    } else if (!matcher->ranks[post->peer].has_ended ||
               !is_cut(&matcher->recording->ranks[post->peer])) {
        post->holders++;
        post->next = last ? last->next : post;
        if (last)
            last->next = post;
        table_put(&matcher->channels, channel, post);
    }
}

/* An earlier receive that is unresolved may have taken the message that this one is paired with. */
static bool follows_unresolved(const struct post_list *unresolved, const struct post *receive)
{
    if (unresolved->count > MOST_UNRESOLVED_COMPARED)
        return true;
    for (size_t i = 0; i < unresolved->count; i++)
        if (accepts(unresolved->posts[i], receive->view->comm, receive->peer, receive->tag))
            return true;
    return false;
}

static void add_receive(struct matcher *matcher, struct post *receive)
{
    struct matcher_rank *self = &matcher->ranks[receive->rank];
    bool may_be_cancelled = ended_as(receive, COMPLETION_FREED);
    receive->is_wildcard |= may_be_cancelled; /* what it gets is just as open */
    self->open_wildcards += receive->is_wildcard;
    if (receive->peer == ANY || receive->tag == ANY || may_be_cancelled) {
        receive->holders++;
        receive->is_doubtful =
            may_be_cancelled || is_cut(&matcher->recording->ranks[receive->rank]);
        APPEND(self->unresolved.posts, self->unresolved.count, receive);
    } else {
        receive->is_doubtful = follows_unresolved(&self->unresolved, receive);
        add_to_channel(matcher, receive);
    }
}

/* ---- Collectives ---- */

static struct gathering *start_gathering(const struct comm *comm, uint64_t sequence)
{
    int size = comm->members->size;
    struct gathering *gathering =
        allocated(calloc(1, sizeof *gathering + (size_t)size * sizeof(struct post *)));
    gathering->comm = comm;
    gathering->sequence = sequence;
    for (int position = 0; position < size; position++)
        gathering->expected += comes_to(comm, position, sequence);
    return gathering;
}

static void end_gathering(struct gathering *gathering)
{
    for (int position = 0; position < gathering->comm->members->size; position++) {
        struct post *post = gathering->members[position];
        if (post) {
            post->is_matched = true;
            post->gathering = NULL;
            post_release(post);
        }
    }
    free(gathering);
}

static void add_collective(struct matcher *matcher, struct post *post)
{
    const struct comm *comm = post->view->comm;
    uint64_t **posted = &matcher->collectives_posted[comm->index];
    if (!*posted)
        *posted = allocated(calloc((size_t)comm->members->size, sizeof **posted));
    post->sequence = (*posted)[post->view->position]++;
    struct key key = {comm->index, post->sequence};
    struct gathering *gathering = table_find(&matcher->gatherings, key);
    if (!gathering)
        table_put(&matcher->gatherings, key, gathering = start_gathering(comm, post->sequence));
    post->holders++;
    post->gathering = gathering;
    gathering->members[post->view->position] = post;
    if (++gathering->arrived == gathering->expected) {
        matcher->visitor.collective(matcher->visitor.context, gathering);
        end_gathering(table_remove(&matcher->gatherings, key));
        return;
    }
    while (gathering->members[gathering->first_absent] ||
           !comes_to(comm, gathering->first_absent, post->sequence))
        gathering->first_absent++;
}

void matcher_add(struct matcher *matcher, struct post *post)
{
    if (post->kind == POST_COLLECTIVE)
        add_collective(matcher, post);
    else if (post->kind == POST_PROBE || ended_as(post, COMPLETION_CANCELLED))
        post->is_matched = true;
    else if (post->kind == POST_SEND)
        add_to_channel(matcher, post);
    else
        add_receive(matcher, post);
}

int matcher_awaited(const struct matcher *matcher, const struct post *post)
{
    if (post->is_matched)
        return -1;
    int rank = post->gathering ? post->view->comm->members->ranks[post->gathering->first_absent]
                               : post->peer;
    return rank == ANY || matcher->ranks[rank].has_ended ? -1 : rank;
}

/* ---- What is left at the end ---- */

static void empty_channel(struct matcher *matcher, struct post *last)
{
    struct post *post = last->next;
    last->next = NULL;
    while (post) {
        struct post *next = post->next;
        if (post->kind == POST_SEND) {
            struct post_list *list = &matcher->ranks[post->peer].unreceived;
            APPEND(list->posts, list->count, post);
        } else {
            matcher->has_unseen_sends |= post->outcome->has_status && !post->is_doubtful &&
                                         !is_cut(&matcher->recording->ranks[post->peer]);
            post_release(post);
        }
        post = next;
    }
}

static int compare_order(const void *a, const void *b)
{
    return COMPARE((*(struct post *const *)a)->order, (*(struct post *const *)b)->order);
}

static bool is_too_long(const struct post *send, const struct post *receive)
{
    return receive->data.type && send->data.bytes > receive->data.bytes;
}

/* The receive failed, or the rank ended in it. */
static bool has_gone_wrong(const struct matcher *matcher, const struct post *receive)
{
    const struct live_file *live = matcher->recording->ranks[receive->rank].live;
    for (int i = 0; live && i < LIVE_THREADS; i++) {
        const struct live_thread *thread = &live->threads[i];
        for (uint32_t k = 0; k < thread->want_count && k < LIVE_WANTS; k++)
            if (thread->activity == ACTIVITY_BLOCKED &&
                wants_post(&thread->wants[k], receive->number))
                return true;
    }
    return ended_as(receive, COMPLETION_FAILED);
}

/* It could have got the first message that it accepts from any sender. If it went wrong, one that
 * is too long explains that; otherwise a choice among several is only a guess. */
static void resolve(struct matcher *matcher, struct post *receive, struct post **sends,
                    size_t send_count)
{
    struct table senders = {0};
    struct post *chosen = NULL, *too_long = NULL;
    for (size_t i = 0; i < send_count && i < MOST_CANDIDATES; i++) {
        struct post *send = sends[i];
        if (send->is_matched || !accepts(receive, send->view->comm, send->rank, send->tag) ||
            table_count_up(&senders, (struct key){0, (uint64_t)send->rank}) > 0)
            continue;
        chosen = chosen ? chosen : send;
        too_long = !too_long && is_too_long(send, receive) ? send : too_long;
    }
    if (too_long && has_gone_wrong(matcher, receive))
        chosen = too_long;
    else if (senders.count > 1)
        receive->is_doubtful = true;
    table_free(&senders);
    if (chosen)
        pair_up(matcher, chosen, receive);
}

static void resolve_rank(struct matcher *matcher, struct matcher_rank *self)
{
    struct post_list *sends = &self->unreceived;
    if (sends->count == 0)
        return;
    qsort(sends->posts, sends->count, sizeof *sends->posts, compare_order);
    size_t first = 0, kept = 0;
    for (size_t i = 0; i < self->unresolved.count; i++) {
        resolve(matcher, self->unresolved.posts[i], sends->posts + first, sends->count - first);
        while (first < sends->count && sends->posts[first]->is_matched)
            first++;
    }
    for (size_t i = 0; i < sends->count; i++) {
        if (sends->posts[i]->is_matched)
            post_release(sends->posts[i]);
        else
            sends->posts[kept++] = sends->posts[i];
    }
    sends->count = kept;
}

void matcher_finish(struct matcher *matcher)
{
    struct post *last;
    for (size_t i = 0; (last = table_next(&matcher->channels, &i));)
        empty_channel(matcher, last);
    table_free(&matcher->channels);
    for (int rank = 0; rank < matcher->recording->size; rank++)
        resolve_rank(matcher, &matcher->ranks[rank]);
}

static bool is_never_received(const struct matcher *matcher, const struct post *send)
{
    enum { MOST_COMPARED = 64 };
    const struct post_list *unresolved = &matcher->ranks[send->peer].unresolved;
    if (!has_finalized(&matcher->recording->ranks[send->peer]) ||
        ended_as(send, COMPLETION_FAILED) || unresolved->count > MOST_COMPARED)
        return false;
    for (size_t i = 0; i < unresolved->count; i++)
        if (unresolved->posts[i]->is_doubtful &&
            accepts(unresolved->posts[i], send->view->comm, send->rank, send->tag))
            return false;
    return true;
}

void visit_never_received(const struct matcher *matcher, post_visitor *visit, void *context)
{
    for (int rank = 0; rank < matcher->recording->size; rank++) {
        const struct post_list *sends = &matcher->ranks[rank].unreceived;
        for (size_t i = 0; i < sends->count; i++)
            if (is_never_received(matcher, sends->posts[i]))
                visit(context, sends->posts[i]);
    }
}

static void free_list(struct post_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        post_release(list->posts[i]);
    free(list->posts);
}

void matcher_free(struct matcher *matcher)
{
    struct gathering *gathering;
    for (size_t i = 0; (gathering = table_next(&matcher->gatherings, &i));)
        end_gathering(gathering);
    table_free(&matcher->gatherings);
    for (int rank = 0; rank < matcher->recording->size; rank++) {
        free_list(&matcher->ranks[rank].unresolved);
        free_list(&matcher->ranks[rank].unreceived);
    }
    for (size_t i = 0; i < matcher->recording->comm_count; i++)
        free(matcher->collectives_posted[i]);
    free(matcher->collectives_posted);
    free(matcher->ranks);
}
