#include "region.h"

#include "race.h"

#include <stdlib.h>
#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

static MPI_Datatype type_of_size(size_t size)
{
    return size == 1   ? MPI_UNSIGNED_CHAR
           : size == 4 ? MPI_FLOAT
           : size == 8 ? MPI_DOUBLE
                       : MPI_LONG_DOUBLE;
}

region make_window(size_t element_size, const int extent[3], const int start[3],
                   const int length[3])
{
    region r = {.element_size = element_size, .element = type_of_size(element_size), .count = 1};
    for (int d = 0; d < 3; d++) {
        r.extent[d] = extent[d];
        r.start[d] = start[d];
        r.length[d] = length[d];
        r.count *= length[d];
    }
    return r;
}

region make_runs(size_t element_size, int run_count, int mean_length, unsigned seed)
{
    const int slot = 4 * mean_length;
    region r = {.element_size = element_size,
                .element = type_of_size(element_size),
                .extent = {run_count * slot, 1, 1},
                .run_count = run_count,
                .runs = allocate((size_t)run_count * sizeof(mps_range)),
                .run_starts = allocate((size_t)run_count * sizeof(int)),
                .run_lengths = allocate((size_t)run_count * sizeof(int))};
    for (int i = 0; i < run_count; i++) {
        /* Lengths come in pairs about the mean, so that the total is known. */
        const int drawn =
            i + 1 < run_count ? 1 + rand_r(&seed) % (2 * mean_length - 1) : mean_length;
        const int length = i % 2 ? 2 * mean_length - r.run_lengths[i - 1] : drawn;
        r.run_starts[i] = i * slot + rand_r(&seed) % (2 * mean_length);
        r.run_lengths[i] = length;
        r.runs[i] = (mps_range){r.run_starts[i], r.run_starts[i] + length};
        r.count += length;
    }
    return r;
}

void free_region(region *r)
{
    free(r->runs);
    free(r->run_starts);
    free(r->run_lengths);
}

size_t array_bytes(const region *r)
{
    return r->element_size * (size_t)r->extent[0] * (size_t)r->extent[1] * (size_t)r->extent[2];
}

size_t message_bytes(const region *r)
{
    return r->element_size * (size_t)r->count;
}

size_t offset_of_window(const region *r)
{
    const size_t row = (size_t)r->start[0] * (size_t)r->extent[1] + (size_t)r->start[1];
    return (row * (size_t)r->extent[2] + (size_t)r->start[2]) * r->element_size;
}

MPI_Datatype build_type(const region *r)
{
    MPI_Datatype type;
    if (r->runs)
        MPI_Type_indexed(r->run_count, r->run_lengths, r->run_starts, r->element, &type);
    else
        MPI_Type_create_subarray(3, r->extent, r->length, r->start, MPI_ORDER_C, r->element, &type);
    MPI_Type_commit(&type);
    return type;
}

ALWAYS_INLINE void move(char *spread, char *flat, size_t bytes, bool is_packing)
{
    memcpy(is_packing ? flat : spread, is_packing ? spread : flat, bytes);
}

ALWAYS_INLINE void move_window(const region *r, char *array, char *flat, size_t width,
                               bool is_packing)
{
    const size_t row_stride = (size_t)r->extent[2] * r->element_size;
    const size_t plane_stride = (size_t)r->extent[1] * row_stride;
    const size_t planes = (size_t)r->length[0];
    const size_t rows = (size_t)r->length[1];
    char *first = array + offset_of_window(r);
    for (size_t i = 0; i < planes; i++)
        for (size_t j = 0; j < rows; j++, flat += width)
            move(first + i * plane_stride + j * row_stride, flat, width, is_packing);
}

ALWAYS_INLINE void move_runs(const region *r, char *array, char *flat, size_t size, bool is_packing)
{
    const int *starts = r->run_starts;
    const int *lengths = r->run_lengths;
    for (int i = 0, n = r->run_count; i < n; i++) {
        const size_t bytes = (size_t)lengths[i] * size;
        move(array + (size_t)starts[i] * size, flat, bytes, is_packing);
        flat += bytes;
    }
}

/* A hand-written loop knows a narrow width at compile time, so each gets a loop of its own. */
ALWAYS_INLINE void move_region(const region *r, char *array, char *flat, bool is_packing)
{
    const size_t width = (size_t)r->length[2] * r->element_size;
    /* clang-format off */
    if (r->runs)          move_runs(r, array, flat, r->element_size, is_packing);
    else if (width == 1)  move_window(r, array, flat, 1, is_packing);
    else if (width == 3)  move_window(r, array, flat, 3, is_packing);
    else if (width == 4)  move_window(r, array, flat, 4, is_packing);
    else if (width == 8)  move_window(r, array, flat, 8, is_packing);
    else if (width == 12) move_window(r, array, flat, 12, is_packing);
    else if (width == 16) move_window(r, array, flat, 16, is_packing);
    else if (width == 24) move_window(r, array, flat, 24, is_packing);
    else if (width == 32) move_window(r, array, flat, 32, is_packing);
    else if (width == 48) move_window(r, array, flat, 48, is_packing);
    else if (width == 64) move_window(r, array, flat, 64, is_packing);
    else                  move_window(r, array, flat, width, is_packing);
    /* clang-format on */
}

void pack_by_hand(const region *r, const char *array, char *flat)
{
    move_region(r, (char *)array, flat, true);
}

void unpack_by_hand(const region *r, char *array, const char *flat)
{
    move_region(r, array, (char *)flat, false);
}
