/* Prints a finished report. */
#ifndef MPISLICE_CLI_REPORT_PRINT_H
#define MPISLICE_CLI_REPORT_PRINT_H

#include "cli/logs/job.h"
#include "cli/report/report.h"

struct print_options {
    bool folds_frames; /* those that are not the user's */
    bool fits_screen;  /* text only: long lists are cut short */
};

void print_text(FILE *out, struct report *report, const struct job *job,
                struct print_options options);
void print_json(FILE *out, struct report *report, const struct job *job,
                struct print_options options);

#endif
