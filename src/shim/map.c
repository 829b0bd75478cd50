#include "shim/map.h"

#include "shim/memory.h"

enum { FIRST_CAPACITY = 4 };

char freed_handle_mark;

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    map->entries = allocate(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *map_probe(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void map_put(struct map *map, uintptr_t key, void *value)
{
    if (2 * (map->count + 1) > map->capacity)
        grow(map);
    struct map_entry *entry = map_probe(map, key);
    map->count += entry->key == 0;
    *entry = (struct map_entry){key, value};
}

void map_remove(struct map *map, uintptr_t key)
{
    if (!map_get(map, key))
        return;
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(map_probe(map, key) - map->entries);
    /* Later entries move back, so that no probe stops short at the hole. */
    for (size_t at = (hole + 1) & mask; map->entries[at].key; at = (at + 1) & mask) {
        size_t displacement = (at - map_home(map, map->entries[at].key)) & mask;
        if (displacement >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole] = (struct map_entry){0};
    map->count--;
}

void map_clear(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

void handle_map_bury(struct handle_map *handles, uintptr_t handle)
{
    uintptr_t *oldest = &handles->freed[handles->next_freed++ % FREED_HANDLES_KEPT];
    if (map_get(&handles->map, *oldest) == FREED_HANDLE)
        map_remove(&handles->map, *oldest);
    *oldest = handle;
    map_put(&handles->map, handle, FREED_HANDLE);
}
