/* Reading memory that the program did not hand to MPI, and may have closed with mprotect or be
 * freeing on another thread. The caller holds the shim's lock. */
#ifndef MPISLICE_SHIM_OBJECTS_PEEK_H
#define MPISLICE_SHIM_OBJECTS_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads a word of an object that has `object_size` bytes. False if it cannot be read. */
bool peek(uintptr_t address, size_t object_size, uintptr_t *word);

/* Words are fetched in batches, which are stale once the program has run on. */
void forget_peeks(void);

#endif
