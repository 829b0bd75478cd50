/* Blocks are sorted by size into levels. Each level cuts the address space into granules no larger
 * than its blocks, so that at most one starts in a granule, and keeps a slot for each granule in a
 * sparse table. A slot belongs to whoever owns its block, which is why no lock is needed, and the
 * block that holds an address starts within the last few granules of some level. */
#include "shim/objects/heap.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    ADDRESS_BITS = 48,
    FIRST_GRANULE_BITS = 5, /* glibc's blocks start at least 32 bytes apart */
    LEVEL_BITS = 3,
    LEVELS = 13,
    NODE_BITS = 15,
    NODE_LENGTH = 1 << NODE_BITS,
    ROOT_LENGTH = 1 << (ADDRESS_BITS - FIRST_GRANULE_BITS - 2 * NODE_BITS)
};

static void *roots[LEVELS][ROOT_LENGTH];
static int levels_in_use;

static unsigned granule_bits(int level)
{
    return FIRST_GRANULE_BITS + (unsigned)level * LEVEL_BITS;
}

static int level_of(size_t size)
{
    int bits = 63 - __builtin_clzll(size | 1 << FIRST_GRANULE_BITS);
    return (bits - FIRST_GRANULE_BITS) / LEVEL_BITS;
}

static inline struct heap_block *find_slot(int level, uintptr_t granule)
{
    void **node = __atomic_load_n(&roots[level][granule >> 2 * NODE_BITS], __ATOMIC_ACQUIRE);
    if (!node)
        return NULL;
    struct heap_block *leaf =
        __atomic_load_n(&node[(granule >> NODE_BITS) % NODE_LENGTH], __ATOMIC_ACQUIRE);
    return leaf ? &leaf[granule % NODE_LENGTH] : NULL;
}

static void *ensure_node(void **link, size_t bytes)
{
    void *node = __atomic_load_n(link, __ATOMIC_ACQUIRE);
    if (node)
        return node;
    void *fresh = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (fresh == MAP_FAILED)
        return NULL;
    madvise(fresh, bytes, MADV_NOHUGEPAGE); /* most of it is never touched */
    if (__atomic_compare_exchange_n(link, &node, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return fresh;
    munmap(fresh, bytes);
    return node;
}

__attribute__((cold, noinline)) static struct heap_block *make_slot(int level, uintptr_t granule)
{
    int error = errno;
    void **node = ensure_node(&roots[level][granule >> 2 * NODE_BITS], NODE_LENGTH * sizeof *node);
    if (node)
        ensure_node(&node[(granule >> NODE_BITS) % NODE_LENGTH],
                    NODE_LENGTH * sizeof(struct heap_block));
    __atomic_or_fetch(&levels_in_use, 1 << level, __ATOMIC_RELAXED);
    errno = error;
    return find_slot(level, granule);
}

void heap_add(uintptr_t start, size_t size, unsigned origin)
{
    int level = level_of(size);
    if (level >= LEVELS || start >> ADDRESS_BITS)
        return;
    uintptr_t granule = start >> granule_bits(level);
    struct heap_block *slot = find_slot(level, granule);
    if (slot || (slot = make_slot(level, granule)))
        *slot = (struct heap_block){.start = start, .is_live = 1, .size = size, .origin = origin};
}

#define FOR_EACH_LEVEL(level, address)                                                             \
    for (int left = (address) >> ADDRESS_BITS ? 0                                                  \
                                              : __atomic_load_n(&levels_in_use, __ATOMIC_RELAXED), \
             level;                                                                                \
         left && ((level) = __builtin_ctz((unsigned)left), true); left &= left - 1)

struct heap_block *heap_block_at(uintptr_t start)
{
    FOR_EACH_LEVEL(level, start)
    {
        struct heap_block *slot = find_slot(level, start >> granule_bits(level));
        if (slot && slot->is_live && block_start(slot) == start)
            return slot;
    }
    return NULL;
}

static inline struct heap_block *find(uintptr_t address, block_filter *accepts_freed)
{
    FOR_EACH_LEVEL(level, address)
    {
        uintptr_t granule = address >> granule_bits(level);
        for (uintptr_t back = 0; back <= 1 << LEVEL_BITS && back <= granule; back++) {
            struct heap_block *slot = find_slot(level, granule - back);
            if (!slot || slot->is_live != !accepts_freed || !slot->start ||
                block_start(slot) > address)
                continue;
            bool holds =
                address - block_start(slot) < block_size(slot) || address == block_start(slot);
            if (holds && (!accepts_freed || accepts_freed(slot)))
                return slot;
            if (!accepts_freed) /* live blocks do not overlap */
                break;
        }
    }
    return NULL;
}

struct heap_block *heap_find(uintptr_t address)
{
    struct heap_block *block = heap_block_at(address);
    return block ? block : find(address, NULL);
}

struct heap_block *heap_find_freed(uintptr_t address, block_filter *accepts)
{
    /* Blocks of other sizes may have held the address earlier. */
    FOR_EACH_LEVEL(level, address)
    {
        struct heap_block *slot = find_slot(level, address >> granule_bits(level));
        if (slot && !slot->is_live && slot->start && block_start(slot) == address && accepts(slot))
            return slot;
    }
    return find(address, accepts);
}
