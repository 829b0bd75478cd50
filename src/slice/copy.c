#include "slice/copy.h"

#include "slice/aliasing.h"
#include "slice/copy_loops.h"
#include "slice/copy_members.h"
#include "slice/copy_round.h"
#include "slice/copy_runs.h"
#include "slice/cursor.h"
#include "slice/sorted_runs.h"

/* Copies between two patterns that differ only in their strides, from loop `level` inwards. */
static void copy_pattern(char *to, const pattern *to_pattern, const char *from,
                         const pattern *from_pattern, int level)
{
    if (level < 0) {
        copy_stretch(to, from, to_pattern->chunk);
        return;
    }
    const size_t count = to_pattern->loops[level].count;
    const size_t to_stride = to_pattern->loops[level].stride;
    const size_t from_stride = from_pattern->loops[level].stride;
    if (level == 0) {
        copy_chunks(to, to_stride, from, from_stride, count, to_pattern->chunk);
        return;
    }
    for (size_t i = 0; i < count; i++)
        copy_pattern(to + i * to_stride, to_pattern, from + i * from_stride, from_pattern,
                     level - 1);
}

/* Returns the end of what was read in `flat`. */
static char *unpack_pattern(char *spread, const pattern *p, char *flat)
{
    pattern packed = *p;
    size_t bytes = p->chunk;
    for (int i = 0; i < p->depth; i++) {
        packed.loops[i].stride = bytes;
        bytes *= p->loops[i].count;
    }
    copy_pattern(spread, p, flat, &packed, p->depth - 1);
    return flat + bytes;
}

NEVER_INLINE static void copy_by_lines(char *to, const char *from, size_t bytes)
{
    const size_t last = bytes - CACHE_LINE;
    copy_chunks(to, CACHE_LINE, from, CACHE_LINE, bytes / CACHE_LINE, CACHE_LINE);
    memcpy(to + last, from + last, CACHE_LINE);
}

void copy_whole(char *to, const char *from, size_t bytes)
{
    if (UNLIKELY(bytes > MOST_UNALIASED_BYTES) && are_aliased(to, from))
        copy_by_lines(to, from, bytes);
    else
        copy_stretch(to, from, bytes);
}

static void pack_stretch(const layout *l, char *flat)
{
    if (l->count)
        copy_whole(flat, l->start, l->bytes);
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is a mover
static void unpack_stretch(const layout *l, char *flat)
{
    if (l->count)
        copy_whole(l->start, flat, l->bytes);
}

static mover *mover_of_pieces(const layout *l, direction way)
{
    if (l->pattern.depth > 0)
        return loops_for(l->pattern.chunk)->move_listed_nests[way];
    if (l->index.offsets)
        return loops_for(l->index.chunk)->move_indexed[way];
    if (!has_solid_pieces(l) || has_lone_rows(l))
        return loops_for(l->pattern.chunk)->move_listed[way];
    return l->sorted ? mover_of_sorted_runs(l, way) : mover_of_solid_pieces(l, way);
}

mover *mover_for(const layout *l, direction way)
{
    enum { SHORT_PASS = 4 };
    const pattern *p = &l->pattern;
    if (l->pieces)
        return mover_of_pieces(l, way);
    if (p->depth == 0)
        return way == PACKING ? pack_stretch : unpack_stretch;
    if (UNLIKELY(p->depth > 2 || (p->depth == 2 && p->loops[0].count <= SHORT_PASS)))
        return loops_for(p->chunk)->move_nest[way];
    mover *special =
        UNLIKELY(p->loops[0].stride % ROUND_STRIDE == 0) ? mover_of_round_stride(l, way) : NULL;
    if (special)
        return special;
    const copy_loops *loops = loops_for(p->chunk);
    if (stretches_to_look_ahead(p, way))
        return loops->move_ahead[way];
    return p->depth == 1 ? loops->move_column[way] : loops->move_plane[way];
}

/* Fills fewer bytes than the pattern has: the whole passes of each loop, then part of a stretch. */
static void unpack_start_of_pattern(char *from, char *spread, pattern p, size_t bytes)
{
    while (p.depth > 0 && bytes > 0) {
        loop *outer = &p.loops[p.depth - 1];
        const size_t pass = bytes_in_inner_loops(&p, p.depth - 1);
        outer->count = bytes / pass;
        from = unpack_pattern(spread, &p, from);
        spread += outer->count * outer->stride;
        bytes %= pass;
        p.depth--;
    }
    if (bytes > 0)
        copy_whole(spread, from, bytes);
}

/* The pieces that are filled whole go through the loop that suits them. */
static void unpack_start_of_pieces(char *from, const layout *to, size_t bytes)
{
    const size_t row_bytes = bytes_in_row(to);
    size_t whole = 0, filled = 0;
    for (size_t next; (next = filled + piece_of(to, whole).rows * row_bytes) <= bytes; whole++)
        filled = next;
    if (filled > 0) {
        layout head = *to;
        head.piece_count = whole;
        head.bytes = filled;
        head.sorted = NULL;
        mover_for(&head, UNPACKING)(&head, from);
    }
    const piece last = piece_of(to, whole);
    unpack_start_of_pattern(from + filled, last.start, pattern_of_piece(to, last), bytes - filled);
}

bool unpack(const char *from, const layout *to, size_t count, scratch *memory, problem *p)
{
    char *const flat = (char *)from;
    if (has_holes(&to->element))
        return unpack_around_holes(flat, to, count, memory, p);
    if (count == to->count)
        mover_for(to, UNPACKING)(to, flat);
    else if (to->pieces)
        unpack_start_of_pieces(flat, to, count * to->element.size);
    else
        unpack_start_of_pattern(flat, to->start, to->pattern, count * to->element.size);
    return true;
}

/* For layouts whose stretches differ. */
static void copy_stretch_by_stretch(const layout *from, const layout *to)
{
    cursor source = cursor_over(from), target = cursor_over(to);
    for (size_t read = 0, written = 0; source.at;) {
        const size_t left = source.pattern.chunk - read, room = target.pattern.chunk - written;
        const size_t bytes = left < room ? left : room;
        copy_stretch(target.at + written, source.at + read, bytes);
        read = bytes == left ? 0 : read + bytes;
        written = bytes == room ? 0 : written + bytes;
        if (read == 0)
            advance(&source);
        if (written == 0)
            advance(&target);
    }
}

/* Short stretches are copied sooner by two loops that know their length, through a buffer. */
static bool is_better_staged(const layout *from, const layout *to)
{
    enum { LONG_STRETCH = 256, MOST_BYTES = 16 << 20 };
    return from->bytes <= MOST_BYTES &&
           from->bytes / LONG_STRETCH < stretch_count(from) + stretch_count(to);
}

static bool are_alike(const layout *a, const layout *b)
{
    if (a->pieces && b->pieces) /* as the faces of a table's halo are */
        return a->index.offsets && a->index.offsets == b->index.offsets;
    return !a->pieces && !b->pieces && same_shape(&a->pattern, &b->pattern, false);
}

void copy_alike(const layout *from, const layout *to)
{
    if (from->pieces)
        loops_for(from->index.chunk)->copy_indexed(from, to);
    else
        copy_pattern(to->start, &to->pattern, from->start, &from->pattern, to->pattern.depth - 1);
}

bool copy_elements(const layout *from, const layout *to, scratch *memory, problem *p)
{
    if (to->count == 0)
        return true;
    if (is_contiguous(from))
        return unpack(from->start, to, to->count, memory, p);
    if (!has_holes(&to->element)) {
        if (is_contiguous(to)) {
            pack(from, to->start);
            return true;
        }
        if (are_alike(from, to)) {
            copy_alike(from, to);
            return true;
        }
        if (!is_better_staged(from, to)) {
            copy_stretch_by_stretch(from, to);
            return true;
        }
    }
    char *flat = scratch_take(memory, 1, from->bytes, p);
    if (!flat)
        return false;
    pack(from, flat);
    return unpack(flat, to, to->count, memory, p);
}
