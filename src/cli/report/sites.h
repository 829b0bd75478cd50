/* The user's lines that a logged finding names, and the files that hold their text. */
#ifndef MPISLICE_CLI_REPORT_SITES_H
#define MPISLICE_CLI_REPORT_SITES_H

#include "cli/logs/log_file.h"
#include "cli/report/report.h"
#include "cli/report/stack.h"

/* clang numbers a macro call by its last line, and its debug information by the first. */
enum { MOST_LINES_OF_A_CALL = 16 };

/* The finding must have its stack. Free its `sites` when done. */
void load_sites(struct report *report, const struct log_record *record, struct finding *finding);

#endif
