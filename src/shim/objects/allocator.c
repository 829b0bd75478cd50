/* Stands in for the malloc family and operator new, to learn each block's size and origin.
 * The allocator that the program would have had still does the work. */
#include "shim/check/claim.h"
#include "shim/interpose.h"
#include "shim/map.h"
#include "shim/objects/heap.h"
#include "shim/options.h"

#define UNW_LOCAL_ONLY
#include <errno.h>
#include <libunwind.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ORIGINS = 1 << 15, MOST_PROBES = 64, OWN_FRAMES = 6, FREED_MARKS = 1 << 16 };
enum { GLIBC_HEADER_BYTES = 8, SMALLEST_FOREIGN_BLOCK = 32, FIRST_HEAP_BYTES = 1 << 18 };

static enum { UNKNOWN, GLIBC, FOREIGN } allocator;
static uintptr_t first_break;

/* An origin is an index into these. Index 0, which is empty, serves once they are full. */
static uintptr_t origin_keys[ORIGINS];
static uintptr_t origin_stacks[ORIGINS][MOST_ALLOCATION_FRAMES + 1];

static uintptr_t watched_start, watched_size;
static unsigned char freed_marks[FREED_MARKS];

THREAD_LOCAL int own_allocations;
static THREAD_LOCAL uintptr_t caller_of_new;
static THREAD_LOCAL bool is_busy; /* in dlsym or the unwinder, which may allocate */

static unsigned intern(uintptr_t key, void *const *frames, int count)
{
    size_t at = scramble(key) >> 32;
    for (int probe = 0; probe < MOST_PROBES; probe++, at++) {
        unsigned origin = at % ORIGINS;
        uintptr_t held = __atomic_load_n(&origin_keys[origin], __ATOMIC_RELAXED);
        if (origin == 0)
            continue;
        if (!held && __atomic_compare_exchange_n(&origin_keys[origin], &held, key, false,
                                                 __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            memcpy(origin_stacks[origin], frames, (size_t)count * sizeof *frames);
            return origin;
        }
        if (held == key)
            return origin;
    }
    return 0;
}

__attribute__((noinline)) static unsigned intern_stack(uintptr_t caller)
{
    void *frames[OWN_FRAMES + MOST_ALLOCATION_FRAMES];
    is_busy = true;
    int count = unw_backtrace(frames, OWN_FRAMES + run_options.allocation_frames), first = 0;
    is_busy = false;
    while (first < count && (uintptr_t)frames[first] != caller)
        first++;
    if (first == count)
        return intern(caller, &(void *){(void *)caller}, 1);
    count = count - first < run_options.allocation_frames ? count - first
                                                          : run_options.allocation_frames;
    uintptr_t key = 0;
    for (int i = 0; i < count; i++)
        key = scramble(key ^ key >> 29) + (uintptr_t)frames[first + i];
    return intern(key | 1, &frames[first], count);
}

const uintptr_t *allocation_stack(unsigned origin)
{
    return origin_stacks[origin];
}

static inline void next_free(void *memory)
{
    NEXT(free)(memory);
}

__attribute__((cold, noinline)) static void identify_allocator(uintptr_t first_block)
{
    allocator = FOREIGN; /* for any allocation that dlsym makes */
    next_free(NULL);     /* dlsym frees its last error, so that free could not look itself up */
    if (dlsym(RTLD_NEXT, "malloc") == dlsym(RTLD_NEXT, "__libc_malloc"))
        allocator = GLIBC;
    first_break = (uintptr_t)sbrk(0);
    if (first_break - first_block <= FIRST_HEAP_BYTES)
        first_break = first_block;
}

static inline void *added(void *memory, size_t size, uintptr_t caller)
{
    if (caller_of_new) {
        caller = caller_of_new;
        caller_of_new = 0;
    }
    if (__builtin_expect(allocator != GLIBC, 0)) {
        if (allocator == UNKNOWN)
            identify_allocator((uintptr_t)memory);
        /* Other allocators pack small blocks closer together than the table's granules. */
        if (allocator == FOREIGN && size < SMALLEST_FOREIGN_BLOCK)
            return memory;
    }
    if (memory && !own_allocations)
        heap_add((uintptr_t)memory, size,
                 run_options.allocation_frames > 1 && !is_busy
                     ? intern_stack(caller)
                     : intern(caller, &(void *){(void *)caller}, 1));
    return memory;
}

static unsigned char *freed_mark(uintptr_t address)
{
    return &freed_marks[scramble(address) >> 48];
}

static inline struct heap_block *removed(void *memory, uintptr_t caller)
{
    struct heap_block *block = memory ? heap_block_at((uintptr_t)memory) : NULL;
    if (!block)
        return NULL;
    if (block->pins)
        claims_lose_block(block, caller);
    block->is_live = 0;
    if (caller - watched_start < watched_size && !*freed_mark((uintptr_t)memory))
        *freed_mark((uintptr_t)memory) = 1;
    return block;
}

void heap_watch_frees_by(uintptr_t start, uintptr_t end)
{
    watched_start = start;
    watched_size = end - start;
}

bool was_freed(uintptr_t address)
{
    return *freed_mark(address);
}

bool may_dangle(uintptr_t pointer, const struct heap_block *block)
{
    return was_freed(pointer) || *allocation_stack(block->origin) - watched_start >= watched_size;
}

bool heap_owns(uintptr_t address)
{
    return allocator == GLIBC && address >= first_break && address < (uintptr_t)sbrk(0);
}

struct heap_block *heap_find_just_before(uintptr_t address)
{
    const uintptr_t steps_back[] = {1, 9, 17, 25, 33, address % (uintptr_t)getpagesize() + 1};
    for (size_t i = 0; allocator == GLIBC && i < sizeof steps_back / sizeof *steps_back; i++) {
        struct heap_block *block = heap_find(address - steps_back[i]);
        if (!block)
            continue;
        uintptr_t end = block_start(block) + NEXT(malloc_usable_size)((void *)block_start(block));
        /* The next block's header follows, unless this block has a mapping to itself. */
        return address < end + end % 16 / GLIBC_HEADER_BYTES * GLIBC_HEADER_BYTES ? block : NULL;
    }
    return NULL;
}

EXPORT void *malloc(size_t size)
{
    return added(NEXT(malloc)(size), size, RETURN_ADDRESS);
}

EXPORT void *calloc(size_t count, size_t size)
{
    /* Before glibc 2.34, dlsym calls calloc, and copes if it fails. */
    static void *(*next)(size_t, size_t);
    if (!next) {
        if (is_busy)
            return NULL;
        is_busy = true;
        next = NEXT(calloc);
        is_busy = false;
    }
    return added(next(count, size), count * size, RETURN_ADDRESS);
}

EXPORT void free(void *memory)
{
    removed(memory, RETURN_ADDRESS);
    next_free(memory);
}

static void *resize(void *memory, size_t size, uintptr_t caller)
{
    struct heap_block *block = removed(memory, caller);
    void *resized = NEXT(realloc)(memory, size);
    if (!resized && size > 0 && block)
        block->is_live = 1;
    return added(resized, size, caller);
}

EXPORT void *realloc(void *memory, size_t size)
{
    return resize(memory, size, RETURN_ADDRESS);
}

EXPORT void *reallocarray(void *memory, size_t count, size_t size)
{
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes))
        return resize(memory, bytes, RETURN_ADDRESS);
    errno = ENOMEM;
    return NULL;
}

EXPORT int posix_memalign(void **memory, size_t alignment, size_t size)
{
    int error = NEXT(posix_memalign)(memory, alignment, size);
    added(error ? NULL : *memory, size, RETURN_ADDRESS);
    return error;
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return added(NEXT(aligned_alloc)(alignment, size), size, RETURN_ADDRESS);
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    return added(NEXT(memalign)(alignment, size), size, RETURN_ADDRESS);
}

EXPORT void *valloc(size_t size)
{
    return added(NEXT(valloc)(size), size, RETURN_ADDRESS);
}

EXPORT void *pvalloc(size_t size)
{
    size_t page = (size_t)getpagesize();
    return added(NEXT(pvalloc)(size), size ? (size + page - 1) / page * page : page,
                 RETURN_ADDRESS);
}

/* A program that asks how much it really got may use it all. */
EXPORT size_t malloc_usable_size(void *memory)
{
    size_t usable = NEXT(malloc_usable_size)(memory);
    struct heap_block *block = memory ? heap_block_at((uintptr_t)memory) : NULL;
    if (block && !block->pins && block_size(block) < usable) {
        block->is_live = 0;
        heap_add((uintptr_t)memory, usable, block->origin);
    }
    return usable;
}

/* The next operator new. A C++ library that a C program opened privately is out of RTLD_NEXT's
 * reach, but within that of the code which calls it. */
static void *next_new(void **known, const char *name, uintptr_t caller)
{
    void *next = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (next)
        return next;
    next = dlsym(RTLD_NEXT, name);
    static const char *const runtimes[] = {"libstdc++.so.6", "libc++.so.1", NULL};
    for (size_t i = 0; !next && i < sizeof runtimes / sizeof *runtimes; i++) {
        Dl_info code;
        const char *path =
            runtimes[i] || !dladdr((void *)caller, &code) ? runtimes[i] : code.dli_fname;
        void *library = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL; /* kept for good */
        next = library ? dlsym(library, name) : NULL;
    }
    __atomic_store_n(known, next, __ATOMIC_RELAXED);
    return next;
}

/* The real operator calls malloc, which then knows whom to name. */
#define OPERATOR_NEW(name, parameters, arguments)                                                  \
    EXPORT void *name parameters;                                                                  \
    EXPORT void *name parameters                                                                   \
    {                                                                                              \
        NEXT_FUNCTION(known, #name);                                                               \
        __typeof__(&(name)) next =                                                                 \
            __extension__(__typeof__(&(name))) next_new(&known.address, #name, RETURN_ADDRESS);    \
        caller_of_new = caller_of_new ? caller_of_new : RETURN_ADDRESS;                            \
        void *memory = next arguments;                                                             \
        caller_of_new = 0;                                                                         \
        return memory;                                                                             \
    }

#define OPERATOR_NEW_FORMS(stem)                                                                   \
    OPERATOR_NEW(stem, (size_t size), (size))                                                      \
    OPERATOR_NEW(stem##RKSt9nothrow_t, (size_t size, void *tag), (size, tag))                      \
    OPERATOR_NEW(stem##St11align_val_t, (size_t size, size_t unit), (size, unit))                  \
    OPERATOR_NEW(stem##St11align_val_tRKSt9nothrow_t, (size_t size, size_t unit, void *tag),       \
                 (size, unit, tag))

OPERATOR_NEW_FORMS(_Znwm)
OPERATOR_NEW_FORMS(_Znam)
