#include "shim/environment.h"

#include "shim/binaries.h"
#include "shim/finding.h"
#include "shim/objects/heap.h"
#include "shim/options.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_UNUSABLE = 2 };

struct run_options run_options;

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

__attribute__((constructor(101))) static void read_options(void)
{
    long frames = number_in(RUN_ALLOCATION_FRAMES), limit = number_in(RUN_RECORD_LIMIT);
    run_options.record = number_in(RUN_RECORD);
    run_options.record_limit = limit > 0 ? (uint64_t)limit : DEFAULT_RECORD_LIMIT;
    run_options.timeout = (double)number_in(RUN_TIMEOUT) / 1000;
    run_options.keep_going = number_in(RUN_KEEP_GOING);
    run_options.allocation_frames =
        frames > 1 && frames <= MOST_ALLOCATION_FRAMES ? (int)frames : 1;
    suppressions_load(getenv(RUN_SUPPRESSIONS));
    const struct binary *program = binaries();
    heap_watch_frees_by(program->start, program->end);
    refuse_foreign_mpi();
}

static bool defines_mpi(const struct binary *binary)
{
    if (!binary->is_loaded || strncmp(basename(binary->path), "libmpi", 6) != 0)
        return false;
    void *library = dlopen(binary->path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return false;
    uintptr_t entry = (uintptr_t)dlsym(library, "PMPI_Comm_rank");
    dlclose(library);
    dlerror(); /* the program must not find an error of ours */
    return entry >= binary->start && entry < binary->end;
}

void refuse_foreign_mpi(void)
{
    const struct binary *first = NULL;
    for (const struct binary *binary = binaries(); binary; binary = binary->next) {
        if (!defines_mpi(binary))
            continue;
        if (first) {
            fprintf(stderr,
                    "mpislice run: %s is built for another MPI library: it and this mpislice "
                    "bring in both %s and %s. Build both with the same mpicc.\n",
                    program_invocation_name, first->path, binary->path);
            _exit(EXIT_UNUSABLE);
        }
        first = binary;
    }
}

static void remove_added(const char *variable, const char *record)
{
    const char *added = getenv(record), *list = getenv(variable);
    const char *found = added && list ? strstr(list, added) : NULL;
    if (!found)
        return;
    const char *rest = found + strlen(added);
    int kept = (int)(found - list) - (found > list && !*rest);
    char *restored;
    if (found == list && !*rest) {
        unsetenv(variable);
    } else if (asprintf(&restored, "%.*s%s", kept, list, rest + (*rest != '\0')) >= 0) {
        setenv(variable, restored, 1);
        free(restored);
    }
    unsetenv(record);
}

void restore_environment(void)
{
    remove_added("LD_PRELOAD", RUN_ADDED_PRELOAD);
    remove_added("LD_LIBRARY_PATH", RUN_ADDED_PATH);
}
