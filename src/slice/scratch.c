#include "slice/scratch.h"

#include "slice/aliasing.h"
#include "slice/lock.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SMALLEST_ORDER = 10, POOL_ORDER = 26 };
#define POOL_BYTES ((size_t)1 << POOL_ORDER)
#define MOST_IDLE_BYTES (2 * POOL_BYTES) /* so that steps with other sizes may take turns */

/* Another process copies from a huge page sooner, since the kernel pins each page that it reads. */
enum { HUGE_PAGE = 2 << 20, MOST_PADDED_BUFFERS = 8 };

typedef struct scratch_block {
    struct scratch_block *next;
    size_t capacity;
    bool is_on_loan;
    bool is_mapped; /* and so has inaccessible pages behind it */
    void *origin;   /* of its mapping or allocation */
    _Alignas(CACHE_LINE) char bytes[];
} scratch_block;

/* Where a block's header starts in its page, which keeps its bytes from being aliased with Open
 * MPI's shared buffers. The first of those starts about 1,950 bytes into a page (1,050 in Open MPI
 * 5), and each further one a little earlier, so they come here last. */
enum { LEAD = 2560 - sizeof(scratch_block) };

/* By whether they are mapped, and by the logarithm of their capacity. */
static scratch_block *idle[2][POOL_ORDER + 1];
static size_t idle_bytes;
static atomic_size_t bytes_on_loan;
static atomic_size_t huge_pages_on_loan; /* blocks of exactly that size */

static int order_of(size_t bytes)
{
    return bytes <= (size_t)1 << SMALLEST_ORDER ? SMALLEST_ORDER : 64 - __builtin_clzll(bytes - 1);
}

static size_t lead_of(size_t capacity)
{
    return capacity < ALIASING_SPAN ? 0 : LEAD;
}

/* What a block counts towards the pool's bounds. Beside a huge page its lead does not matter. */
static size_t weight_of(size_t capacity)
{
    return lead_of(capacity) && capacity < HUGE_PAGE ? capacity + ALIASING_SPAN : capacity;
}

static scratch_block *take_idle(scratch_block **list)
{
    scratch_block *block = *list;
    if (block) {
        *list = block->next;
        idle_bytes -= weight_of(block->capacity);
    }
    return block;
}

static size_t page_for(size_t capacity)
{
    return capacity >= HUGE_PAGE ? HUGE_PAGE : (size_t)getpagesize();
}

/* With room to align the block, and for its header and its fence. */
static size_t mapped_bytes(size_t capacity)
{
    return rounded_up(capacity, page_for(capacity)) + 2 * page_for(capacity);
}

static scratch_block *map_block(size_t capacity)
{
    char *mapping =
        mmap(NULL, mapped_bytes(capacity), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    char *first_page = mapping + -(uintptr_t)mapping % page_for(capacity);
    scratch_block *block = (scratch_block *)(first_page + LEAD);
    if (mprotect(first_page, LEAD + sizeof *block + capacity, PROT_READ | PROT_WRITE) != 0) {
        munmap(mapping, mapped_bytes(capacity));
        return NULL;
    }
    madvise(first_page, capacity, MADV_HUGEPAGE); /* only advice, so it may fail */
    block->origin = mapping;
    return block;
}

static scratch_block *allocate_block(size_t capacity)
{
    const size_t lead = lead_of(capacity);
    void *origin;
    if (posix_memalign(&origin, lead ? ALIASING_SPAN : CACHE_LINE,
                       lead + sizeof(scratch_block) + capacity) != 0)
        return NULL;
    scratch_block *block = (scratch_block *)((char *)origin + lead);
    block->origin = origin;
    return block;
}

static scratch_block *new_block(size_t capacity, bool is_mapped)
{
    scratch_block *block = is_mapped ? map_block(capacity) : allocate_block(capacity);
    if (block) {
        block->capacity = capacity;
        block->is_mapped = is_mapped;
    }
    return block;
}

static void free_block(scratch_block *block)
{
    if (block->is_mapped)
        munmap(block->origin, mapped_bytes(block->capacity));
    else
        free(block->origin);
}

static void free_idle(void)
{
    for (int is_mapped = 0; is_mapped < 2; is_mapped++)
        for (int order = SMALLEST_ORDER; order <= POOL_ORDER; order++)
            while (idle[is_mapped][order])
                free_block(take_idle(&idle[is_mapped][order]));
}

static scratch_block *acquire(size_t bytes, bool needs_fence)
{
    if (bytes > POOL_BYTES)
        return new_block(bytes, true);
    const int order = order_of(bytes);
    const size_t capacity = (size_t)1 << order;
    const bool is_mapped = needs_fence || capacity >= HUGE_PAGE;
    lock_caches();
    scratch_block *block = take_idle(&idle[is_mapped][order]);
    unlock_caches();
    return block ? block : new_block(capacity, is_mapped);
}

static void start_loan(scratch_block *block)
{
    block->is_on_loan = true;
    bytes_on_loan += weight_of(block->capacity);
    if (block->capacity == HUGE_PAGE)
        huge_pages_on_loan++;
}

static void end_loan(scratch_block *block)
{
    if (!block->is_on_loan)
        return;
    block->is_on_loan = false;
    bytes_on_loan -= weight_of(block->capacity);
    if (block->capacity == HUGE_PAGE)
        huge_pages_on_loan--;
}

bool scratch_pool_can_lend(size_t bytes)
{
    return atomic_load_explicit(&bytes_on_loan, memory_order_relaxed) +
               weight_of((size_t)1 << order_of(bytes)) <=
           POOL_BYTES;
}

size_t scratch_capacity(const scratch *s)
{
    size_t bytes = 0;
    for (const scratch_block *block = s->newest; block; block = block->next)
        bytes += block->capacity;
    return bytes;
}

void scratch_keep(scratch *s)
{
    for (scratch_block *block = s->newest; block; block = block->next)
        end_loan(block);
}

static void *lend(scratch *s, size_t count, size_t size, bool needs_fence, problem *p)
{
    size_t bytes;
    scratch_block *block = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes <= PTRDIFF_MAX / 2 &&
        !(block = acquire(bytes, needs_fence))) {
        scratch_pool_clear();
        block = acquire(bytes, needs_fence);
    }
    if (!block) {
        say(begin_problem(p, MPS_KIND_MPI, MPI_ERR_NO_MEM),
            "there is no memory for a working buffer of %zu x %zu bytes", count, size);
        return NULL;
    }
    start_loan(block);
    block->next = s->newest;
    s->newest = block;
    return block->bytes;
}

void *scratch_take_block(scratch *s, size_t count, size_t size, problem *p)
{
    return lend(s, count, size, false, p);
}

void *scratch_take_fenced(scratch *s, size_t bytes, problem *p)
{
    return lend(s, 1, bytes, true, p);
}

void *scratch_take_huge(scratch *s, size_t bytes, problem *p)
{
    const bool is_padded =
        bytes < HUGE_PAGE &&
        atomic_load_explicit(&huge_pages_on_loan, memory_order_relaxed) < MOST_PADDED_BUFFERS;
    return lend(s, 1, is_padded ? HUGE_PAGE : bytes, false, p);
}

void scratch_release(scratch *s)
{
    lock_caches();
    while (s->newest) {
        scratch_block *block = s->newest;
        s->newest = block->next;
        end_loan(block);
        if (block->capacity > POOL_BYTES) {
            free_block(block);
            continue;
        }
        /* A full pool starts again, or sizes that the program no longer uses would keep it full. */
        if (idle_bytes + weight_of(block->capacity) > MOST_IDLE_BYTES)
            free_idle();
        scratch_block **list = &idle[block->is_mapped][order_of(block->capacity)];
        block->next = *list;
        *list = block;
        idle_bytes += weight_of(block->capacity);
    }
    unlock_caches();
}

void scratch_pool_clear(void)
{
    lock_caches();
    free_idle();
    unlock_caches();
}
