#include "cli/report/picture.h"
#include "cli/report/print.h"
#include "cli/report/ranks.h"
#include "cli/report/source.h"
#include "cli/report/stack.h"
#include "cli/terminal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* What fits a screen. */
enum { FULL_FINDINGS = 3, FINDINGS = 12, SITES = 6, WORDINGS = 2, STACKS = 6, FRAME_LINES = 14 };
enum { NOTES = 6, STACKS_OF_A_FINDING = 2 };

struct printer {
    FILE *out;
    struct report *report;
    struct print_options options;
};

static size_t limited(const struct printer *printer, size_t count, size_t limit)
{
    return printer->options.fits_screen && count > limit ? limit : count;
}

static void print_remainder(const struct printer *printer, size_t count, const char *what)
{
    if (count > 0)
        show(printer->out, STYLE_DIM, "  ... and %zu more %s%s; --all shows everything\n", count,
             what, count == 1 ? "" : "s");
}

/* ---- Stacks ---- */

static void print_folded(FILE *out, const struct frame *frame)
{
    char *name = name_as_called(frame);
    bool is_mpi = name && strncmp(name, "MPI_", strlen("MPI_")) == 0; /* even if wrapped */
    const char *owner = origin_name(is_mpi ? ORIGIN_MPI : frame->origin);
    if (name)
        show(out, STYLE_DIM, "        in %s [%s]\n", name, owner);
    else
        show(out, STYLE_DIM, "        in [%s]\n", owner);
    free(name);
}

static void print_frame(FILE *out, const struct frame *frame, size_t number, size_t times)
{
    fprintf(out, "    #%-2zu ", number);
    show(out, frame->origin == ORIGIN_USER ? STYLE_BOLD : STYLE_DIM, "%s",
         frame->function ? frame->function : "??");
    if (frame->line > 0 && frame->file)
        show(out, STYLE_PLAIN, " at %s:%d", frame->file, frame->line);
    else if (frame->module)
        show(out, STYLE_PLAIN, " at %s+0x%" PRIx64, basename(frame->module), frame->address);
    else
        fprintf(out, " at address 0x%" PRIx64, frame->address);
    fputs(frame->is_inlined ? " (inlined)" : "", out);
    if (times > 1)
        fprintf(out, " (%zu times)", times);
    fputc('\n', out);
}

/* A recursion takes one line. */
static size_t take_repeats(const struct stack *stack, const struct frame *frame, size_t *next)
{
    size_t times = 1;
    for (; *next < stack->count; ++*next) {
        const struct frame *caller = &stack->frames[*next];
        if (caller->address != frame->address || caller->module != frame->module ||
            caller->is_inlined || frame->is_inlined)
            break;
        times += 1 + (size_t)caller->skipped;
    }
    return times;
}

struct stack_line {
    struct shown_frame shown;
    size_t number, times;
};

static void print_stack(const struct printer *printer, const struct stack *stack)
{
    struct stack_line *lines = NULL, line = {0};
    size_t count = 0, next = 0;
    while (next_shown_frame(stack, printer->options.folds_frames, &next, &line.shown)) {
        line.number += (size_t)line.shown.frame->skipped;
        line.times = line.shown.is_folded ? 0 : take_repeats(stack, line.shown.frame, &next);
        APPEND(lines, count, line);
        line.number += line.times;
    }
    size_t kept = printer->options.folds_frames ? limited(printer, count, FRAME_LINES) : count;
    size_t gap_start = kept - kept / 3, gap_end = gap_start + count - kept;
    for (size_t i = 0; i < count; i++) {
        bool is_in_gap = i >= gap_start && i < gap_end;
        if (is_in_gap ? i == gap_start : lines[i].shown.frame->skipped > 0)
            fputs("        ...\n", printer->out);
        if (is_in_gap)
            continue;
        if (lines[i].shown.is_folded)
            print_folded(printer->out, lines[i].shown.frame);
        else
            print_frame(printer->out, lines[i].shown.frame, lines[i].number, lines[i].times);
    }
    free(lines);
}

static void print_groups(const struct printer *printer, const struct stack_group *groups,
                         size_t count, size_t limit)
{
    size_t shown = limited(printer, count, limit);
    for (size_t i = 0; i < shown; i++) {
        size_t index = i + 1 == shown ? count - 1 : i; /* the odd ones out, and the most usual */
        fprintf(printer->out, "  %s\n",
                rank_set_text(&printer->report->pool, &groups[index].ranks));
        print_stack(printer, groups[index].state->stack);
    }
    print_remainder(printer, count - shown, "stack");
}

/* ---- Findings ---- */

static void print_stacks_of(const struct printer *printer, const struct finding *finding)
{
    size_t count;
    const struct stack_group *groups =
        group_stacks_of(&printer->report->pool, finding, printer->options.folds_frames, &count);
    if (count > 1)
        print_groups(printer, groups, count, STACKS_OF_A_FINDING);
    else
        print_stack(printer, finding->stack);
}

static void print_source(FILE *out, const struct site *site)
{
    char *text = site->path && site->line > 0 ? read_source_line(site->path, site->line) : NULL;
    if (text) {
        show(out, STYLE_DIM, "  %5d | ", site->line);
        show(out, STYLE_PLAIN, "%s\n", text);
    }
    free(text);
}

static void print_place(const struct printer *printer, const struct site_group *group)
{
    const struct site *site = group->site;
    fputs(rank_set_text(&printer->report->pool, &group->ranks), printer->out);
    if (site->role)
        show(printer->out, STYLE_PLAIN, ", %s", site->role);
    if (site->file) {
        fputs(" at ", printer->out);
        show(printer->out, STYLE_BOLD, "%s:%d", site->file, site->line);
    }
}

static void print_heading(const struct printer *printer, const struct finding *finding,
                          const struct site_group *first)
{
    show(printer->out, finding->is_warning ? STYLE_WARNING : STYLE_ERROR, "%s (%s)",
         finding->is_warning ? "warning" : "error", finding->kind);
    if (first) {
        fputs(" on ", printer->out);
        print_place(printer, first);
    }
    int64_t rank_count = first ? rank_set_size(&first->ranks) : 1;
    if (finding->repeats >= rank_count)
        fprintf(printer->out, ", %s%" PRIu64 " times",
                finding->may_have_more_repeats ? "at least " : "", (uint64_t)finding->repeats + 1);
    fputc('\n', printer->out);
}

/* Merged findings may differ in their numbers. */
static void print_messages(const struct printer *printer, const struct finding *finding)
{
    size_t others = 0;
    for (size_t i = 0; i < finding->site_count; i++)
        others += finding->sites[i].message != NULL;
    if (others > 0)
        fprintf(printer->out, "  rank %d: ", finding->sites[0].rank);
    show(printer->out, STYLE_PLAIN, "%s%s\n", others > 0 ? "" : "  ", finding->message);
    size_t wanted = limited(printer, others, WORDINGS);
    for (size_t i = 0, shown = 0; shown < wanted; i++) {
        const struct site *site = &finding->sites[i];
        if (site->message)
            show(printer->out, STYLE_PLAIN, "  rank %d: %s\n", site->rank, site->message);
        shown += site->message != NULL;
    }
    print_remainder(printer, others - wanted, "such message");
    for (const char *line = finding->details; line && *line;) {
        size_t length = strcspn(line, "\n");
        show(printer->out, STYLE_PLAIN, "  %.*s\n", (int)length, line);
        line += length + (line[length] == '\n');
    }
}

static void print_finding(const struct printer *printer, const struct finding *finding,
                          bool is_in_full)
{
    FILE *out = printer->out;
    size_t count;
    const struct site_group *groups = group_sites(&printer->report->pool, finding, &count);
    fputc('\n', out);
    print_heading(printer, finding, count > 0 ? groups : NULL);
    print_messages(printer, finding);
    size_t shown = limited(printer, count, SITES);
    for (size_t i = 0; i < shown; i++) {
        if (i > 0) {
            fputs("  ", out);
            print_place(printer, &groups[i]);
            fputc('\n', out);
        }
        print_source(out, groups[i].site);
    }
    print_remainder(printer, count - shown, "line");
    if (is_in_full && finding->picture) {
        fputc('\n', out);
        print_picture(out, finding->picture);
    }
    if (is_in_full && finding->stack && finding->stack->count > 0) {
        fputc('\n', out);
        print_stacks_of(printer, finding);
    }
}

static void print_findings(const struct printer *printer)
{
    const struct report *report = printer->report;
    size_t shown = limited(printer, report->finding_count, FINDINGS);
    for (size_t i = 0; i < shown; i++)
        print_finding(printer, report->findings[i], i < limited(printer, shown, FULL_FINDINGS));
    print_remainder(printer, report->finding_count - shown, "finding");
}

/* ---- The job ---- */

static void print_job(FILE *out, const struct job *job)
{
    char when[64] = "an unknown time";
    time_t seconds = (time_t)(job->time_us / 1000000);
    struct tm local;
    if (localtime_r(&seconds, &local))
        strftime(when, sizeof when, "%Y-%m-%d %H:%M:%S %Z", &local);
    fputs("Job:  ", out);
    show(out, STYLE_BOLD, "%s", job->command);
    if (job->size > 0)
        fprintf(out, " on %d rank%s", job->size, job->size == 1 ? "" : "s");
    fprintf(out, ", %s\n", when);
    show(out, STYLE_PLAIN, "Logs: %s", job->folder);
    if (job->other_jobs > 0)
        fprintf(out, " (the newest of %zu jobs)", job->other_jobs + 1);
    fputc('\n', out);
}

static void print_other_ranks(const struct printer *printer)
{
    size_t all, count = 0;
    const struct stack_group *groups =
        group_stacks(printer->report, printer->options.folds_frames, &all);
    while (count < all && !groups[count].is_under_finding)
        count++;
    if (count == 0)
        return;
    fputc('\n', printer->out);
    show(printer->out, STYLE_BOLD, "Where the %sranks were\n", count < all ? "other " : "");
    print_groups(printer, groups, count, STACKS);
}

static void print_silent_ranks(const struct printer *printer, const struct job *job)
{
    struct report *report = printer->report;
    struct rank_set silent = ranks_without_log(report, job->size);
    if (silent.count > 0 && report_has_error(report))
        fprintf(printer->out,
                "\nNo log from %s. A rank logs where it was only if it calls mps_watch_signals()\n"
                "or runs under `mpislice run`, and its launcher stops it with SIGTERM.\n",
                rank_set_text(&report->pool, &silent));
    free(silent.ranges);
}

void print_text(FILE *out, struct report *report, const struct job *job,
                struct print_options options)
{
    struct printer printer = {out, report, options};
    if (!job->folder)
        fputs("No job has logged anything in this folder.\n", out);
    if (!job->run)
        return;
    print_job(out, job);
    if (report->finding_count == 0 && job->problem_count == 0)
        fputs("\nNo errors or warnings.\n", out);
    print_findings(&printer);
    print_other_ranks(&printer);
    print_silent_ranks(&printer, job);
    if (report->note_count > 0)
        fputc('\n', out);
    size_t shown = limited(&printer, report->note_count, NOTES);
    for (size_t i = 0; i < shown; i++)
        show(out, STYLE_PLAIN, "note: %s\n", report->notes[i]);
    print_remainder(&printer, report->note_count - shown, "note");
}
