#include "slice/copy_round.h"

#include "slice/processor.h"

size_t cut_at_page_ends(const layout *l)
{
    enum { PAGE = 4096, QUARTER_PAGE = PAGE / 4 };
    const pattern *p = &l->pattern;
    if (l->pieces || p->depth == 0 || p->depth > 2 || p->loops[0].stride % QUARTER_PAGE != 0)
        return 0;
    const size_t strides = p->loops[0].stride | (p->depth > 1 ? p->loops[1].stride : 0) | PAGE;
    /* How far apart the rows' places in their pages lie. */
    const size_t period = strides % QUARTER_PAGE ? QUARTER_PAGE : roundness_of(strides);
    const size_t head = -(uintptr_t)l->start & (period - 1);
    return head < p->chunk && p->chunk <= LONGEST_CUT ? head : 0;
}

/* Zen 3 takes up to twice as long over a burst of moves that all fall into a few cache sets as over
 * the same moves with another store between them, and Zen 4 half as long again if they fall into
 * one or two. Longer columns wait for memory instead; spacing then slows an exchange on Zen 4. */
static bool is_quicker_spaced(const layout *l)
{
    const pattern *p = &l->pattern;
    const loop inner = p->loops[0];
    if (tuned_for == ZEN4 && (l->bytes > 64 << 10 || inner.count > 8192))
        return false;
    if (p->chunk <= 16 && inner.count > 256)
        return inner.count < (inner.stride % 4096 == 0 ? 24576 : 12288);
    return inner.stride % 1024 == 0 && inner.count > 16 && inner.count <= 4096 &&
           p->chunk <= CACHE_LINE;
}

/* Stretches are cut, or else have `spacers` other stores between them. The cut is found anew, since
 * a kept layout gets shifted. */
ALWAYS_INLINE void move_round(const layout *l, char *flat, direction way, int spacers)
{
    const size_t chunk = l->pattern.chunk, cut = cut_at_page_ends(l);
    const loop inner = l->pattern.loops[0];
    const loop outer = l->pattern.depth > 1 ? l->pattern.loops[1] : (loop){1, 0};
    for (size_t row = 0; row < outer.count; row++) {
        char *const first = l->start + row * outer.stride;
        for (size_t i = 0; i < inner.count; i++, flat += chunk) {
            char *const spread = first + i * inner.stride;
            char *const to = way == PACKING ? flat : spread;
            const char *const from = way == PACKING ? spread : flat;
            if (cut) {
                copy_stretch(to, from, cut);
                copy_stretch(to + cut, from + cut, chunk - cut);
            } else {
                copy_stretch(to, from, chunk);
#pragma GCC unroll 8
                for (int n = 0; n < spacers; n++) {
                    __attribute__((unused)) const volatile size_t spacer = i;
                }
            }
        }
    }
}

static void pack_round(const layout *l, char *flat)
{
    move_round(l, flat, PACKING, 1);
}

static void unpack_round(const layout *l, char *flat)
{
    move_round(l, flat, UNPACKING, 1);
}

static void unpack_into_two_sets(const layout *l, char *flat)
{
    move_round(l, flat, UNPACKING, 4);
}

static void unpack_into_one_set(const layout *l, char *flat)
{
    move_round(l, flat, UNPACKING, 8);
}

/* Zen 5 takes up to four times as long if, among its hundred or so pending stores, more than a
 * dozen fall into one cache set. So the fewer the sets, the more spacers. */
static mover *mover_on_zen5(const pattern *p, direction way)
{
    const loop inner = p->loops[0];
    if (p->chunk > CACHE_LINE || inner.count > 16384 ||
        inner.count < (inner.stride % 4096 == 0 ? 20 : 32))
        return NULL;
    if (way == PACKING)
        return inner.stride % 4096 == 2048 && p->chunk <= 16 && inner.count >= 96 ? pack_round
                                                                                  : NULL;
    if (inner.stride % 2048 == 0)
        return inner.stride % 4096 == 0 ? unpack_into_one_set : unpack_into_two_sets;
    return p->chunk <= 16 && inner.count >= (inner.stride % 1024 == 0 ? 96 : 512) ? unpack_round
                                                                                  : NULL;
}

static bool is_quicker_round(const layout *l)
{
    const size_t stride = l->pattern.loops[0].stride;
    if (tuned_for == ZEN3 || (tuned_for == ZEN4 && stride % 4096 == 0))
        return cut_at_page_ends(l) || is_quicker_spaced(l);
    return tuned_for == ZEN4 && stride % 2048 == 0 && l->pattern.chunk <= 32 &&
           stretch_count(l) >= 64 && !cut_at_page_ends(l) && is_quicker_spaced(l);
}

mover *mover_of_round_stride(const layout *l, direction way)
{
    if (tuned_for == ZEN5)
        return mover_on_zen5(&l->pattern, way);
    if (!is_quicker_round(l))
        return NULL;
    return way == PACKING ? pack_round : unpack_round;
}
