/* What is known of a datatype: its bounds, where its data lies, and its type signature. */
#ifndef MPISLICE_SHIM_DATATYPE_H
#define MPISLICE_SHIM_DATATYPE_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum basic_class {
    BASIC_BYTE,   /* MPI_BYTE */
    BASIC_PACKED, /* MPI_PACKED */
    BASIC_CHARACTER,
    BASIC_SIGNED,
    BASIC_UNSIGNED,
    BASIC_BOOLEAN,
    BASIC_REAL,
    BASIC_COMPLEX,
    BASIC_OTHER
};

/* A predefined datatype; one object for each. Pairs such as MPI_DOUBLE_INT are two of them. */
struct basic_type {
    const char *name; /* "MPI_DOUBLE" */
    enum basic_class class;
    int size;
};

struct signature_run {
    const struct basic_type *basic;
    int64_t count;
};

/* `count` elements of `type`, the first at `offset` and each `stride` bytes after the last. */
struct type_block {
    int64_t offset, count, stride;
    struct datatype *type;
};

struct datatype {
    uint64_t serial;      /* never reused, unlike a handle or this struct's address */
    uint64_t fingerprint; /* the same for datatypes that were built alike */
    int64_t size, extent;
    int64_t true_lo, true_hi; /* the bytes that one element touches */

    const struct basic_type *uniform; /* the only basic type in it, or NULL */
    /* One element is these runs, `signature_repeats` times. NULL if unknown or very irregular. */
    struct signature_run *signature;
    size_t signature_length;
    int64_t signature_repeats;

    bool is_predefined;
    bool is_solid;      /* one element is `size` bytes from `true_lo`, in wire order */
    bool is_dense;      /* solid, and so is any number of elements */
    bool is_ascending;  /* one element's runs come in order of address, so none overlap */
    bool is_opaque;     /* the layout is unknown (a darray, say), so it cannot be walked */
    bool has_addresses; /* built from byte displacements, which may lead to other objects */
    bool is_indexed;    /* built from a list of offsets */
    struct type_block *blocks;
    size_t block_count;

    char name[64]; /* "MPI_DOUBLE", "a vector type of MPI_DOUBLE" */
    unsigned references;
};

/* Told of `bytes` contiguous bytes at `address`. Returns false to end the walk. */
typedef bool run_visitor(void *context, uintptr_t address, size_t bytes,
                         const struct basic_type *basic);

/* Visits the data of `count` elements in wire order, skipping gaps and padding. `type` must not be
 * opaque. Returns false if the visitor ended the walk. */
bool datatype_walk(const struct datatype *type, uintptr_t address, int64_t count,
                   run_visitor *visit, void *context);

enum handle_state { HANDLE_VALID, HANDLE_NULL, HANDLE_FREED, HANDLE_UNCOMMITTED };

/* The description of a handle, or NULL with the reason in `state`. It lasts until the handle is
 * freed, unless it is retained. */
struct datatype *datatype_find(MPI_Datatype handle, enum handle_state *state);
/* The same, for uses that need no commit. */
enum handle_state datatype_state(MPI_Datatype handle);
void datatype_made(MPI_Datatype handle, bool is_committed);
void datatype_committed(MPI_Datatype handle);
void datatype_freed(MPI_Datatype handle);
void datatype_destroy(struct datatype *type);

static inline void datatype_retain(struct datatype *type)
{
    type->references++;
}

static inline void datatype_release(struct datatype *type)
{
    if (--type->references == 0)
        datatype_destroy(type);
}

#endif
