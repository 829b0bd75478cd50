/* Whether data that leaves its buffer's object, and lands wholly in another, was meant to. */
#ifndef MPISLICE_SHIM_CHECK_LANDING_H
#define MPISLICE_SHIM_CHECK_LANDING_H

#include "shim/check/region.h"
#include "shim/objects/object.h"

/* Of a datatype whose pieces lie in several objects, so many are looked up. */
enum { MOST_PIECES = 1024 };

struct landing {
    enum {
        NOT_KNOWN_TO_MISS,
        PROBABLY_MISSES, /* a difference of two pointers could give the same byte displacement */
        MISSES
    } verdict;
    int part; /* the first that leaves */
};

/* `home` is the object that the buffer argument points into. */
struct landing landing_of(const struct call *call, const struct buffer *buffer,
                          const struct object *home);

#endif
