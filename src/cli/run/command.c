/* mpislice run */
#include "cli/commands.h"
#include "cli/run/preload.h"
#include "cli/run/program.h"
#include "cli/terminal.h"
#include "shim/options.h"

#include <errno.h>
#include <fnmatch.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double SHORTEST_TIMEOUT = 0.001, LONGEST_TIMEOUT = 1e9, LARGEST_LIMIT = 1e18;

static const char usage[] =
    "Usage: mpirun -n N mpislice run [OPTION...] PROGRAM [ARGUMENT...]\n"
    "\n"
    "Runs an unmodified MPI program, and checks each call's buffers and arguments before MPI\n"
    "gets them. An error is logged and ends the job; `mpislice report` reads the log.\n"
    "\n"
    "  --record               record every call, for `mpislice report` and `mpislice diff`\n"
    "  --record-limit SIZE    stop recording at SIZE for each rank, such as 500M; 1G by default\n"
    "  --timeout SECONDS      end the job if a rank makes no progress in MPI for that long\n"
    "  --keep-going           log each faulty line once, and go on\n"
    "  --suppress FILE        silence the findings that FILE lists by kind, function or file\n"
    "  --allocation-frames N  say where a heap block came from with N callers, 1 to 16\n"
    "  --help                 show this text\n"
    "\n"
    "Exit status: the program's own; 1 after an error; 2 if the program cannot be run.\n";

static void set_number(const char *variable, long long number)
{
    char text[32];
    snprintf(text, sizeof text, "%lld", number);
    setenv(variable, text, 1);
}

static bool set_timeout(const char *text)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds >= SHORTEST_TIMEOUT && seconds <= LONGEST_TIMEOUT)) {
        complain("--timeout takes a positive number of seconds, from %g to %.0f, not `%s`",
                 SHORTEST_TIMEOUT, LONGEST_TIMEOUT, text);
        return false;
    }
    set_number(RUN_TIMEOUT, (long long)(seconds * 1000));
    return true;
}

static bool set_record_limit(const char *text)
{
    static const char *const units[] = {"?(b)", "k?(b|ib)", "m?(b|ib)", "g?(b|ib)", "t?(b|ib)"};
    char *unit;
    double bytes = strtod(text, &unit);
    for (size_t i = 0; i < sizeof units / sizeof *units; i++, bytes *= 1024) {
        if (fnmatch(units[i], unit, FNM_EXTMATCH | FNM_CASEFOLD) == 0 && bytes >= 1 &&
            bytes <= LARGEST_LIMIT) {
            set_number(RUN_RECORD_LIMIT, (long long)bytes);
            return true;
        }
    }
    complain("--record-limit takes a size such as 500M or 4G, not `%s`", text);
    return false;
}

static bool set_allocation_frames(const char *text)
{
    char *end;
    long frames = strtol(text, &end, 10);
    if (*end || frames < 1 || frames > MOST_ALLOCATION_FRAMES) {
        complain("--allocation-frames takes a number from 1 to %d, not `%s`",
                 MOST_ALLOCATION_FRAMES, text);
        return false;
    }
    set_number(RUN_ALLOCATION_FRAMES, frames);
    return true;
}

static bool apply_option(int option, const char *value)
{
    switch (option) {
    case 'r':
        set_number(RUN_RECORD, 1);
        return true;
    case 'k':
        set_number(RUN_KEEP_GOING, 1);
        return true;
    case 'l':
        return set_record_limit(value);
    case 't':
        return set_timeout(value);
    case 'a':
        return set_allocation_frames(value);
    case 's':
        return preload_suppressions(value);
    default:
        complain("see `mpislice run --help`");
        return false;
    }
}

/* Becomes the program, so that the launcher's process is the rank. Returns only if it cannot. */
static void become(char **arguments)
{
    char *path = program_find(arguments[0]);
    if (path && program_accepts_preload(path) && preload_shim()) {
        execvp(path, arguments);
        complain("cannot run %s: %s", path,
                 errno == ENOENT ? "the interpreter that it names is missing" : strerror(errno));
    }
    free(path);
}

int run_command(int argc, char **argv)
{
    static const struct option options[] = {{"record", no_argument, NULL, 'r'},
                                            {"record-limit", required_argument, NULL, 'l'},
                                            {"timeout", required_argument, NULL, 't'},
                                            {"keep-going", no_argument, NULL, 'k'},
                                            {"suppress", required_argument, NULL, 's'},
                                            {"allocation-frames", required_argument, NULL, 'a'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    optind = 0;
    /* The + leaves the program's own options alone. */
    for (int option; (option = getopt_long(argc, argv, "+h", options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            return EXIT_CLEAN;
        }
        if (!apply_option(option, optarg))
            return EXIT_UNUSABLE;
    }
    if (optind == argc)
        complain("name the program to run; see `mpislice run --help`");
    else
        become(argv + optind);
    return EXIT_UNUSABLE;
}
