/* Exchanges of blocks of doubles, posted and completed in the various ways that programs have. */
#ifndef BENCH_HABITS_H
#define BENCH_HABITS_H

#include "region.h"

void race_habits(const char *shape, const region *r);

/* Only several messages that one call waits for. */
void race_in_bulk(const char *shape, const region *r);

#endif
