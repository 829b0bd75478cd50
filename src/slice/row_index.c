#include "slice/row_index.h"

/* The rows that each entry would stand for, or 0 if the pieces suit no index. Their lengths are
 * judged by the total, and by every `step`th. */
static size_t rows_to_an_entry(const layout *l, size_t step)
{
    const size_t n = l->piece_count, rows = l->bytes / l->pattern.chunk;
    if (l->pattern.depth > 0 || l->end - l->lowest > UINT32_MAX)
        return 0;
    if (rows <= n + n / 2)
        return 1;
    const size_t each = has_solid_pieces(l) && rows % n == 0 ? rows / n : 0;
    for (size_t i = 0; i < n && each; i += step)
        if (piece_of(l, i).rows != each)
            return 0;
    return each;
}

bool seems_to_suit_an_index(const layout *l)
{
    enum { SAMPLES = 8 };
    return rows_to_an_entry(l, l->piece_count / SAMPLES + 1) > 0;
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
