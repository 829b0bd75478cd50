#include "cli/report/load.h"

#include "cli/report/picture.h"
#include "cli/report/resolver.h"
#include "cli/report/sites.h"

#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* The first finding that a process logged at a site, to which its later records refer. */
struct logged_site {
    int rank;
    int64_t pid;
    uint64_t site;
    struct finding *first, *latest;
    int64_t written; /* findings, each of which counts itself */
};

struct event {
    struct rank_state state;
    size_t index;
};

struct loader {
    struct report *report;
    struct resolver resolver;
    void *sites;
    struct event *events;
    size_t event_count;
};

/* ---- Records ---- */

static int compare_logged_sites(const void *left, const void *right)
{
    const struct logged_site *a = left, *b = right;
    int order = COMPARE(a->rank, b->rank);
    if (order == 0)
        order = COMPARE(a->pid, b->pid);
    return order != 0 ? order : COMPARE(a->site, b->site);
}

static struct logged_site *logged_site_of(struct loader *loader, const struct log_record *record)
{
    struct logged_site *site = allocated(calloc(1, sizeof *site));
    site->rank = record->rank;
    site->pid = integer_field(record->json, "pid");
    site->site = hex_field(record->json, "site");
    struct logged_site **known = allocated(tsearch(site, &loader->sites, compare_logged_sites));
    if (*known != site)
        free(site);
    return *known; // NOLINT(clang-analyzer-unix.Malloc): the tree has it
}

/* SIGABRT alone says little, and its handler cannot look at the stack's names. */
static const char *reason_for_abort(const struct stack *stack)
{
    for (size_t i = 0; i < stack->count && stack->frames[i].origin != ORIGIN_USER; i++) {
        const char *function = stack->frames[i].function ? stack->frames[i].function : "";
        if (fnmatch("*@(__cxa_throw|__cxa_rethrow|rethrow_exception|_call_terminate)*", function,
                    FNM_EXTMATCH) == 0)
            return ": an uncaught C++ exception";
        if (strstr(function, "__assert_fail"))
            return ": a failed assert()";
    }
    return "";
}

static struct finding *load_finding(struct loader *loader, const struct log_record *record)
{
    struct report *report = loader->report;
    const json_t *json = record->json;
    struct finding finding = {
        .kind = string_field(json, "kind", "argument"),
        .is_warning = strcmp(string_field(json, "severity", ""), "warning") == 0,
        .message = string_field(json, "message", ""),
        .node = record->node,
        .clock_ns = record->clock_ns,
        .stack = resolve_stack(&loader->resolver, json),
        .picture = load_picture(&report->pool, json_object_get(json, "picture"))};
    if (strcmp(finding.kind, "signal") == 0 && strstr(finding.message, "(SIGABRT)"))
        finding.message =
            pool_format(&report->pool, "%s%s", finding.message, reason_for_abort(finding.stack));
    load_sites(report, record, &finding);
    struct finding *added = report_add_finding(report, &finding);
    free(finding.sites);

    struct logged_site *site = logged_site_of(loader, record);
    if (!site->first)
        site->first = added;
    site->latest = added;
    site->written++;
    return added;
}

static void load_repeats(struct loader *loader, const struct log_record *record)
{
    const struct logged_site *site = logged_site_of(loader, record);
    int64_t count = integer_field(record->json, "count");
    if (site->first && count >= site->written && count - site->written >= site->first->repeats) {
        site->first->repeats = count - site->written;
        site->first->may_have_more_repeats = !flag_field(record->json, "is_total");
    }
}

static void load_record(const struct log_record *record, void *context)
{
    struct loader *loader = context;
    struct rank_state state = {.rank = record->rank,
                               .has_ended = flag_field(record->json, "fatal")};
    if (strcmp(record->type, "finding") == 0) {
        state.finding = load_finding(loader, record);
        state.stack = state.finding->stack;
    } else if (strcmp(record->type, "stop") == 0) {
        state.stack = resolve_stack(&loader->resolver, record->json);
        state.signal =
            pool_string(&loader->report->pool, string_field(record->json, "signal", "a signal"));
    } else if (strcmp(record->type, "repeats") == 0) {
        load_repeats(loader, record);
    } else if (strcmp(record->type, "recovery") == 0) {
        struct finding *crash = logged_site_of(loader, record)->latest;
        if (crash)
            crash->is_dropped = true;
    }
    struct event event = {state, loader->event_count};
    APPEND(loader->events, loader->event_count, event);
}

/* ---- Ranks ---- */

static int compare_events(const void *left, const void *right)
{
    const struct event *a = left, *b = right;
    int order = COMPARE(a->state.rank, b->state.rank);
    return order != 0 ? order : COMPARE(a->index, b->index);
}

/* A rank is where it ended or else where it last logged; a warning's stack is long out of date. */
static void settle_ranks(struct loader *loader)
{
    struct report *report = loader->report;
    if (loader->event_count > 0)
        qsort(loader->events, loader->event_count, sizeof *loader->events, compare_events);
    for (size_t i = 0; i < loader->event_count; i++) {
        struct rank_state state = loader->events[i].state;
        if (i == 0 || state.rank != loader->events[i - 1].state.rank)
            APPEND(report->ranks, report->rank_count, (struct rank_state){.rank = state.rank});
        struct rank_state *known = &report->ranks[report->rank_count - 1];
        bool is_passing = state.finding && (state.finding->is_dropped || state.finding->is_warning);
        /* While one thread logs the failure, another may take the launcher's signal. */
        bool outranks = state.finding && state.has_ended && !known->finding;
        if (state.stack && !is_passing && (!known->has_ended || outranks))
            *known = state;
    }
}

void load_logs(struct report *report, const struct job *job)
{
    struct loader loader = {.report = report, .resolver = {.report = report}};
    job_read(job, load_record, &loader);
    settle_ranks(&loader);
    resolver_free(&loader.resolver);
    tdestroy(loader.sites, free);
    free(loader.events);
}

void report_unexplained_stop(struct report *report)
{
    if (report_has_error(report))
        return;
    for (size_t i = 0; i < report->rank_count; i++) {
        if (report->ranks[i].signal && report->ranks[i].has_ended) {
            struct finding stop = {
                .kind = "signal",
                .message = pool_format(&report->pool,
                                       "the job was stopped by %s, and no rank logged a failure",
                                       report->ranks[i].signal),
                .details = "Either it was ended from outside, as by a time limit or Ctrl-C, or a "
                           "rank that left\nno stack called MPI_Abort, exited early or was killed.",
                .standing = STANDS_LAST};
            report_add_finding(report, &stop);
            return;
        }
    }
}
