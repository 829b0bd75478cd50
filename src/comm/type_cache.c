#include "comm/type_cache.h"

#include "comm/scramble.h"
#include "slice/lock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum { BUCKET_BITS = 12 };

struct cached_type {
    LIST_ENTRY(cached_type) in_bucket;
    TAILQ_ENTRY(cached_type) by_age; /* while it has no users */
    size_t users;
    uint64_t digest;
    MPI_Datatype type;
    type_recipe recipe;
    mps_range blocks[]; /* and then the spare element, if the recipe has one */
};

static LIST_HEAD(, cached_type) buckets[1 << BUCKET_BITS];
static TAILQ_HEAD(, cached_type) idle = TAILQ_HEAD_INITIALIZER(idle);
static size_t idle_types, idle_blocks;

static uint64_t digest_of(const type_recipe *r)
{
    uint64_t sum = r->element + r->chunk * 1000003 + r->distance * 31 + r->fingerprint;
    for (int i = 0; i < MAX_LOOPS; i++)
        sum += (r->loops[i].count << (20 + i)) + r->loops[i].stride * 8191;
    return scrambled(sum);
}

/* Word by word: memcmp's wide loads would stall on a recipe that was just filled in. */
static bool same_recipe(const type_recipe *a, const type_recipe *b)
{
    uint64_t difference = (a->element ^ b->element) | (a->element_size ^ b->element_size) |
                          (a->chunk ^ b->chunk) | (a->row_stride ^ b->row_stride) |
                          (a->scale ^ b->scale) | (a->block_count ^ b->block_count) |
                          (a->finish ^ b->finish) | (a->distance ^ b->distance);
    for (int i = 0; i < MAX_LOOPS; i++)
        difference |=
            (a->loops[i].count ^ b->loops[i].count) | (a->loops[i].stride ^ b->loops[i].stride);
    return difference == 0;
}

static size_t weight_of(const type_recipe *r)
{
    const size_t of_element = blocks_in_element(r->element_size);
    return r->block_count > of_element ? r->block_count : of_element;
}

static void leave_idle(cached_type *entry)
{
    TAILQ_REMOVE(&idle, entry, by_age);
    idle_types--;
    idle_blocks -= weight_of(&entry->recipe);
}

static cached_type *find(const type_recipe *recipe, const mps_range *blocks, uint64_t digest)
{
    cached_type *entry;
    lock_caches();
    for (entry = LIST_FIRST(&buckets[digest >> (64 - BUCKET_BITS)]); entry;
         entry = LIST_NEXT(entry, in_bucket))
        if (entry->digest == digest && same_recipe(&entry->recipe, recipe) &&
            (!recipe->block_count ||
             memcmp(entry->blocks, blocks, recipe->block_count * sizeof *blocks) == 0))
            break;
    if (entry && entry->users++ == 0)
        leave_idle(entry);
    unlock_caches();
    return entry;
}

COLD static cached_type *add(const type_recipe *recipe, const mps_range *blocks, uint64_t digest,
                             scratch *memory, problem *p)
{
    const size_t list_bytes = recipe->block_count * sizeof *blocks;
    const size_t spare_bytes = recipe->finish == WITH_SPARE ? recipe->element_size : 0;
    cached_type *entry = malloc(sizeof *entry + list_bytes + spare_bytes);
    if (!entry) {
        describe_mpi_error(p, MPI_ERR_NO_MEM);
        return NULL;
    }
    *entry = (cached_type){.users = 1, .digest = digest, .recipe = *recipe};
    if (list_bytes)
        memcpy(entry->blocks, blocks, list_bytes);
    const void *spare = entry->blocks + recipe->block_count;
    if (!build_datatype(recipe, blocks, spare, &entry->type, memory, p)) {
        free(entry);
        return NULL;
    }
    lock_caches();
    LIST_INSERT_HEAD(&buckets[digest >> (64 - BUCKET_BITS)], entry, in_bucket);
    unlock_caches();
    return entry;
}

cached_type *borrow_type(const type_recipe *recipe, const mps_range *blocks, MPI_Datatype *type,
                         scratch *memory, problem *p)
{
    const uint64_t digest = digest_of(recipe);
    cached_type *entry = find(recipe, blocks, digest);
    if (entry || (entry = add(recipe, blocks, digest, memory, p)))
        *type = entry->type;
    return entry;
}

const mps_range *blocks_of(const cached_type *entry)
{
    return entry->blocks;
}

/* Called and left with the lock held. MPI_Type_free runs without it, as it may call the user. */
static void trim(size_t most_types)
{
    while (idle_types > most_types || idle_blocks > MOST_BLOCKS) {
        cached_type *oldest = TAILQ_FIRST(&idle);
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misses that TAILQ_REMOVE moves the head
        leave_idle(oldest);
        LIST_REMOVE(oldest, in_bucket);
        unlock_caches();
        MPI_Type_free(&oldest->type);
        free(oldest);
        lock_caches();
    }
}

void return_type(cached_type *entry)
{
    lock_caches();
    if (--entry->users == 0) {
        /* One that is too large to keep goes first, and so takes no other with it. */
        if (entry->recipe.block_count > MOST_BLOCKS)
            TAILQ_INSERT_HEAD(&idle, entry, by_age);
        else
            TAILQ_INSERT_TAIL(&idle, entry, by_age);
        idle_types++;
        idle_blocks += weight_of(&entry->recipe);
        if (idle_types > MOST_TYPES || idle_blocks > MOST_BLOCKS)
            trim(MOST_TYPES);
    }
    unlock_caches();
}

void type_cache_clear(void)
{
    lock_caches();
    trim(0);
    unlock_caches();
}
