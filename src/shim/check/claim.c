#include "shim/check/claim.h"

#include "shim/data_hash.h"
#include "shim/map.h"

struct interval *claimed[ACCESSES];
static struct claim *newest_on_stack;

struct claim *claim_newest_on_stack(void)
{
    return newest_on_stack;
}

uint64_t claim_hash(const struct claim *claim)
{
    uint64_t hash = 0;
    for (int i = 0; i < claim->region.count; i++)
        if (i != claim->region.skipped && !is_empty(&claim->region.parts[i]))
            hash = mix(hash, 0) ^ hash_part(&claim->region.parts[i]);
    return hash;
}

/* An optimiser may merge the waits of two scopes, so that one seems to lie outside its own. A
 * request that was declared beside its buffer cannot outlive it anyway. */
static bool has_telling_scope(const struct call *call, const struct object *object)
{
    const struct variable *variable = object->variable;
    if (!variable || !variable->scope.addr || !variable->is_optimised)
        return variable && variable->scope.addr;
    struct object request;
    if (call_has(call, PERSISTENT) || call->from_library || call->site->through_boost)
        return false;
    if (!object_find(call, (uintptr_t)call->request, CACHED, &request))
        return false;
    return request.storage != IN_FRAME &&
           (request.storage != IN_LOCAL || request.variable->scope.addr != variable->scope.addr);
}

static void watch_stack_object(struct claim *claim)
{
    struct return_mark *mark = &claim->object.mark;
    if (mark->slot) /* a cached object may have had another caller */
        mark->address = *mark->slot;
    if (claim->object.type) {
        claim->type = *claim->object.type;
        claim->object.type = &claim->type;
    }
    claim->stack = this_stack();
    claim->has_scope = has_telling_scope(claim->call, &claim->object);
    claim->newer = NULL;
    claim->older = newest_on_stack;
    if (newest_on_stack)
        newest_on_stack->newer = claim;
    newest_on_stack = claim;
}

static void watch_object(struct claim *claim)
{
    struct object *object = &claim->object;
    struct span bounds = claim->region.bounds;
    claim->has_object = object_find(claim->call, (uintptr_t)bounds.lo, CACHED, object) &&
                        (object->storage != ON_HEAP || object->block->pins < MOST_PINS);
    /* Memory that is in no object may be a device's, or may be unmapped unseen. */
    claim->has_hash = claim->has_object && claim->access == READS && !claim->call->shares_memory &&
                      object_holds(object, (uintptr_t)bounds.lo, (uintptr_t)bounds.hi);
    if (claim->has_hash)
        claim->hash = claim_hash(claim);
    if (claim->has_object && object->storage == ON_HEAP)
        object->block->pins++;
    else if (claim->has_object && object->storage != IN_GLOBAL)
        watch_stack_object(claim);
}

void claim_forget_object(struct claim *claim)
{
    if (claim->has_object && claim->object.storage == ON_HEAP) {
        claim->object.block->pins--;
    } else if (claim->has_object && claim->object.storage != IN_GLOBAL) {
        *(claim->newer ? &claim->newer->older : &newest_on_stack) = claim->older;
        if (claim->older)
            claim->older->newer = claim->newer;
    }
    claim->has_object = claim->has_hash = false;
}

/* libmpislice receives through datatypes that take in spare room of its own. */
static bool is_plainly_the_programs(const struct call *call, const struct region *region)
{
    return !call->from_library || (region->count == 1 && !region->parts->type->has_addresses);
}

static void take(struct claim *claim, struct call *call, enum access access, struct region region)
{
    claim->call = has_bytes(&region) && is_plainly_the_programs(call, &region) ? call : NULL;
    if (!claim->call)
        return;
    claim->access = access;
    claim->region = region;
    claim->interval.span = region.bounds;
    intervals_add(&claimed[access], &claim->interval);
    watch_object(claim);
}

void claims_take(struct claims *claims, struct call *call)
{
    take(&claims->of[READS], call, READS, region_read(call));
    take(&claims->of[WRITES], call, WRITES, region_written(call));
}

void claims_drop(struct claims *claims)
{
    for (enum access access = READS; access < ACCESSES; access++) {
        struct claim *claim = &claims->of[access];
        if (!claim->call)
            continue;
        claim_forget_object(claim);
        intervals_remove(&claimed[access], &claim->interval);
        claim->call = NULL;
    }
}
