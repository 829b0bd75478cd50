#include "cli/recording/hangs.h"

#include "cli/recording/analysis.h"
#include "cli/recording/wait_graph.h"
#include "cli/report/ranks.h"
#include "cli/report/stack.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINES_BLAMED = 4, MOST_OTHER_GROUPS = 6 };

/* Each rank of the chain waits for the next, and the last for the first if it is a cycle. */
struct story {
    struct pool pool;
    const struct report *report;
    const struct replay *replay;
    const struct wait *waits;
    int *chain, length;
    bool *is_in_chain;
    bool is_cycle;
    struct finding finding;
    struct table blamed_lines;
};

#define TELL(story, format, ...)                                                                   \
    ((story)->finding.details =                                                                    \
         pool_format(&(story)->pool, "%s" format "\n", (story)->finding.details, __VA_ARGS__))

/* ---- The chain ---- */

static int urgency(const struct story *story, int rank)
{
    const struct wait *wait = &story->waits[rank];
    bool has_timed_out = story->replay->recording->ranks[rank].ending == ENDING_TIMED_OUT;
    if (!wait->site)
        return 0;
    if (wait->condition == RANK_FINALIZING)
        return wait->awaited >= 0;
    return wait->is_stuck ? 5 : wait->awaited >= 0 ? 3 + has_timed_out : 2 * has_timed_out;
}

static int next_in_chain(const struct story *story, int rank)
{
    const struct wait *wait = &story->waits[rank];
    return story->length == 1 || wait->condition == RANK_WAITING ? wait->awaited : -1;
}

/* Only a cycle, or the last wait of a chain, is the cause; the ranks before it merely follow. */
static bool find_chain(struct story *story)
{
    int size = story->replay->recording->size, rank = 0;
    for (int other = 1; other < size; other++)
        rank = urgency(story, other) > urgency(story, rank) ? other : rank;
    if (urgency(story, rank) == 0)
        return false;
    story->chain = pool_zeroed(&story->pool, (size_t)size, sizeof *story->chain);
    story->is_in_chain = pool_zeroed(&story->pool, (size_t)size, sizeof *story->is_in_chain);
    for (; rank >= 0 && !story->is_in_chain[rank]; rank = next_in_chain(story, rank)) {
        story->is_in_chain[rank] = true;
        story->chain[story->length++] = rank;
    }
    story->is_cycle = rank >= 0 && story->waits[rank].is_stuck;
    while (story->is_cycle ? *story->chain != rank : story->length > 2) {
        story->is_in_chain[*story->chain++] = false;
        story->length--;
    }
    return true;
}

/* ---- Sites ---- */

/* A line that is only `extra` is blamed while few are, and is otherwise shown as context. */
static void blame(struct story *story, int rank, const struct call_site *site, const char *role,
                  bool is_extra)
{
    struct key line = {(uintptr_t)site->file, (uint64_t)site->line};
    add_site(&story->finding, rank, site, role);
    if (is_extra && story->blamed_lines.count >= MOST_LINES_BLAMED &&
        !table_find(&story->blamed_lines, line))
        story->finding.sites[story->finding.site_count - 1].is_context = true;
    else
        table_count_up(&story->blamed_lines, line);
}

static const char *role_of(const struct wait *wait)
{
    return wait->condition == RANK_FINALIZING ? "finalizing" : "waiting";
}

/* ---- Words for one rank ---- */

static const char *describe_absent(struct pool *pool, const struct post *post, int world_size)
{
    const struct comm *comm = post->view->comm;
    bool *is_absent = allocated(calloc((size_t)world_size, sizeof *is_absent));
    for (int i = 0; i < comm->members->size; i++)
        is_absent[comm->members->ranks[i]] |= !comes_to(comm, i, post->sequence);
    struct rank_set absent = {0};
    for (int rank = 0; rank < world_size; rank++)
        if (is_absent[rank])
            rank_set_add(&absent, rank, rank);
    const char *text = absent.count > 0
                           ? pool_format(pool, "for %s to join", rank_set_text(pool, &absent))
                           : "though all the ranks have come";
    free(absent.ranges);
    free(is_absent);
    return text;
}

static const char *describe_need(struct story *story, const struct post *post)
{
    struct pool *pool = &story->pool;
    const struct comm *comm = post->view->comm;
    const char *where =
        comm->origin == ORIGIN_WORLD ? "" : pool_format(pool, ", on %s", describe_comm(pool, comm));
    if (post->kind == POST_COLLECTIVE)
        return pool_format(pool, "%s%s",
                           describe_absent(pool, post, story->replay->recording->size), where);
    if (post->kind == POST_SEND)
        return pool_format(pool, "for rank %d to receive %s, tag %d%s", post->peer,
                           describe_data(pool, &post->data), post->tag, where);
    return pool_format(pool, "for a message from %s, %s%s",
                       post->peer == ANY ? "any rank" : pool_format(pool, "rank %d", post->peer),
                       post->tag == ANY ? "any tag" : pool_format(pool, "tag %d", post->tag),
                       where);
}

static void tell_wait(struct story *story, int rank)
{
    struct pool *pool = &story->pool;
    const struct wait *wait = &story->waits[rank];
    const struct post *post = wait->post;
    bool is_posted_elsewhere = post && post->site != wait->site;
    TELL(story, "rank %d %s %s%s%s%s%s", rank, wait->is_polling ? "polls with" : "waits in",
         describe_call(pool, wait->site), post ? " " : "", post ? describe_need(story, post) : "",
         is_posted_elsewhere ? ", posted by " : "",
         is_posted_elsewhere ? describe_call(pool, post->site) : "");
}

/* The MPI call that a rank's logged stack shows it in, to be freed; or NULL. */
static char *call_on_stack(const struct rank_state *state)
{
    size_t next = 0;
    struct shown_frame innermost;
    if (!state || !state->stack || !next_shown_frame(state->stack, true, &next, &innermost) ||
        !innermost.is_folded)
        return NULL;
    char *name = name_as_called(innermost.frame);
    if (name && strncmp(name, "MPI_", strlen("MPI_")) == 0)
        return name;
    free(name);
    return NULL;
}

static bool may_wait_unrecorded(const char *call)
{
    return fnmatch("MPI_@(Win_*|File_*|Comm_*|Buffer_detach)", call, FNM_EXTMATCH) == 0;
}

static const char *tell_outside(struct story *story, int rank)
{
    struct pool *pool = &story->pool;
    const struct rank_recording *recorded = &story->replay->recording->ranks[rank];
    const struct rank_state *state = report_rank(story->report, rank);
    const struct frame *frame = state && state->stack ? users_frame(state->stack) : NULL;
    char *call = call_on_stack(state);
    bool is_in_mpi = call && may_wait_unrecorded(call);
    const char *verdict = is_in_mpi ? pool_format(pool, "is in %s, which is not recorded", call)
                          : story->waits[rank].site
                              ? "has a thread outside MPI, so this need not be a deadlock"
                              : "was still computing, so this is not a deadlock";
    free(call);
    if (recorded->last_site)
        TELL(story, "rank %d last communicated with %s", rank,
             describe_call(pool, recorded->last_site));
    if (frame && frame->file && frame->line > 0 && !story->waits[rank].site)
        blame(story, rank, &(struct call_site){.file = frame->file, .line = frame->line},
              is_in_mpi ? "waiting" : "computing", true);
    return verdict;
}

/* What the rank at the end of a chain was doing instead. */
static const char *tell_end(struct story *story, int rank)
{
    const struct wait *wait = &story->waits[rank];
    if (wait->site && wait->condition != RANK_FINALIZING)
        tell_wait(story, rank);
    switch (wait->condition) {
    case RANK_FINALIZING:
        return "never came: it has reached MPI_Finalize";
    case RANK_EXITED:
        return "never came: it has exited without calling MPI_Finalize";
    case RANK_OUTSIDE:
        return tell_outside(story, rank);
    case RANK_WAITING:
        return "is in a call that waits for no rank that the recording shows";
    default:
        return "is not covered by the recording";
    }
}

/* ---- Messages that almost match ---- */

static int likeness(const struct post *receive, const struct post *send)
{
    return (send->peer == receive->rank) + (receive->peer == ANY || receive->peer == send->rank) +
           (receive->tag == ANY || receive->tag == send->tag) +
           (receive->view->comm == send->view->comm);
}

/* A send that was never received, and differs from what is awaited in one thing only. */
static const struct post *find_near_miss(const struct story *story, const struct post *receive)
{
    int size = story->replay->recording->size;
    for (int step = 0; step < size; step++) {
        const struct post_list *sends =
            &story->replay->matcher.ranks[(receive->rank + step) % size].unreceived;
        for (size_t i = 0; i < sends->count; i++) {
            const struct post *send = sends->posts[i];
            /* A third rank that is not to blame may yet come for its own messages. */
            bool may_be_wanted = step > 0 && !story->waits[send->peer].is_stuck;
            if (likeness(receive, send) == 3 && !may_be_wanted)
                return send;
        }
    }
    return NULL;
}

static void tell_near_miss(struct story *story, const struct wait *wait)
{
    const struct post *receive = wait->post;
    if (!wait->is_stuck || !receive || receive->kind == POST_SEND ||
        receive->kind == POST_COLLECTIVE)
        return;
    const struct post *send = find_near_miss(story, receive);
    if (!send)
        return;
    struct pool *pool = &story->pool;
    const char *difference = send->peer != receive->rank                        ? "destination"
                             : send->view->comm != receive->view->comm          ? "communicator"
                             : receive->tag != ANY && receive->tag != send->tag ? "tag"
                                                                                : "source";
    TELL(story,
         "rank %d's message to rank %d, tag %d, from %s, is unreceived, and only its %s differs "
         "from what rank %d waits for",
         send->rank, send->peer, send->tag, describe_call(pool, send->site), difference,
         receive->rank);
    if (send != story->waits[send->rank].post)
        blame(story, send->rank, send->site, "sent", true);
}

/* ---- The whole ---- */

static void tell_advice(struct story *story)
{
    bool uses_boost = false;
    for (int i = 0; i < story->length; i++) {
        const struct post *post = story->waits[story->chain[i]].post;
        if (!post || post->kind != POST_SEND)
            return;
        uses_boost |= (post->site->traits & SITE_BOOST) != 0;
    }
    TELL(story, "%s",
         "Each sends before it receives. Post the receive first, or use MPI_Sendrecv.");
    if (uses_boost)
        TELL(
            story, "%s",
            "Boost.MPI's irecv of a vector or a serialized type posts nothing until it is waited "
            "for:\nuse irecv(source, tag, pointer, count) or mpislice::irecv, or send with isend.");
}

static const char *describe_cycle(struct story *story)
{
    struct pool *pool = &story->pool;
    if (story->length == 1)
        return pool_format(pool, "deadlock: rank %d waits for itself", *story->chain);
    const char *text = pool_format(pool, "deadlock: rank %d waits", *story->chain);
    for (int i = 1; i < story->length && i < MOST_LINKS; i++)
        text = pool_format(pool, "%s for rank %d, which waits", text, story->chain[i]);
    if (story->length > MOST_LINKS)
        return pool_format(pool, "%s for the next, and so on around a cycle of %d ranks", text,
                           story->length);
    return pool_format(pool, "%s for rank %d", text, *story->chain);
}

static void tell_chain(struct story *story)
{
    struct pool *pool = &story->pool;
    int first = story->chain[0], last = story->chain[story->length - 1];
    int waiters = story->is_cycle ? story->length : 1;
    for (int i = 0; i < waiters; i++) {
        const struct wait *wait = &story->waits[story->chain[i]];
        blame(story, story->chain[i], wait->site, role_of(wait), false);
        if (i < MOST_LINKS)
            tell_wait(story, story->chain[i]);
    }
    for (int i = 0; i < waiters && i < MOST_LINKS; i++)
        tell_near_miss(story, &story->waits[story->chain[i]]);
    for (int i = 0; i < waiters; i++) {
        const struct wait *wait = &story->waits[story->chain[i]];
        if (wait->post && wait->post->site != wait->site)
            blame(story, story->chain[i], wait->post->site, "posted", true);
    }
    if (story->is_cycle) {
        story->finding.message = describe_cycle(story);
        tell_advice(story);
    } else if (first == last) {
        story->finding.message = pool_format(
            pool, "rank %d makes no progress in %s, though no call is seen to be missing", first,
            describe_call(pool, story->waits[first].site));
    } else {
        if (story->waits[last].site)
            blame(story, last, story->waits[last].site, role_of(&story->waits[last]), true);
        story->finding.message = pool_format(pool, "rank %d waits for rank %d, which %s", first,
                                             last, tell_end(story, last));
    }
}

struct followers {
    const struct wait *wait;
    struct rank_set ranks;
};

static void tell_followers(struct story *story)
{
    struct followers groups[MOST_OTHER_GROUPS];
    int count = 0, untold = 0;
    for (int rank = 0; rank < story->replay->recording->size; rank++) {
        const struct wait *wait = &story->waits[rank];
        if (story->is_in_chain[rank] || !wait->site || wait->awaited < 0)
            continue;
        if (table_find(&story->blamed_lines,
                       (struct key){(uintptr_t)wait->site->file, (uint64_t)wait->site->line}))
            blame(story, rank, wait->site, role_of(wait), false);
        int i = 0;
        while (i < count &&
               (groups[i].wait->site != wait->site || groups[i].wait->awaited != wait->awaited))
            i++;
        if (i == count && count < MOST_OTHER_GROUPS)
            groups[count++] = (struct followers){.wait = wait};
        if (i < count)
            rank_set_add(&groups[i].ranks, rank, rank);
        untold += i == count;
    }
    for (int i = 0; i < count; i++) {
        TELL(story, "%s wait%s for rank %d in %s", rank_set_text(&story->pool, &groups[i].ranks),
             rank_set_size(&groups[i].ranks) == 1 ? "s" : "", groups[i].wait->awaited,
             describe_call(&story->pool, groups[i].wait->site));
        free(groups[i].ranks.ranges);
    }
    if (untold > 0)
        TELL(story, "and %d more ranks wait", untold);
}

bool explain_hang(struct report *report, const struct replay *replay, const char *occasion)
{
    struct story story = {.report = report,
                          .replay = replay,
                          .finding = {.kind = "hang", .details = "", .standing = STANDS_LAST}};
    story.waits = find_waits(&story.pool, replay);
    bool has_chain = find_chain(&story);
    if (has_chain) {
        tell_chain(&story);
        tell_followers(&story);
        story.finding.details = pool_format(&story.pool, "%s%s", story.finding.details, occasion);
        report_add_finding(report, &story.finding);
    }
    free(story.finding.sites);
    table_free(&story.blamed_lines);
    pool_free(&story.pool);
    return has_chain;
}
