#include "drawn_shapes.h"

#include "race.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Each doubling is as likely as any other. */
static int draw_between(unsigned *seed, int least, int most)
{
    return (int)(least * pow((most + 1.0) / least, rand_r(seed) / (RAND_MAX + 1.0)));
}

/* Programs favour powers of two, which caches do not. */
static int draw_extent(unsigned *seed, int least, int most)
{
    const int extent = draw_between(seed, least, most);
    return rand_r(seed) % 3 ? extent : 1 << (int)ceil(log2(extent));
}

/* Leaves room for two or more among `count` elements. */
static int draw_stretch(unsigned *seed, int count)
{
    return draw_between(seed, 1, count < 1024 ? count / 2 : 512);
}

static int draw_start(unsigned *seed, int extent, int length)
{
    return rand_r(seed) % (extent - length + 1);
}

static region draw_block(unsigned *seed, size_t size, int count, char name[LONGEST_NAME])
{
    const int width = draw_stretch(seed, count);
    const int rows = (count + width - 1) / width;
    const int columns = draw_extent(seed, width + 1, 4096);
    const int start = draw_start(seed, columns, width);
    snprintf(name, LONGEST_NAME, "%d columns of %d from %d", width, columns, start);
    return make_window(size, (int[]){1, rows, columns}, (int[]){0, 0, start},
                       (int[]){1, rows, width});
}

static region draw_box(unsigned *seed, size_t size, int count, char name[LONGEST_NAME])
{
    int length[3], extent[3], start[3] = {0};
    length[2] = draw_between(seed, 1, (int)sqrt(count));
    length[1] = draw_between(seed, 1, count / length[2] < 512 ? count / length[2] / 2 : 256);
    length[0] = extent[0] = (count + length[1] * length[2] - 1) / (length[1] * length[2]);
    for (int d = 1; d < 3; d++) {
        extent[d] = draw_extent(seed, length[d] + 1, length[d] + 256);
        start[d] = draw_start(seed, extent[d], length[d]);
    }
    snprintf(name, LONGEST_NAME, "%dx%d of planes of %dx%d from %d", length[1], length[2],
             extent[1], extent[2], start[2]);
    return make_window(size, extent, start, length);
}

static region draw_runs(unsigned *seed, size_t size, int count, char name[LONGEST_NAME])
{
    const int length = draw_stretch(seed, count);
    snprintf(name, LONGEST_NAME, "runs of about %d", length);
    return make_runs(size, (count + length - 1) / length, length, *seed);
}

region draw_shape(unsigned *seed, int least_bytes, int most_bytes, char name[LONGEST_NAME])
{
    static const size_t sizes[] = {8, 8, 8, 4, 4, 1, 16};
    static __typeof__(draw_block) *const forms[] = {draw_block, draw_block, draw_box, draw_runs};
    const size_t size = sizes[(size_t)rand_r(seed) % LENGTH_OF(sizes)];
    const int count = draw_between(seed, least_bytes, most_bytes) / (int)size;
    return forms[(size_t)rand_r(seed) % LENGTH_OF(forms)](seed, size, count, name);
}

static region draw_rows(unsigned *seed, region_form form, int count, char name[LONGEST_NAME])
{
    const int most = form == TABLE ? TABLE_COLUMNS : 64;
    const int width = draw_between(seed, 1, count / 4 < most ? count / 4 : most);
    const int slot = form == TABLE ? TABLE_SLOT : width + 1 + draw_between(seed, 1, 8 * width);
    const bool is_shuffled = rand_r(seed) % 2;
    snprintf(name, LONGEST_NAME, "%s, %d of each %d%s", form == TABLE ? "table" : "index", width,
             slot, is_shuffled ? ", shuffled" : "");
    return make_spaced_rows(form, count / width, width, slot, is_shuffled, *seed);
}

region draw_list(unsigned *seed, int least_bytes, int most_bytes, char name[LONGEST_NAME])
{
    const int count = draw_between(seed, least_bytes, most_bytes) / (int)sizeof(double);
    const int kind = rand_r(seed) % 4;
    if (kind > 0)
        return draw_rows(seed, kind == 1 ? TABLE : INDEX, count, name);
    const int length = draw_stretch(seed, count);
    snprintf(name, LONGEST_NAME, "index, runs of about %d, shuffled", length);
    region r = make_runs(sizeof(double), (count + length - 1) / length, length, *seed);
    shuffle_runs(&r, *seed);
    return r;
}
