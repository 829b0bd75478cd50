/* The memory that pending requests own. */
#ifndef MPISLICE_SHIM_CHECK_CLAIM_H
#define MPISLICE_SHIM_CHECK_CLAIM_H

#include "shim/call.h"
#include "shim/objects/heap.h"

struct claims {
    size_t count;
};

void claims_take(struct claims *claims, struct call *call);
void claims_drop(struct claims *claims);
void claims_verify(struct claims *claims, struct call *by);
void claims_lose_block(struct heap_block *block, uintptr_t caller);

#endif
