/* Spreads keys over a table, which takes the highest bits of the result as an index. */
#ifndef MPISLICE_COMM_SCRAMBLE_H
#define MPISLICE_COMM_SCRAMBLE_H

#include "slice/problem.h"

#include <stdint.h>

/* Its highest bits depend on all of the number's. */
ALWAYS_INLINE uint64_t scrambled(uint64_t number)
{
    return number * UINT64_C(0x9e3779b97f4a7c15);
}

#endif
