#include "cli/logs/log_file.h"

#include "cli/memory.h"
#include "log/format.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char byte_order_mark[] = "\xef\xbb\xbf";

const char *string_field(const json_t *object, const char *key, const char *otherwise)
{
    const char *value = json_string_value(json_object_get(object, key));
    return value ? value : otherwise;
}

int64_t integer_field(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

int count_field(const json_t *object, const char *key, int otherwise)
{
    const json_t *value = json_object_get(object, key);
    json_int_t number = json_is_integer(value) ? json_integer_value(value) : -1;
    return number >= 0 && number <= INT_MAX ? (int)number : otherwise;
}

uint64_t hex_field(const json_t *object, const char *key)
{
    return strtoull(string_field(object, key, ""), NULL, 16);
}

bool flag_field(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

struct reader {
    record_visitor *visit;
    void *context;
    struct log_damage damage;
    size_t line_number;
};

static void mark(const struct reader *reader, size_t *first_line)
{
    if (*first_line == 0)
        *first_line = reader->line_number;
}

static void read_record(struct reader *reader, const json_t *json)
{
    struct log_record record = {.type = string_field(json, "record", NULL),
                                .run = string_field(json, "run", ""),
                                .node = string_field(json, "node", ""),
                                .launch = string_field(json, "launch", ""),
                                .rank = count_field(json, "rank", -1),
                                .size = count_field(json, "size", 0),
                                .time_us = integer_field(json, "time_us"),
                                .clock_ns = integer_field(json, "clock_ns"),
                                .json = json};
    int64_t version = integer_field(json, "version");
    if (version > LOG_VERSION) {
        mark(reader, &reader->damage.newer_line);
        reader->damage.newer_version = version;
    } else if (version < 1 || !record.type || record.rank < 0) {
        mark(reader, &reader->damage.broken_line);
    } else {
        reader->visit(&record, reader->context);
    }
}

static void read_line(struct reader *reader, char *line, size_t length)
{
    if (length > LOG_MAX_LINE_BYTES) {
        mark(reader, &reader->damage.long_line);
        return;
    }
    line[length] = '\0';
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    if (line[strspn(line, " \t")] == '\0')
        return;
    json_t *json = json_loads(line, JSON_ALLOW_NUL, NULL);
    read_record(reader, json);
    json_decref(json);
}

/* Not getline, which would hold a line of any length. No record has a raw CR or NUL in it, so
 * these end a line too: editors leave the one, and crashed file systems the other. */
struct log_damage read_log(FILE *file, record_visitor *visit, void *context)
{
    struct reader reader = {.visit = visit, .context = context, .line_number = 1};
    char *line = allocated(malloc(LOG_MAX_LINE_BYTES + 1));
    size_t length = 0;
    for (int c; (c = getc_unlocked(file)) != EOF;) {
        if (c == '\n' || c == '\r' || c == '\0') {
            read_line(&reader, line, length);
            reader.line_number += c == '\n';
            length = 0;
        } else if (length <= LOG_MAX_LINE_BYTES) {
            line[length++] = (char)c;
        }
    }
    reader.damage.read_error = ferror(file) ? errno : 0;
    read_line(&reader, line, length);
    free(line);
    return reader.damage;
}
