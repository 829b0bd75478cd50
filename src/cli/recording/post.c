#include "cli/recording/post.h"

#include <stdlib.h>

static void read_send(struct post *post, const struct rank_recording *recorded,
                      const struct record *record)
{
    const uint64_t *numbers = record->numbers;
    post->kind = POST_SEND;
    post->peer = peer_in_world(post->view, (int)numbers[2]);
    post->tag = (int)numbers[3];
    post->data = (struct data){recorded->types[numbers[4]], numbers[5], record->hash};
}

static void read_receive(struct post *post, const struct rank_recording *recorded,
                         const uint64_t *numbers)
{
    const struct outcome *outcome = post->outcome;
    int source = (int)(numbers[2] - 1);
    post->tag = (int)(numbers[3] - 1);
    post->is_wildcard = source == ANY || post->tag == ANY;
    if (outcome->has_status && outcome->source < post->view->peer_count) {
        source = source == ANY ? outcome->source : source;
        post->tag = post->tag == ANY ? outcome->tag : post->tag;
    }
    post->peer = source == ANY ? ANY : peer_in_world(post->view, source);
    post->kind = POST_RECEIVE;
    if (outcome->is_matched_probe) {
        const struct take *take = &recorded->takes[outcome->bytes];
        post->site = take->site ? take->site : post->site;
        post->data = take->room;
    } else if (post->site->action == ACTION_PROBE) {
        post->kind = POST_PROBE;
    } else {
        post->data = (struct data){recorded->types[numbers[4]], numbers[5], NO_HASH};
    }
}

static void read_collective(struct post *post, const uint64_t *numbers)
{
    uint64_t root = numbers[2];
    post->kind = POST_COLLECTIVE;
    post->reduction = (enum reduction)numbers[3];
    post->root = root == ROOT_NONE     ? NO_ROOT
                 : root == ROOT_BESIDE ? ROOT_UNSAID
                 : root == ROOT_HERE   ? post->view->position
                                       : post->view->first_peer + (int)(root - ROOT_RANK_0);
}

struct post *post_from_record(const struct rank_recording *recorded, int rank, uint64_t number,
                              const struct record *record)
{
    const struct comm_view *view = &recorded->comms[record->numbers[1]];
    if (!view->comm)
        return NULL;
    struct post *post = allocated(malloc(sizeof *post));
    *post = (struct post){.rank = rank,
                          .number = number,
                          .site = recorded->sites[record->numbers[0]],
                          .view = view,
                          .outcome = &recorded->outcomes[number],
                          .holders = 1};
    if (record->kind == RECORD_SEND)
        read_send(post, recorded, record);
    else if (record->kind == RECORD_RECEIVE)
        read_receive(post, recorded, record->numbers);
    else
        read_collective(post, record->numbers);
    return post;
}

void post_release(struct post *post)
{
    if (--post->holders > 0)
        return;
    parts_free(&post->parts);
    free(post->cycle);
    free(post);
}

void parts_add(struct parts *parts, const struct rank_recording *recorded,
               const struct record *record)
{
    struct data data = {recorded->types[record->numbers[0]], record->numbers[1], NO_HASH};
    if (record->kind == RECORD_PART_OUT) {
        data.hash = record->hash;
        APPEND(parts->out, parts->out_count, data);
    } else {
        uint64_t first = parts->in_count > 0 ? parts->in[parts->in_count - 1].end : 0;
        APPEND(parts->in, parts->in_count, (struct equal_parts){data, first + record->numbers[2]});
    }
}

void parts_free(struct parts *parts)
{
    free(parts->out);
    free(parts->in);
    *parts = (struct parts){0};
}

const struct data *part_out(const struct post *post, int index)
{
    return (size_t)index < post->parts.out_count ? &post->parts.out[index] : NULL;
}

const struct data *part_in(const struct post *post, int index)
{
    size_t low = 0, high = post->parts.in_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (post->parts.in[middle].end <= (uint64_t)index)
            low = middle + 1;
        else
            high = middle;
    }
    return low < post->parts.in_count ? &post->parts.in[low].data : NULL;
}

bool is_for_archive(const struct post *collective)
{
    const struct data *out = part_out(collective, 0), *in = part_in(collective, 0);
    return collective->outcome->announces_archive || (out && is_archive(out->type)) ||
           (in && is_archive(in->type));
}
