#include "scenario.h"

#include <stdbool.h>

static float weights[16];
static double *shared;

SCENARIO(declared_types)
{
    static size_t length;
    static bool flags[8];
    int counts[8];
    long offsets[8];
    double values[8];
    OFFER(values, 8, MPI_FLOAT); // ERROR type: has an MPI_FLOAT of 4 bytes at byte 0, where there is a double of 8 bytes
    OFFER(weights, 8, MPI_DOUBLE); // ERROR type: weights
    OFFER(counts, 8, MPI_FLOAT); // ERROR type: an int
    OFFER(offsets, 8, MPI_INT); // ERROR type: offsets
    OFFER(&values[2], 2, MPI_LONG); // ERROR type: at byte 16
    OFFER(&length, 1, MPI_INT); // ERROR type: size_t
    OFFER(&length, 1, MPI_CHAR); // ERROR type: size_t
    OFFER(flags, 2, MPI_INT); // ERROR type: flags
    OFFER(values, 1, MPI_DOUBLE_INT); // ERROR type: has an MPI_INT
}

static void receive_any(void *buffer, int count, MPI_Datatype type)
{
    OFFER(buffer, count, type); // ERROR type -O0: wrong, a long
}

static void receive_row(void *buffer, int count, MPI_Datatype type)
{
    OFFER(buffer, count, type); // ERROR type -O0: at byte 32, where there is a double
}

SCENARIO(rows_of_a_grid)
{
    double grid[4][4], *heap = malloc(sizeof grid), *row = heap + 8;
    float *others = malloc(64), *other_row = others + 4;
    long *numbers = malloc(64);
    receive_row(grid[1], 4, MPI_FLOAT);
    OFFER(heap + 4, 4, MPI_FLOAT); // ERROR type -O0: at byte 32
    OFFER(heap + 12, 4, MPI_INT); // ERROR type -O0: at byte 96
    OFFER(row, 4, MPI_FLOAT); // ERROR type -O0: through row
    OFFER(other_row, 4, MPI_FLOAT);
    OFFER(&numbers, 1, MPI_LONG);
    OFFER(&numbers, 8, MPI_LONG); // ERROR extent: pass the pointer itself
}

struct field {
    int length;
    double *values;
};

SCENARIO(heap_blocks_take_the_type_of_their_pointers)
{
    double *values = malloc(80), (*matrix)[4] = malloc(128), **rows = malloc(16);
    int *right = malloc(80);
    long *wrong = malloc(80);
    struct field *field = malloc(sizeof *field);
    field->values = malloc(80);
    rows[0] = malloc(80);
    rows[1] = malloc(80);
    shared = malloc(80);
    OFFER(values, 10, MPI_FLOAT); // ERROR type -O0: (through values, a double *)
    OFFER(values + 5, 5, MPI_INT); // ERROR type -O0: at byte 40
    OFFER(matrix[1], 4, MPI_FLOAT); // ERROR type -O0: matrix
    OFFER(rows[1], 10, MPI_FLOAT); // ERROR type -O0: within rows
    OFFER(field->values, 10, MPI_INT); // ERROR type -O0: values, a double * within field
    OFFER(shared, 10, MPI_FLOAT); // ERROR type -O0: shared
    OFFER(&field->length, 1, MPI_FLOAT); // ERROR type -O0: member length
    receive_any(right, 10, MPI_INT);
    receive_any(wrong, 10, MPI_INT);
}

SCENARIO(a_block_at_an_address_that_was_used_before)
{
    int *before = malloc(88);
    OFFER(before, 22, MPI_INT);
    free(before);
    before = NULL;
    double *after = malloc(88);
    OFFER(after, 11, MPI_INT); // ERROR type -O0: after
    free(after);
}

struct body {
    int id;
    double position[3];
    float charge;
};

static MPI_Datatype body_type(MPI_Aint position, MPI_Datatype charge, MPI_Aint extent)
{
    MPI_Datatype tight, type;
    MPI_Type_create_struct(3, (int[]){1, 3, 1}, (MPI_Aint[]){0, position, 32},
                           (MPI_Datatype[]){MPI_INT, MPI_DOUBLE, charge}, &tight);
    MPI_Type_create_resized(tight, 0, extent, &type);
    return committed(type);
}

SCENARIO(struct_datatypes)
{
    struct body bodies[4], *heap = malloc(4 * sizeof *heap);
    struct { double x, y, z, spare; } points[6];
    MPI_Datatype three;
    MPI_Type_contiguous(3, MPI_DOUBLE, &three);
    OFFER(bodies, 4, body_type(8, MPI_FLOAT, sizeof *bodies));
    OFFER(bodies, 1, body_type(4, MPI_FLOAT, sizeof *bodies)); // ERROR type: only padding
    OFFER(bodies, 1, body_type(8, MPI_INT, sizeof *bodies)); // ERROR type: member charge
    OFFER(bodies, 4, body_type(8, MPI_FLOAT, 36)); // ERROR type: elements 36 bytes apart, but each struct body takes 40
    OFFER(heap, 2, body_type(8, MPI_FLOAT, 48)); // ERROR type -O0: 48 bytes apart
    OFFER(&heap[2], 1, body_type(8, MPI_DOUBLE, 40)); // ERROR type -O0: member charge
    OFFER(&heap[1], 3, body_type(8, MPI_INT, 40)); // ERROR type -O0: member charge
    OFFER(bodies, 5, MPI_DOUBLE); // ERROR type: member id
    OFFER(points, 6, committed(three)); // ERROR type: 24 bytes apart
}

SCENARIO(reductions)
{
    struct { float value; int rank; int spare[2]; } best = {0}, all;
    double sums[2] = {0};
    float result[4];
    MPI_Allreduce(&best, &all, 1, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD); // ERROR type: member value
    MPI_Allreduce(sums, result, 2, MPI_DOUBLE, MPI_SUM, WORLD); // ERROR type: the receive buffer
}
