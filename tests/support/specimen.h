/* Random slices for property tests. Each knows the address of every element that it selects, by a
 * naive index loop that shares no code with the library. */
#ifndef MPISLICE_TESTS_SPECIMEN_H
#define MPISLICE_TESTS_SPECIMEN_H

#include <mpislice/mpislice.h>

typedef struct {
    uint64_t state;
} dice;

/* From 0 to n - 1. */
size_t roll(dice *d, size_t n);

/* For items no larger than an mps_range. */
void shuffle(dice *d, void *items, size_t n, size_t size);

typedef struct {
    mps_element element;
    size_t size;
    size_t sent_bytes; /* the leading bytes that the datatype covers */
    MPI_Datatype datatype;
} element_kind;

element_kind random_element(dice *d);
element_kind unsigned_element(void);

typedef struct {
    int dims;
    ptrdiff_t length[MPS_MAX_DIMS]; /* 1 beyond `dims` */
} shape;

size_t count_of_shape(shape s);

/* Mostly small, now and then large enough for every way of travelling. */
shape random_shape(dice *d);

shape shape_with_count(dice *d, size_t count);

typedef struct {
    mps_slice slice;
    element_kind kind;
    size_t count;
    unsigned char **at; /* each selected element, in row-major order */
    unsigned char *memory, *expected;
    size_t bytes;
    mps_range *runs;
    unsigned char **table;
} specimen;

/* A selection of this shape from a larger array: a window, runs, row pointers, or all three. */
specimen make_specimen(dice *d, element_kind kind, shape selected);

/* Element `index` of message `message` is the same on every rank. */
void write_value(void *to, element_kind kind, uint64_t message, size_t index);

/* A flat message, to be freed. */
void *make_message(element_kind kind, uint64_t message, size_t count);
void assert_message(const void *flat, element_kind kind, uint64_t message, size_t count);

void fill_specimen(specimen *s, uint64_t message);

/* Where to write what the element at `index` should become. */
void *expected_at(specimen *s, size_t index);

/* Expects the first `count` elements to become those of a message. */
void expect_message(specimen *s, uint64_t message, size_t count);

/* Asserts that every byte of the array is as expected, selected or not, and frees it. */
void verify_specimen(specimen *s);

#endif
