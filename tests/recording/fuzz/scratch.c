#include "scratch.h"

#include "cli/commands.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char *folder;

static void require(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        abort();
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind;
    return place->level > 0 ? remove(path) : 0;
}

static void empty_folder(void)
{
    require(nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0, folder);
}

static void remove_folder(void)
{
    empty_folder();
    rmdir(folder);
}

void enter_empty_folder(void)
{
    if (!folder) {
        const char *parent = getenv("TMPDIR");
        require(asprintf(&folder, "%s/mpislice-fuzz-XXXXXX", parent ? parent : "/tmp") > 0 &&
                    mkdtemp(folder) && chdir(folder) == 0,
                "a scratch folder");
        atexit(remove_folder);
    }
    empty_folder();
}

void append_to(const char *path, const void *bytes, size_t size)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    require(fd >= 0 && write(fd, bytes, size) == (ssize_t)size && close(fd) == 0, path);
}

void run_quietly(int (*command)(int, char **), char **arguments)
{
    static FILE *nowhere;
    nowhere = nowhere ? nowhere : fopen("/dev/null", "w");
    int count = 0;
    while (arguments[count])
        count++;
    FILE *out = stdout, *errors = stderr; /* the sanitizers write to the descriptor itself */
    stdout = stderr = nowhere;
    int status = command(count, arguments);
    stdout = out;
    stderr = errors;
    require(status >= EXIT_CLEAN && status <= EXIT_UNUSABLE, "the exit status");
}
