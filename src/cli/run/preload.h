/* Puts the checking library, and the rules that it applies, into the environment. Each function
 * complains if it fails. */
#ifndef MPISLICE_CLI_RUN_PRELOAD_H
#define MPISLICE_CLI_RUN_PRELOAD_H

#include <stdbool.h>

bool preload_shim(void);

/* Adds the rules of a --suppress file to those already there. */
bool preload_suppressions(const char *path);

#endif
