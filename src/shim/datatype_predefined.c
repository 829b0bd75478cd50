/* MPI's own datatypes. */
#include "shim/datatype_decode.h"
#include "shim/map.h"
#include "shim/memory.h"

#include <stdio.h>

static const struct {
    MPI_Datatype handle;
    const char *name;
    enum basic_class class;
} basics[] = {
/* clang-format off */
#define T(name, class) {MPI_##name, "MPI_" #name, BASIC_##class}
    T(BYTE, BYTE), T(PACKED, PACKED),
    T(CHAR, CHARACTER), T(SIGNED_CHAR, CHARACTER), T(UNSIGNED_CHAR, CHARACTER),
    T(INT8_T, CHARACTER), T(UINT8_T, CHARACTER), T(CHARACTER, CHARACTER),
    T(SHORT, SIGNED), T(INT, SIGNED), T(LONG, SIGNED), T(LONG_LONG, SIGNED), T(WCHAR, SIGNED),
    T(INT16_T, SIGNED), T(INT32_T, SIGNED), T(INT64_T, SIGNED), T(INTEGER, SIGNED),
    T(AINT, SIGNED), T(OFFSET, SIGNED), T(COUNT, SIGNED),
    T(UNSIGNED_SHORT, UNSIGNED), T(UNSIGNED, UNSIGNED), T(UNSIGNED_LONG, UNSIGNED),
    T(UNSIGNED_LONG_LONG, UNSIGNED),
    T(UINT16_T, UNSIGNED), T(UINT32_T, UNSIGNED), T(UINT64_T, UNSIGNED),
    T(C_BOOL, BOOLEAN), T(CXX_BOOL, BOOLEAN), T(LOGICAL, BOOLEAN),
    T(FLOAT, REAL), T(DOUBLE, REAL), T(LONG_DOUBLE, REAL), T(REAL, REAL), T(DOUBLE_PRECISION, REAL),
    T(C_FLOAT_COMPLEX, COMPLEX), T(C_DOUBLE_COMPLEX, COMPLEX), T(C_LONG_DOUBLE_COMPLEX, COMPLEX),
    T(CXX_FLOAT_COMPLEX, COMPLEX), T(CXX_DOUBLE_COMPLEX, COMPLEX),
    T(CXX_LONG_DOUBLE_COMPLEX, COMPLEX), T(COMPLEX, COMPLEX), T(DOUBLE_COMPLEX, COMPLEX),
#undef T
    /* clang-format on */
};

static const struct {
    MPI_Datatype handle, first, second;
} pairs[] = {
    {MPI_FLOAT_INT, MPI_FLOAT, MPI_INT},
    {MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT},
    {MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT},
    {MPI_SHORT_INT, MPI_SHORT, MPI_INT},
    {MPI_LONG_INT, MPI_LONG, MPI_INT},
    {MPI_2INT, MPI_INT, MPI_INT},
    {MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER},
    {MPI_2REAL, MPI_REAL, MPI_REAL},
    {MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION},
};

static bool add_pair(struct datatype *type, MPI_Datatype handle)
{
    for (size_t i = 0; i < LENGTH(pairs); i++) {
        if (pairs[i].handle != handle)
            continue;
        struct datatype *first = datatype_predefined(pairs[i].first);
        struct datatype *second = datatype_predefined(pairs[i].second);
        int64_t offset = first->size > second->size ? first->size : second->size;
        datatype_add(type, (struct type_block){0, 1, 0, first});
        datatype_add(type, (struct type_block){offset, 1, 0, second});
        datatype_release(first);
        datatype_release(second);
        return true;
    }
    return false;
}

static void make_basic(struct datatype *type, MPI_Datatype handle)
{
    int size = 0;
    PMPI_Type_size(handle, &size);
    if (size == 0) /* MPI_LB and MPI_UB */
        return;
    struct basic_type *basic = allocate(1, sizeof *basic);
    *basic = (struct basic_type){type->name, BASIC_OTHER, size};
    for (size_t i = 0; i < LENGTH(basics) && basic->class == BASIC_OTHER; i++) {
        if (basics[i].handle == handle) {
            basic->class = basics[i].class;
            snprintf(type->name, sizeof type->name, "%s", basics[i].name);
        }
    }
    type->uniform = basic;
    type->size = type->true_hi = size;
}

struct datatype *datatype_predefined(MPI_Datatype handle)
{
    static struct map known;
    struct datatype *type = map_get(&known, (uintptr_t)handle);
    if (!type) {
        char name[MPI_MAX_OBJECT_NAME] = "";
        int length;
        MPI_Aint lower_bound, extent;
        PMPI_Type_get_name(handle, name, &length);
        PMPI_Type_get_extent(handle, &lower_bound, &extent);
        type = datatype_new();
        type->is_predefined = true;
        snprintf(type->name, sizeof type->name, "%.63s", name);
        if (!add_pair(type, handle))
            make_basic(type, handle);
        map_put(&known, (uintptr_t)handle, datatype_finish(type, extent));
    }
    datatype_retain(type);
    return type;
}
