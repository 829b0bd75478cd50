#include "specimen.h"

#include "mpi_suite.h"

enum { MARGIN = 64, UNTOUCHED = 0xa5 };

static uint64_t scramble(uint64_t x)
{
    x = (x ^ x >> 32) * UINT64_C(0xd6e8feb86659fd93);
    x = (x ^ x >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return x ^ x >> 32;
}

size_t roll(dice *d, size_t n)
{
    return scramble(d->state += UINT64_C(0x9e3779b97f4a7c15)) % n;
}

static ptrdiff_t up_to(dice *d, ptrdiff_t most)
{
    return (ptrdiff_t)roll(d, (size_t)most + 1);
}

static int free_datatype(MPI_Comm comm, int key, void *datatype, void *state)
{
    (void)comm, (void)key, (void)state;
    return MPI_Type_free(datatype);
}

/* Structs of three ints, of which the datatype sends the first `members`. */
static element_kind struct_element(int members)
{
    static MPI_Datatype made[4];
    static bool is_made[4];
    if (!is_made[members]) {
        MPI_Datatype tight;
        int key;
        MPI_Type_contiguous(members, MPI_INT, &tight);
        MPI_Type_create_resized(tight, 0, 3 * sizeof(int), &made[members]);
        MPI_Type_commit(&made[members]);
        MPI_Type_free(&tight);
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_datatype, &key, NULL);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, &made[members]);
        is_made[members] = true;
    }
    return (element_kind){MPS_STRUCT, 3 * sizeof(int), members * sizeof(int), made[members]};
}

element_kind unsigned_element(void)
{
    return (element_kind){MPS_UNSIGNED, sizeof(unsigned), sizeof(unsigned), MPI_UNSIGNED};
}

element_kind random_element(dice *d)
{
    const element_kind kinds[] = {{MPS_UNSIGNED_CHAR, 1, 1, MPI_UNSIGNED_CHAR},
                                  {MPS_SHORT, 2, 2, MPI_SHORT},
                                  unsigned_element(),
                                  {MPS_DOUBLE, 8, 8, MPI_DOUBLE},
                                  {MPS_DOUBLE_COMPLEX, 16, 16, MPI_C_DOUBLE_COMPLEX},
                                  struct_element(3),
                                  struct_element(2)};
    return kinds[roll(d, LENGTH(kinds))];
}

size_t count_of_shape(shape s)
{
    return (size_t)(s.length[0] * s.length[1] * s.length[2] * s.length[3]);
}

shape random_shape(dice *d)
{
    shape s = {1 + (int)roll(d, MPS_MAX_DIMS), {1, 1, 1, 1}};
    for (int i = 0; i < s.dims; i++)
        s.length[i] = roll(d, 30) ? 1 + up_to(d, s.dims > 2 ? 3 : 8) : 0;
    if (roll(d, 4) == 0)
        s.length[roll(d, (size_t)s.dims)] *= 1 + up_to(d, s.dims == 1 ? 2000 : 150);
    return s;
}

shape shape_with_count(dice *d, size_t count)
{
    shape s = {1 + (int)roll(d, MPS_MAX_DIMS), {1, 1, 1, 1}};
    for (size_t factor = 2; factor < 12; factor++)
        for (; count > 0 && count % factor == 0; count /= factor)
            s.length[roll(d, (size_t)s.dims)] *= (ptrdiff_t)factor;
    s.length[roll(d, (size_t)s.dims)] *= (ptrdiff_t)count;
    return s;
}

void shuffle(dice *d, void *items, size_t n, size_t size)
{
    unsigned char held[sizeof(mps_range)];
    for (unsigned char *bytes = items; n > 1; n--) {
        unsigned char *chosen = bytes + roll(d, n) * size;
        memcpy(held, chosen, size);
        memmove(chosen, bytes + (n - 1) * size, size);
        memcpy(bytes + (n - 1) * size, held, size);
    }
}

/* Cuts `rows` into runs, some empty and some adjacent. Returns the rows that they spread over. */
static ptrdiff_t make_runs(dice *d, ptrdiff_t rows, mps_range *runs, size_t *n)
{
    const ptrdiff_t longest = roll(d, 2) ? 3 : rows;
    ptrdiff_t next = 0;
    for (*n = 0; rows > 0; ++*n) {
        const bool is_empty = *n > 0 && runs[*n - 1].hi > runs[*n - 1].lo && roll(d, 8) == 0;
        const ptrdiff_t length = is_empty ? 0 : 1 + up_to(d, (longest < rows ? longest : rows) - 1);
        next += up_to(d, 1);
        runs[*n] = (mps_range){next, next + length};
        next += length;
        rows -= length;
    }
    if (roll(d, 2))
        shuffle(d, runs, *n, sizeof *runs);
    return next;
}

static void find_elements(specimen *s, shape selected, const ptrdiff_t *extent,
                          const ptrdiff_t *start, size_t run_count)
{
    size_t next = 0;
    s->at = calloc(s->count + 1, sizeof *s->at);
    for (size_t run = 0; run < run_count; run++)
        for (ptrdiff_t i = s->runs[run].lo; i < s->runs[run].hi; i++)
            for (ptrdiff_t j = start[1]; j < start[1] + selected.length[1]; j++)
                for (ptrdiff_t k = start[2]; k < start[2] + selected.length[2]; k++)
                    for (ptrdiff_t l = start[3]; l < start[3] + selected.length[3]; l++)
                        s->at[next++] = s->table[start[0] + i] +
                                        ((j * extent[2] + k) * extent[3] + l) * s->kind.size;
    assert_int_equal(next, s->count);
}

static void make_rows(dice *d, specimen *s, const ptrdiff_t *extent, bool is_table)
{
    const size_t rows = (size_t)extent[0];
    const size_t gap = is_table ? roll(d, 2) : 0;
    const size_t row_bytes = ((size_t)(extent[1] * extent[2] * extent[3]) + gap) * s->kind.size;
    s->bytes = MARGIN + rows * row_bytes + MARGIN;
    s->memory = memset(malloc(s->bytes), UNTOUCHED, s->bytes);
    s->expected = memset(malloc(s->bytes), UNTOUCHED, s->bytes);
    s->table = calloc(rows + 1, sizeof *s->table);
    for (size_t i = 0; i < rows; i++)
        s->table[i] = s->memory + MARGIN + i * row_bytes;
    if (is_table && roll(d, 2))
        shuffle(d, s->table, rows, sizeof *s->table);
}

specimen make_specimen(dice *d, element_kind kind, shape selected)
{
    specimen s = {.kind = kind, .count = count_of_shape(selected)};
    const bool has_runs = roll(d, 3) == 0;
    const bool is_table = roll(d, 4) == 0;
    ptrdiff_t window[MPS_MAX_DIMS], start[MPS_MAX_DIMS], extent[MPS_MAX_DIMS];
    size_t run_count = 1;
    memcpy(window, selected.length, sizeof window);
    s.runs = calloc(2 * (size_t)window[0] + 1, sizeof *s.runs);
    s.runs[0].hi = window[0];
    if (has_runs)
        window[0] = make_runs(d, window[0], s.runs, &run_count);
    for (int i = 0; i < MPS_MAX_DIMS; i++) {
        const ptrdiff_t padding = i < selected.dims && roll(d, 2) ? 2 : 0;
        start[i] = up_to(d, padding);
        extent[i] = start[i] + window[i] + up_to(d, padding);
    }
    make_rows(d, &s, extent, is_table);
    find_elements(&s, selected, extent, start, run_count);

    s.slice = mps_describe(is_table ? (void *)s.table : s.memory + MARGIN, "specimen", kind.element,
                           kind.size, is_table ? MPS_ROW_TABLE : 0, selected.dims, extent,
                           MPS_UNKNOWN_ROOM);
    if (kind.element == MPS_STRUCT)
        s.slice = mps_typed(s.slice, kind.datatype);
    for (int i = 0; i < selected.dims; i++) {
        /* In two steps, since a slice of a slice counts from that slice. */
        const ptrdiff_t first = up_to(d, start[i]);
        s.slice = mps_dim(s.slice, i, first, extent[i]);
        s.slice = mps_dim(s.slice, i, start[i] - first, start[i] - first + window[i]);
        if (i == 0 && has_runs)
            s.slice = mps_runs(s.slice, s.runs, run_count);
    }
    assert_int_equal(mps_count(s.slice), s.count);
    return s;
}

void write_value(void *to, element_kind kind, uint64_t message, size_t index)
{
    const uint64_t value[] = {scramble(message << 32 ^ index), scramble(~message << 32 ^ index)};
    memcpy(to, value, kind.sent_bytes);
}

void *make_message(element_kind kind, uint64_t message, size_t count)
{
    unsigned char *flat = calloc(count + 1, kind.size);
    for (size_t i = 0; i < count; i++)
        write_value(flat + i * kind.size, kind, message, i);
    return flat;
}

void assert_message(const void *flat, element_kind kind, uint64_t message, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t value[2];
        write_value(value, kind, message, i);
        if (memcmp((const char *)flat + i * kind.size, value, kind.sent_bytes) != 0)
            fail_msg("element %zu of %zu in message %ju differs", i, count, (uintmax_t)message);
    }
}

void *expected_at(specimen *s, size_t index)
{
    return s->expected + (s->at[index] - s->memory);
}

void expect_message(specimen *s, uint64_t message, size_t count)
{
    for (size_t i = 0; i < count; i++)
        write_value(expected_at(s, i), s->kind, message, i);
}

void fill_specimen(specimen *s, uint64_t message)
{
    /* Omitted members get other bytes than a receiver has, so that copying them shows. */
    for (size_t i = 0; i < s->count; i++) {
        write_value(memset(s->at[i], 0x3c, s->kind.size), s->kind, message, i);
        memcpy(expected_at(s, i), s->at[i], s->kind.size);
    }
}

void verify_specimen(specimen *s)
{
    if (memcmp(s->memory, s->expected, s->bytes) != 0)
        fail_msg("rank %d: an array with %zu selected elements of %zu bytes is not as expected",
                 rank, s->count, s->kind.size);
    free(s->at);
    free(s->memory);
    free(s->expected);
    free(s->runs);
    free(s->table);
}
