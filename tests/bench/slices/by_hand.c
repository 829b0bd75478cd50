/* Packing by hand. Such a loop knows its dimensions, its element and a narrow width when it is
 * compiled, so each has a function of its own. */
#include "region.h"

#include <string.h>

MPS_INLINE void move(char *spread, char *flat, size_t bytes, bool is_packing)
{
    memcpy(is_packing ? flat : spread, is_packing ? spread : flat, bytes);
}

/* A `known_width` of 0 stands for any. */
MPS_INLINE void move_window(const region *r, char *array, char *flat, size_t planes,
                            size_t known_width, bool is_packing)
{
    const size_t width = known_width ? known_width : r->width;
    const size_t rows = (size_t)r->length[1];
    const size_t row_stride = r->row_stride, plane_stride = r->plane_stride;
    char *first = array + r->offset;
    for (size_t i = 0; i < planes; i++)
        for (size_t j = 0; j < rows; j++, flat += width)
            move(first + i * plane_stride + j * row_stride, flat, width, is_packing);
}

MPS_INLINE void move_runs(const region *r, char *array, char *flat, size_t size, bool is_packing)
{
    const int *starts = r->run_starts;
    const int *lengths = r->run_lengths;
    for (int i = 0, n = r->run_count; i < n; i++) {
        const size_t bytes = (size_t)lengths[i] * size;
        move(array + (size_t)starts[i] * size, flat, bytes, is_packing);
        flat += bytes;
    }
}

MPS_INLINE void move_listed_rows(const region *r, char *array, char *flat, size_t known_width,
                                 bool is_packing)
{
    const size_t width = known_width ? known_width : r->width;
    const int *starts = r->run_starts;
    for (int i = 0, n = r->run_count; i < n; i++, flat += width)
        move(array + (size_t)starts[i] * sizeof(double), flat, width, is_packing);
}

MPS_INLINE void move_field(const region *r, char *array, char *flat, bool is_packing)
{
    const size_t planes = (size_t)r->length[0], rows = (size_t)r->length[1];
    const size_t row_stride = r->row_stride, plane_stride = r->plane_stride;
    char *first = array + r->offset;
    for (size_t i = 0; i < planes; i++)
        for (size_t j = 0; j < rows; j++)
            for (size_t k = 0; k < GHOST_DEPTH; k++, flat += sizeof(double))
                move(first + i * plane_stride + j * row_stride + k * COMPONENTS * sizeof(double),
                     flat, sizeof(double), is_packing);
}

MPS_INLINE void move_region(const region *r, char *array, char *flat, region_form form,
                            size_t bytes, bool is_packing)
{
    if (form == RUNS)
        move_runs(r, array, flat, bytes, is_packing);
    else if (form == INDEX)
        move_listed_rows(r, array, flat, bytes, is_packing);
    else if (form == FIELD)
        move_field(r, array, flat, is_packing);
    else
        move_window(r, array, flat, form == BOX ? (size_t)r->length[0] : 1, bytes, is_packing);
}

/* clang-format off */
#define EACH_WIDTH(X, F) \
    X(F, 1) X(F, 3) X(F, 4) X(F, 8) X(F, 12) X(F, 16) X(F, 24) X(F, 32) X(F, 48) X(F, 64) X(F, 0)
#define EACH_LOOP(X) \
    X(RUNS, 1) X(RUNS, 4) X(RUNS, 8) X(RUNS, 16) EACH_WIDTH(X, MATRIX) EACH_WIDTH(X, BOX) \
    X(INDEX, 40) X(INDEX, 56) EACH_WIDTH(X, INDEX) X(FIELD, 8)
/* clang-format on */

#define DEFINE_LOOPS(form, bytes)                                                                  \
    static void pack_##form##_##bytes(const region *r, char *array, char *flat)                    \
    {                                                                                              \
        move_region(r, array, flat, form, bytes, true);                                            \
    }                                                                                              \
    static void unpack_##form##_##bytes(const region *r, char *array, char *flat)                  \
    {                                                                                              \
        move_region(r, array, flat, form, bytes, false);                                           \
    }
EACH_LOOP(DEFINE_LOOPS)

#define LIST_LOOPS(form, bytes) {form, bytes, pack_##form##_##bytes, unpack_##form##_##bytes},

void choose_hand_loops(region *r)
{
    static const struct {
        region_form form;
        size_t bytes;
        hand_loop *pack, *unpack;
    } loops[] = {EACH_LOOP(LIST_LOOPS)};
    const size_t bytes = r->form == RUNS ? r->element_size : r->width;
    const region_form form = r->form == TABLE || r->form == PICKS ? INDEX : r->form;
    size_t i = 0;
    while (loops[i].form != form || (loops[i].bytes && loops[i].bytes != bytes))
        i++;
    r->pack = loops[i].pack;
    r->unpack = loops[i].unpack;
}
