#include "shim/memory.h"

#include <mpislice/failure.h>
#include <stdio.h>
#include <string.h>

static void *or_abort(void *memory)
{
    if (!memory) {
        fputs("mpislice: out of memory for its own records\n", stderr);
        mps_abort();
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return or_abort(calloc(count ? count : 1, size));
}

void *make_room(void *array, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? or_abort(reallocarray(array, count ? 2 * count : 1, size)) : array;
}

char *copy_text(const char *text)
{
    return text ? or_abort(strdup(text)) : NULL;
}
