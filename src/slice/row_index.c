#include "slice/row_index.h"

/* The rows in each solid piece, or 0 if they differ. It goes by the total and each `nth` one. */
static size_t rows_in_each(const layout *l, size_t nth)
{
    const size_t n = l->piece_count, rows = l->bytes / l->row_stride;
    const size_t each = rows % n == 0 ? rows / n : 0;
    for (size_t i = 0; i < n && each; i += nth)
        if (piece_of(l, i).rows != each)
            return 0;
    return each;
}

/* Up to this many, an entry for each row is quicker than the loops for pieces. */
static size_t most_indexed_rows(const layout *l)
{
    const size_t n = l->piece_count;
    if (!has_solid_pieces(l))
        return 8 * n;
    const bool outweighs_its_entry = l->row_stride >= sizeof *l->index.offsets;
    return outweighs_its_entry && l->row_stride <= CACHE_LINE ? 7 * n / 2 : 3 * n / 2;
}

/* The rows that each entry would stand for, or 0 if the pieces suit no index. */
static size_t rows_to_an_entry(const layout *l, size_t nth)
{
    if (l->pattern.depth > 0 || l->end - l->lowest > UINT32_MAX)
        return 0;
    const size_t each = has_solid_pieces(l) ? rows_in_each(l, nth) : 0;
    if (each > 0)
        return each;
    return l->bytes / l->pattern.chunk <= most_indexed_rows(l) ? 1 : 0;
}

static size_t nth_of_a_sample(const layout *l)
{
    enum { SAMPLES = 8 };
    return l->piece_count / SAMPLES + 1;
}

bool seems_to_suit_an_index(const layout *l)
{
    return rows_to_an_entry(l, nth_of_a_sample(l)) > 0;
}

bool seems_ragged(const layout *l)
{
    return has_solid_pieces(l) && !has_lone_rows(l) && !rows_in_each(l, nth_of_a_sample(l));
}

void index_rows(layout *l, scratch *memory, problem *p)
{
    const size_t step = rows_to_an_entry(l, 1), chunk = step * l->pattern.chunk;
    uint32_t *next = step ? scratch_take(memory, l->bytes / chunk, sizeof *next, p) : NULL;
    l->index.offsets = next;
    l->index.chunk = chunk;
    for (size_t i = 0; next && i < l->piece_count; i++) {
        const piece rows = piece_of(l, i);
        for (size_t row = 0; row < rows.rows; row += step)
            *next++ = (uint32_t)((uintptr_t)rows.start + row * l->row_stride - l->lowest);
    }
}
