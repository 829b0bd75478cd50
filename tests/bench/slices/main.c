/* Usage: mpirun -n 2 bench_slices PATTERN ROUNDS [SEED]. This file lists the work. */
#include "collectives.h"
#include "drawn_shapes.h"
#include "everyday.h"
#include "habits.h"
#include "particles.h"
#include "transfer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_ARRAY_BYTES = 80 << 20, MOST_RUNS = 1 << 20, CHANGING_LISTS = 64 };

static const size_t element_sizes[] = {8, 1, 4, 16};

/* Doubles go through every size, and other elements through every other one. */
static const size_t message_sizes[] = {8,        64,        512,       2048,    4096,   16 << 10,
                                       64 << 10, 256 << 10, 512 << 10, 1 << 20, 8 << 20};

/* False if the shape is too large to race. */
static bool race_each_form(const char *shape, region r)
{
    const bool fits = array_bytes(&r) <= MOST_ARRAY_BYTES && r.run_count <= MOST_RUNS;
    for (transfer_form form = ROUND_TRIP; fits && form <= SENDRECV; form++)
        race_transfer(shape, form, &r, 1);
    free_region(&r);
    return fits;
}

/* A block of a matrix that has `margin` more columns. */
static region block(size_t size, int rows, int columns, int margin)
{
    return make_window(size, (int[]){1, rows, columns + margin}, (int[]){0, 0, margin / 2},
                       (int[]){1, rows, columns});
}

/* A face of a padded box, which is at most 16 deep so that large faces fit in memory. */
static region face(size_t size, int rows, int columns, int dim)
{
    const int length[] = {rows, dim == 1 ? 1 : columns, dim == 1 ? columns : 1};
    const int extent[] = {rows + 2, dim == 1 ? 6 : columns + 2, dim == 1 ? columns + 2 : 18};
    return make_window(size, extent, (int[]){1, 1, 1}, length);
}

static void race_shapes(size_t size, size_t bytes)
{
    const int n = (int)(bytes / size);
    const int columns = 1 << (int)ceil(log2(n) / 2);
    const int rows = n / columns;
    region whole = block(size, rows, columns, 0);
    race_each_form("rows", whole);
    if (size == sizeof(double) && bytes >= 4096)
        race_transfer("rows", EXCHANGE_OF_OLD_DATA, &whole, 1);
    if (n < 8)
        return;
    race_each_form("column", block(size, n, 1, 200 / (int)size));
    race_each_form("every third", block(size, n, 1, 2));
    race_each_form("thin block", block(size, (n + 2) / 3, 3, 200 / (int)size));
    race_each_form("square block", block(size, rows, columns, columns));
    race_each_form("face of rows", face(size, rows, columns, 1));
    race_each_form("face of columns", face(size, rows, columns, 2));
    race_each_form("short runs", make_runs(size, n / 4, 4, 1));
    if (n >= 128)
        race_each_form("long runs", make_runs(size, n / 64, 64, 1));
}

static void race_awkward_shapes(size_t bytes)
{
    const int n = (int)(bytes / sizeof(double));
    const int rows = 1 << (int)(log2(n) / 2);
    race_each_form("index of values", make_listed_rows(INDEX, n, 1, false, 1));
    race_each_form("index of triples, shuffled", make_listed_rows(INDEX, n / 3, 3, true, 1));
    race_each_form("table, one column", make_listed_rows(TABLE, n, 1, false, 1));
    race_each_form("table, four columns, shuffled", make_listed_rows(TABLE, n / 4, 4, true, 1));
    race_each_form("ghosts, one component", make_field(n / rows / GHOST_DEPTH, rows));
    race_each_form("ghosts, along an edge", make_window(sizeof(double), (int[]){n / 8, 5, 33},
                                                        (int[]){0, 1, 1}, (int[]){n / 8, 2, 4}));
    race_each_form("ghosts, across page ends",
                   make_window(sizeof(double), (int[]){1, n / 4, 1024}, (int[]){0, 0, 510},
                               (int[]){1, n / 4, 4}));
}

static void race_dear_lists(size_t bytes)
{
    enum { TURNS = 4 };
    const int n = (int)(bytes / sizeof(double));
    race_each_form("picks of a table", make_listed_rows(PICKS, n / 4, 4, true, 1));
    region lists[TURNS];
    for (unsigned i = 0; i < TURNS; i++)
        lists[i] = make_listed_rows(INDEX, n / 3, 3, true, i + 1);
    for (transfer_form form = ROUND_TRIP; form <= SENDRECV; form++)
        race_transfer("turns of indexes", form, lists, TURNS);
    for (unsigned i = 0; i < TURNS; i++)
        free_region(&lists[i]);
}

/* Only one rank has gaps, so only it chooses a route. */
static void race_unlike_shapes(size_t bytes)
{
    const int n = (int)(bytes / sizeof(double));
    for (int width = 1; width <= 64; width *= 4) {
        char shape[64];
        snprintf(shape, sizeof shape, "unlike ends, width %d", width);
        region r = block(sizeof(double), n / width, width, rank == 0 ? 25 : 0);
        for (transfer_form form = ROUND_TRIP; form <= SENDRECV; form++)
            race_transfer(shape, form, &r, 1);
    }
}

/* As across a periodic boundary with one rank along it. */
static void race_own_messages(size_t bytes)
{
    const int n = (int)(bytes / sizeof(double)), other = peer;
    peer = rank;
    for (int width = 1; width <= 256; width *= 4) {
        char shape[64];
        snprintf(shape, sizeof shape, "own, width %d", width);
        region r = block(sizeof(double), n / width, width, 25);
        for (transfer_form form = EXCHANGE; form <= SENDRECV; form++)
            race_transfer(shape, form, &r, 1);
    }
    peer = other;
}

static void race_changing_runs(size_t size)
{
    region lists[CHANGING_LISTS];
    for (unsigned i = 0; i < CHANGING_LISTS; i++)
        lists[i] = make_runs(size, 1000, 3, i + 1);
    for (transfer_form form = ROUND_TRIP; form <= EXCHANGE; form++)
        race_transfer("changing runs", form, lists, CHANGING_LISTS);
    race_all_to_all("changing runs", lists, CHANGING_LISTS);
    for (unsigned i = 0; i < CHANGING_LISTS; i++)
        free_region(&lists[i]);
}

/* The same row of an array whose size changes at each call, and comes again only by chance. */
static void race_changing_arrays(int columns)
{
    enum { SIZES = 8192 };
    for (transfer_form form = ROUND_TRIP; form <= SENDRECV; form++) {
        region row = make_window(sizeof(double), (int[]){1, SIZES, columns}, (int[]){0, 0, 0},
                                 (int[]){1, 1, columns});
        row.most_rows = SIZES;
        race_transfer("changing array", form, (region[]){row, row}, 2);
    }
}

/* Too many shapes take turns for their plans to be kept. The first is the largest. A box has
 * several rows in each plane, and its planes change instead. */
static void race_changing_windows(const char *shape, size_t bytes, int rows_in_a_plane, int columns)
{
    enum { SHAPES = 4096 };
    static region windows[SHAPES];
    const int most = (int)(bytes / sizeof(double)) / rows_in_a_plane / columns;
    unsigned seed = 1;
    for (int i = 0; i < SHAPES; i++) {
        const int n = i == 0 ? most : most - rand_r(&seed) % (most / 2), all = most + SHAPES - i;
        windows[i] =
            rows_in_a_plane == 1
                ? make_window(sizeof(double), (int[]){1, all, columns + 4}, (int[]){0, 0, 2},
                              (int[]){1, n, columns})
                : make_window(sizeof(double), (int[]){all, rows_in_a_plane + 2, columns + 4},
                              (int[]){0, 1, 2}, (int[]){n, rows_in_a_plane, columns});
    }
    for (transfer_form form = ROUND_TRIP; form <= SENDRECV; form++)
        race_transfer(shape, form, windows, SHAPES);
}

static void race_ways_of_calling(size_t bytes)
{
    const int n = (int)(bytes / sizeof(double));
    race_habits("rows", (region[]){block(sizeof(double), n / 8, 8, 0)});
    race_habits("column", (region[]){block(sizeof(double), n, 1, 12)});
    race_habits("block", (region[]){block(sizeof(double), n / 4, 4, 12)});
}

static void race_bulky_exchanges(size_t bytes)
{
    const int n = (int)(bytes / sizeof(double));
    race_in_bulk("column", (region[]){block(sizeof(double), n, 1, 4)});
    race_in_bulk("block", (region[]){block(sizeof(double), n / 3, 3, 12)});
}

static void race_grids(void)
{
    static const int scattered_sides[] = {4, 16, 32, 64, 128, 360, 1000, 1440};
    for (size_t i = 0; i < LENGTH_OF(scattered_sides); i++)
        for (int dim = 0; dim < 2; dim++)
            race_scatter(scattered_sides[i], scattered_sides[i], dim);
    for (int count = 1 << 10; count <= 1 << 19; count *= 8) {
        for (int width = 1; width <= 8; width += width + 1)
            race_scatter(count / width, 2 * width, 1);
        for (int width = 2; width <= 128; width *= 8)
            race_transpose(count / width, width);
    }
    for (int dim = 0; dim < 2; dim++) {
        race_halo(16, 2, dim, 1);
        race_halo(128, 2, dim, 1);
        race_halo(512, 2, dim, 1);
        race_halo(2000, 2, dim, 1);
        race_halo(1000, 2, dim, 3);
        for (int side = 20; side <= 2000; side *= 10)
            race_table_halo(side, dim);
    }
    for (int dim = 0; dim < 3; dim++) {
        race_halo(8, 3, dim, 1);
        race_halo(32, 3, dim, 1);
        race_halo(128, 3, dim, 2);
    }
}

static void race_drawn_shapes(unsigned seed)
{
    enum { LARGE_SHAPES = 150, SMALL_SHAPES = 100, LISTS = 100 };
    char name[LONGEST_NAME];
    for (int raced = 0; raced < LARGE_SHAPES;)
        raced += race_each_form(name, draw_shape(&seed, 4 << 10, 8 << 20, name));
    for (int raced = 0; raced < SMALL_SHAPES;)
        raced += race_each_form(name, draw_shape(&seed, 128, 4 << 10, name));
    for (int raced = 0; raced < LISTS;)
        raced += race_each_form(name, draw_list(&seed, 128, 8 << 20, name));
}

static void race_listed_work(void)
{
    for (size_t e = 0; e < LENGTH_OF(element_sizes); e++) {
        for (size_t m = 0; m < LENGTH_OF(message_sizes); m += e == 0 ? 1 : 2)
            if (message_sizes[m] >= element_sizes[e])
                race_shapes(element_sizes[e], message_sizes[m]);
        race_changing_runs(element_sizes[e]);
    }
    for (size_t bytes = 4096; bytes <= 1 << 20; bytes *= 4)
        race_unlike_shapes(bytes);
    for (size_t bytes = 256; bytes <= 1 << 20; bytes *= 8)
        race_awkward_shapes(bytes);
    for (size_t bytes = 8 << 10; bytes <= 512 << 10; bytes *= 8)
        race_dear_lists(bytes);
    for (int columns = 1; columns <= 64; columns *= 8)
        race_changing_arrays(columns);
    for (size_t bytes = 192; bytes < 4 << 10; bytes *= 4) {
        race_changing_windows("changing column", bytes, 1, 1);
        race_changing_windows("changing block", bytes, 1, 4);
        race_changing_windows("changing box", bytes, 3, 2);
    }
    for (size_t bytes = 4 << 10; bytes <= 1 << 20; bytes *= 4)
        race_own_messages(bytes);
    for (size_t bytes = 64; bytes <= 32 << 10; bytes *= 8)
        race_ways_of_calling(bytes);
    for (size_t bytes = 128 << 10; bytes <= 256 << 10; bytes *= 2)
        race_bulky_exchanges(bytes);
    for (int n = 1; n <= 32768; n *= 8) {
        race_everyday_calls(n);
        race_particles(n);
    }
    for (int ghosts = 16; ghosts <= 1 << 16; ghosts *= 8) {
        race_mesh(ghosts, 1);
        race_mesh(ghosts, 3);
    }
    race_grids();
}

int main(int argc, char **argv)
{
    start_races(argc > 1 ? argv[1] : "", argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1);
    if (argc > 3)
        race_drawn_shapes((unsigned)strtoul(argv[3], NULL, 10));
    else
        race_listed_work();
    MPI_Finalize();
    return 0;
}
