/* The memory that pending requests own. */
#ifndef MPISLICE_SHIM_CHECK_CLAIM_H
#define MPISLICE_SHIM_CHECK_CLAIM_H

#include "shim/check/intervals.h"
#include "shim/objects/object.h"

enum access { READS, WRITES, ACCESSES };

struct claim {
    struct interval interval; /* first, so that a node is its claim */
    struct call *call;        /* NULL if nothing is claimed */
    enum access access;
    struct region region;

    struct object object; /* that holds the first byte, while `has_object` */
    bool has_object;
    bool has_hash; /* of the data to be sent, which lies wholly in that object */
    uint64_t hash;

    /* For an object on the stack: */
    struct declared_type type;
    const struct stack_bounds *stack;
    bool has_scope; /* its block or inlined call can be told to have ended */
    struct claim *older, *newer;
};

struct claims {
    struct claim of[ACCESSES];
};

/* While `call` runs. It must then stay where it is until the claims are dropped. */
void claims_take(struct claims *claims, struct call *call);
void claims_drop(struct claims *claims);

/* The intervals of all claims. */
extern struct interval *claimed[ACCESSES];

/* Stops watching a claim's object. */
void claim_forget_object(struct claim *claim);

/* From here, `older` leads through all the claims on stack objects. */
struct claim *claim_newest_on_stack(void);

uint64_t claim_hash(const struct claim *claim);

/* From lifetime.c: */

/* The request is complete, as `by` has found. Its buffers must be as they were. */
void claims_verify(struct claims *claims, struct call *by);

/* The code at `caller` is about to free a block that has pins. */
COLD void claims_lose_block(struct heap_block *block, uintptr_t caller);

#endif
