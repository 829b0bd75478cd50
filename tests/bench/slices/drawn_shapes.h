/* Random shapes with gaps, to show how the tuning holds on shapes that it was not made for. */
#ifndef BENCH_DRAWN_SHAPES_H
#define BENCH_DRAWN_SHAPES_H

#include "region.h"

enum { LONGEST_NAME = 96 };

/* A block, a box or a list of runs, of about so many bytes. Its array may be of any size. */
region draw_shape(unsigned *seed, int least_bytes, int most_bytes, char name[LONGEST_NAME]);

/* The same for an index, a table or shuffled runs, of doubles. */
region draw_list(unsigned *seed, int least_bytes, int most_bytes, char name[LONGEST_NAME]);

#endif
