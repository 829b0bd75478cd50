/* What the examples share: reading sizes from the command line, and allocating. */
#ifndef EXAMPLES_COMMON_H
#define EXAMPLES_COMMON_H

#include <mpislice/mpislice.h>

#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_SIZE = 1000000 };

/* Reads `count` sizes, or leaves the defaults if there are no words. Otherwise it prints the usage
 * and ends the program. */
static inline void read_sizes(int word_count, char **words, int count, int *sizes,
                              const char *usage)
{
    bool are_good = word_count == 0 || word_count == count;
    for (int i = 0; are_good && i < word_count; i++) {
        char *end = NULL;
        const long size = strtol(words[i], &end, 10);
        are_good = end != words[i] && *end == '\0' && size >= 1 && size <= LARGEST_SIZE;
        sizes[i] = (int)size;
    }
    if (are_good)
        return;

    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        fprintf(stderr, "usage: %s\nEach size is from 1 to %d.\n", usage, LARGEST_SIZE);
    MPI_Finalize();
    exit(2);
}

/* Zeroed memory for rows x cols items. */
static inline void *allocate(ptrdiff_t rows, ptrdiff_t cols, size_t item_size)
{
    const size_t count = (size_t)rows * (size_t)cols;
    void *memory = calloc(count ? count : 1, item_size);
    MPS_ASSERT(memory, "no memory for %td x %td items", rows, cols);
    return memory;
}

#endif
