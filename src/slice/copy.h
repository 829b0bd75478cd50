/* Packing: moving elements between a layout and adjacent memory, in row-major order. */
#ifndef MPISLICE_SLICE_COPY_H
#define MPISLICE_SLICE_COPY_H

#include "slice/layout.h"

#include <string.h>

/* Copies `width` to 2 * `width` bytes as two moves of a constant size, which may overlap. */
ALWAYS_INLINE void copy_ends(char *to, const char *from, size_t bytes, size_t width)
{
    memcpy(to, from, width);
    memcpy(to + bytes - width, from + bytes - width, width);
}

/* A call of memcpy costs more than a short stretch does. `bytes` is not 0. */
ALWAYS_INLINE void copy_stretch(char *to, const char *from, size_t bytes)
{
    if (bytes >= 16) {
        if (bytes <= 32)
            copy_ends(to, from, bytes, 16);
        else if (bytes <= 64)
            copy_ends(to, from, bytes, 32);
        else
            memcpy(to, from, bytes);
    } else if (bytes >= 8) {
        copy_ends(to, from, bytes, 8);
    } else if (bytes >= 4) {
        copy_ends(to, from, bytes, 4);
    } else {
        to[0] = from[0];
        to[bytes / 2] = from[bytes / 2];
        to[bytes - 1] = from[bytes - 1];
    }
}

/* The same for a stretch that may be long. */
void copy_whole(char *to, const char *from, size_t bytes);

/* Copies `count` stretches of `chunk` bytes. */
void copy_chunks(char *first_to, size_t to_stride, const char *first_from, size_t from_stride,
                 size_t count, size_t chunk);

typedef enum { PACKING, UNPACKING } direction;

/* Moves a layout's elements to or from `flat`. */
typedef void mover(const layout *l, char *flat);

/* The loop that suits a layout, wherever it is shifted to. It moves omitted members too. */
mover *mover_for(const layout *l, direction way);

/* The datatype describes the copy too. */
static inline void pack(const layout *from, char *to)
{
    mover_for(from, PACKING)(from, to);
}

/* Fills the first `count` elements, and leaves alone the members that their datatype omits. Only
 * such a datatype needs `memory`, and can fail. */
bool unpack(const char *from, const layout *to, size_t count, scratch *memory, problem *p);

/* Copies between layouts without holes that share an index, or whose patterns differ only in their
 * strides. */
void copy_alike(const layout *from, const layout *to);

/* Copies between two layouts of one element type and count that do not overlap. */
bool copy_elements(const layout *from, const layout *to, scratch *memory, problem *p);

#endif
