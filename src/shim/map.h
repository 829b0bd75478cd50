/* A hash table from nonzero words to non-null pointers. A zeroed map is empty. */
#ifndef MPISLICE_SHIM_MAP_H
#define MPISLICE_SHIM_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map {
    struct map_entry {
        uintptr_t key;
        void *value;
    } * entries;
    size_t capacity, count;
};

/* Spreads a word's bits over the top of the result. */
static inline uint64_t scramble(uint64_t word)
{
    return word * UINT64_C(0x9e3779b97f4a7c15);
}

/* One nonzero key for two words. */
static inline uint64_t mix(uint64_t first, uint64_t second)
{
    uint64_t spread = scramble(first);
    return scramble((spread ^ spread >> 32) + second) | 1;
}

static inline size_t map_home(const struct map *map, uintptr_t key)
{
    return (scramble(key) >> 32) & (map->capacity - 1);
}

/* The entry that holds `key`, or the empty one where it would go. */
static inline struct map_entry *map_probe(const struct map *map, uintptr_t key)
{
    size_t at = map_home(map, key);
    while (map->entries[at].key != key && map->entries[at].key != 0)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static inline void *map_get(const struct map *map, uintptr_t key)
{
    return map->count ? map_probe(map, key)->value : NULL;
}

void map_put(struct map *map, uintptr_t key, void *value);
void map_remove(struct map *map, uintptr_t key);
void map_clear(struct map *map);

/* The recent members of a set of keys from `mix`, in constant space. */
enum { MEMO_BITS = 12 };

struct memo {
    uint64_t keys[1 << MEMO_BITS];
};

static inline bool memo_has(const struct memo *memo, uint64_t key)
{
    return memo->keys[key >> (64 - MEMO_BITS)] == key;
}

static inline void memo_add(struct memo *memo, uint64_t key)
{
    memo->keys[key >> (64 - MEMO_BITS)] = key;
}

/* A map of MPI handles that remembers the most recently freed ones. */
enum { FREED_HANDLES_KEPT = 1024 };

struct handle_map {
    struct map map;
    uintptr_t freed[FREED_HANDLES_KEPT];
    size_t next_freed;
};

extern char freed_handle_mark;
#define FREED_HANDLE ((void *)&freed_handle_mark)

/* Gives `handle` the value FREED_HANDLE. */
void handle_map_bury(struct handle_map *handles, uintptr_t handle);

#endif
