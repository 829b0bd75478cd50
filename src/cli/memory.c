#include "cli/memory.h"

#include "cli/commands.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *allocated(void *memory)
{
    if (!memory) {
        fputs("mpislice: out of memory\n", stderr);
        exit(EXIT_UNUSABLE);
    }
    return memory;
}

/* The capacity is the count, rounded up to a power of two. */
void *grown(void *array, size_t count, size_t element_size)
{
    if (array && (count & (count - 1)) != 0)
        return array;
    return allocated(reallocarray(array, count > 0 ? 2 * count : 1, element_size));
}

void *pool_adopt(struct pool *pool, void *block)
{
    APPEND(pool->blocks, pool->block_count, block);
    return block;
}

void *pool_zeroed(struct pool *pool, size_t count, size_t size)
{
    return pool_adopt(pool, allocated(calloc(count > 0 ? count : 1, size)));
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(a, b);
}

const char *pool_string(struct pool *pool, const char *string)
{
    if (!string)
        return NULL;
    const char **kept = tfind(string, &pool->strings, compare_strings);
    if (!kept) {
        char *copy = pool_adopt(pool, allocated(strdup(string)));
        kept = allocated(tsearch(copy, &pool->strings, compare_strings));
    }
    return *kept;
}

char *formatted(const char *format, va_list arguments)
{
    char *text;
    return allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

const char *pool_format(struct pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted(format, arguments);
    va_end(arguments);
    const char *kept = pool_string(pool, text);
    free(text);
    return kept;
}

static void keep_key(void *key)
{
    (void)key;
}

void free_tree(void *root)
{
    tdestroy(root, keep_key);
}

void pool_free(struct pool *pool)
{
    free_tree(pool->strings);
    for (size_t i = 0; i < pool->block_count; i++)
        free(pool->blocks[i]);
    free(pool->blocks);
    *pool = (struct pool){0};
}
