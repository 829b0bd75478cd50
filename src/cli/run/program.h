/* The program that `mpislice run` is to start. */
#ifndef MPISLICE_CLI_RUN_PROGRAM_H
#define MPISLICE_CLI_RUN_PROGRAM_H

#include <stdbool.h>

/* Looks for a program as a launcher does: on the PATH, then in the current folder. Returns its
 * path, to be freed, or NULL after a complaint. */
char *program_find(const char *name);

/* Whether the loader will put a library into this program. Complains if not. */
bool program_accepts_preload(const char *path);

#endif
