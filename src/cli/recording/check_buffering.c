#include "cli/recording/checks.h"

static const char *describe_cycle(struct pool *pool, const struct cycle *cycle)
{
    const char *text = "";
    for (int i = 0; i < cycle->length && i < MOST_LINKS; i++) {
        const struct link *link = &cycle->links[i];
        text = pool_format(pool, "%srank %d would wait for rank %d in %s\n", text, link->rank,
                           link->awaited, describe_call(pool, link->site));
    }
    if (cycle->length > MOST_LINKS)
        return pool_format(pool, "%sand so on, around %d ranks\n", text, cycle->length);
    return text;
}

void check_buffering(struct analysis *analysis, const struct post *post)
{
    const struct cycle *cycle = post->cycle;
    struct finding *finding = cycle ? draft_finding(analysis, TOPIC_BUFFERING, post, NULL) : NULL;
    if (!finding)
        return;
    struct pool *pool = &analysis->pool;
    bool is_send = post->kind == POST_SEND;
    finding->message =
        pool_format(pool, "the run got past %s only because MPI %s; %s can deadlock",
                    describe_call(pool, post->site),
                    is_send ? "buffered the message" : "let it return before every rank had come",
                    is_send ? "a longer message, or another MPI," : "more data, or another MPI,");
    finding->details = pool_format(
        pool, "%s%s", describe_cycle(pool, cycle),
        is_send ? "Post the receive first, or use MPI_Sendrecv or MPI_Isend."
                : "Make these calls in the same order on every rank, or use nonblocking ones.");
    for (int i = 0; i < cycle->length && i < MOST_LINKS; i++)
        add_site(finding, cycle->links[i].rank, cycle->links[i].site, NULL);
}
