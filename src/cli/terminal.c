#include "cli/terminal.h"

#include "cli/memory.h"
#include "log/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool takes_colour(FILE *out)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(no_color && *no_color) && !(terminal && strcmp(terminal, "dumb") == 0) &&
           isatty(fileno(out));
}

static void put_printable(FILE *out, const char *string)
{
    size_t capacity = 4 * strlen(string) + 1;
    struct text text = text_in(allocated(malloc(capacity)), capacity);
    text_add_printable(&text, string);
    fputs(text.bytes, out);
    free(text.bytes);
}

void show(FILE *out, enum style style, const char *format, ...)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1", [STYLE_DIM] = "2", [STYLE_ERROR] = "1;31", [STYLE_WARNING] = "1;33"};
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted(format, arguments);
    va_end(arguments);
    const char *newlines = format + strlen(format);
    while (newlines > format && newlines[-1] == '\n')
        newlines--;
    text[strlen(text) - strlen(newlines)] = '\0';

    bool is_styled = style != STYLE_PLAIN && takes_colour(out);
    if (is_styled)
        fprintf(out, "\033[%sm", codes[style]);
    put_printable(out, text);
    fprintf(out, "%s%s", is_styled ? "\033[0m" : "", newlines);
    free(text);
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted(format, arguments);
    va_end(arguments);
    show(stderr, STYLE_PLAIN, "mpislice: %s\n", text);
    free(text);
}
