/* mpislice diff */
#include "cli/commands.h"
#include "cli/diff/print.h"
#include "cli/terminal.h"

#include <getopt.h>
#include <inttypes.h>
#include <string.h>

enum { MOST_PROBLEMS_SHOWN = 5 };

static const char usage[] =
    "Usage: mpislice diff [--ignore-contents] BEFORE AFTER\n"
    "\n"
    "Says whether two runs of `mpislice run --record` exchanged the same data, and if not, names\n"
    "the earliest difference. Each is a job's folder, or a log folder, whose newest job is read.\n"
    "\n"
    "  --ignore-contents  compare only types and lengths, for a program that sends timings\n"
    "  --help             show this text\n"
    "\n"
    "Exit status: 0 for the same data; 1 for a difference, or for data that cannot be compared;\n"
    "2 for input that cannot be used, or that covers only part of a run and agrees so far.\n";

struct request {
    const char *folders[RUNS];
    bool ignores_contents, wants_help;
};

static bool parse_arguments(int argc, char **argv, struct request *request)
{
    static const struct option options[] = {
        {"ignore-contents", no_argument, NULL, 'i'}, {"help", no_argument, NULL, 'h'}, {0}};
    *request = (struct request){0};
    optind = 0;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == '?')
            return false;
        request->ignores_contents |= option == 'i';
        request->wants_help |= option == 'h';
    }
    if (request->wants_help)
        return true;
    if (argc - optind != RUNS) {
        complain("a diff is of two folders, not %d", argc - optind);
        return false;
    }
    request->folders[BEFORE] = argv[optind];
    request->folders[AFTER] = argv[optind + 1];
    return true;
}

static void complain_of(const char *const *problems, size_t count)
{
    for (size_t i = 0; i < count && i < MOST_PROBLEMS_SHOWN; i++)
        complain("%s", problems[i]);
    if (count > MOST_PROBLEMS_SHOWN)
        complain("and %zu more such problems", count - MOST_PROBLEMS_SHOWN);
}

static bool load_run(const char *folder, struct job *job, struct recording *recording)
{
    if (!job_open(job, folder))
        return false;
    recording_load(recording, job);
    complain_of(recording->problems, recording->problem_count);
    if (recording->size == 0 && recording->problem_count == 0) {
        complain_of(job->problems, job->problem_count);
        complain("%s holds no recording; make one with `mpislice run --record`",
                 job->folder ? job->folder : folder);
    }
    return recording->size > 0;
}

static bool has_finished(const struct recording *recording)
{
    for (int rank = 0; rank < recording->size; rank++)
        if (recording->ranks[rank].live && recording->ranks[rank].ending != ENDING_FINALIZED)
            return recording->is_running;
    return true;
}

static void note_refusal(const struct log_record *record, void *has_refusal)
{
    *(bool *)has_refusal |= strcmp(record->type, "finding") == 0 &&
                            strcmp(string_field(record->json, "kind", ""), "mismatch") == 0;
}

/* A slice posts more room than it has, so only the log shows that it refused a message. */
static bool print_refusal(const struct job *job, enum run run)
{
    bool has_refusal = false;
    job_read(job, note_refusal, &has_refusal);
    if (has_refusal)
        printf("note: %s: a slice did not fit; `mpislice report` says where\n", run_names[run]);
    return has_refusal;
}

/* Returns whether the recording covers a whole run. */
static bool print_gaps(const struct recording *recording, enum run run, bool has_unseen_sends)
{
    for (size_t i = 0; i < recording->gap_count; i++)
        show(stdout, STYLE_PLAIN, "note: %s: %s\n", run_names[run], recording->gaps[i]);
    if (!has_finished(recording))
        printf("note: %s: the run did not finish; `mpislice report` says why\n", run_names[run]);
    if (has_unseen_sends)
        printf("note: %s: some messages came from calls that are not recorded\n", run_names[run]);
    return recording->gap_count + recording->problem_count == 0 && has_finished(recording) &&
           !has_unseen_sends;
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static int print_conclusion(const struct verdict *verdict, bool is_whole, bool ignores_contents)
{
    int status = verdict->differences + verdict->omission_count > 0 ? EXIT_FOUND
                 : is_whole                                         ? EXIT_CLEAN
                                                                    : EXIT_UNUSABLE;
    putchar('\n');
    if (verdict->differences > 0)
        show(stdout, STYLE_BOLD, "The runs differ in %" PRIu64 " place%s", verdict->differences,
             plural(verdict->differences));
    else
        show(stdout, STYLE_BOLD, "%s",
             status != EXIT_CLEAN ? "The runs can be compared only in part"
             : ignores_contents   ? "The runs are equal, contents aside"
                                  : "The runs are equal: they exchanged the same data");
    printf("; %" PRIu64 " message%s and %" PRIu64 " collective%s agree.\n", verdict->messages,
           plural(verdict->messages), verdict->collectives, plural(verdict->collectives));
    return status;
}

static int diff_runs(const struct job jobs[RUNS], const struct recording recordings[RUNS],
                     bool ignores_contents)
{
    if (recordings[BEFORE].size != recordings[AFTER].size) {
        complain("runs on different numbers of ranks cannot be compared: %s has %d, and %s has %d",
                 jobs[BEFORE].folder, recordings[BEFORE].size, jobs[AFTER].folder,
                 recordings[AFTER].size);
        return EXIT_UNUSABLE;
    }
    for (int run = 0; run < RUNS; run++)
        show(stdout, STYLE_PLAIN, "%s %s, in %s\n",
             run == BEFORE ? "Before:" : "After: ", jobs[run].command, jobs[run].folder);
    struct verdict verdict;
    compare_runs(recordings, ignores_contents, &verdict);
    bool is_whole = true;
    for (int run = 0; run < RUNS; run++) {
        is_whole &= print_gaps(&recordings[run], run, verdict.has_unseen_sends[run]);
        is_whole &= !print_refusal(&jobs[run], run);
    }
    if (verdict.differences > 0)
        print_difference(stdout, &verdict.earliest);
    print_omissions(stdout, &verdict);
    int status = print_conclusion(&verdict, is_whole, ignores_contents);
    verdict_free(&verdict);
    bool is_damaged = recordings[BEFORE].problem_count + recordings[AFTER].problem_count > 0;
    return is_damaged ? EXIT_UNUSABLE : status;
}

int diff_command(int argc, char **argv)
{
    struct request request;
    if (!parse_arguments(argc, argv, &request)) {
        complain("see `mpislice diff --help`");
        return EXIT_UNUSABLE;
    }
    if (request.wants_help) {
        fputs(usage, stdout);
        return EXIT_CLEAN;
    }
    struct job jobs[RUNS] = {0};
    struct recording recordings[RUNS] = {0};
    bool are_loaded = true;
    for (int run = 0; run < RUNS; run++)
        are_loaded &= load_run(request.folders[run], &jobs[run], &recordings[run]);
    int status = are_loaded ? diff_runs(jobs, recordings, request.ignores_contents) : EXIT_UNUSABLE;
    for (int run = 0; run < RUNS; run++) {
        recording_free(&recordings[run]);
        job_close(&jobs[run]);
    }
    return status;
}
