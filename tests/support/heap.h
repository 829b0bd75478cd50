/* By glibc's count, so not under ASan. */
#ifndef MPISLICE_TESTS_HEAP_H
#define MPISLICE_TESTS_HEAP_H

#include <malloc.h>

static inline size_t heap_in_use(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

#endif
