/* What the writer and the reader of logs agree on. docs/reports.md states the format. */
#ifndef MPISLICE_LOG_FORMAT_H
#define MPISLICE_LOG_FORMAT_H

#define LOG_VERSION 1
#define LOG_MAX_LINE_BYTES (1 << 20)
#define LOG_DEFAULT_FOLDER "mpislice-logs"

#endif
