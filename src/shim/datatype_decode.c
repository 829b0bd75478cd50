#include "shim/datatype_decode.h"

#include "shim/memory.h"

#include <stdio.h>

/* The arguments of a datatype's constructor, laid out as MPI_Type_get_contents specifies. */
struct recipe {
    int combiner;
    int int_count, address_count, type_count;
    bool has_large_counts;
    int *ints;
    MPI_Aint *addresses;
    struct datatype **types;
};

static bool read_envelope(MPI_Datatype handle, struct recipe *recipe)
{
#if MPI_VERSION >= 4
    MPI_Count ints, addresses, large_counts, types;
    if (PMPI_Type_get_envelope_c(handle, &ints, &addresses, &large_counts, &types,
                                 &recipe->combiner) != MPI_SUCCESS)
        return false;
    recipe->has_large_counts = large_counts > 0;
    if (recipe->has_large_counts)
        return true;
#endif
    return PMPI_Type_get_envelope(handle, &recipe->int_count, &recipe->address_count,
                                  &recipe->type_count, &recipe->combiner) == MPI_SUCCESS;
}

static bool is_permanent(int combiner)
{
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
           combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
}

bool datatype_is_permanent(MPI_Datatype handle)
{
    struct recipe recipe = {0};
    return read_envelope(handle, &recipe) && is_permanent(recipe.combiner);
}

static void read_contents(MPI_Datatype handle, struct recipe *recipe)
{
    MPI_Datatype *handles = allocate((size_t)recipe->type_count, sizeof *handles);
    recipe->ints = allocate((size_t)recipe->int_count, sizeof *recipe->ints);
    recipe->addresses = allocate((size_t)recipe->address_count, sizeof *recipe->addresses);
    recipe->types = allocate((size_t)recipe->type_count, sizeof *recipe->types);
    PMPI_Type_get_contents(handle, recipe->int_count, recipe->address_count, recipe->type_count,
                           recipe->ints, recipe->addresses, handles);
    for (int i = 0; i < recipe->type_count; i++) {
        recipe->types[i] = datatype_decode(handles[i]);
        if (!datatype_is_permanent(handles[i]))
            PMPI_Type_free(&handles[i]);
    }
    free(handles);
}

static void free_contents(struct recipe *recipe)
{
    for (int i = 0; i < recipe->type_count; i++)
        datatype_release(recipe->types[i]);
    free(recipe->types);
    free(recipe->addresses);
    free(recipe->ints);
}

static void add_elements(struct datatype *type, int64_t offset, int count, struct datatype *element)
{
    datatype_add(type, (struct type_block){offset, count, element->extent, element});
}

static void add_vector(struct datatype *type, const struct recipe *recipe, int64_t stride)
{
    struct datatype *block = datatype_new();
    add_elements(block, 0, recipe->ints[1], recipe->types[0]);
    datatype_add(type, (struct type_block){0, recipe->ints[0], stride, datatype_finish(block, 0)});
    datatype_release(block);
}

/* The four indexed constructors and the struct. */
static void add_list(struct datatype *type, const struct recipe *recipe, bool has_lengths)
{
    int count = recipe->ints[0];
    const int *lengths = &recipe->ints[1], *indices = lengths + (has_lengths ? count : 1);
    for (int i = 0; i < count; i++) {
        struct datatype *element = recipe->types[recipe->type_count > 1 ? i : 0];
        int64_t offset =
            recipe->address_count ? recipe->addresses[i] : indices[i] * element->extent;
        add_elements(type, offset, lengths[has_lengths ? i : 0], element);
    }
    type->has_addresses |= recipe->address_count > 0;
    type->is_indexed = true;
}

static void add_subarray(struct datatype *type, const struct recipe *recipe)
{
    ptrdiff_t dims = recipe->ints[0];
    const int *sizes = &recipe->ints[1], *subsizes = sizes + dims, *starts = subsizes + dims;
    bool is_row_major = starts[dims] == MPI_ORDER_C;
    struct datatype *inner = recipe->types[0];
    datatype_retain(inner);
    for (ptrdiff_t i = 0; i < dims; i++) {
        ptrdiff_t dim = is_row_major ? dims - 1 - i : i;
        struct datatype *outer = datatype_new();
        add_elements(outer, starts[dim] * inner->extent, subsizes[dim], inner);
        datatype_finish(outer, sizes[dim] * inner->extent);
        datatype_release(inner);
        inner = outer;
    }
    add_elements(type, 0, 1, inner);
    datatype_release(inner);
}

static void make_opaque(struct datatype *type, MPI_Datatype handle, const struct recipe *recipe)
{
    MPI_Count size, lower_bound, extent;
    PMPI_Type_size_x(handle, &size);
    PMPI_Type_get_true_extent_x(handle, &lower_bound, &extent);
    if (recipe->type_count == 1 && recipe->types[0]->size > 0) /* for the signature */
        datatype_add(type,
                     (struct type_block){0, size / recipe->types[0]->size, 0, recipe->types[0]});
    type->size = size;
    type->true_lo = lower_bound;
    type->true_hi = lower_bound + extent;
    type->is_opaque = true;
    type->has_addresses |= recipe->combiner != MPI_COMBINER_DARRAY;
}

/* Returns the constructor's name, or NULL if its layout is not understood. */
static const char *add_blocks(struct datatype *type, const struct recipe *recipe)
{
    switch (recipe->combiner) {
    case MPI_COMBINER_DUP:
        add_elements(type, 0, 1, recipe->types[0]);
        return "a copy";
    case MPI_COMBINER_RESIZED:
        add_elements(type, 0, 1, recipe->types[0]);
        return "a resized type";
    case MPI_COMBINER_CONTIGUOUS:
        add_elements(type, 0, recipe->ints[0], recipe->types[0]);
        return "a contiguous type";
    case MPI_COMBINER_VECTOR:
        add_vector(type, recipe, recipe->ints[2] * recipe->types[0]->extent);
        return "a vector type";
    case MPI_COMBINER_HVECTOR:
        add_vector(type, recipe, recipe->addresses[0]);
        type->has_addresses |= recipe->ints[0] == 2; /* the stride may lead to a second array */
        return "a vector type";
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
        add_list(type, recipe, true);
        return "an indexed type";
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
        add_list(type, recipe, false);
        return "an indexed type";
    case MPI_COMBINER_STRUCT:
        add_list(type, recipe, true);
        return "a struct type";
    case MPI_COMBINER_SUBARRAY:
        add_subarray(type, recipe);
        return "a subarray type";
    default:
        return NULL;
    }
}

struct datatype *datatype_decode(MPI_Datatype handle)
{
    struct recipe recipe = {0};
    if (!read_envelope(handle, &recipe))
        return NULL;
    if (is_permanent(recipe.combiner))
        return datatype_predefined(handle);

    struct datatype *type = datatype_new();
    const char *constructor = NULL;
    if (!recipe.has_large_counts) {
        read_contents(handle, &recipe);
        constructor = add_blocks(type, &recipe);
    }
    if (!constructor)
        make_opaque(type, handle, &recipe);
    free_contents(&recipe);

    MPI_Count lower_bound, extent;
    PMPI_Type_get_extent_x(handle, &lower_bound, &extent);
    snprintf(type->name, sizeof type->name, "%s%s%.40s", constructor ? constructor : "a datatype",
             type->uniform ? " of " : "", type->uniform ? type->uniform->name : "");
    return datatype_finish(type, extent);
}
