/* The files that a log names, as they are now. */
#ifndef MPISLICE_CLI_REPORT_SOURCE_H
#define MPISLICE_CLI_REPORT_SOURCE_H

#include <stdint.h>

/* The path of the regular file that a log calls `name`, to be freed; or NULL. They differ if the
 * name is not valid UTF-8, which a log spells with \xNN. */
char *find_file(const char *name, int64_t *modified_ns);

/* A line of a file, trimmed and cut to fit a screen, to be freed; or NULL. */
char *read_source_line(const char *path, int line);

#endif
