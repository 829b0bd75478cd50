/* Type signatures: the basic types of a message's data, in order. */
#ifndef MPISLICE_CLI_RECORDING_SIGNATURE_H
#define MPISLICE_CLI_RECORDING_SIGNATURE_H

#include "cli/memory.h"
#include "format/recording.h"

#include <stdbool.h>

struct elements {
    const char *name;
    uint32_t class, size;
    uint64_t count;
};

/* The pieces repeat without end. With none, the signature is unknown and agrees with any. */
struct signature {
    size_t length;
    struct elements *pieces;
};

struct data {
    const struct signature *type;
    uint64_t bytes;
    uint64_t hash; /* of what is sent, or NO_HASH */
};

enum agreement {
    TYPES_AGREE,
    TYPES_ALIKE, /* the standard forbids it, but the bytes mean the same, as MPI_BYTE's do */
    TYPES_DIFFER
};

/* Compares as far as the shorter goes. */
enum agreement compare_types(const struct data *a, const struct data *b);

static inline bool is_all(const struct signature *type, enum element_class class)
{
    return type->length == 1 && type->pieces[0].class == class;
}

static inline bool is_archive(const struct signature *type)
{
    return is_all(type, ELEMENT_ARCHIVE);
}

/* It says nothing of what its bytes mean. */
static inline bool is_untyped(const struct signature *type)
{
    return type->length == 0 || is_all(type, ELEMENT_BYTE) || is_all(type, ELEMENT_PACKED);
}

extern const char alike_types_advice[];

/* "MPI_DOUBLE", "{MPI_INT, 2 MPI_DOUBLE}" */
const char *describe_type(struct pool *pool, const struct signature *type);

/* "10 x MPI_DOUBLE", "3 x {MPI_INT, 2 MPI_DOUBLE}" */
const char *describe_data(struct pool *pool, const struct data *data);

#endif
