#include "cli/diff/print.h"

#include "cli/terminal.h"

#include <inttypes.h>

enum { MOST_OMISSIONS_SHOWN = 8 };

const char *const run_names[RUNS] = {"before", "after"};

static const char *describe_transfer(struct pool *pool, const struct transfer *transfer)
{
    const char *comm = describe_comm(pool, transfer->comm);
    if (!transfer->is_collective)
        return pool_format(pool, "a message from rank %d to rank %d, tag %d, on %s",
                           transfer->sender.rank, transfer->receiver.rank, transfer->tag, comm);
    const struct membership *members = transfer->comm->members;
    return pool_format(pool, "a collective%s%s%s on %s", transfer->reduction ? " with " : "",
                       transfer->reduction ? reduction_name(transfer->reduction) : "",
                       transfer->root < 0 ? ""
                                          : pool_format(pool, ", root %d,",
                                                        rank_in_group(members, transfer->root)),
                       comm);
}

static void print_party(FILE *out, struct pool *pool, const struct party *party, const char *verb)
{
    show(out, STYLE_PLAIN, "    rank %d %s ", party->rank, verb);
    show(out, STYLE_BOLD, "%s", describe_call(pool, party->site));
    show(out, STYLE_DIM, " (its call %" PRIu64 ")\n", party->number + 1);
}

static void print_transfer(FILE *out, struct pool *pool, enum run run,
                           const struct transfer *transfer)
{
    if (!transfer->comm) {
        fprintf(out, "  %s: nothing is delivered in its place\n", run_names[run]);
        return;
    }
    show(out, STYLE_PLAIN, "  %s: %s\n", run_names[run], describe_transfer(pool, transfer));
    print_party(out, pool, &transfer->sender,
                transfer->data.type
                    ? pool_format(pool, "sends %s with", describe_data(pool, &transfer->data))
                    : "calls");
    if (transfer->receiver.site)
        print_party(out, pool, &transfer->receiver,
                    transfer->taken.type
                        ? pool_format(pool, "takes %s with", describe_data(pool, &transfer->taken))
                        : "receives it with");
}

void print_difference(FILE *out, const struct difference *difference)
{
    static const char *const aspects[] = {
        [ASPECT_CONTENTS] = "the contents differ",
        [ASPECT_RESULT] = "the contents of a reduction's result differ",
        [ASPECT_TAKEN] = "a receiver takes another length or type",
        [ASPECT_LENGTH] = "the length differs",
        [ASPECT_TYPE] = "the type differs",
        [ASPECT_OPERATION] = "the operation differs",
        [ASPECT_ROOT] = "the root differs",
        [ASPECT_CALL] = "the collective differs",
        [ASPECT_PRESENCE] = "one run delivers what the other does not",
        [ASPECT_UNMET] = "the later run makes a call that no other rank meets"};
    struct pool pool = {0};
    fputc('\n', out);
    show(out, STYLE_ERROR, "Earliest difference: %s\n", aspects[difference->aspect]);
    for (int run = difference->aspect == ASPECT_UNMET ? AFTER : BEFORE; run < RUNS; run++)
        print_transfer(out, &pool, run, &difference->runs[run]);
    pool_free(&pool);
}

static void print_lines(FILE *out, const struct verdict *verdict, enum excuse excuse, enum run run)
{
    struct pool pool = {0};
    size_t count = 0;
    for (size_t i = 0; i < verdict->omission_count; i++) {
        const struct omission *omission = verdict->omissions[i];
        if (omission->excuse == excuse && omission->run == run && count++ < MOST_OMISSIONS_SHOWN)
            show(out, STYLE_PLAIN, "  %s: %" PRIu64 " from %s\n", run_names[run], omission->count,
                 describe_call(&pool, omission->site));
    }
    if (count > MOST_OMISSIONS_SHOWN)
        fprintf(out, "  %s: and more, from %zu other lines\n", run_names[run],
                count - MOST_OMISSIONS_SHOWN);
    pool_free(&pool);
}

void print_omissions(FILE *out, const struct verdict *verdict)
{
    static const char *const reasons[EXCUSES] = {
        [EXCUSE_ARCHIVE] = "one run sends a Boost archive where the other sends plain data",
        [EXCUSE_HALO] = "one run uses mps_halo_exchange where the other has a halo of its own",
        [EXCUSE_NO_HASH] = "their data was not hashed, as without --record or with a darray"};
    for (enum excuse excuse = NO_EXCUSE + 1; excuse < EXCUSES; excuse++) {
        size_t first = 0;
        while (first < verdict->omission_count && verdict->omissions[first]->excuse != excuse)
            first++;
        if (first == verdict->omission_count)
            continue;
        fputc('\n', out);
        show(out, STYLE_WARNING, "These cannot be compared: %s\n", reasons[excuse]);
        for (int run = 0; run < RUNS; run++)
            print_lines(out, verdict, excuse, run);
    }
}
