/* Buffers that end or change before their request completes, and requests that never do. */
#include "shim/blind_spots.h"
#include "shim/check/check.h"
#include "shim/check/claim.h"
#include "shim/check/wording.h"
#include "shim/lifecycle.h"
#include "shim/request.h"

#include <dwarf.h>
#include <string.h>

/* A receive into a dead frame may wreck the stack before it completes, so every call looks at a
 * few claims. All are looked at when they complete. */
enum { CLAIMS_PER_CALL = 4 };

/* The line that posted the request is blamed, though it is no longer on the stack. */
static void begin(struct finding *finding, struct call *posted)
{
    finding_begin(finding, posted, MPS_KIND_LIFETIME);
    if (!posted->site->file) {
        say(finding, "posted ");
        say_site(finding, posted->site);
        say(finding, ": ");
    }
}

/* `event` happened to the claim's object, and `role` is what `site` had to do with it. */
COLD static void report(struct claim *claim, const char *event, const struct site *site,
                        const char *role)
{
    struct call *posted = claim->call;
    struct object object = claim->object;
    claim_forget_object(claim);
    if (may_miss(BLIND_TO_REQUESTS))
        return;
    struct finding finding;
    begin(&finding, posted);
    say_buffer(&finding, posted, claim->access == READS ? &posted->send : &posted->receive, -1);
    say(&finding, " %s ", event);
    say_other_call(&finding, site, role);
    say(&finding, "; it is in ");
    say_object(&finding, &object);
    finding_report(&finding);
}

void claims_lose_block(struct heap_block *block, uintptr_t caller)
{
    shim_lock();
    for (struct request *request = request_oldest(); request && block->pins;
         request = request->newer) {
        for (enum access access = READS; access < ACCESSES; access++) {
            struct claim *claim = &request->claims.of[access];
            if (!claim->call || !claim->has_object || claim->object.block != block)
                continue;
            if (process.is_running)
                report(claim, "is freed before the request completes,", site_above(caller),
                       "freed");
            else
                claim_forget_object(claim);
        }
    }
    shim_unlock();
}

static bool is_on_own_stack(const struct claim *claim, const struct call *call)
{
    return claim->stack == this_stack() && call->stack_pointer >= claim->stack->start &&
           call->stack_pointer < claim->stack->end;
}

static bool has_frame_ended(const struct claim *claim, const struct call *call)
{
    const struct return_mark *mark = &claim->object.mark;
    return call->stack_pointer > (uintptr_t)claim->region.bounds.lo ||
           (mark->slot && *mark->slot != mark->address);
}

static bool is_within(const struct code *code, const char *function)
{
    for (size_t i = 0; function && i < code->frame_count; i++)
        if (code->frames[i].function && strstr(code->frames[i].function, function))
            return true;
    return false;
}

/* Whether the function that holds the buffer has left the buffer's block or inlined call. */
static bool has_scope_ended(const struct claim *claim, struct call *call)
{
    const struct variable *variable = claim->object.variable;
    struct object now;
    if (!claim->has_scope ||
        !stack_object_find(call, (uintptr_t)claim->region.bounds.lo, CACHED, &now) ||
        (now.variable && now.variable->die.addr == variable->die.addr))
        return false;
    const struct locals *locals = now.code->locals;
    const struct source_frame *frame = now.code->user_frame;
    Dwarf_Die scope = variable->scope;
    if (locals->function.addr != claim->object.code->locals->function.addr || !frame ||
        !frame->line || dwarf_haspc(&scope, locals->pc) != 0)
        return false;
    if (variable->is_optimised) /* Two inlined copies of a function may share their wait. */
        return !is_within(now.code, dwarf_diename(&scope));
    /* clang places a block's destructors outside it, and one of them may be what waits. */
    const struct site *site = call_site(call);
    return !locals->is_cxx || (!call->from_library && site->function == frame->function);
}

static void report_ended(struct claim *claim, struct call *call)
{
    if (is_on_fibre()) {
        claim_forget_object(claim);
        return;
    }
    report(claim, "has gone out of scope, and the request was still pending", call_site(call),
           "noticed");
}

__attribute__((noinline)) static void check_from(struct claim *claim, struct call *call)
{
    for (int seen = 0; claim && seen < CLAIMS_PER_CALL; seen++) {
        struct claim *older = claim->older;
        if (is_on_own_stack(claim, call) && has_frame_ended(claim, call))
            report_ended(claim, call);
        claim = older;
    }
}

void check_stack_buffers(struct call *call)
{
    if (claim_newest_on_stack())
        check_from(claim_newest_on_stack(), call);
}

static void verify(struct claim *claim, struct call *by)
{
    if (claim->object.storage == IN_LOCAL || claim->object.storage == IN_FRAME) {
        if (!is_on_own_stack(claim, by)) /* which may be gone with its thread */
            return;
        if (has_frame_ended(claim, by) || has_scope_ended(claim, by))
            report_ended(claim, by);
    }
    if (claim->has_hash && claim_hash(claim) != claim->hash)
        report(claim, "was changed before the request completed", call_site(by), "completed");
}

void claims_verify(struct claims *claims, struct call *by)
{
    for (enum access access = READS; access < ACCESSES; access++)
        if (claims->of[access].call && claims->of[access].has_object)
            verify(&claims->of[access], by);
}

void check_all_completed(void)
{
    bool must_abort = false;
    for (struct request *request = request_oldest(); request; request = request->newer) {
        if (!request->is_active || request->is_cancelled || may_miss(BLIND_TO_REQUESTS))
            continue;
        struct finding finding;
        begin(&finding, &request->call);
        say(&finding, "the request is never completed: no wait or test has finished it by "
                      "MPI_Finalize");
        must_abort |= finding_log(&finding);
    }
    if (must_abort)
        mps_abort();
}

void report_restart(struct call *start, struct call *active)
{
    if (may_miss(BLIND_TO_REQUESTS))
        return;
    struct finding finding;
    finding_begin(&finding, start, MPS_KIND_LIFETIME);
    say(&finding, "the request of %s has not completed since it was started ", active->kind->name);
    say_other_call(&finding, active->site, "started");
    finding_report(&finding);
}
