/* Memory that one call writes twice, or that it shares with its own input or a pending request. */
#include "shim/blind_spots.h"
#include "shim/check/check.h"
#include "shim/check/claim.h"
#include "shim/check/wording.h"

/* Interleaved requests all have bounds that meet. So many of them are compared with a call. */
enum { MOST_RIVALS = 32 };

COLD static void report_self(struct call *call, const struct buffer *buffer,
                             const struct clash *clash)
{
    struct finding finding;
    finding_begin(&finding, call, MPS_KIND_OVERLAP);
    finding.is_warning = buffer == &call->send;
    if (is_logged(&finding))
        return;
    const char *verb = finding.is_warning ? "read" : "write";
    say_buffer(&finding, call, buffer, clash->first);
    if (clash->first == clash->second) {
        say(&finding, " would %s twice, through its datatype, ", verb);
    } else {
        say(&finding, " and ");
        say_buffer(&finding, call, buffer, clash->second);
        say(&finding, " both %s ", verb);
    }
    say_bytes(&finding, call, clash->bytes);
    finding_report(&finding);
}

COLD static void report_alias(struct call *call, const struct clash *clash)
{
    struct finding finding;
    finding_begin(&finding, call, MPS_KIND_OVERLAP);
    if (is_logged(&finding))
        return;
    say_buffer(&finding, call, &call->send, clash->first);
    say(&finding, " and ");
    say_buffer(&finding, call, &call->receive, clash->second);
    say(&finding, " share ");
    say_bytes(&finding, call, clash->bytes);
    say(&finding, "; to use one buffer for both, %s",
        call->kind->operation == OP_SENDRECV ? "call MPI_Sendrecv_replace" : "pass MPI_IN_PLACE");
    finding_report(&finding);
}

COLD static void report_rival(struct call *call, enum access access, struct claim *rival,
                              const struct clash *clash)
{
    /* Either send's data may now change, and that is no second fault. */
    rival->has_hash = false;
    call->shares_memory = true;
    struct finding finding;
    finding_begin(&finding, call, MPS_KIND_OVERLAP);
    finding.is_warning = access == READS;
    if (is_logged(&finding) || may_miss(BLIND_TO_REQUESTS))
        return;
    say_buffer(&finding, call, access == READS ? &call->send : &call->receive, clash->first);
    say(&finding, " %s ", access == READS ? "reads" : "writes");
    say_bytes(&finding, call, clash->bytes);
    say(&finding, ", which the pending %s ", rival->call->kind->name);
    say_other_call(&finding, rival->call->site, "posted");
    say(&finding, " may still be %s", rival->access == READS ? "reading" : "writing");
    finding_report(&finding);
}

static bool meets_pending(struct call *call, enum access access, const struct region *region,
                          enum access rivals_access)
{
    struct interval *found[MOST_RIVALS];
    struct clash clash;
    size_t count = intervals_find(claimed[rivals_access], region->bounds, found, MOST_RIVALS);
    for (size_t i = 0; i < count; i++) {
        struct claim *rival = (struct claim *)found[i];
        if (regions_meet(region, &rival->region, &clash)) {
            if (call->from_library) {
                rival->has_hash = false;
                call->shares_memory = true;
            } else {
                report_rival(call, access, rival, &clash);
            }
            return true;
        }
    }
    return false;
}

static void check_within(struct call *call, const struct region *read, const struct region *written)
{
    struct clash clash;
    if (has_bytes(written) && region_meets_itself(written, &clash))
        report_self(call, &call->receive, &clash);
    if (has_bytes(written) && has_bytes(read) && regions_meet(read, written, &clash)) {
        call->shares_memory = true;
        report_alias(call, &clash);
    }
    if (call->kind->operation == OP_SCATTER && region_meets_itself(read, &clash))
        report_self(call, &call->send, &clash);
}

__attribute__((noinline)) static void check_regions(struct call *call)
{
    struct region read = region_read(call), written = region_written(call);
    if (!call->from_library)
        check_within(call, &read, &written);
    if (call_has(call, PERSISTENT) && !call_has(call, NONBLOCKING))
        return;
    if (has_bytes(&written) && !meets_pending(call, WRITES, &written, WRITES))
        meets_pending(call, WRITES, &written, READS);
    if (has_bytes(&read))
        meets_pending(call, READS, &read, WRITES);
}

void check_overlap(struct call *call)
{
    const struct buffer *send = &call->send, *receive = &call->receive;
    bool is_one_run = send->part_count + receive->part_count == 1 &&
                      (send->part_count ? send : receive)->parts->type->is_dense;
    call->shares_memory = false;
    if (!is_one_run || claimed[WRITES] || (receive->part_count && claimed[READS]))
        check_regions(call);
}
