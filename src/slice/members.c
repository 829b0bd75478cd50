#include "slice/members.h"

#include <limits.h>
#include <string.h>

/* Bytes of this make a valid value of every type, so MPI cannot alter them on the way. */
enum { MARK = 1 };

member only_member_of(const element_type *e)
{
    MPI_Count first, reach;
    const bool is_one = MPI_Type_get_true_extent_x(e->datatype, &first, &reach) == MPI_SUCCESS &&
                        reach == (MPI_Count)e->wire_size;
    return is_one ? (member){(size_t)first, e->wire_size} : (member){0, 0};
}

/* An element of zeros, into which MPI has unpacked marks. */
static const char *marked_element(const element_type *e, scratch *memory, problem *p)
{
    if (e->wire_size > INT_MAX) {
        (void)REFUSE(p, MPS_KIND_TYPE, MPI_ERR_TYPE, "an element of %zu bytes is too large to copy",
                     e->wire_size);
        return NULL;
    }
    char *element = scratch_take(memory, 1, e->size + e->wire_size, p);
    if (!element)
        return NULL;
    char *marks = memset(element + e->size, MARK, e->wire_size);
    int read = 0;
    memset(element, 0, e->size);
    return mpi_ok(p, MPI_Unpack(marks, (int)e->wire_size, &read, element, 1, e->datatype,
                                MPI_COMM_WORLD))
               ? element
               : NULL;
}

/* Returns their number. Without a list, it only counts them. */
static size_t list_marked(const char *element, size_t size, member *list)
{
    const char *const end = element + size;
    size_t count = 0;
    for (const char *at = element; at < end && (at = memchr(at, MARK, (size_t)(end - at)));
         count++) {
        const size_t bytes = strnlen(at, (size_t)(end - at));
        if (list)
            list[count] = (member){(size_t)(at - element), bytes};
        at += bytes;
    }
    return count;
}

static member_list *new_list(size_t count, scratch *memory, problem *p)
{
    member_list *list = scratch_take(memory, 1, sizeof *list + count * sizeof *list->each, p);
    if (list)
        list->count = count;
    return list;
}

static const member_list *find_by_marks(const element_type *e, scratch *memory, problem *p)
{
    const char *marked = marked_element(e, memory, p);
    if (!marked)
        return NULL;
    member_list *list = new_list(list_marked(marked, e->size, NULL), memory, p);
    if (list)
        list_marked(marked, e->size, list->each);
    return list;
}

const member_list *find_members(const element_type *e, scratch *memory, problem *p)
{
    if (e->wire_size == 0)
        return new_list(0, memory, p);
    const member only = only_member_of(e);
    if (only.bytes == 0)
        return find_by_marks(e, memory, p);
    member_list *list = new_list(1, memory, p);
    if (list)
        list->each[0] = only;
    return list;
}
