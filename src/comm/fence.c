#include "comm/fence.h"

bool plan_with_fence(call *c, const layout *l, wire *w)
{
    w->is_staged = true;
    w->buffer = scratch_take_fenced(&c->held.memory, l->bytes, &c->problem);
    return w->buffer && wire_of_elements(c, &l->element, l->count, w);
}
