/* A library that was opened with RTLD_DEEPBIND calls the C library's allocator directly, as may a
 * program's own `free`. Then some blocks are never seen, and others are not seen to be freed. */
#ifndef MPISLICE_SHIM_OBJECTS_BYPASS_H
#define MPISLICE_SHIM_OBJECTS_BYPASS_H

#include <stdbool.h>

/* Whether that has happened, so that the table of heap blocks proves nothing. */
bool heap_is_bypassed(void);

#endif
