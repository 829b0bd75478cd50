#include "region.h"

#include "race.h"

#include <stdlib.h>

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
    r.form = extent[0] == 1 ? MATRIX : BOX;
    r.width = (size_t)length[2] * element_size;
    r.row_stride = (size_t)extent[2] * element_size;
    r.plane_stride = (size_t)extent[1] * r.row_stride;
    r.offset = (size_t)start[0] * r.plane_stride + (size_t)start[1] * r.row_stride +
               (size_t)start[2] * element_size;
    choose_hand_loops(&r);
    return r;
}

static region without_runs_yet(region_form form, size_t element_size, int run_count, int slot)
{
    return (region){.form = form,
                    .element_size = element_size,
                    .element = type_of_size(element_size),
                    .extent = {run_count * slot, 1, 1},
                    .run_count = run_count,
                    .runs = allocate((size_t)run_count * sizeof(mps_range)),
                    .run_starts = allocate((size_t)run_count * sizeof(int)),
                    .run_lengths = allocate((size_t)run_count * sizeof(int))};
}

static void set_run(region *r, int i, int start, int length)
{
    r->run_starts[i] = start;
    r->run_lengths[i] = length;
    r->runs[i] = (mps_range){start, start + length};
}

region make_runs(size_t element_size, int run_count, int mean_length, unsigned seed)
{
    const int slot = 4 * mean_length;
    region r = without_runs_yet(RUNS, element_size, run_count, slot);
    for (int i = 0; i < run_count; i++) {
        /* Lengths come in pairs about the mean, so that the total is known. */
        const int drawn =
            i + 1 < run_count ? 1 + rand_r(&seed) % (2 * mean_length - 1) : mean_length;
        const int length = i % 2 ? 2 * mean_length - r.run_lengths[i - 1] : drawn;
        set_run(&r, i, i * slot + rand_r(&seed) % (2 * mean_length), length);
        r.count += length;
    }
    choose_hand_loops(&r);
    return r;
}

void shuffle_runs(region *r, unsigned seed)
{
    for (int i = 1; i < r->run_count; i++) {
        const int place = rand_r(&seed) % (i + 1);
        const int start = r->run_starts[i], length = r->run_lengths[i];
        set_run(r, i, r->run_starts[place], r->run_lengths[place]);
        set_run(r, place, start, length);
    }
}

region make_spaced_rows(region_form form, int rows, int width, int slot, bool is_shuffled,
                        unsigned seed)
{
    const int leeway = slot - width < LEEWAY ? slot - width : LEEWAY;
    region r = without_runs_yet(form, sizeof(double), rows, slot);
    for (int i = 0; i < rows; i++) {
        const int place = is_shuffled ? rand_r(&seed) % (i + 1) : i;
        set_run(&r, i, r.run_starts[place], width);
        set_run(&r, place, i * slot + rand_r(&seed) % leeway, width);
    }
    r.count = rows * width;
    r.width = (size_t)width * sizeof(double);
    for (int i = 0; i < 2 && form != INDEX; i++)
        r.tables[i] = allocate((size_t)rows * (form == PICKS ? 2 : 1) * sizeof(double *));
    r.picks = form == PICKS ? allocate((size_t)rows * sizeof(mps_range)) : NULL;
    for (ptrdiff_t i = 0; i < rows && r.picks; i++) {
        const ptrdiff_t row = 2 * i + rand_r(&seed) % 2;
        r.picks[i] = (mps_range){row, row + 1};
    }
    choose_hand_loops(&r);
    return r;
}

region make_listed_rows(region_form form, int rows, int width, bool is_shuffled, unsigned seed)
{
    const int slot = form == INDEX ? 2 * width + LEEWAY : TABLE_SLOT;
    return make_spaced_rows(form, rows, width, slot, is_shuffled, seed);
}

region make_field(int planes, int rows)
{
    region r = make_window(COMPONENTS * sizeof(double), (int[]){planes + 2, rows + 2, 12},
                           (int[]){1, 1, 1}, (int[]){planes, rows, GHOST_DEPTH});
    r.form = FIELD;
    r.element_size = r.width = sizeof(double);
    r.element = MPI_DOUBLE;
    choose_hand_loops(&r);
    return r;
}

void free_region(region *r)
{
    free(r->tables[0]);
    free(r->tables[1]);
    free(r->picks);
    free(r->runs);
    free(r->run_starts);
    free(r->run_lengths);
}

size_t array_bytes(const region *r)
{
    const size_t cell = r->element_size * (r->form == FIELD ? COMPONENTS : 1);
    return cell * (size_t)r->extent[0] * (size_t)r->extent[1] * (size_t)r->extent[2];
}

size_t message_bytes(const region *r)
{
    return r->element_size * (size_t)r->count;
}

MPI_Datatype build_type(const region *r)
{
    MPI_Datatype type;
    if (r->runs)
        MPI_Type_indexed(r->run_count, r->run_lengths, r->run_starts, r->element, &type);
    else if (r->form == FIELD)
        MPI_Type_create_subarray(4, (int[]){r->extent[0], r->extent[1], r->extent[2], COMPONENTS},
                                 (int[]){r->length[0], r->length[1], r->length[2], 1},
                                 (int[]){r->start[0], r->start[1], r->start[2], 0}, MPI_ORDER_C,
                                 r->element, &type);
    else
        MPI_Type_create_subarray(3, r->extent, r->length, r->start, MPI_ORDER_C, r->element, &type);
    MPI_Type_commit(&type);
    return type;
}
