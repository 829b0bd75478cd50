#include "cli/diff/comparison.h"

#include "cli/diff/earliest.h"
#include "cli/diff/unmet.h"
#include "cli/recording/replay.h"

#include <stdlib.h>

/* Past this many, it pays to start again with a census, which tells what need not be kept. */
enum { MOST_QUEUED_BLINDLY = 1 << 18 };

/* The deliveries of one run that the other has not come to yet. */
struct queue {
    enum run run;
    struct delivery *first, *last;
    struct delivery *likeliest; /* counterpart of the other run's next, among those passed over */
};

struct comparison {
    const struct recording *recordings;
    bool ignores_contents;
    struct verdict *verdict;
    struct comm_pairs pairs;
    struct census census;
    struct table queues, omissions;
    struct earliest earliest;
    struct unmet_calls unmet[RUNS];
    size_t queued;
    bool has_census, has_given_up;
};

/* ---- Both replays ---- */

typedef void delivery_taker(struct comparison *comparison, enum run run, struct delivery *delivery);

struct source {
    struct comparison *comparison;
    delivery_taker *take;
    enum run run;
    struct replay replay;
    bool has_ended;
};

static void on_message(void *context, const struct post *send, const struct post *receive)
{
    struct source *source = context;
    if (!source->comparison->has_given_up)
        source->take(source->comparison, source->run, message_delivery(send, receive));
}

static void on_collective(void *context, const struct gathering *gathering)
{
    struct source *source = context;
    struct comparison *comparison = source->comparison;
    struct delivery *delivery = comparison->has_given_up ? NULL : collective_delivery(gathering);
    if (delivery)
        source->take(comparison, source->run, delivery);
    note_if_skipped(&comparison->unmet[source->run], gathering);
}

static double count_posts(const struct recording *recording)
{
    double count = 1;
    for (int rank = 0; rank < recording->size; rank++)
        count += (double)recording->ranks[rank].post_count;
    return count;
}

/* Each goes through its posts at the same pace, so that the queues stay short. */
static void replay_both(struct comparison *comparison, delivery_taker *take)
{
    struct source sources[RUNS];
    double paces[RUNS];
    for (int run = 0; run < RUNS; run++) {
        sources[run] = (struct source){.comparison = comparison, .take = take, .run = run};
        paces[run] = 1 / count_posts(&comparison->recordings[run]);
        replay_start(&sources[run].replay, &comparison->recordings[run],
                     (struct match_visitor){on_message, on_collective, &sources[run]});
    }
    struct source *before = &sources[BEFORE], *after = &sources[AFTER];
    while (!before->has_ended || !after->has_ended) {
        bool is_before_behind = (double)before->replay.post_count * paces[BEFORE] <=
                                (double)after->replay.post_count * paces[AFTER];
        struct source *next =
            after->has_ended || (!before->has_ended && is_before_behind) ? before : after;
        next->has_ended = !replay_step(&next->replay);
    }
    for (int run = 0; run < RUNS; run++) {
        comparison->verdict->has_unseen_sends[run] = sources[run].replay.matcher.has_unseen_sends;
        note_unreceived(&comparison->unmet[run], &sources[run].replay.matcher);
        replay_free(&sources[run].replay);
    }
}

static void count_delivery(struct comparison *comparison, enum run run, struct delivery *delivery)
{
    census_add(&comparison->census, &comparison->pairs, run, delivery);
    delivery_free(delivery);
}

/* ---- The verdict ---- */

static void omit(struct comparison *comparison, enum excuse excuse, enum run run,
                 const struct delivery *delivery)
{
    const struct call_site *site = delivery->sender.site;
    struct key key = {(uintptr_t)site, two_halves(excuse, run)};
    struct omission *omission = table_find(&comparison->omissions, key);
    if (!omission) {
        *(omission = allocated(malloc(sizeof *omission))) = (struct omission){excuse, run, site, 0};
        table_put(&comparison->omissions, key, omission);
        APPEND(comparison->verdict->omissions, comparison->verdict->omission_count, omission);
    }
    omission->count++;
}

static struct difference compare(const struct comparison *comparison, enum run run,
                                 const struct delivery *own, const struct delivery *other)
{
    return compare_deliveries(run == BEFORE ? own : other, run == BEFORE ? other : own,
                              comparison->ignores_contents);
}

static void judge(struct comparison *comparison, const struct difference *difference, enum run run,
                  const struct delivery *own, const struct delivery *other)
{
    struct verdict *verdict = comparison->verdict;
    if (difference->aspect == ASPECT_NONE) {
        *(own->collective ? &verdict->collectives : &verdict->messages) += 1;
    } else if (difference->aspect < ASPECT_CONTENTS) {
        enum excuse excuse = difference->aspect == ASPECT_ARCHIVE ? EXCUSE_ARCHIVE : EXCUSE_NO_HASH;
        omit(comparison, excuse, run, own);
        omit(comparison, excuse, !run, other);
    } else {
        verdict->differences++;
        note_paired(&comparison->earliest, channel_of(&comparison->pairs, run, own), difference);
    }
}

/* ---- What only one run has ---- */

static bool may_be_past_end(const struct recording *recording, const struct delivery *delivery)
{
    const struct rank_recording *ranks = recording->ranks;
    if (recording->is_running || recording->untraced_posts > 0)
        return true;
    if (!delivery->collective)
        return is_cut(&ranks[delivery->sender.rank]) || is_cut(&ranks[delivery->receiver.rank]);
    for (int i = 0; i < delivery->comm->members->size; i++)
        if (is_cut(&ranks[delivery->comm->members->ranks[i]]))
            return true;
    return false;
}

static void judge_alone(struct comparison *comparison, enum run run,
                        const struct delivery *delivery)
{
    if (may_be_past_end(&comparison->recordings[!run], delivery))
        return;
    enum excuse excuse =
        census_spend_excuse(&comparison->census, &comparison->pairs, run, delivery);
    if (excuse) {
        omit(comparison, excuse, run, delivery);
        return;
    }
    comparison->verdict->differences++;
    note_alone(&comparison->earliest, channel_of(&comparison->pairs, run, delivery), run, delivery);
}

/* ---- Channels ---- */

static void enqueue(struct queue *queue, enum run run, struct delivery *delivery)
{
    *(queue->first ? &queue->last->next : &queue->first) = delivery;
    queue->last = delivery;
    queue->run = run;
}

static struct delivery *dequeue(struct queue *queue)
{
    struct delivery *first = queue->first;
    queue->first = first->next;
    return first;
}

/* Passes over a delivery that differs from the other run's next, if it may be one that the other
 * run has replaced. If none turns out to agree, one of the same shape is the best to show. */
static bool pass_over(struct comparison *comparison, struct queue *queue, enum run run,
                      struct delivery *delivery, enum aspect aspect)
{
    enum excuse excuse =
        census_spend_excuse(&comparison->census, &comparison->pairs, run, delivery);
    if (!excuse)
        return false;
    omit(comparison, excuse, run, delivery);
    if (!queue->likeliest && aspect == ASPECT_CONTENTS)
        queue->likeliest = delivery;
    else
        delivery_free(delivery);
    return true;
}

/* Returns false if the first in the queue was passed over, and the delivery is still unpaired. */
static bool meet(struct comparison *comparison, struct queue *queue, struct delivery *delivery)
{
    enum run waiting = queue->run, run = !waiting;
    struct difference difference = compare(comparison, run, delivery, queue->first);
    bool differs = difference.aspect >= ASPECT_CONTENTS;
    if (differs && pass_over(comparison, queue, run, delivery, difference.aspect))
        return true;
    struct delivery *other = dequeue(queue);
    comparison->queued--;
    if (differs && pass_over(comparison, queue, waiting, other, difference.aspect))
        return false;
    if (difference.aspect > ASPECT_CONTENTS && queue->likeliest) {
        const struct delivery *likeliest = queue->likeliest;
        bool is_of_waiting = likeliest->comm == other->comm;
        difference = is_of_waiting ? compare(comparison, run, delivery, likeliest)
                                   : compare(comparison, run, likeliest, other);
    }
    judge(comparison, &difference, run, delivery, other);
    delivery_free(queue->likeliest);
    queue->likeliest = NULL;
    delivery_free(other);
    delivery_free(delivery);
    return true;
}

static void queue_free(struct queue *queue)
{
    delivery_free(queue->likeliest);
    free(queue);
}

static void take_delivery(struct comparison *comparison, enum run run, struct delivery *delivery)
{
    struct key channel = channel_of(&comparison->pairs, run, delivery);
    bool may_be_paired_later = census_count_off(&comparison->census, channel, run);
    enum excuse excuse = census_sets_aside(&comparison->census, &comparison->pairs, run, delivery);
    if (excuse) {
        omit(comparison, excuse, run, delivery);
        delivery_free(delivery);
        return;
    }
    struct queue *queue = table_find(&comparison->queues, channel);
    if (!queue)
        table_put(&comparison->queues, channel, queue = allocated(calloc(1, sizeof *queue)));
    bool is_taken = false;
    while (!is_taken && queue->first && queue->run != run)
        is_taken = meet(comparison, queue, delivery);
    if (!is_taken && may_be_paired_later) {
        enqueue(queue, run, delivery);
        comparison->has_given_up =
            ++comparison->queued > MOST_QUEUED_BLINDLY && !comparison->has_census;
    } else if (!is_taken) {
        judge_alone(comparison, run, delivery);
        delivery_free(delivery);
    }
    if (!queue->first)
        queue_free(table_remove(&comparison->queues, channel));
}

/* ---- The whole ---- */

static void empty_queues(struct comparison *comparison)
{
    struct queue *queue;
    for (size_t i = 0; (queue = table_next(&comparison->queues, &i));) {
        while (queue->first) {
            struct delivery *delivery = dequeue(queue);
            judge_alone(comparison, queue->run, delivery);
            delivery_free(delivery);
        }
        queue_free(queue);
    }
    table_free(&comparison->queues);
}

static bool try_comparing(const struct recording recordings[RUNS], struct comm_pairs pairs,
                          bool ignores_contents, bool takes_census, struct verdict *verdict)
{
    *verdict = (struct verdict){0};
    struct comparison comparison = {.recordings = recordings,
                                    .ignores_contents = ignores_contents,
                                    .verdict = verdict,
                                    .pairs = pairs,
                                    .has_census = takes_census};
    if (takes_census) {
        replay_both(&comparison, count_delivery);
        census_finish(&comparison.census, recordings);
    }
    replay_both(&comparison, take_delivery);
    empty_queues(&comparison);
    verdict->earliest = choose_earliest(&comparison.earliest);
    if (verdict->differences == 0)
        verdict->differences = find_newly_unmet(comparison.unmet, recordings, &verdict->earliest);
    for (int run = 0; run < RUNS; run++)
        unmet_calls_free(&comparison.unmet[run]);
    table_free(&comparison.omissions);
    census_free(&comparison.census);
    return !comparison.has_given_up;
}

static void compare_paired(const struct recording recordings[RUNS], struct comm_pairs pairs,
                           bool ignores_contents, struct verdict *verdict)
{
    bool needs_census = recordings[BEFORE].has_archives || recordings[BEFORE].has_halo ||
                        recordings[AFTER].has_archives || recordings[AFTER].has_halo;
    if (!try_comparing(recordings, pairs, ignores_contents, needs_census, verdict)) {
        verdict_free(verdict);
        try_comparing(recordings, pairs, ignores_contents, true, verdict);
    }
}

/* Of several communicators with the same members, only the data shows which a copy replaces. */
static void try_pairing_twins(const struct recording recordings[RUNS], struct comm_pairs tried,
                              bool ignores_contents, struct verdict *verdict)
{
    struct comm_pairs pairs;
    pair_comms(&pairs, recordings, true);
    if (!are_paired_alike(&tried, &pairs, recordings)) {
        struct verdict other;
        compare_paired(recordings, pairs, ignores_contents, &other);
        bool is_closer = other.differences < verdict->differences;
        verdict_free(is_closer ? verdict : &other);
        if (is_closer)
            *verdict = other;
    }
    comm_pairs_free(&pairs);
}

void compare_runs(const struct recording recordings[RUNS], bool ignores_contents,
                  struct verdict *verdict)
{
    struct comm_pairs pairs;
    pair_comms(&pairs, recordings, false);
    compare_paired(recordings, pairs, ignores_contents, verdict);
    if (verdict->differences > 0)
        try_pairing_twins(recordings, pairs, ignores_contents, verdict);
    comm_pairs_free(&pairs);
}

void verdict_free(struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->omission_count; i++)
        free(verdict->omissions[i]);
    free(verdict->omissions);
}
