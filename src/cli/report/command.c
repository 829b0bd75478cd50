/* mpislice report */
#include "cli/commands.h"
#include "cli/logs/job.h"
#include "cli/recording/explain.h"
#include "cli/report/load.h"
#include "cli/report/print.h"
#include "cli/terminal.h"

#include <getopt.h>

enum { MAX_SHOWN_PROBLEMS = 5 };

static const char usage[] =
    "Usage: mpislice report [--json] [--all] [--all-frames] [DIR]\n"
    "\n"
    "Says what failed in a job, on which line, and where the other ranks were.\n"
    "DIR is a job's folder, or a log folder, whose newest job is read. The default is\n"
    "$MPISLICE_LOG_DIR, or else ./mpislice-logs.\n"
    "\n"
    "  --json        print JSON, with no list cut short\n"
    "  --all         show every finding, line and stack, however many screens that takes\n"
    "  --all-frames  show the frames inside MPI, Boost, mpislice and the runtime too\n"
    "  --help        show this text\n"
    "\n"
    "Exit status: 0 for no error, 1 for an error, 2 for input that cannot be used.\n"
    "Colour is used only on a terminal, and not if NO_COLOR is set.\n";

struct request {
    const char *folder;
    bool wants_json, wants_help;
    struct print_options options;
};

static bool parse_arguments(int argc, char **argv, struct request *request)
{
    static const struct option options[] = {{"json", no_argument, NULL, 'j'},
                                            {"all", no_argument, NULL, 'a'},
                                            {"all-frames", no_argument, NULL, 'f'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    *request = (struct request){.options = {.folds_frames = true, .fits_screen = true}};
    optind = 0;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == '?')
            return false;
        request->wants_json |= option == 'j';
        request->wants_help |= option == 'h';
        request->options.fits_screen &= option != 'a';
        request->options.folds_frames &= option != 'f';
    }
    if (argc - optind > 1)
        complain("a report is of one folder, but %d were given", argc - optind);
    request->folder = optind < argc ? argv[optind] : NULL;
    return argc - optind <= 1;
}

static void complain_of_problems(const struct job *job)
{
    fflush(stdout);
    for (size_t i = 0; i < job->problem_count && i < MAX_SHOWN_PROBLEMS; i++)
        complain("%s", job->problems[i]);
    if (job->problem_count > MAX_SHOWN_PROBLEMS)
        complain("and %zu more such problems; --json lists them all",
                 job->problem_count - MAX_SHOWN_PROBLEMS);
}

/* A line that could not be read may have held an error, so such a job is never called clean. */
static int exit_status(const struct report *report, const struct job *job)
{
    if (report_has_error(report) && !job->has_newer_format)
        return EXIT_FOUND;
    return job->problem_count > 0 ? EXIT_UNUSABLE : EXIT_CLEAN;
}

static int report_on(struct job *job, const struct request *request)
{
    struct report report = {0};
    load_logs(&report, job);
    explain_recordings(&report, job);
    report_unexplained_stop(&report);
    report_finish(&report);
    if (job->other_runs > 0)
        report_add_note(&report, "the folder also holds %zu earlier run%s, left out of this report",
                        job->other_runs, job->other_runs == 1 ? "" : "s");
    (request->wants_json ? print_json : print_text)(stdout, &report, job, request->options);
    complain_of_problems(job);
    int status = exit_status(&report, job);
    report_free(&report);
    return status;
}

int report_command(int argc, char **argv)
{
    struct request request;
    if (!parse_arguments(argc, argv, &request)) {
        complain("see `mpislice report --help`");
        return EXIT_UNUSABLE;
    }
    if (request.wants_help) {
        fputs(usage, stdout);
        return EXIT_CLEAN;
    }
    struct job job;
    int status = job_open(&job, request.folder) ? report_on(&job, &request) : EXIT_UNUSABLE;
    job_close(&job);
    return status;
}
