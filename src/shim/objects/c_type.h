/* C and C++ types, as DWARF gives them. They are read once and never freed. */
#ifndef MPISLICE_SHIM_OBJECTS_C_TYPE_H
#define MPISLICE_SHIM_OBJECTS_C_TYPE_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

enum { MOST_DIMS = 6, UNKNOWN_SIZE = -1 };

/* An element type, or an array of them. Nested arrays make one array of several dimensions. */
struct declared_type {
    struct c_type *element; /* NULL if unknown */
    int dims;
    int64_t extents[MOST_DIMS]; /* or UNKNOWN_SIZE */
    int64_t size;               /* or UNKNOWN_SIZE */
};

struct member {
    const char *name; /* NULL for a base class */
    int64_t offset;
    struct declared_type type;
};

enum c_kind {
    C_ANYTHING, /* void, a union, a bit-field, an incomplete type, or a number that MPI lacks */
    C_CHARACTER,
    C_INTEGER,
    C_REAL,
    C_COMPLEX,
    C_POINTER,
    C_STRUCT
};

struct c_type {
    enum c_kind kind;
    const char *name;
    int64_t size;           /* at least 1 */
    struct member *members; /* in order of offset */
    size_t member_count;
    Dwarf_Die die;
};

/* Works out an array's bound that is not a constant. */
struct bound_reader {
    bool (*read)(const void *context, Dwarf_Attribute *bound, int64_t *value);
    const void *context;
};

/* The type of a variable or a member. `bounds` may be NULL. */
struct declared_type declared_type_of(Dwarf_Die *die, const struct bound_reader *bounds);

/* What a pointer points to: a single C_ANYTHING for void. */
struct c_type *pointee_of(const struct c_type *pointer);

/* The member that holds a byte of a struct, or NULL for padding. */
const struct member *member_at(const struct c_type *type, int64_t offset);

/* Where the padding at the end of a struct starts. */
int64_t end_of_members(const struct c_type *type);

/* Whether the struct ends in an array that may be longer than it is declared. */
bool has_flexible_member(const struct c_type *type);

/* Whether a struct is of a kind that commonly heads a larger object: a class with virtual
 * functions, the links of a list or a tree, or a class of libc++'s own. */
bool may_head_more(const struct c_type *type);

static inline bool holds_anything(const struct c_type *type)
{
    return type->kind == C_ANYTHING || type->kind == C_CHARACTER;
}

#endif
