#include "shim/data_hash.h"

#include "format/recording.h"

#include <float.h>
#include <string.h>

/* Not xxh_x86dispatch.h: in xxHash 0.8.1 it leaves the wide registers dirty, which can halve the
 * speed of the program's own SSE code. */
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { STAGE_SIZE = 4096, X87_BYTES = 10 };

/* Short runs are staged, since XXH3 is fast only on long ones. Observers run one at a time. */
static struct {
    XXH3_state_t state;
    bool has_state;
    size_t staged;
    unsigned char stage[STAGE_SIZE];
} hasher;

/* x86's long double fills ten of its bytes, and the rest hold whatever was there before. */
static bool has_padding(const struct basic_type *basic)
{
    return LDBL_MANT_DIG == 64 && basic &&
           ((basic->class == BASIC_REAL && basic->size == sizeof(long double)) ||
            (basic->class == BASIC_COMPLEX && basic->size == 2 * sizeof(long double)));
}

static void drain_stage(void)
{
    if (!hasher.has_state)
        XXH3_64bits_reset(&hasher.state);
    hasher.has_state = true;
    XXH3_64bits_update(&hasher.state, hasher.stage, hasher.staged);
    hasher.staged = 0;
}

static void add_bytes(const void *bytes, size_t size)
{
    if (size > STAGE_SIZE - hasher.staged)
        drain_stage();
    if (size > STAGE_SIZE) {
        XXH3_64bits_update(&hasher.state, bytes, size);
    } else {
        memcpy(hasher.stage + hasher.staged, bytes, size);
        hasher.staged += size;
    }
}

static bool add_run(void *context, uintptr_t address, size_t bytes, const struct basic_type *basic)
{
    (void)context;
    if (!has_padding(basic)) {
        add_bytes((const void *)address, bytes);
        return true;
    }
    for (size_t done = 0; done < bytes; done += sizeof(long double)) {
        unsigned char value[sizeof(long double) + X87_BYTES] = {0};
        memcpy(value, (const void *)(address + done), X87_BYTES);
        add_bytes(value, sizeof(long double));
    }
    return true;
}

static uint64_t hash_scattered(const struct part *part)
{
    hasher.has_state = false;
    hasher.staged = 0;
    datatype_walk(part->type, part->address, part->count, add_run, NULL);
    if (!hasher.has_state)
        return XXH3_64bits(hasher.stage, hasher.staged);
    drain_stage();
    return XXH3_64bits_digest(&hasher.state);
}

uint64_t hash_part(const struct part *part)
{
    const struct datatype *type = part->type;
    if (type->is_opaque)
        return NO_HASH;
    uint64_t hash = type->is_dense && type->uniform && !has_padding(type->uniform)
                        ? XXH3_64bits((const void *)(part->address + (uintptr_t)type->true_lo),
                                      (size_t)(part->count * type->size))
                        : hash_scattered(part);
    return hash == NO_HASH ? NO_HASH + 1 : hash;
}
