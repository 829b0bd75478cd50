/* Allocation for the command, which ends with a message if memory runs out. */
#ifndef MPISLICE_CLI_MEMORY_H
#define MPISLICE_CLI_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

/* Returns the result of an allocation, unless it is NULL. */
__attribute__((returns_nonnull)) void *allocated(void *memory);

/* Makes room for one more element in an array that only this function has allocated. */
__attribute__((returns_nonnull)) void *grown(void *array, size_t count, size_t element_size);

/* APPEND(array, count, value) */
#define APPEND(array, count, ...)                                                                  \
    ((array) = grown((array), (count), sizeof *(array)), (array)[(count)++] = (__VA_ARGS__))

/* Memory that is freed all at once. All zero is an empty pool. */
struct pool {
    void **blocks;
    size_t block_count;
    void *strings;
};

/* Hands over a block from malloc, or NULL, and returns it. */
void *pool_adopt(struct pool *pool, void *block);
__attribute__((returns_nonnull)) void *pool_zeroed(struct pool *pool, size_t count, size_t size);

/* Equal strings share one copy, so they can be compared by address. NULL stays NULL. */
const char *pool_string(struct pool *pool, const char *string);
const char *pool_format(struct pool *pool, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));
void pool_free(struct pool *pool);

/* vasprintf; the result is to be freed. */
char *formatted(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* For the comparisons that qsort and tsearch take. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Frees a tree from tsearch, but not its keys. */
void free_tree(void *root);

#endif
