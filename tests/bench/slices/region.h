/* A part of an array, and the ways in which plain MPI code would send it. */
#ifndef BENCH_REGION_H
#define BENCH_REGION_H

#include <mpislice/slice.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A matrix is a box of one plane. The forms after the box hold doubles, and are raced from C only:
 * an index lists runs of one width; a table points to rows of one width; picks are runs of half of
 * a table's rows; and a field is a box of cells, of which one component is sent. */
typedef enum { RUNS, MATRIX, BOX, INDEX, TABLE, PICKS, FIELD } region_form;

enum { COMPONENTS = 5, GHOST_DEPTH = 2, TABLE_COLUMNS = 24 };

struct region;
typedef void hand_loop(const struct region *r, char *array, char *flat);

/* A window of a 3D array; or, if it has runs, those ranges of a 1D array of extent[0] elements.
 * Elements of 1, 4, 8 and 16 bytes are unsigned char, float, double and long double. */
typedef struct region {
    region_form form;
    size_t element_size;
    int extent[3], start[3], length[3];
    int most_rows; /* if not 0, a power of two, up to which extent[1] changes at each step */
    int run_count;
    mps_range *runs;
    int *run_starts, *run_lengths; /* the same runs, as MPI_Type_indexed takes them */
    double **tables[2];            /* of a table, for each of the two arrays */
    mps_range *picks;              /* where each run's row is in those */
    MPI_Datatype element;
    int count;
    size_t offset, width, row_stride, plane_stride; /* of a window, in bytes */
    hand_loop *pack, *unpack;
} region;

region make_window(size_t element_size, const int extent[3], const int start[3],
                   const int length[3]);

/* Random runs of 1 to 2 * mean_length - 1 elements, each in a slot of 4 * mean_length. */
region make_runs(size_t element_size, int run_count, int mean_length, unsigned seed);

void shuffle_runs(region *r, unsigned seed);

/* An index, a table or picks of `rows` stretches, in ascending or random order. Each starts in one
 * of the first places of a wider slot. */
enum { LEEWAY = 4, TABLE_SLOT = TABLE_COLUMNS + LEEWAY };
region make_spaced_rows(region_form form, int rows, int width, int slot, bool is_shuffled,
                        unsigned seed);
region make_listed_rows(region_form form, int rows, int width, bool is_shuffled, unsigned seed);

/* The first component of a ghost layer, across the fastest dimension of a padded grid. */
region make_field(int planes, int rows);

void free_region(region *r);

size_t array_bytes(const region *r);
size_t message_bytes(const region *r);

/* Committed, and relative to the start of the array. */
MPI_Datatype build_type(const region *r);

/* Gives a region the loops that were compiled for its form and width. */
void choose_hand_loops(region *r);

static inline void pack_by_hand(const region *r, const char *array, char *flat)
{
    r->pack(r, (char *)array, flat);
}

static inline void unpack_by_hand(const region *r, char *array, const char *flat)
{
    r->unpack(r, array, (char *)flat);
}

#ifdef __cplusplus
}
#endif

#endif
