#include "cli/recording/replay.h"

#include <stdlib.h>

struct replayed_rank {
    struct cursor cursor;
    uint64_t records_read, posts_read;
    struct parts next_parts;
    struct post *waiting_for;
    bool is_in_chain;
};

void replay_start(struct replay *replay, const struct recording *recording,
                  struct match_visitor visitor)
{
    size_t room = (size_t)recording->size + 1;
    *replay = (struct replay){.recording = recording,
                              .ranks = allocated(calloc(room, sizeof *replay->ranks)),
                              .running = allocated(calloc(room, sizeof(int))),
                              .chain = allocated(calloc(room, sizeof(int)))};
    matcher_start(&replay->matcher, recording, visitor);
    for (int rank = 0; rank < recording->size; rank++) {
        const struct rank_recording *recorded = &recording->ranks[rank];
        replay->matcher.ranks[rank].has_ended = !recorded->path;
        if (recorded->path) {
            cursor_open(&replay->ranks[rank].cursor, recorded->path, recorded->live);
            replay->running[replay->running_count++] = rank;
        }
    }
}

static struct key key_of_post(int rank, uint64_t number)
{
    return (struct key){(uint64_t)rank, number};
}

struct post *replay_open_post(const struct replay *replay, int rank, uint64_t number)
{
    return table_find(&replay->open_posts, key_of_post(rank, number));
}

/* ---- One rank ---- */

static void add_post(struct replay *replay, int rank, const struct record *record)
{
    struct replayed_rank *self = &replay->ranks[rank];
    struct post *post =
        post_from_record(&replay->recording->ranks[rank], rank, self->posts_read++, record);
    if (!post) {
        parts_free(&self->next_parts);
        return;
    }
    post->order = replay->post_count++;
    post->parts = self->next_parts;
    self->next_parts = (struct parts){0};
    table_put(&replay->open_posts, key_of_post(rank, post->number), post);
    matcher_add(&replay->matcher, post);
}

/* Reads up to the next post or completion. Returns false at the end. */
static bool advance(struct replay *replay, int rank)
{
    const struct rank_recording *recorded = &replay->recording->ranks[rank];
    struct replayed_rank *self = &replay->ranks[rank];
    struct record record;
    while (self->records_read++ < recorded->record_count && cursor_next(&self->cursor, &record)) {
        switch (record.kind) {
        case RECORD_PART_OUT:
        case RECORD_PARTS_IN:
            parts_add(&self->next_parts, recorded, &record);
            break;
        case RECORD_SEND:
        case RECORD_RECEIVE:
        case RECORD_COLLECTIVE:
            add_post(replay, rank, &record);
            return true;
        case RECORD_DONE:
        case RECORD_RECEIVED:
        case RECORD_REDUCED:
            self->waiting_for = table_remove(
                &replay->open_posts, key_of_post(rank, self->posts_read - 1 - record.numbers[0]));
            return true;
        default:
            break;
        }
    }
    cursor_close(&self->cursor);
    parts_free(&self->next_parts);
    return false;
}

/* The rank that this one cannot go on without, or -1. */
static int awaited_by(const struct replay *replay, int rank)
{
    const struct post *post = replay->ranks[rank].waiting_for;
    if (!post || post->outcome->completion > COMPLETION_CHOSEN ||
        (post->kind == POST_SEND && (post->site->traits & SITE_BUFFERED)))
        return -1;
    return matcher_awaited(&replay->matcher, post);
}

static void end_wait(struct replay *replay, int rank)
{
    post_release(replay->ranks[rank].waiting_for);
    replay->ranks[rank].waiting_for = NULL;
}

/* ---- The chain of waiting ranks ---- */

static void extend_chain(struct replay *replay, int rank)
{
    replay->ranks[rank].is_in_chain = true;
    replay->chain[replay->chain_length++] = rank;
}

static void cut_chain(struct replay *replay, int length)
{
    while (replay->chain_length > length)
        replay->ranks[replay->chain[--replay->chain_length]].is_in_chain = false;
}

static struct post *wait_at(const struct replay *replay, int link)
{
    return replay->ranks[replay->chain[link]].waiting_for;
}

/* MPI libraries return at once from one with nothing to move. */
static bool is_empty_collective(const struct post *post)
{
    uint64_t any_bytes = 0;
    for (size_t i = 0; i < post->parts.out_count; i++)
        any_bytes |= post->parts.out[i].bytes;
    for (size_t i = 0; i < post->parts.in_count; i++)
        any_bytes |= post->parts.in[i].data.bytes;
    return post->site->action > ACTION_BARRIER && !any_bytes;
}

/* Without buffering the program might have taken another path here, so being stuck proves
 * nothing. */
static bool has_alternative(const struct replay *replay, const struct post *post)
{
    return ended_as(post, COMPLETION_CHOSEN) || post->is_wildcard || post->is_doubtful ||
           replay->recording->ranks[post->rank].has_threads ||
           (post->kind == POST_SEND && replay->matcher.ranks[post->peer].open_wildcards > 0) ||
           is_among_neighbors(post->site) || is_empty_collective(post);
}

/* How likely it is that MPI let this wait end before the other side came. */
static int readiness_to_leave(const struct replay *replay, const struct post *post)
{
    if (post->kind == POST_SEND && !(post->site->traits & SITE_SYNCHRONOUS))
        return has_alternative(replay, post) ? 4 : 3;
    if (post->kind != POST_COLLECTIVE)
        return 0;
    bool only_sends = post->parts.in_count == 0 ||
                      (post->site->action == ACTION_SCATTER && post->root == post->view->position);
    return only_sends && post->parts.out_count > 0 ? 2 : post->site->action > ACTION_BARRIER;
}

static struct cycle *copy_cycle(const struct replay *replay, int first, int start)
{
    struct cycle *cycle = allocated(calloc(1, sizeof *cycle));
    cycle->length = replay->chain_length - first;
    for (int i = 0; i < cycle->length && i < MOST_LINKS; i++) {
        const struct post *post = wait_at(replay, first + (start - first + i) % cycle->length);
        cycle->links[i] =
            (struct link){post->kind, post->rank, awaited_by(replay, post->rank), post->site};
    }
    return cycle;
}

/* The chain's last rank waits for `rank`, which is in it. The real run got past this point, so one
 * of them left early. Whether that was a fault shows when its post is matched, if ever. */
static void break_cycle(struct replay *replay, int rank)
{
    int first = replay->chain_length, leaver = 0, best = -1;
    bool is_certain = true;
    do {
        const struct post *post = wait_at(replay, --first);
        int readiness = readiness_to_leave(replay, post);
        is_certain = is_certain && !has_alternative(replay, post);
        if (readiness >= best) {
            best = readiness;
            leaver = first;
        }
    } while (replay->chain[first] != rank);
    if (is_certain && best > 0)
        wait_at(replay, leaver)->cycle = copy_cycle(replay, first, leaver);
    end_wait(replay, replay->chain[leaver]);
    cut_chain(replay, leaver + 1);
}

/* Ranks take turns, so that none runs far ahead and fills memory with open posts. */
static bool start_chain(struct replay *replay)
{
    while (replay->running_count > 0) {
        replay->turn = replay->turn < replay->running_count ? replay->turn : 0;
        int *rank = &replay->running[replay->turn];
        if (!replay->matcher.ranks[*rank].has_ended) {
            extend_chain(replay, *rank);
            replay->turn++;
            return true;
        }
        *rank = replay->running[--replay->running_count];
    }
    return false;
}

static void run_last_in_chain(struct replay *replay)
{
    int last = replay->chain_length - 1, rank = replay->chain[last];
    int awaited = awaited_by(replay, rank);
    if (last > 0 && awaited_by(replay, replay->chain[last - 1]) != rank) {
        cut_chain(replay, last);
    } else if (awaited >= 0 && replay->ranks[awaited].is_in_chain) {
        break_cycle(replay, awaited);
    } else if (awaited >= 0) {
        extend_chain(replay, awaited);
    } else if (replay->ranks[rank].waiting_for) {
        end_wait(replay, rank);
        if (last == 0)
            cut_chain(replay, 0);
    } else if (!advance(replay, rank)) {
        replay->matcher.ranks[rank].has_ended = true;
        cut_chain(replay, last);
    }
}

bool replay_step(struct replay *replay)
{
    if (replay->chain_length == 0 && !start_chain(replay)) {
        matcher_finish(&replay->matcher);
        return false;
    }
    run_last_in_chain(replay);
    return true;
}

void replay_free(struct replay *replay)
{
    matcher_free(&replay->matcher);
    struct post *post;
    for (size_t i = 0; (post = table_next(&replay->open_posts, &i));)
        post_release(post);
    table_free(&replay->open_posts);
    free(replay->ranks);
    free(replay->running);
    free(replay->chain);
}
