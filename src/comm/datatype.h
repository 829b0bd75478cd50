/* Building MPI datatypes for layouts, at any size. */
#ifndef MPISLICE_COMM_DATATYPE_H
#define MPISLICE_COMM_DATATYPE_H

#include "slice/layout.h"

typedef enum {
    AS_IT_IS,
    WITH_SPARE,     /* then an element that the library owns; `distance` is the buffer's address */
    WITH_STRAGGLER, /* then an element at the offset `distance` */
    WITH_EXTENT     /* resized to the extent `distance` */
} type_finish;

/* Everything that a datatype is built from. */
typedef struct {
    uintptr_t element; /* the MPI_Datatype */
    size_t element_size;
    size_t chunk;
    loop loops[MAX_LOOPS];                 /* those not used are zero */
    size_t row_stride, scale, block_count; /* of the pieces; zero for a regular layout */
    uint64_t fingerprint;
    size_t finish;
    uintptr_t distance;
} type_recipe;

/* Makes a committed datatype. `spare` is the address of the spare element, if there is one. */
bool build_datatype(const type_recipe *recipe, const mps_range *blocks, const void *spare,
                    MPI_Datatype *built, scratch *memory, problem *p);

#endif
