/* A wait needs all of several things, as MPI_Waitall and a collective do, or any one of them, as
 * MPI_Waitany and a wildcard do. Starting from the ranks that are free to go on, and assuming that
 * each does whatever is asked of it, this frees all that it can. What is left is stuck. */
#include "cli/recording/wait_graph.h"

#include <stdlib.h>

struct node {
    int rank;                         /* of a rank's own node; else -1 */
    const struct live_thread *thread; /* of a thread's node */
    const struct post *post;          /* of a want's node */
    size_t missing;                   /* of its needs, before it is free */
    bool is_free;
    struct node *freed_by;
    struct node **needs, **dependants;
    size_t need_count, dependant_count;
};

struct graph {
    struct pool *pool;
    const struct replay *replay;
    struct node **nodes; /* the ranks' come first */
    size_t node_count;
    struct table groups; /* nodes that many ranks need, so that the graph stays linear in size */
};

static struct node *add_node(struct graph *graph)
{
    struct node *node = allocated(calloc(1, sizeof *node));
    node->rank = -1;
    APPEND(graph->nodes, graph->node_count, node);
    return node;
}

static void add_need(struct node *node, struct node *need, bool needs_all)
{
    APPEND(node->needs, node->need_count, need);
    APPEND(need->dependants, need->dependant_count, node);
    node->missing = needs_all ? node->need_count : 1;
}

/* ---- Building ---- */

static struct node *any_peer(struct graph *graph, const struct comm_view *view)
{
    struct key key = {two_halves(view->comm->index, (uint32_t)view->first_peer), UINT64_MAX};
    struct node *node = table_find(&graph->groups, key);
    if (node)
        return node;
    table_put(&graph->groups, key, node = add_node(graph));
    for (int peer = 0; peer < view->peer_count; peer++)
        add_need(node, graph->nodes[peer_in_world(view, peer)], false);
    return node;
}

static struct node *absent_members(struct graph *graph, const struct post *post)
{
    const struct comm *comm = post->view->comm;
    struct key key = {comm->index, post->sequence};
    struct node *node = table_find(&graph->groups, key);
    if (node)
        return node;
    table_put(&graph->groups, key, node = add_node(graph));
    for (int i = 0; i < comm->members->size; i++)
        if (!comes_to(comm, i, post->sequence))
            add_need(node, graph->nodes[comm->members->ranks[i]], !is_among_neighbors(post->site));
    return node;
}

static bool has_message_for(const struct graph *graph, const struct post *probe)
{
    const struct post_list *sends = &graph->replay->matcher.ranks[probe->rank].unreceived;
    for (size_t i = 0; i < sends->count; i++)
        if (accepts(probe, sends->posts[i]->view->comm, sends->posts[i]->rank,
                    sends->posts[i]->tag))
            return true;
    return false;
}

static bool has_other_side(const struct graph *graph, const struct post *post)
{
    if (post->kind == POST_PROBE)
        return has_message_for(graph, post);
    return post->is_matched || (post->kind == POST_SEND && (post->site->traits & SITE_BUFFERED));
}

static struct post *wanted_probe(const struct graph *graph, int rank, const struct live_want *want)
{
    const struct rank_recording *recorded = &graph->replay->recording->ranks[rank];
    if (want->site >= recorded->site_count || want->comm >= recorded->comm_count)
        return NULL;
    const struct comm_view *view = &recorded->comms[want->comm];
    if (!view->comm || want->source > (uint32_t)view->peer_count)
        return NULL;
    struct post *probe = pool_zeroed(graph->pool, 1, sizeof *probe);
    *probe = (struct post){.kind = POST_PROBE,
                           .rank = rank,
                           .site = recorded->sites[want->site],
                           .view = view,
                           .peer = want->source ? peer_in_world(view, (int)want->source - 1) : ANY,
                           .tag = (int)(want->tag - 1)};
    return probe;
}

/* A want that is not understood needs nothing, so it never makes a deadlock. */
static struct node *add_want(struct graph *graph, const struct post *post)
{
    struct node *node = add_node(graph);
    node->post = post;
    if (post && post->kind == POST_COLLECTIVE)
        add_need(node, absent_members(graph, post), true);
    else if (post && !has_other_side(graph, post))
        add_need(node, post->peer == ANY ? any_peer(graph, post->view) : graph->nodes[post->peer],
                 true);
    return node;
}

/* With NULL for a post that is not understood. */
static struct post_list wanted_by(const struct graph *graph, int rank,
                                  const struct live_thread *thread)
{
    struct post_list wanted = {0};
    for (uint32_t i = 0; i < thread->want_count && i < LIVE_WANTS; i++) {
        const struct live_want *want = &thread->wants[i];
        if (want->first_post == WANT_PROBE)
            APPEND(wanted.posts, wanted.count, wanted_probe(graph, rank, want));
        for (uint64_t post = want->first_post; post - want->first_post < POSTS_IN_WANT; post++)
            if (wants_post(want, post))
                APPEND(wanted.posts, wanted.count, replay_open_post(graph->replay, rank, post));
    }
    return wanted;
}

static bool is_send(const struct post *post)
{
    return post && post->kind == POST_SEND;
}

/* Below the smallest of the usual eager limits, which is that of Open MPI's shared memory. */
static bool may_have_left(const struct post *send)
{
    return send->data.bytes < 4000 && !(send->site->traits & SITE_SYNCHRONOUS);
}

/* A wait for all does not show which of its sends have left. So those are blamed last, and short
 * ones only if nothing else is missing. */
static struct node *add_thread(struct graph *graph, int rank, const struct live_thread *thread)
{
    struct node *node = add_node(graph);
    node->thread = thread;
    bool needs_all = !(thread->flags & WANTS_ANY), lacks_more = false;
    struct post_list wanted = wanted_by(graph, rank, thread);
    for (size_t i = 0; i < wanted.count; i++) {
        if (is_send(wanted.posts[i]))
            continue;
        struct node *want = add_want(graph, wanted.posts[i]);
        add_need(node, want, needs_all);
        lacks_more |= needs_all && want->need_count > 0;
    }
    for (size_t i = 0; i < wanted.count; i++)
        if (is_send(wanted.posts[i]) && !(lacks_more && may_have_left(wanted.posts[i])))
            add_need(node, add_want(graph, wanted.posts[i]), needs_all);
    free(wanted.posts);
    if (!needs_all && (thread->flags & WANTS_MORE))
        node->missing = 0;
    return node;
}

static bool is_waiting(const struct rank_recording *recorded, const struct live_thread *thread)
{
    return (thread->activity == ACTIVITY_BLOCKED || thread->activity == ACTIVITY_POLLING) &&
           thread->site < recorded->site_count;
}

static enum rank_condition add_rank(struct graph *graph, int rank)
{
    const struct rank_recording *recorded = &graph->replay->recording->ranks[rank];
    struct node *node = graph->nodes[rank];
    if (is_cut(recorded) || (!recorded->live && !recorded->finalize_site))
        return RANK_UNKNOWN;
    if (recorded->finalize_site || recorded->ending == ENDING_EXITED) {
        node->missing = 1; /* it will never send or receive again */
        return recorded->finalize_site ? RANK_FINALIZING : RANK_EXITED;
    }
    bool has_free_thread = false;
    for (int i = 0; i < LIVE_THREADS; i++) {
        const struct live_thread *thread = &recorded->live->threads[i];
        if (is_waiting(recorded, thread))
            add_need(node, add_thread(graph, rank, thread), false);
        else
            has_free_thread |= thread->activity != ACTIVITY_NO_THREAD;
    }
    if (has_free_thread)
        node->missing = 0;
    return node->missing == 0 ? RANK_OUTSIDE : RANK_WAITING;
}

/* ---- Solving ---- */

static void free_all_that_can_be(struct graph *graph)
{
    struct node **queue = allocated(calloc(graph->node_count + 1, sizeof *queue));
    size_t count = 0;
    /* The ranks go last, so that a wait is blamed on a rank whenever it needs one. */
    for (size_t i = graph->node_count; i-- > 0;)
        if ((graph->nodes[i]->is_free = graph->nodes[i]->missing == 0))
            queue[count++] = graph->nodes[i];
    for (size_t next = 0; next < count; next++) {
        for (size_t i = 0; i < queue[next]->dependant_count; i++) {
            struct node *dependant = queue[next]->dependants[i];
            if (dependant->is_free || --dependant->missing > 0)
                continue;
            dependant->is_free = true;
            dependant->freed_by = queue[next];
            queue[count++] = dependant;
        }
    }
    free(queue);
}

/* A free node leads to what freed it, and a stuck one to what is stuck too. */
static const struct node *most_to_blame(const struct node *node, int waiter)
{
    if (node->is_free)
        return node->freed_by ? node->freed_by : node->need_count > 0 ? node->needs[0] : NULL;
    const struct node *blamed = NULL;
    for (size_t i = 0; i < node->need_count && (!blamed || blamed->rank == waiter); i++)
        blamed = node->needs[i]->is_free ? blamed : node->needs[i];
    return blamed;
}

static void trace_wait(const struct graph *graph, int rank, struct wait *wait)
{
    const struct rank_recording *recorded = &graph->replay->recording->ranks[rank];
    const struct node *node = graph->nodes[rank];
    wait->is_stuck = !node->is_free;
    while ((node = most_to_blame(node, rank)) && node->rank < 0) {
        if (node->thread) {
            wait->site = recorded->sites[node->thread->site];
            wait->is_polling = node->thread->activity == ACTIVITY_POLLING;
        }
        wait->post = node->post ? node->post : wait->post;
    }
    wait->awaited = node ? node->rank : -1;
}

/* A long message that has been matched moves only while both ranks are inside MPI. */
static void blame_slow_transfer(struct wait *waits, int rank)
{
    const struct post *post = waits[rank].post;
    if (waits[rank].awaited < 0 && post && post->kind != POST_COLLECTIVE && post->peer != ANY &&
        waits[post->peer].condition == RANK_OUTSIDE)
        waits[rank].awaited = post->peer;
}

const struct wait *find_waits(struct pool *pool, const struct replay *replay)
{
    const struct recording *recording = replay->recording;
    const int size = recording->size;
    struct graph graph = {.pool = pool, .replay = replay};
    struct wait *waits = pool_zeroed(pool, (size_t)size, sizeof *waits);
    for (int rank = 0; rank < size; rank++)
        add_node(&graph)->rank = rank;
    int unfinished = -1;
    for (int rank = 0; rank < size; rank++) {
        waits[rank].condition = add_rank(&graph, rank);
        if (unfinished < 0 && waits[rank].condition != RANK_FINALIZING)
            unfinished = rank;
    }
    free_all_that_can_be(&graph);
    for (int rank = 0; rank < size; rank++) {
        trace_wait(&graph, rank, &waits[rank]);
        blame_slow_transfer(waits, rank);
        if (waits[rank].condition == RANK_FINALIZING) {
            waits[rank].site = recording->ranks[rank].finalize_site;
            waits[rank].awaited = unfinished;
        }
    }
    for (size_t i = 0; i < graph.node_count; i++) {
        free(graph.nodes[i]->needs);
        free(graph.nodes[i]->dependants);
        free(graph.nodes[i]);
    }
    free(graph.nodes);
    table_free(&graph.groups);
    return waits;
}
