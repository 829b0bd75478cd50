#include "cli/commands.h"
#include "cli/terminal.h"

#include <errno.h>
#include <string.h>

static const struct command {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"run", "check an unmodified program: mpirun -n 4 mpislice run ./app", run_command},
    {"report", "say what failed, on which line, and where the other ranks were", report_command},
    {"diff", "say whether two recorded runs exchanged the same data", diff_command},
};
#define COMMAND_COUNT (sizeof commands / sizeof *commands)

static void print_usage(FILE *out)
{
    fputs("Usage: mpislice COMMAND [OPTION...] [ARGUMENT...]\n"
          "       mpislice --help | --version\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].summary);
    fputs("\n`mpislice COMMAND --help` describes each.\n", out);
}

static int print_version(void)
{
    puts("mpislice " MPISLICE_VERSION);
    return EXIT_CLEAN;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_UNUSABLE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_usage(stdout);
        return EXIT_CLEAN;
    }
    if (strcmp(argv[1], "--version") == 0)
        return print_version();
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(argv[1], commands[i].name) == 0) {
            if (argc == 3 && strcmp(argv[2], "--version") == 0)
                return print_version();
            static char full_name[32];
            snprintf(full_name, sizeof full_name, "mpislice %s", commands[i].name);
            argv[1] = full_name;
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    complain("`%s` is not a command; see `mpislice --help`", argv[1]);
    return EXIT_UNUSABLE;
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write the output: %s", strerror(errno));
        return EXIT_UNUSABLE;
    }
    return status;
}
