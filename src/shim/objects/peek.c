#include "shim/objects/peek.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 4096, WINDOW = 1024, WINDOWS = 32 };

/* Each is aligned, and so lies within one page. */
static struct window {
    uintptr_t start;
    uint64_t epoch;
    bool is_readable;
    char bytes[WINDOW];
} windows[WINDOWS];
static uint64_t epoch = 1;

void forget_peeks(void)
{
    epoch++;
}

/* The kernel's copy fails where the program's own would crash. A container may forbid it. */
static void fetch(struct window *window, uintptr_t start)
{
    const struct iovec to = {window->bytes, WINDOW}, from = {(void *)start, WINDOW};
    const bool is_copied = process_vm_readv(gettid(), &to, 1, &from, 1, 0) == WINDOW;
    window->is_readable = is_copied || errno != EFAULT;
    if (window->is_readable && !is_copied)
        memcpy(window->bytes, from.iov_base, WINDOW);
    window->start = start;
    window->epoch = epoch;
}

static bool peek_bytes(uintptr_t address, char *to, size_t size)
{
    const size_t offset = address % WINDOW, here = size < WINDOW - offset ? size : WINDOW - offset;
    struct window *window = &windows[address / WINDOW % WINDOWS];
    if (window->epoch != epoch || window->start != address - offset)
        fetch(window, address - offset);
    memcpy(to, window->bytes + offset, here);
    return window->is_readable &&
           (here == size || peek_bytes(address + here, to + here, size - here));
}

/* An object smaller than a page has none of its own to lose, and is not worth a system call. */
bool peek(uintptr_t address, size_t object_size, uintptr_t *word)
{
    if (object_size >= SMALLEST_PAGE)
        return peek_bytes(address, (char *)word, sizeof *word);
    memcpy(word, (const void *)address, sizeof *word);
    return true;
}
