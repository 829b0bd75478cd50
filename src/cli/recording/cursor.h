/* Reads one rank's records in order: the recording's blocks, and then the live file's. */
#ifndef MPISLICE_CLI_RECORDING_CURSOR_H
#define MPISLICE_CLI_RECORDING_CURSOR_H

#include "format/recording.h"

#include <stdbool.h>

enum damage {
    DAMAGE_NONE,
    DAMAGE_UNREADABLE,
    DAMAGE_FOREIGN, /* it is not a recording */
    DAMAGE_NEWER,
    DAMAGE_CUT_SHORT,
    DAMAGE_CORRUPT
};

struct record {
    enum record_kind kind;
    uint64_t numbers[MOST_NUMBERS], hash;
    struct {
        const char *start; /* not terminated, and valid until the next record is read */
        int length;
    } texts[MOST_TEXTS];
};

/* It keeps no file open, since a job may have more ranks than a process has descriptors. */
struct cursor {
    const char *path;
    const struct live_file *live; /* or NULL */
    enum damage damage;
    int error_number; /* of DAMAGE_UNREADABLE */
    uint64_t version; /* of DAMAGE_NEWER */
    uint64_t offset;  /* of the current block */
    uint64_t next_offset;
    uint8_t *block;
    const uint8_t *next, *end;
    bool has_ended;
};

void cursor_open(struct cursor *cursor, const char *path, const struct live_file *live);

/* Returns false at the end, or at damage. */
bool cursor_next(struct cursor *cursor, struct record *record);
void cursor_close(struct cursor *cursor);

/* The live file beside a recording, to be freed; NULL if there is no whole one. */
struct live_file *read_live_file(const char *path, bool *is_in_use);

#endif
