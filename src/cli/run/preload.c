#include "cli/run/preload.h"

#include "cli/memory.h"
#include "cli/terminal.h"
#include "shim/options.h"
#include "shim/suppressions.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Linux allows 128 KiB in one environment variable. */
enum { MOST_SUPPRESSION_BYTES = 100000 };

static void prepend(struct pool *pool, const char *variable, const char *separator,
                    const char *entry)
{
    const char *list = getenv(variable);
    setenv(variable, list && *list ? pool_format(pool, "%s%s%s", entry, separator, list) : entry,
           1);
}

static bool add_shim(struct pool *pool)
{
    char *command = pool_adopt(pool, realpath("/proc/self/exe", NULL));
    const char *expected = pool_format(pool, "%s/%s/%s", command ? dirname(command) : ".",
                                       MPISLICE_BIN_TO_LIB, MPISLICE_SHIM_FILE);
    char *shim = pool_adopt(pool, realpath(expected, NULL));
    if (!shim || access(shim, R_OK) != 0) {
        complain("cannot use the checking library, %s: %s", expected, strerror(errno));
        return false;
    }
    if (strpbrk(shim, ":;$")) {
        complain("cannot preload %s: the loader takes no path with `:`, `;` or `$` in it", shim);
        return false;
    }
    /* LD_PRELOAD splits at a space too, but LD_LIBRARY_PATH does not. */
    const char *entry = strchr(shim, ' ') ? MPISLICE_SHIM_FILE : shim;
    if (entry != shim) {
        const char *folder = dirname(shim);
        prepend(pool, "LD_LIBRARY_PATH", ":", folder);
        setenv(RUN_ADDED_PATH, folder, 1);
    }
    prepend(pool, "LD_PRELOAD", ":", entry);
    setenv(RUN_ADDED_PRELOAD, entry, 1);
    return true;
}

bool preload_shim(void)
{
    struct pool pool = {0};
    bool is_added = add_shim(&pool);
    pool_free(&pool);
    return is_added;
}

static bool are_valid_rules(const char *path, char *text)
{
    int number = 1;
    for (char *line; (line = strsep(&text, "\n")); number++) {
        struct suppression rule;
        const char *word = suppression_parse(line, &rule);
        if (word) {
            complain("%s:%d: `%.80s` makes no sense here. A rule is one or more of kind=KIND, "
                     "function=PATTERN and file=PATTERN, where KIND is extent, type, argument, "
                     "overlap or lifetime.",
                     path, number, word);
            return false;
        }
    }
    return true;
}

static bool add_suppressions(struct pool *pool, const char *path, FILE *file)
{
    const char *earlier = getenv(RUN_SUPPRESSIONS);
    char *text = pool_zeroed(pool, MOST_SUPPRESSION_BYTES + 2, 1);
    size_t length = file ? fread(text, 1, MOST_SUPPRESSION_BYTES + 1, file) : 0;
    if (!file || ferror(file)) {
        complain("cannot read %s: %s", path, strerror(errno));
    } else if (length + (earlier ? strlen(earlier) : 0) > MOST_SUPPRESSION_BYTES) {
        complain("%s: suppressions may take %d bytes in all", path, MOST_SUPPRESSION_BYTES);
    } else if (strlen(text) < length) {
        complain("%s is not plain text; save it as UTF-8", path);
    } else {
        for (char *end = text; (end = strchr(end, '\r')); end++)
            *end = end[1] == '\n' ? ' ' : '\n';
        prepend(pool, RUN_SUPPRESSIONS, "\n", text);
        return are_valid_rules(path, text);
    }
    return false;
}

bool preload_suppressions(const char *path)
{
    struct pool pool = {0};
    FILE *file = fopen(path, "re");
    bool is_added = add_suppressions(&pool, path, file);
    if (file)
        fclose(file);
    pool_free(&pool);
    return is_added;
}
