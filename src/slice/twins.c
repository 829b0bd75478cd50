#include "slice/twins.h"

/* A step is one pass of the outermost loop, or one entry of the index. */
typedef struct {
    size_t steps, steps_in_a_turn, step_bytes;
} schedule;

static schedule schedule_of(const layout *l)
{
    const pattern *p = &l->pattern;
    const size_t chunk = l->pieces ? l->index.chunk : p->chunk;
    const size_t steps = l->pieces ? l->bytes / chunk : p->loops[p->depth - 1].count;
    const size_t step_bytes = l->bytes / steps;
    return (schedule){steps, (STRETCHES_IN_A_TURN * chunk - 1) / step_bytes + 1, step_bytes};
}

/* Moves a layout `past` steps on, and makes it `steps` long, as far as the copy loops look. */
ALWAYS_INLINE void next_turn(layout *l, size_t past, size_t steps, size_t step_bytes)
{
    l->bytes = steps * step_bytes;
    if (l->pieces) {
        l->index.offsets += past;
        return;
    }
    loop *outer = &l->pattern.loops[l->pattern.depth - 1];
    l->start += past * outer->stride;
    outer->count = steps;
}

static size_t steps_after(size_t done, schedule s)
{
    return s.steps - done < s.steps_in_a_turn ? s.steps - done : s.steps_in_a_turn;
}

void move_twins(layout twins[TWINS], char *const flat[TWINS], direction way)
{
    const schedule s = schedule_of(twins);
    mover *const move[] = {mover_for(&twins[0], way), mover_for(&twins[1], way)};
    for (size_t done = 0; done < s.steps; done += s.steps_in_a_turn) {
        for (int i = 0; i < TWINS; i++) {
            next_turn(&twins[i], done ? s.steps_in_a_turn : 0, steps_after(done, s), s.step_bytes);
            move[i](&twins[i], flat[i] + done * s.step_bytes);
        }
    }
}

void copy_twins(layout from[TWINS], layout to[TWINS])
{
    const schedule s = schedule_of(from);
    for (size_t done = 0; done < s.steps; done += s.steps_in_a_turn) {
        for (int i = 0; i < TWINS; i++) {
            const size_t past = done ? s.steps_in_a_turn : 0, steps = steps_after(done, s);
            next_turn(&from[i], past, steps, s.step_bytes);
            next_turn(&to[i], past, steps, s.step_bytes);
            copy_alike(&from[i], &to[i]);
        }
    }
}
