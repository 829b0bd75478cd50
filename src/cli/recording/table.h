/* A hash table from two words to a pointer. All zero is an empty one. */
#ifndef MPISLICE_CLI_RECORDING_TABLE_H
#define MPISLICE_CLI_RECORDING_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct key {
    uint64_t high, low;
};

struct table {
    struct table_slot {
        struct key key;
        void *value; /* NULL in an empty slot */
    } * slots;
    size_t capacity, count;
};

static inline uint64_t two_halves(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline bool is_same_key(struct key a, struct key b)
{
    return a.high == b.high && a.low == b.low;
}

/* A key that stands for these bytes. */
struct key key_of_bytes(const void *bytes, size_t size);

void *table_find(const struct table *table, struct key key);
void table_put(struct table *table, struct key key, void *value);

/* Returns what was there, or NULL. */
void *table_remove(struct table *table, struct key key);

/* Counts a key, in a table that is used for nothing else. Returns its count before. */
size_t table_count_up(struct table *table, struct key key);

/* The next value from `*position` on, which starts at 0; NULL at the end. */
void *table_next(const struct table *table, size_t *position);

void table_free(struct table *table);
void table_free_with_values(struct table *table);

#endif
