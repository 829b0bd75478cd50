#include "comm/kept_slices.h"

#include "comm/wire.h"
#include "slice/row_index.h"
#include "slice/sorted_runs.h"

mps_slice slice_to_keep(const layout *l)
{
    mps_slice s = *l->slice;
    ptrdiff_t array_bytes = 0;
    size_of_array(&s, MPS_MAX_DIMS, &array_bytes);
    s.room = l->bytes == 0  ? 0
             : is_table(&s) ? (size_t)s.extent[0] * sizeof(char *)
                            : (size_t)array_bytes;
    return s;
}

size_t weight_of_element(const element_type *e)
{
    return blocks_in_element(e->size) * BYTES_OF_A_RUN;
}

size_t weight_of_list(const layout *l)
{
    const mps_slice *s = l->slice;
    size_t rows = 0;
    if (!is_table(s))
        return s->run_count * BYTES_OF_A_RUN;
    count_rows(s, &rows);
    const size_t of_runs =
        s->run_count ? (s->run_count * sizeof(mps_range) + rows * sizeof(uint32_t)) * 2 : 0;
    return rows * sizeof(char *) + of_runs + (l->pieces ? l->piece_count * BYTES_OF_A_RUN : 0);
}

void arrange_pieces(call *c, layout *l)
{
    index_rows(l, &c->held.memory, &c->problem);
    if (!l->index.offsets && is_worth_sorting(l))
        sort_runs(l, &c->held.memory, &c->problem);
}

bool hold_the_element(call *c, const layout *l)
{
    MPI_Datatype unused;
    return !(l->slice->flags & MPS_HAS_DATATYPE_) ||
           type_of_elements(c, &l->element, 1, AS_IT_IS, 0, &unused);
}
