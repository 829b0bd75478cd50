#include "cli/recording/checks.h"

#include "cli/report/sites.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* ---- Lengths that the library has refused ---- */

struct refusal {
    struct finding *logged;
    const struct call_site *send_site;
    int sender;
    int lines_above; /* from the logged line up to the nearest receive that fits it */
};

static struct key key_of_line(int rank, int64_t line)
{
    return (struct key){(uint64_t)rank, (uint64_t)line};
}

void find_refusals(struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->report->finding_count; i++) {
        struct finding *logged = analysis->report->findings[i];
        if (strcmp(logged->kind, "mismatch") != 0 || logged->site_count == 0)
            continue;
        struct key key = key_of_line(logged->sites->rank, logged->sites->line);
        if (table_find(&analysis->refusals, key))
            continue;
        struct refusal *refusal = pool_zeroed(&analysis->pool, 1, sizeof *refusal);
        *refusal = (struct refusal){.logged = logged, .lines_above = MOST_LINES_OF_A_CALL};
        table_put(&analysis->refusals, key, refusal);
    }
}

static bool names_envelope(const struct finding *logged, const struct post *send)
{
    char envelope[64];
    snprintf(envelope, sizeof envelope, "message from rank %d, tag %d,",
             rank_in_group(send->view->comm->members, send->view->position), send->tag);
    return strstr(logged->message, envelope) != NULL;
}

/* A refusal ends the job, as a rule, so it is of the last message with its source and tag. */
static bool note_if_refused(struct analysis *analysis, const struct post *send,
                            const struct post *receive)
{
    if (!(receive->site->traits & SITE_LIBRARY) || analysis->refusals.count == 0)
        return false;
    for (int above = 0; above < MOST_LINES_OF_A_CALL; above++) {
        struct refusal *refusal = table_find(
            &analysis->refusals, key_of_line(receive->rank, (int64_t)receive->site->line + above));
        if (refusal && above <= refusal->lines_above && names_envelope(refusal->logged, send)) {
            *refusal = (struct refusal){refusal->logged, send->site, send->rank, above};
            return true;
        }
    }
    return false;
}

void complete_refusals(struct analysis *analysis)
{
    const struct refusal *refusal;
    for (size_t i = 0; (refusal = table_next(&analysis->refusals, &i));) {
        if (!refusal->send_site || refusal->logged->repeats > 0)
            continue;
        struct call_site site = *refusal->send_site;
        site.file = pool_string(&analysis->report->pool, site.file);
        add_site(refusal->logged, refusal->sender, &site,
                 pool_string(&analysis->report->pool, "sent"));
    }
}

/* ---- A send and its receive ---- */

static const char *describe_send(struct pool *pool, const struct post *send)
{
    const struct comm *comm = send->view->comm;
    return pool_format(pool, "rank %d sends %s to rank %d, tag %d%s%s, with %s", send->rank,
                       describe_data(pool, &send->data), send->peer, send->tag,
                       comm->origin == ORIGIN_WORLD ? "" : ", on ",
                       comm->origin == ORIGIN_WORLD ? "" : describe_comm(pool, comm),
                       describe_call(pool, send->site));
}

static const char *describe_room(struct pool *pool, const struct post *receive)
{
    const struct signature *type = receive->data.type;
    if (is_archive(type) && receive->data.bytes > 0)
        return "a Boost archive";
    if (receive->site->traits & SITE_LIBRARY)
        return pool_format(pool, "a slice of %s", describe_type(pool, type));
    return describe_data(pool, &receive->data);
}

static void disagree(struct analysis *analysis, enum topic topic, const struct post *send,
                     const struct post *receive, const char *fault, const char *advice)
{
    struct finding *finding = draft_finding(analysis, topic, send, receive->site);
    if (!finding)
        return;
    struct pool *pool = &analysis->pool;
    finding->message = pool_format(
        pool, "%s: %s, but rank %d expects %s, with %s", fault, describe_send(pool, send),
        receive->rank, describe_room(pool, receive), describe_call(pool, receive->site));
    finding->details = advice;
    add_site(finding, send->rank, send->site, "sent");
    add_site(finding, receive->rank, receive->site, "received");
}

static uint64_t bytes_arrived(const struct analysis *analysis, const struct post *receive)
{
    const struct outcome *outcome = receive->outcome;
    return outcome->is_matched_probe
               ? analysis->recording->ranks[receive->rank].takes[outcome->bytes].arrived
               : outcome->bytes;
}

/* Open MPI may cut a rank's message to itself to fit the receive, and report no error. */
static bool was_cut_in_silence(const struct analysis *analysis, const struct post *send,
                               const struct post *receive)
{
    return send->rank == receive->rank && !analysis->recording->ranks[send->rank].has_threads &&
           send->data.bytes > receive->data.bytes &&
           bytes_arrived(analysis, receive) == receive->data.bytes;
}

/* Threads may reach MPI in another order than they were recorded in, which the status betrays. */
static bool is_paired_wrongly(const struct analysis *analysis, const struct post *send,
                              const struct post *receive)
{
    return receive->outcome->has_status && !ended_as(receive, COMPLETION_FAILED) &&
           (uint32_t)bytes_arrived(analysis, receive) != (uint32_t)send->data.bytes &&
           !was_cut_in_silence(analysis, send, receive);
}

static bool check_archive(struct analysis *analysis, const struct post *send,
                          const struct post *receive)
{
    static const char for_receiver[] =
        "Boost.MPI serializes strings, nested vectors, whole arrays passed by reference and "
        "classes.\nSend the elements themselves, with world.send(dest, tag, pointer, count) or\n"
        "mpislice::send(world, dest, tag, slice), or receive the same C++ type with world.recv.";
    static const char for_sender[] =
        "Boost.MPI expects an archive for strings, nested vectors, whole arrays passed by "
        "reference and\nclasses. Receive the elements themselves, with world.recv(source, tag, "
        "pointer, count) or\nmpislice::recv(world, source, tag, slice).";
    const struct signature *sent = send->data.type, *expected = receive->data.type;
    if (is_archive(sent) == is_archive(expected) || receive->data.bytes == 0)
        return false;
    const struct signature *plain = is_archive(sent) ? expected : sent;
    if (is_untyped(plain) && !is_all(plain, ELEMENT_BYTE))
        return false;
    /* Plain bytes may be an archive that the program passes on. */
    disagree(analysis, is_untyped(plain) ? TOPIC_RAW_BYTES : TOPIC_ARCHIVE, send, receive,
             is_archive(sent) ? "a Boost archive meets a plain receive"
                              : "plain data meets a receive of a Boost archive",
             is_archive(sent) ? for_receiver : for_sender);
    return !is_untyped(plain);
}

void check_message(struct analysis *analysis, const struct post *send, const struct post *receive)
{
    if (receive->is_doubtful || is_paired_wrongly(analysis, send, receive))
        return;
    check_buffering(analysis, send);
    bool is_refused = note_if_refused(analysis, send, receive);
    if (!receive->data.type || send->data.bytes == 0 || check_archive(analysis, send, receive))
        return;
    enum agreement agreement = compare_types(&send->data, &receive->data);
    if (agreement == TYPES_DIFFER)
        disagree(analysis, TOPIC_TYPE, send, receive, "the types differ", NULL);
    else if (send->data.bytes > receive->data.bytes && !is_refused)
        disagree(analysis, TOPIC_LENGTH, send, receive, "the message is too long", NULL);
    else if (agreement == TYPES_ALIKE)
        disagree(analysis, TOPIC_RAW_BYTES, send, receive, "the types differ", alike_types_advice);
}

/* ---- Messages that are left over ---- */

static void never_received(void *context, const struct post *send)
{
    struct analysis *analysis = context;
    const struct call_site *finalize = analysis->recording->ranks[send->peer].finalize_site;
    struct finding *finding = draft_finding(analysis, TOPIC_UNRECEIVED, send, finalize);
    if (!finding)
        return;
    finding->message =
        pool_format(&analysis->pool,
                    "a message is never received: %s, but rank %d reaches MPI_Finalize without it",
                    describe_send(&analysis->pool, send), send->peer);
    add_site(finding, send->rank, send->site, "sent");
    add_site(finding, send->peer, finalize, "finalized");
}

void check_unreceived(struct analysis *analysis, const struct matcher *matcher)
{
    visit_never_received(matcher, never_received, analysis);
}
