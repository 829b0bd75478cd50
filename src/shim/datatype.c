/* The datatype handles that the program holds. Each is decoded at its first use. */
#include "shim/datatype.h"

#include "shim/blind_spots.h"
#include "shim/datatype_decode.h"
#include "shim/lifecycle.h"
#include "shim/map.h"
#include "shim/memory.h"

/* A handle's value is its description, FREED_HANDLE or UNCOMMITTED. */
static struct handle_map datatypes;
static char uncommitted_mark;
#define UNCOMMITTED ((void *)&uncommitted_mark)

static bool is_description(const void *value)
{
    return value && value != FREED_HANDLE && value != UNCOMMITTED;
}

void datatype_destroy(struct datatype *type)
{
    for (size_t i = 0; i < type->block_count; i++)
        datatype_release(type->blocks[i].type);
    free(type->blocks);
    free(type->signature);
    free(type);
}

static void forget(MPI_Datatype handle)
{
    struct datatype *known = map_get(&datatypes.map, (uintptr_t)handle);
    map_remove(&datatypes.map, (uintptr_t)handle);
    if (is_description(known))
        datatype_release(known);
}

/* An attribute's callback, which tells of a free that no wrapper saw. */
static int on_delete(MPI_Datatype handle, int key, void *serial, void *unused)
{
    (void)key, (void)unused;
    shim_lock();
    const struct datatype *known = map_get(&datatypes.map, (uintptr_t)handle);
    if (is_description(known) && known->serial == (uintptr_t)serial)
        forget(handle);
    shim_unlock();
    return MPI_SUCCESS;
}

static struct datatype *adopt(MPI_Datatype handle)
{
    static int key = MPI_KEYVAL_INVALID;
    struct datatype *type = datatype_decode(handle);
    if (!type)
        return NULL;
    if (!datatype_is_permanent(handle)) {
        if (key == MPI_KEYVAL_INVALID)
            PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, on_delete, &key, NULL);
        PMPI_Type_set_attr(handle, key, (void *)(uintptr_t)type->serial);
    }
    map_put(&datatypes.map, (uintptr_t)handle, type);
    return type;
}

enum handle_state datatype_state(MPI_Datatype handle)
{
    if (!handle || handle == MPI_DATATYPE_NULL)
        return HANDLE_NULL;
    const void *value = map_get(&datatypes.map, (uintptr_t)handle);
    if (value == UNCOMMITTED)
        return HANDLE_UNCOMMITTED;
    return value == FREED_HANDLE && !may_miss(BLIND_TO_DATATYPES) ? HANDLE_FREED : HANDLE_VALID;
}

struct datatype *datatype_find(MPI_Datatype handle, enum handle_state *state)
{
    struct datatype *known = map_get(&datatypes.map, (uintptr_t)handle);
    if (is_description(known))
        return known;
    *state = datatype_state(handle);
    if (*state != HANDLE_VALID && !(*state == HANDLE_UNCOMMITTED && may_miss(BLIND_TO_DATATYPES)))
        return NULL;
    *state = HANDLE_NULL; /* if MPI does not know it either */
    return adopt(handle);
}

void datatype_made(MPI_Datatype handle, bool is_committed)
{
    forget(handle);
    if (!is_committed)
        map_put(&datatypes.map, (uintptr_t)handle, UNCOMMITTED);
}

void datatype_committed(MPI_Datatype handle)
{
    if (!is_description(map_get(&datatypes.map, (uintptr_t)handle)))
        forget(handle);
}

void datatype_freed(MPI_Datatype handle)
{
    forget(handle);
    handle_map_bury(&datatypes, (uintptr_t)handle);
}
