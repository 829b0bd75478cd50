#include "cli/recording/table.h"

#include "cli/memory.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct key key_of_bytes(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (struct key){hash.high64, hash.low64};
}

static size_t home_of(const struct table *table, struct key key)
{
    return XXH3_64bits(&key, sizeof key) & (table->capacity - 1);
}

/* The key's slot, or the empty one where it would go. */
static struct table_slot *slot_for(const struct table *table, struct key key)
{
    for (size_t i = home_of(table, key);; i = (i + 1) & (table->capacity - 1)) {
        struct table_slot *slot = &table->slots[i];
        if (!slot->value || is_same_key(slot->key, key))
            return slot;
    }
}

void *table_find(const struct table *table, struct key key)
{
    return table->count > 0 ? slot_for(table, key)->value : NULL;
}

static void grow(struct table *table)
{
    struct table old = *table;
    table->capacity = old.capacity > 0 ? 2 * old.capacity : 16;
    table->slots = allocated(calloc(table->capacity, sizeof *table->slots));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *slot_for(table, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void table_put(struct table *table, struct key key, void *value)
{
    if (4 * table->count >= 3 * table->capacity)
        grow(table);
    struct table_slot *slot = slot_for(table, key);
    table->count += !slot->value;
    *slot = (struct table_slot){key, value};
}

void *table_remove(struct table *table, struct key key)
{
    struct table_slot *slot = table->count > 0 ? slot_for(table, key) : NULL;
    if (!slot || !slot->value)
        return NULL;
    void *value = slot->value;
    /* Later entries that were pushed past the hole move back into it. */
    size_t mask = table->capacity - 1, hole = (size_t)(slot - table->slots);
    for (size_t i = (hole + 1) & mask; table->slots[i].value; i = (i + 1) & mask) {
        if (((i - home_of(table, table->slots[i].key)) & mask) >= ((i - hole) & mask)) {
            table->slots[hole] = table->slots[i];
            hole = i;
        }
    }
    table->slots[hole].value = NULL;
    table->count--;
    return value;
}

size_t table_count_up(struct table *table, struct key key)
{
    uintptr_t before = (uintptr_t)table_find(table, key);
    table_put(table, key, (void *)(before + 1));
    return before;
}

void *table_next(const struct table *table, size_t *position)
{
    while (*position < table->capacity)
        if (table->slots[(*position)++].value)
            return table->slots[*position - 1].value;
    return NULL;
}

void table_free(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}

void table_free_with_values(struct table *table)
{
    void *value;
    for (size_t i = 0; (value = table_next(table, &i));)
        free(value);
    table_free(table);
}
