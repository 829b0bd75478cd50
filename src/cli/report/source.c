#include "cli/report/source.h"

#include "cli/memory.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_SHOWN_BYTES = 160 };

static void restore_bytes(char *name)
{
    for (const char *c = name; *c; name++) {
        if (c[0] == '\\' && c[1] == 'x' && strspn(c + 2, "0123456789abcdef") >= 2) {
            *name = (char)strtol((char[]){c[2], c[3], '\0'}, NULL, 16);
            c += strlen("\\xNN");
        } else {
            *name = *c++;
        }
    }
    *name = '\0';
}

char *find_file(const char *name, int64_t *modified_ns)
{
    struct stat status;
    char *path = allocated(strdup(name));
    if (stat(path, &status) != 0)
        restore_bytes(path);
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        free(path);
        return NULL;
    }
    *modified_ns = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
    return path;
}

char *read_source_line(const char *path, int line)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return NULL;
    int c = 0;
    for (int at = 1; at < line && (c = getc_unlocked(file)) != EOF;)
        at += c == '\n';
    char *text = allocated(calloc(MAX_SHOWN_BYTES + sizeof "\xf0\x80\x80...", 1));
    size_t length = 0;
    while ((c = getc_unlocked(file)) != EOF && c != '\n') {
        bool continues_character = (c & 0xc0) == 0x80 && length < MAX_SHOWN_BYTES + 3;
        if (length >= MAX_SHOWN_BYTES && !continues_character) {
            memcpy(text + length, "...", sizeof "...");
            break;
        }
        if (c != '\r' && (length > 0 || !isspace(c)))
            text[length++] = (char)(c == '\t' ? ' ' : c);
    }
    fclose(file);
    if (length > 0)
        return text;
    free(text);
    return NULL;
}
