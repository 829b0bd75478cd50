/* What the fuzz targets share: a folder of their own to put an input in, and a quiet command. */
#ifndef MPISLICE_FUZZ_SCRATCH_H
#define MPISLICE_FUZZ_SCRATCH_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Makes an empty scratch folder the working one. */
void enter_empty_folder(void);

/* Appends to a file, and makes it if need be. */
void append_to(const char *path, const void *bytes, size_t size);

/* Runs a subcommand with its output discarded, and aborts on an exit status that it may not have.
 * The arguments end with NULL. */
void run_quietly(int (*command)(int, char **), char **arguments);

#endif
