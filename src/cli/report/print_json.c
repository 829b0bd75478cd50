#include "cli/report/print.h"
#include "cli/report/ranks.h"
#include "cli/report/stack.h"
#include "log/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { REPORT_VERSION = 1 };

/* Paths and debug information need not be valid UTF-8, but JSON must. */
static json_t *string_or_null(const char *string)
{
    json_t *json = string ? json_string(string) : json_null();
    if (json || !string)
        return json;
    size_t capacity = 4 * strlen(string) + 1;
    struct text text = text_in(allocated(malloc(capacity)), capacity);
    text_add_printable(&text, string);
    json = json_string(text.bytes);
    free(text.bytes);
    return json;
}

static json_t *line_or_null(int line)
{
    return line > 0 ? json_integer(line) : json_null();
}

static void add_if_known(json_t *object, const char *key, const char *string)
{
    if (string)
        json_object_set_new(object, key, string_or_null(string));
}

static json_t *frames_json(const struct stack *stack, bool folds)
{
    json_t *frames = json_array();
    for (size_t i = 0; i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];
        if (folds && frame->origin != ORIGIN_USER)
            continue;
        json_t *json = json_pack(
            "{so so so sb ss so so}", "function", string_or_null(frame->function), "file",
            string_or_null(frame->file), "line", line_or_null(frame->line), "inlined",
            frame->is_inlined, "origin", origin_name(frame->origin), "module",
            string_or_null(frame->module), "address", json_sprintf("0x%" PRIx64, frame->address));
        if (frame->skipped > 0)
            json_object_set_new(json, "skipped", json_integer(frame->skipped));
        json_array_append_new(frames, json);
    }
    return frames;
}

/* The function of MPI, Boost, mpislice or the runtime that the user's code was in, if any. */
static json_t *call_json(const struct stack *stack)
{
    size_t next = 0;
    struct shown_frame innermost;
    if (!next_shown_frame(stack, true, &next, &innermost) || !innermost.is_folded)
        return json_null();
    char *name = name_as_called(innermost.frame);
    json_t *json = string_or_null(name);
    free(name);
    return json;
}

static json_t *finding_json(const struct finding *finding, bool folds)
{
    json_t *sites = json_array(), *related = json_array();
    for (size_t i = 0; i < finding->site_count; i++) {
        const struct site *site = &finding->sites[i];
        json_t *json = json_pack("{si so so}", "rank", site->rank, "file",
                                 string_or_null(site->file), "line", line_or_null(site->line));
        add_if_known(json, "role", site->role);
        add_if_known(json, "message", site->message);
        json_array_append_new(site->is_context ? related : sites, json);
    }
    json_int_t count = finding->repeats < INT64_MAX ? finding->repeats + 1 : INT64_MAX;
    json_t *json = json_pack("{so ss so so so sI sb}", "kind", string_or_null(finding->kind),
                             "severity", finding->is_warning ? "warning" : "error", "message",
                             string_or_null(finding->message), "sites", sites, "related", related,
                             "count", count, "count_is_exact", !finding->may_have_more_repeats);
    add_if_known(json, "details", finding->details);
    if (finding->stack)
        json_object_set_new(json, "frames", frames_json(finding->stack, folds));
    return json;
}

static json_t *stacks_json(struct report *report, bool folds)
{
    size_t count;
    const struct stack_group *groups = group_stacks(report, folds, &count);
    json_t *stacks = json_array();
    for (const struct stack_group *group = groups; group < groups + count; group++) {
        json_t *ranks = json_array();
        for (size_t i = 0; i < group->ranks.count; i++)
            for (int64_t rank = group->ranks.ranges[i].first; rank <= group->ranks.ranges[i].last;)
                json_array_append_new(ranks, json_integer(rank++));
        const struct stack *stack = group->state->stack;
        json_array_append_new(stacks, json_pack("{so sb so so}", "ranks", ranks, "failed",
                                                group->is_under_finding, "call", call_json(stack),
                                                "frames", frames_json(stack, folds)));
    }
    return stacks;
}

static json_t *silent_ranks_json(const struct report *report, const struct job *job)
{
    struct rank_set silent = ranks_without_log(report, job->size);
    json_t *ranges = json_array();
    for (size_t i = 0; i < silent.count; i++)
        json_array_append_new(ranges, json_pack("{si si}", "first", silent.ranges[i].first, "last",
                                                silent.ranges[i].last));
    free(silent.ranges);
    return ranges;
}

static json_t *strings_json(const char *const *strings, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, string_or_null(strings[i]));
    return array;
}

static json_t *job_json(const struct job *job)
{
    if (!job->run)
        return json_null();
    return json_pack("{so so si sI}", "folder", string_or_null(job->folder), "command",
                     string_or_null(job->command), "size", job->size, "time_us",
                     (json_int_t)job->time_us);
}

void print_json(FILE *out, struct report *report, const struct job *job,
                struct print_options options)
{
    json_t *findings = json_array();
    for (size_t i = 0; i < report->finding_count; i++)
        json_array_append_new(findings, finding_json(report->findings[i], options.folds_frames));
    json_t *json = allocated(json_pack(
        "{si so so so so so so}", "version", REPORT_VERSION, "job", job_json(job), "findings",
        findings, "stacks", stacks_json(report, options.folds_frames), "ranks_without_log",
        silent_ranks_json(report, job), "notes", strings_json(report->notes, report->note_count),
        "problems", strings_json(job->problems, job->problem_count)));
    json_dumpf(json, out, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    fputc('\n', out);
    json_decref(json);
}
