/* Collective work, on doubles. `side` is that of a square or a cube. */
#ifndef BENCH_COLLECTIVES_H
#define BENCH_COLLECTIVES_H

#include "region.h"

/* The ranks divide dimension `dim`: 0 for rows, 1 for blocks of a 1x2 grid. */
void race_scatter(int rows, int columns, int dim);

/* Each rank has two blocks of this size side by side, and sends the other rank one. */
void race_transpose(int rows, int width);

/* The ranks divide dimension `dim` of an array of 2 or 3 dimensions, periodically. */
void race_halo(int side, int dims, int dim, int width);

/* The same for a matrix that is a table of rows. */
void race_table_halo(int side, int dim);

/* Each rank sends each rank one of the lists of runs, and the next ones at the next step. */
void race_all_to_all(const char *shape, const region *lists, unsigned count);

/* Each cell has `width` values. */
void race_mesh(int ghosts, int width);

#endif
