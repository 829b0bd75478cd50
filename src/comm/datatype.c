#include "comm/datatype.h"

#include <limits.h>

/* A datatype under construction: `copies` adjacent ones of `type`.
 * Keeping the copies apart lets the next step use them as its block length. */
typedef struct {
    MPI_Datatype type;
    int copies;
    bool is_ours;
    int error;
} draft;

static void replace(draft *d, int error, const MPI_Datatype *next)
{
    d->error = error;
    if (error != MPI_SUCCESS)
        return;
    if (d->is_ours)
        MPI_Type_free(&d->type);
    *d = (draft){*next, 1, true, MPI_SUCCESS};
}

static void discard(draft *d)
{
    if (d->is_ours)
        MPI_Type_free(&d->type);
}

static void join_copies(draft *d)
{
    MPI_Datatype next;
    if (!d->error && (d->copies != 1 || !d->is_ours))
        replace(d, MPI_Type_contiguous(d->copies, d->type, &next), &next);
}

static void resize(draft *d, size_t extent)
{
    MPI_Datatype next;
    join_copies(d);
    if (!d->error)
        replace(d, MPI_Type_create_resized(d->type, 0, (MPI_Aint)extent, &next), &next);
}

static void repeat(draft *d, size_t count, size_t stride);

/* A count past INT_MAX becomes whole batches and a remainder. */
static void repeat_in_batches(draft *d, size_t count, size_t stride)
{
    const size_t batch = (size_t)1 << 30;
    draft batches = {d->type, d->copies, false, MPI_SUCCESS};
    draft rest = batches;
    repeat(&batches, batch, stride);
    repeat(&batches, count / batch, batch * stride);
    repeat(&rest, count % batch, stride);
    const int lengths[] = {1, 1};
    const MPI_Aint offsets[] = {0, (MPI_Aint)((count - count % batch) * stride)};
    const MPI_Datatype types[] = {batches.type, rest.type};
    MPI_Datatype next;
    d->error = batches.error ? batches.error : rest.error;
    if (!d->error)
        replace(d, MPI_Type_create_struct(count % batch ? 2 : 1, lengths, offsets, types, &next),
                &next);
    discard(&batches);
    discard(&rest);
}

static void repeat(draft *d, size_t count, size_t stride)
{
    MPI_Datatype next;
    if (d->error)
        return;
    if (count > INT_MAX)
        repeat_in_batches(d, count, stride);
    else
        replace(d, MPI_Type_create_hvector((int)count, d->copies, (MPI_Aint)stride, d->type, &next),
                &next);
}

static void make_chunk(draft *d, size_t elements, size_t element_size)
{
    if (elements <= INT_MAX) {
        d->copies = (int)elements;
        return;
    }
    repeat(d, elements, element_size);
    resize(d, elements * element_size);
}

static size_t rows_in(mps_range block)
{
    return (size_t)block.hi - (size_t)block.lo;
}

/* A block too long for an int is cut into several. */
static bool place_blocks(draft *d, const type_recipe *recipe, const mps_range *blocks,
                         scratch *memory, problem *p)
{
    if (recipe->loops[0].count || recipe->chunk != recipe->row_stride)
        resize(d, recipe->row_stride);
    const size_t most_rows = INT_MAX / (size_t)d->copies;
    size_t n = 0;
    for (size_t i = 0; i < recipe->block_count; i++)
        n += rows_in(blocks[i]) <= most_rows ? 1 : (rows_in(blocks[i]) - 1) / most_rows + 1;
    if (n > INT_MAX)
        return REFUSE(p, MPS_KIND_EXTENT, MPI_ERR_COUNT,
                      "%zu separate rows are more than one MPI datatype can list", n);
    int *lengths = scratch_take(memory, n, sizeof *lengths, p);
    MPI_Aint *offsets = lengths ? scratch_take(memory, n, sizeof *offsets, p) : NULL;
    if (!offsets)
        return false;
    n = 0;
    for (size_t i = 0; i < recipe->block_count; i++) {
        for (size_t done = 0; done < rows_in(blocks[i]); done += most_rows, n++) {
            const size_t left = rows_in(blocks[i]) - done;
            lengths[n] = (int)(left < most_rows ? left : most_rows) * d->copies;
            offsets[n] = (MPI_Aint)(((size_t)blocks[i].lo - (size_t)blocks->lo) * recipe->scale +
                                    done * recipe->row_stride);
        }
    }
    MPI_Datatype next;
    if (!d->error)
        replace(d, MPI_Type_create_hindexed((int)n, lengths, offsets, d->type, &next), &next);
    return true;
}

static void append_element(draft *d, MPI_Datatype element, MPI_Aint distance)
{
    const int lengths[] = {d->copies, 1};
    const MPI_Aint offsets[] = {0, distance};
    const MPI_Datatype types[] = {d->type, element};
    MPI_Datatype next;
    if (!d->error)
        replace(d, MPI_Type_create_struct(2, lengths, offsets, types, &next), &next);
}

bool build_datatype(const type_recipe *recipe, const mps_range *blocks, const void *spare,
                    MPI_Datatype *built, scratch *memory, problem *p)
{
    MPI_Datatype element = (MPI_Datatype)recipe->element;
    draft d = {element, 1, false, MPI_SUCCESS};
    make_chunk(&d, recipe->chunk / recipe->element_size, recipe->element_size);
    for (int i = 0; i < MAX_LOOPS && recipe->loops[i].count; i++)
        repeat(&d, recipe->loops[i].count, recipe->loops[i].stride);
    const bool is_placed = !recipe->block_count || place_blocks(&d, recipe, blocks, memory, p);
    if (recipe->finish == WITH_SPARE)
        append_element(&d, element, (MPI_Aint)((uintptr_t)spare - recipe->distance));
    else if (recipe->finish == WITH_STRAGGLER)
        append_element(&d, element, (MPI_Aint)recipe->distance);
    else if (recipe->finish == WITH_EXTENT)
        resize(&d, recipe->distance);
    join_copies(&d);
    if (!is_placed || !mpi_ok(p, d.error ? d.error : MPI_Type_commit(&d.type))) {
        discard(&d);
        return false;
    }
    *built = d.type;
    return true;
}
