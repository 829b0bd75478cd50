#include "shim/suppressions.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const char *const suppressible_kinds[SUPPRESSIBLE_KINDS] = {"extent", "type", "argument", "overlap",
                                                            "lifetime"};

static bool names_a_kind(const char *pattern)
{
    for (int i = 0; i < SUPPRESSIBLE_KINDS; i++)
        if (fnmatch(pattern, suppressible_kinds[i], FNM_CASEFOLD) == 0)
            return true;
    return false;
}

/* Cuts the next word off `rest`. Double quotes keep blanks in it. */
static char *take_word(char **rest, const char *ends)
{
    char *word = *rest + strspn(*rest, BLANKS ":=");
    if (*word == '"') {
        word++;
        ends = "\"";
    }
    char *end = word + strcspn(word, ends);
    *rest = end + (*end != '\0');
    *end = '\0';
    return word;
}

const char *suppression_parse(char *line, struct suppression *rule)
{
    *rule = (struct suppression){0};
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    for (;;) {
        const char *name = take_word(&line, BLANKS ":=");
        if (!*name || *name == '#')
            return NULL;
        const char **field = strcasecmp(name, "kind") == 0       ? &rule->kind
                             : strcasecmp(name, "function") == 0 ? &rule->function
                             : strcasecmp(name, "file") == 0     ? &rule->file
                                                                 : NULL;
        const char *pattern = take_word(&line, BLANKS);
        if (!field || *field || !*pattern)
            return name;
        if (field == &rule->kind && !names_a_kind(pattern))
            return pattern;
        *field = pattern;
    }
}

/* A pattern may leave out a file's leading folders, and a function's namespaces. */
static bool matches_tail(const char *pattern, const char *text, char separator)
{
    if (!pattern)
        return true;
    while (text && fnmatch(pattern, text, 0) != 0) {
        text = strchr(text, separator);
        text = text ? text + 1 : NULL;
    }
    return text != NULL;
}

bool suppression_matches(const struct suppression *rule, const char *kind, const char *function,
                         const char *file)
{
    return (rule->kind || rule->function || rule->file) &&
           (!rule->kind || fnmatch(rule->kind, kind, FNM_CASEFOLD) == 0) &&
           matches_tail(rule->function, function, ':') && matches_tail(rule->file, file, '/');
}
