/* Reads the whole records of one rank's log. */
#ifndef MPISLICE_CLI_LOGS_LOG_FILE_H
#define MPISLICE_CLI_LOGS_LOG_FILE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* The fields that every record has. It is valid only while it is being visited. */
struct log_record {
    const char *type, *run, *node, *launch;
    int rank, size;
    int64_t time_us, clock_ns;
    const json_t *json;
};

typedef void record_visitor(const struct log_record *record, void *context);

/* The first line with each kind of damage, counting from 1; or 0. */
struct log_damage {
    size_t broken_line, long_line, newer_line;
    int64_t newer_version;
    int read_error;
};

struct log_damage read_log(FILE *file, record_visitor *visit, void *context);

/* A member of an object, or a default if it is missing, of another type or out of range. */
const char *string_field(const json_t *object, const char *key, const char *otherwise);
int64_t integer_field(const json_t *object, const char *key);
int count_field(const json_t *object, const char *key, int otherwise); /* 0 to INT_MAX */
uint64_t hex_field(const json_t *object, const char *key);
bool flag_field(const json_t *object, const char *key);

#endif
