/* A set of spans that may overlap: a treap, with logarithmic cost. An empty one is NULL. */
#ifndef MPISLICE_SHIM_CHECK_INTERVALS_H
#define MPISLICE_SHIM_CHECK_INTERVALS_H

#include "shim/check/region.h"

/* The caller owns the nodes, and sets only `span`. */
struct interval {
    struct span span;
    int64_t highest; /* in this subtree */
    uint64_t priority;
    struct interval *left, *right;
};

void intervals_add(struct interval **root, struct interval *node);
void intervals_remove(struct interval **root, const struct interval *node);

/* Puts up to `room` of the nodes that meet `span` into `found`, and returns their number. */
size_t intervals_find(struct interval *root, struct span span, struct interval **found,
                      size_t room);

#endif
