#include "cli/diff/earliest.h"

/* By the order of a run that has both, if there is one. */
static bool precedes(const struct difference *a, const struct difference *b)
{
    for (int run = RUNS - 1; run >= 0; run--)
        if (a->runs[run].comm && b->runs[run].comm)
            return a->runs[run].order < b->runs[run].order;
    return a->runs[a->runs[AFTER].comm != NULL].order < b->runs[b->runs[AFTER].comm != NULL].order;
}

static bool keep_earlier(struct difference *earliest, const struct difference *other)
{
    const bool is_earlier = other->aspect && (!earliest->aspect || precedes(other, earliest));
    if (is_earlier)
        *earliest = *other;
    return is_earlier;
}

void note_paired(struct earliest *earliest, struct key channel, const struct difference *difference)
{
    if (!keep_earlier(&earliest->paired, difference))
        return;
    earliest->channel = channel;
    earliest->has_surplus[BEFORE] = earliest->has_surplus[AFTER] = false;
}

void note_alone(struct earliest *earliest, struct key channel, enum run run,
                const struct delivery *delivery)
{
    struct difference difference = {.aspect = ASPECT_PRESENCE};
    difference.runs[run] = transfer_of(delivery);
    keep_earlier(&earliest->alone[run], &difference);
    earliest->has_surplus[run] |=
        earliest->paired.aspect && is_same_key(channel, earliest->channel);
}

/* An extra delivery pushes back the rest of its channel, so it may not be the one left over at the
 * end, but the first that differs. That is likely if it differs in form, or has the data that the
 * other run alone delivers. NULL if the run has none. */
static const struct transfer *first_extra(const struct earliest *earliest, enum run run)
{
    const struct transfer *alone = &earliest->alone[run].runs[run];
    const struct transfer *paired = &earliest->paired.runs[run];
    const uint64_t missed = earliest->alone[!run].runs[!run].data.hash;
    const bool is_out_of_step = earliest->paired.aspect >= ASPECT_LENGTH ||
                                (missed != NO_HASH && paired->data.hash == missed);
    if (earliest->has_surplus[run] && paired->order < alone->order && is_out_of_step)
        return paired;
    return alone->comm ? alone : NULL;
}

static bool involves(const struct transfer *transfer, int rank)
{
    const struct membership *members = transfer->comm->members;
    if (!transfer->is_collective)
        return rank == transfer->sender.rank || rank == transfer->receiver.rank;
    for (int i = 0; i < members->size; i++)
        if (members->ranks[i] == rank)
            return true;
    return false;
}

/* Nothing orders what one run alone has against the other's. Either may be the other under another
 * tag, or its cause, so the two are shown together if one's sender takes part in both. */
struct difference choose_earliest(const struct earliest *earliest)
{
    struct difference chosen = earliest->paired;
    keep_earlier(&chosen, &earliest->alone[BEFORE]);
    keep_earlier(&chosen, &earliest->alone[AFTER]);
    const struct transfer *before = first_extra(earliest, BEFORE);
    const struct transfer *after = first_extra(earliest, AFTER);
    if (chosen.aspect == ASPECT_PRESENCE && before && after &&
        (involves(before, after->sender.rank) || involves(after, before->sender.rank)))
        return (struct difference){ASPECT_PRESENCE, {*before, *after}};
    return chosen;
}
