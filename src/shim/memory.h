/* Memory for the shim's own records. Without it the job ends, with a message. */
#ifndef MPISLICE_SHIM_MEMORY_H
#define MPISLICE_SHIM_MEMORY_H

#include <stdlib.h>

/* Zeroed. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);

/* Makes room for element `count` of an array that only this function has sized. */
__attribute__((returns_nonnull)) void *make_room(void *array, size_t count, size_t size);

/* NULL stays NULL. */
char *copy_text(const char *text);

#define APPEND(array, count, ...)                                                                  \
    ((array) = make_room(array, count, sizeof *(array)), (array)[(count)++] = (__VA_ARGS__))

#define LENGTH(array) (sizeof(array) / sizeof *(array))

#endif
