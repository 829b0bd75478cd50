#include "collectives.h"
#include "race.h"
#include "slice_of.h"

#include <stdlib.h>

/* Each rank's runs lie in its own half of the arrays. */
typedef struct {
    const region *lists;
    unsigned list_count;
    char *out[2], *in[2];
    char *packed_out, *packed_in;
} all_to_all;

/* The lists are combined anew in each pass, or the call as a whole would repeat and be kept. */
static const region *list_of(const all_to_all *a, unsigned turn, int slot)
{
    const unsigned pass = 4 * turn / a->list_count;
    return &a->lists[(4 * turn + (unsigned)slot * (1 + pass)) % a->list_count];
}

static void all_to_all_slices(void *state, unsigned turn)
{
    const all_to_all *a = state;
    mps_slice out[2], in[2];
    for (int i = 0; i < 2; i++) {
        out[i] = slice_of(list_of(a, turn, i), a->out[i], a->lists->element_size, RUNS);
        in[i] = slice_of(list_of(a, turn, 2 + i), a->in[i], a->lists->element_size, RUNS);
    }
    mps_alltoall(out, in, 2, MPI_COMM_WORLD);
}

static void all_to_all_new_type(void *state, unsigned turn)
{
    const all_to_all *a = state;
    const int ones[] = {1, 1};
    const int offsets[] = {0, (int)array_bytes(a->lists)};
    MPI_Datatype types[4];
    for (int i = 0; i < 4; i++)
        types[i] = build_type(list_of(a, turn, i));
    MPI_Alltoallw(a->out[0], ones, offsets, types, a->in[0], ones, offsets, types + 2,
                  MPI_COMM_WORLD);
    for (int i = 0; i < 4; i++)
        MPI_Type_free(&types[i]);
}

static void all_to_all_packing(void *state, unsigned turn)
{
    const all_to_all *a = state;
    const size_t bytes = message_bytes(a->lists);
    const int counts[] = {a->lists->count, a->lists->count};
    const int offsets[] = {0, a->lists->count};
    for (int i = 0; i < 2; i++)
        pack_by_hand(list_of(a, turn, i), a->out[i], a->packed_out + (size_t)i * bytes);
    MPI_Alltoallv(a->packed_out, counts, offsets, a->lists->element, a->packed_in, counts, offsets,
                  a->lists->element, MPI_COMM_WORLD);
    for (int i = 0; i < 2; i++)
        unpack_by_hand(list_of(a, turn, 2 + i), a->in[i], a->packed_in + (size_t)i * bytes);
}

void race_all_to_all(const char *shape, const region *lists, unsigned count)
{
    const size_t half = array_bytes(lists);
    const workload work = {"all-to-all",        shape,    message_bytes(lists),
                           lists->element_size, 4 * half, NULL};
    if (!is_wanted(&work))
        return;
    char *memory = allocate(work.memory_bytes);
    all_to_all a = {.lists = lists,
                    .list_count = count,
                    .out = {memory, memory + half},
                    .in = {memory + 2 * half, memory + 3 * half},
                    .packed_out = allocate(2 * work.bytes),
                    .packed_in = allocate(2 * work.bytes)};
    race(&work, memory,
         (contender[]){{"slices", all_to_all_slices},
                       {"new type", all_to_all_new_type},
                       {"packing", all_to_all_packing},
                       {NULL, NULL}},
         &a);
    free(a.packed_out);
    free(a.packed_in);
    free(memory);
}
