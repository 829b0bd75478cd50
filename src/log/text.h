/* Builds text in a fixed buffer. Everything here is async-signal-safe. */
#ifndef MPISLICE_LOG_TEXT_H
#define MPISLICE_LOG_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `bytes` always ends with a NUL. What does not fit is dropped, and `is_cut` says so. */
struct text {
    char *bytes;
    size_t capacity, length;
    bool is_cut;
};

struct text text_in(char *buffer, size_t capacity);
void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, const char *bytes, size_t count);
void text_add_number(struct text *text, int64_t number);
void text_add_hex(struct text *text, uint64_t number, int least_digits);

/* Adds a user's text so that a terminal only shows it: control characters and invalid UTF-8
 * become \n, \t, \r or \xNN. The result is at most four times as long. */
void text_add_printable(struct text *text, const char *string);

/* Adds a quoted JSON string. Each byte of invalid UTF-8 becomes the four characters \xNN. */
void text_add_json(struct text *text, const char *string);

/* Returns false, with errno, unless all of the text was written. */
bool text_write(const struct text *text, int fd);

#endif
