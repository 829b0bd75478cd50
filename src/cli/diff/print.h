/* Prints the parts of a verdict. */
#ifndef MPISLICE_CLI_DIFF_PRINT_H
#define MPISLICE_CLI_DIFF_PRINT_H

#include "cli/diff/comparison.h"

#include <stdio.h>

extern const char *const run_names[RUNS];

void print_difference(FILE *out, const struct difference *difference);
void print_omissions(FILE *out, const struct verdict *verdict);

#endif
