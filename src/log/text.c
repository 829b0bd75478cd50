#include "log/text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct text text_in(char *buffer, size_t capacity)
{
    buffer[0] = '\0';
    return (struct text){.bytes = buffer, .capacity = capacity};
}

void text_add_bytes(struct text *text, const char *bytes, size_t count)
{
    size_t room = text->capacity - 1 - text->length;
    if (count > room) {
        count = room;
        text->is_cut = true;
    }
    memcpy(text->bytes + text->length, bytes, count);
    text->length += count;
    text->bytes[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

static void add_digits(struct text *text, uint64_t number, unsigned base, int least_digits)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = "0123456789abcdef"[number % base];
        number /= base;
    } while (first > 0 && (--least_digits > 0 || number > 0));
    text_add_bytes(text, digits + first, sizeof digits - first);
}

void text_add_number(struct text *text, int64_t number)
{
    if (number < 0)
        text_add(text, "-");
    add_digits(text, number < 0 ? -(uint64_t)number : (uint64_t)number, 10, 1);
}

void text_add_hex(struct text *text, uint64_t number, int least_digits)
{
    add_digits(text, number, 16, least_digits);
}

/* The length of the UTF-8 character at `string`, or 0 if it is invalid. mbrtowc would depend on
 * the locale, and is not async-signal-safe. */
static size_t decode(const char *string, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

/* C0 and C1 controls, Unicode's line separators, and the marks that reorder a line. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void text_add_printable(struct text *text, const char *string)
{
    while (*string) {
        uint32_t code;
        size_t length = decode(string, &code);
        if (length > 0 && !is_control(code)) {
            text_add_bytes(text, string, length);
            string += length;
            continue;
        }
        unsigned char byte = (unsigned char)*string++;
        if (byte == '\n' || byte == '\t' || byte == '\r') {
            text_add(text, byte == '\n' ? "\\n" : byte == '\t' ? "\\t" : "\\r");
        } else {
            text_add(text, "\\x");
            text_add_hex(text, byte, 2);
        }
    }
}

void text_add_json(struct text *text, const char *string)
{
    text_add(text, "\"");
    while (*string) {
        uint32_t code;
        size_t length = decode(string, &code);
        if (length == 0) {
            text_add(text, "\\\\x");
            text_add_hex(text, (unsigned char)*string, 2);
            length = 1;
        } else if (is_control(code)) {
            text_add(text, "\\u");
            text_add_hex(text, code, 4);
        } else {
            if (code == '"' || code == '\\')
                text_add(text, "\\");
            text_add_bytes(text, string, length);
        }
        string += length;
    }
    text_add(text, "\"");
}

bool text_write(const struct text *text, int fd)
{
    for (size_t done = 0; done < text->length;) {
        ssize_t written = write(fd, text->bytes + done, text->length - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            return false;
    }
    return true;
}
