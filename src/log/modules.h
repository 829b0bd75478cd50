/* Which file each frame's code came from. Async-signal-safe: it reads /proc/self/maps, because
 * the dynamic loader's own list is behind a lock. */
#ifndef MPISLICE_LOG_MODULES_H
#define MPISLICE_LOG_MODULES_H

#include "log/backtrace.h"

#include <limits.h>

enum { MAX_MODULES = 32, MAX_BUILD_ID_BYTES = 64, NO_MODULE = -1 };

struct module {
    char path[PATH_MAX];
    char build_id[2 * MAX_BUILD_ID_BYTES + 1]; /* in hex; "" if the file has none */
    uintptr_t bias;                            /* an address in memory, less that in the file */
    int64_t modified_ns;                       /* 0 if the file has been replaced */
};

struct module_map {
    int count;
    struct module modules[MAX_MODULES];
    int module_of_frame[MAX_FRAMES];
};

void map_modules(struct module_map *map, const struct backtrace *trace);

#endif
