#include "cli/recording/checks.h"
#include "cli/report/ranks.h"

#include <inttypes.h>
#include <stdlib.h>

struct check {
    struct analysis *analysis;
    const struct membership *members;
    struct post *const *posts;
    const struct post *first;
};

static const char archive_advice[] =
    "Boost.MPI serializes vectors, strings and classes in a collective: it sends a length, and "
    "then\nan archive. Give it a pointer and a count, as in broadcast(world, v.data(), n, root), "
    "or\nuse mpislice::broadcast and its kin, which send the elements themselves.";

static const char *on_comm(struct pool *pool, const struct post *post)
{
    const struct comm *comm = post->view->comm;
    return pool_format(pool, "collective %" PRIu64 " on %s", post->sequence + 1,
                       describe_comm(pool, comm));
}

/* The caller words what each of the two does, with `word`, if this returns a finding. */
static struct finding *disagree(const struct check *check, enum topic topic, const struct post *a,
                                const struct post *b)
{
    struct finding *finding = draft_finding(check->analysis, topic, a, b->site);
    if (finding) {
        add_site(finding, a->rank, a->site, NULL);
        if (b != a)
            add_site(finding, b->rank, b->site, NULL);
    }
    return finding;
}

static void word(const struct check *check, struct finding *finding, const char *fault,
                 const struct post *a, const char *a_does, const struct post *b, const char *b_does)
{
    struct pool *pool = &check->analysis->pool;
    finding->message = pool_format(pool, "%s in %s: rank %d %s %s, but rank %d %s %s", fault,
                                   on_comm(pool, a), a->rank, a_does, describe_call(pool, a->site),
                                   b->rank, b_does, describe_call(pool, b->site));
}

/* ---- The call, its root and its operation ---- */

static bool check_order(const struct check *check)
{
    for (int i = 0; i < check->members->size; i++) {
        const struct post *post = check->posts[i];
        if (!post || (post->site->call == check->first->site->call &&
                      post->site->action == check->first->site->action))
            continue;
        struct finding *finding = disagree(check, TOPIC_ORDER, check->first, post);
        if (finding) {
            word(check, finding, "the calls differ", check->first, "calls", post, "calls");
            finding->details =
                post->site->action == check->first->site->action
                    ? "A collective matches only its own form: blocking or not, plain or v."
                    : "Every rank must call a communicator's collectives in the same order, and "
                      "skip none.";
        }
        return false;
    }
    return true;
}

static const char *describe_root(struct pool *pool, const struct post *post)
{
    const struct membership *members = post->view->comm->members;
    if (post->root < 0)
        return "gives root MPI_PROC_NULL to";
    if (post->root == post->view->position && members->split < members->size)
        return "gives root MPI_ROOT to";
    return pool_format(pool, "gives root %d to", rank_in_group(members, post->root));
}

/* Sets `root` to the position that all agree on, or to NO_ROOT if none names one. */
static bool check_root(const struct check *check, int *root)
{
    const struct post *namer = NULL;
    for (int i = 0; i < check->members->size && !namer; i++)
        namer = check->posts[i] && check->posts[i]->root >= 0 ? check->posts[i] : NULL;
    *root = namer ? namer->root : NO_ROOT;
    for (int i = 0; namer && i < check->members->size; i++) {
        const struct post *post = check->posts[i];
        bool is_beside_root = i != *root && are_in_one_group(check->members, i, *root);
        if (!post || post->root == *root || (post->root == ROOT_UNSAID && is_beside_root))
            continue;
        struct pool *pool = &check->analysis->pool;
        struct finding *finding = disagree(check, TOPIC_ROOT, namer, post);
        if (finding)
            word(check, finding, "the roots differ", namer, describe_root(pool, namer), post,
                 describe_root(pool, post));
        return false;
    }
    return true;
}

static bool check_operation(const struct check *check)
{
    const struct post *namer = NULL;
    for (int i = 0; i < check->members->size; i++) {
        const struct post *post = check->posts[i];
        if (!post || post->reduction == REDUCTION_NONE)
            continue;
        namer = namer ? namer : post;
        if (post->reduction == namer->reduction)
            continue;
        struct pool *pool = &check->analysis->pool;
        struct finding *finding = disagree(check, TOPIC_OPERATION, namer, post);
        if (finding)
            word(check, finding, "the operations differ", namer,
                 pool_format(pool, "gives %s to", reduction_name(namer->reduction)), post,
                 pool_format(pool, "gives %s to", reduction_name(post->reduction)));
        return false;
    }
    return true;
}

/* ---- The data ---- */

struct side {
    const struct post *post;
    const struct data *data; /* or NULL */
};

static bool serializes(const struct post *post)
{
    return is_for_archive(post) || (post->site->traits & SITE_ARCHIVE);
}

static void word_data(const struct check *check, struct finding *finding, enum topic topic,
                      struct side a, struct side b)
{
    struct pool *pool = &check->analysis->pool;
    const char *a_data = describe_data(pool, a.data), *b_data = describe_data(pool, b.data);
    const char *fault = topic == TOPIC_ARCHIVE  ? "a Boost archive meets plain data"
                        : topic == TOPIC_LENGTH ? "the counts differ"
                                                : "the types differ";
    if (a.post->site->action >= ACTION_REDUCE)
        word(check, finding, fault, a.post, pool_format(pool, "gives %s to", a_data), b.post,
             pool_format(pool, "gives %s to", b_data));
    else
        word(check, finding, fault, a.post,
             pool_format(pool, "sends %s to rank %d with", a_data, b.post->rank), b.post,
             pool_format(pool, "expects %s, with", b_data));
    finding->details = topic == TOPIC_ARCHIVE     ? archive_advice
                       : topic == TOPIC_RAW_BYTES ? alike_types_advice
                                                  : NULL;
}

/* Unlike a message, a collective's data must fill its room exactly. */
static bool check_data(const struct check *check, struct side a, struct side b)
{
    if (!a.data || !b.data || (a.data->type == b.data->type && a.data->bytes == b.data->bytes))
        return true;
    enum agreement agreement = compare_types(a.data, b.data);
    bool is_wrong = agreement == TYPES_DIFFER || a.data->bytes != b.data->bytes;
    if (!is_wrong && agreement == TYPES_AGREE)
        return true;
    enum topic topic = !is_wrong                                  ? TOPIC_RAW_BYTES
                       : serializes(a.post) != serializes(b.post) ? TOPIC_ARCHIVE
                       : agreement == TYPES_DIFFER                ? TOPIC_TYPE
                                                                  : TOPIC_LENGTH;
    struct finding *finding = disagree(check, topic, a.post, b.post);
    if (finding)
        word_data(check, finding, topic, a, b);
    if (topic == TOPIC_ARCHIVE) /* one side makes two calls for the other's one */
        table_count_up(&check->analysis->comms_out_of_step,
                       (struct key){0, a.post->view->comm->index});
    return !is_wrong;
}

static bool check_transfer(const struct check *check, const struct post *from,
                           const struct post *to)
{
    if (!from || !to)
        return true;
    enum action action = from->site->action;
    bool sends_parts = action == ACTION_SCATTER || action == ACTION_ALLTOALL;
    bool gets_parts = action != ACTION_BCAST && action != ACTION_SCATTER;
    int out = sends_parts ? rank_in_group(check->members, to->view->position) : 0;
    int in = gets_parts ? rank_in_group(check->members, from->view->position) : 0;
    return check_data(check, (struct side){from, part_out(from, out)},
                      (struct side){to, part_in(to, in)});
}

static bool check_with_peers(const struct check *check, const struct post *post, bool is_sender)
{
    for (int i = 0; post && i < post->view->peer_count; i++) {
        const struct post *peer = check->posts[post->view->first_peer + i];
        if (!check_transfer(check, is_sender ? post : peer, is_sender ? peer : post))
            return false;
    }
    return true;
}

static bool expect_the_same(const struct post *a, const struct post *b)
{
    if (a->view->first_peer != b->view->first_peer || a->parts.in_count != b->parts.in_count)
        return false;
    for (size_t i = 0; i < a->parts.in_count; i++) {
        const struct equal_parts *x = &a->parts.in[i], *y = &b->parts.in[i];
        if (x->end != y->end || x->data.type != y->data.type || x->data.bytes != y->data.bytes)
            return false;
    }
    return true;
}

static void check_all_to_all(const struct check *check)
{
    const struct post *checked = NULL;
    for (int i = 0; i < check->members->size; i++) {
        const struct post *post = check->posts[i];
        /* The shortcut keeps an all-gather's time linear in its records. */
        if (!post ||
            (checked && post->site->action == ACTION_ALLGATHER && expect_the_same(checked, post)))
            continue;
        if (!check_with_peers(check, post, false))
            return;
        checked = post;
    }
}

/* All that a rank gives to a reduction or, at an intercommunicator's root, gets from it. */
static bool find_operand(const struct post *post, struct data *operand)
{
    const struct data *first = post->parts.out_count > 0 ? part_out(post, 0) : part_in(post, 0);
    if (first)
        *operand = *first;
    for (size_t i = 1; i < post->parts.out_count; i++)
        operand->bytes += post->parts.out[i].bytes;
    return first;
}

static bool check_shares(const struct check *check, const struct post *a, const struct post *b)
{
    for (int i = 0; a->parts.out_count > 1 && (size_t)i < a->parts.out_count; i++)
        if (!check_data(check, (struct side){a, part_out(a, i)}, (struct side){b, part_out(b, i)}))
            return false;
    return true;
}

static void check_reduction(const struct check *check)
{
    const struct post *previous = NULL;
    struct data operand = {0}, previous_operand = {0};
    for (int i = 0; i < check->members->size; i++) {
        const struct post *post = check->posts[i];
        if (!post || !find_operand(post, &operand))
            continue;
        if (previous && (!check_data(check, (struct side){previous, &previous_operand},
                                     (struct side){post, &operand}) ||
                         (are_in_one_group(check->members, previous->view->position, i) &&
                          !check_shares(check, previous, post))))
            return;
        previous = post;
        previous_operand = operand;
    }
}

static void check_all_data(const struct check *check, int root)
{
    enum action action = check->first->site->action;
    if (action >= ACTION_REDUCE)
        check_reduction(check);
    else if (action == ACTION_ALLGATHER || action == ACTION_ALLTOALL)
        check_all_to_all(check);
    else if (root >= 0)
        check_with_peers(check, check->posts[root], action != ACTION_GATHER);
}

/* ---- Ranks that never come ---- */

static int compare_ints(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

static bool check_attendance(const struct check *check)
{
    const struct rank_recording *ranks = check->analysis->recording->ranks;
    int *skippers = NULL;
    size_t count = 0;
    for (int i = 0; i < check->members->size; i++)
        if (!check->posts[i] && has_finalized(&ranks[check->members->ranks[i]]))
            APPEND(skippers, count, check->members->ranks[i]);
    if (count == 0)
        return true;
    qsort(skippers, count, sizeof *skippers, compare_ints);
    const struct post *first = check->first;
    const struct call_site *finalize = ranks[skippers[0]].finalize_site;
    struct finding *finding = draft_finding(check->analysis, TOPIC_SKIPPED, first, finalize);
    if (finding) {
        struct pool *pool = &check->analysis->pool;
        struct rank_set set = {0};
        for (size_t i = 0; i < count; i++)
            rank_set_add(&set, skippers[i], skippers[i]);
        finding->message = pool_format(
            pool, "%s is skipped: rank %d calls %s, but %s reach%s MPI_Finalize without it",
            on_comm(pool, first), first->rank, describe_call(pool, first->site),
            rank_set_text(pool, &set), count == 1 ? "es" : "");
        add_site(finding, first->rank, first->site, NULL);
        add_site(finding, skippers[0], finalize, "finalized");
        free(set.ranges);
    }
    free(skippers);
    return false;
}

void check_collective(struct analysis *analysis, const struct gathering *gathering)
{
    struct key comm = {0, gathering->comm->index};
    if (table_find(&analysis->comms_out_of_step, comm))
        return;
    struct check check = {analysis, gathering->comm->members, gathering->members, NULL};
    for (int i = 0; !check.first; i++)
        check.first = gathering->members[i];
    int root;
    bool is_in_step = check_order(&check);
    if (is_in_step && check_root(&check, &root) && check_operation(&check))
        check_all_data(&check, root);
    if (!is_in_step || !check_attendance(&check))
        table_count_up(&analysis->comms_out_of_step, comm);
    for (int i = 0; i < check.members->size; i++)
        if (gathering->members[i])
            check_buffering(analysis, gathering->members[i]);
}
