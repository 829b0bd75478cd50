/* Builds a datatype's bounds and signature from its blocks, and walks them. */
#include "shim/datatype_decode.h"
#include "shim/map.h"
#include "shim/memory.h"

enum { LONGEST_SIGNATURE = 4096 };

struct datatype *datatype_new(void)
{
    static uint64_t serials;
    struct datatype *type = allocate(1, sizeof *type);
    type->serial = ++serials;
    type->references = 1;
    type->is_solid = type->is_ascending = true;
    type->signature_repeats = 1;
    return type;
}

/* Unsigned, so that absurd strides wrap, as they do inside MPI. */
static int64_t step(int64_t start, int64_t count, int64_t stride)
{
    return (int64_t)((uint64_t)start + (uint64_t)count * (uint64_t)stride);
}

void datatype_add(struct datatype *type, struct type_block block)
{
    const struct datatype *element = block.type;
    if (block.count <= 0 || element->size == 0)
        return;
    int64_t last = step(block.offset, block.count - 1, block.stride);
    int64_t lo = step(block.stride < 0 ? last : block.offset, 1, element->true_lo);
    int64_t hi = step(block.stride < 0 ? block.offset : last, 1, element->true_hi);
    bool is_first = type->block_count == 0;

    type->is_solid &= element->is_solid && (block.count == 1 || block.stride == element->size) &&
                      (is_first || lo == type->true_hi);
    type->is_ascending &= element->is_ascending && (is_first || lo >= type->true_hi) &&
                          (block.count == 1 || block.stride >= element->true_hi - element->true_lo);
    type->is_opaque |= element->is_opaque;
    type->has_addresses |= element->has_addresses;
    type->is_indexed |= element->is_indexed;
    type->fingerprint =
        mix(mix(mix(type->fingerprint, element->fingerprint), (uint64_t)block.offset),
            mix((uint64_t)block.count, (uint64_t)block.stride));
    type->uniform = is_first || type->uniform == element->uniform ? element->uniform : NULL;
    type->true_lo = is_first || lo < type->true_lo ? lo : type->true_lo;
    type->true_hi = is_first || hi > type->true_hi ? hi : type->true_hi;
    type->size = step(type->size, block.count, element->size);
    datatype_retain(block.type);
    APPEND(type->blocks, type->block_count, block);
}

static bool append_run(struct datatype *type, struct signature_run run)
{
    size_t length = type->signature_length;
    if (length > 0 && type->signature[length - 1].basic == run.basic)
        type->signature[length - 1].count += run.count;
    else
        APPEND(type->signature, type->signature_length, run);
    return type->signature_length <= LONGEST_SIGNATURE;
}

static bool append_signature(struct datatype *type, const struct datatype *element, int64_t times)
{
    if (!element->signature)
        return false;
    if (element->uniform)
        return append_run(type, (struct signature_run){element->uniform,
                                                       step(0, times, element->signature->count)});
    for (int64_t repeat = 0; repeat < times; repeat++)
        for (size_t i = 0; i < element->signature_length; i++)
            if (!append_run(type, element->signature[i]))
                return false;
    return true;
}

/* One datatype that is decoded twice gives two objects. */
static bool have_one_signature(const struct datatype *a, const struct datatype *b)
{
    if (a == b)
        return true;
    if (!a->signature || a->size != b->size || a->signature_length != b->signature_length)
        return false;
    for (size_t i = 0; i < a->signature_length; i++)
        if (a->signature[i].basic != b->signature[i].basic ||
            a->signature[i].count != b->signature[i].count)
            return false;
    return true;
}

static bool repeats_one_type(const struct datatype *type)
{
    for (size_t i = 1; i < type->block_count; i++)
        if (!have_one_signature(type->blocks[i].type, type->blocks[0].type))
            return false;
    return type->block_count > 0;
}

static bool build_signature(struct datatype *type)
{
    if (type->uniform)
        return append_run(type,
                          (struct signature_run){type->uniform, type->size / type->uniform->size});
    if (repeats_one_type(type)) {
        const struct datatype *element = type->blocks[0].type;
        type->signature_repeats = type->size / element->size * element->signature_repeats;
        return append_signature(type, element, 1);
    }
    for (size_t i = 0; i < type->block_count; i++) {
        const struct type_block *block = &type->blocks[i];
        if (!append_signature(type, block->type, block->count * block->type->signature_repeats))
            return false;
    }
    return true;
}

struct datatype *datatype_finish(struct datatype *type, int64_t extent)
{
    type->extent = extent;
    type->fingerprint =
        mix(type->is_predefined || type->is_opaque ? type->serial : type->fingerprint,
            (uint64_t)extent);
    type->is_solid &= !type->is_opaque;
    type->is_dense = type->is_solid && extent == type->size;
    if (!build_signature(type)) {
        free(type->signature);
        type->signature = NULL;
        type->signature_length = 0;
    }
    return type;
}

static bool walk(const struct datatype *type, uintptr_t address, int64_t count, int64_t stride,
                 run_visitor *visit, void *context)
{
    bool is_one_run = type->is_solid && type->uniform;
    if (is_one_run && stride == type->size)
        return visit(context, address + (uintptr_t)type->true_lo,
                     (size_t)count * (size_t)type->size, type->uniform);
    for (int64_t i = 0; i < count; i++, address += (uintptr_t)stride) {
        if (is_one_run) {
            if (!visit(context, address + (uintptr_t)type->true_lo, (size_t)type->size,
                       type->uniform))
                return false;
            continue;
        }
        for (size_t b = 0; b < type->block_count; b++) {
            const struct type_block *block = &type->blocks[b];
            if (!walk(block->type, address + (uintptr_t)block->offset, block->count, block->stride,
                      visit, context))
                return false;
        }
    }
    return true;
}

bool datatype_walk(const struct datatype *type, uintptr_t address, int64_t count,
                   run_visitor *visit, void *context)
{
    return count <= 0 || type->size == 0 ||
           walk(type, address, count, type->extent, visit, context);
}
