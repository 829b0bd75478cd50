/* Output that is safe to show, whatever a log or a path holds. */
#ifndef MPISLICE_CLI_TERMINAL_H
#define MPISLICE_CLI_TERMINAL_H

#include <stdio.h>

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_ERROR, STYLE_WARNING };

/* Like fprintf, but control characters and invalid UTF-8 are written as escapes, but for the
 * newlines that end the format. The style applies only on a terminal, and not under NO_COLOR. */
void show(FILE *out, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Shows "mpislice: ..." and a newline on stderr. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
