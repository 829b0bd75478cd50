/* A thread that ends the process would cut short the record that another is appending. So it closes
 * the log first. Nothing waits for a closed log, which would change how the program ends. All of
 * this is async-signal-safe. */
#ifndef MPISLICE_LOG_CLOSING_H
#define MPISLICE_LOG_CLOSING_H

#include <stdbool.h>

/* False if another thread has closed the log. Otherwise end_append must follow. */
bool begin_append(void);
void end_append(void);

/* Waits for the appends that have begun. It is final, so the end must be certain. */
void close_log(void);

#endif
