/* The subcommands. Each takes the arguments after `mpislice`, parses them with getopt_long,
 * answers --help, and returns the exit status. argv[0] is its full name, as "mpislice report". */
#ifndef MPISLICE_CLI_COMMANDS_H
#define MPISLICE_CLI_COMMANDS_H

enum { EXIT_CLEAN = 0, EXIT_FOUND = 1, EXIT_UNUSABLE = 2 };

int run_command(int argc, char **argv);
int report_command(int argc, char **argv);
int diff_command(int argc, char **argv);

#endif
