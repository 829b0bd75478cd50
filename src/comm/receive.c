#include "comm/receive.h"

#include "comm/fence.h"
#include "comm/route.h"
#include "slice/tool.h"

/* For a blocking receive, which could probe instead. */
static bool is_quicker_staged(const layout *l, call_mode mode)
{
    if (!is_contiguous(l))
        return is_quick_to_copy_twice(l, mode);
    return is_quicker_unprobed(l->bytes, mode) && !has_holes(&l->element);
}

/* For a posted receive. The single copy gains little unless a like sender has a huge page. */
static bool is_better_fenced(const call *c, const layout *l)
{
    if (!is_contiguous(l))
        return is_quicker_fenced(l, exchanges_at(c->header.site.line, TO_WRITE)) &&
               can_spare_a_huge_page(l);
    return is_worth_staging_for_a_fence(l) && !has_holes(&l->element) &&
           l->bytes <= MOST_STAGED_BYTES;
}

static bool plan_in_place_with_spare(call *c, receive *r)
{
    r->serves_one_address = true;
    return plan_with_spare(c, &r->layout, false, &r->wire);
}

/* For a slice whose own gaps stop a long message. A rank cannot send to itself during a blocking
 * receive, except from another thread. */
static bool plan_in_place(call *c, receive *r, int source, call_mode mode)
{
    const layout *l = &r->layout;
    if (room_of(l) < runtime.silent_cut_limit && (mode == NONBLOCKING || calls_are_concurrent) &&
        may_be_own_rank(c->comm, source))
        return plan_in_place_with_spare(c, r);
    return is_contiguous(l) ? plan_plain(c, l, TO_WRITE, &r->wire)
                            : plan_with_datatype(c, l, &r->wire);
}

static bool plan_guarded(call *c, receive *r, int source, call_mode mode)
{
    const layout *l = &r->layout;
    if (mode == NONBLOCKING) /* a spare element serves too where a fence finds no memory */
        return (is_better_fenced(c, l) && scratch_pool_can_lend(l->bytes) &&
                would_fence_hold(c->comm, source) && plan_with_fence(c, l, &r->wire)) ||
               (is_contiguous(l) ? plan_in_place_with_spare(c, r)
                                 : plan_with_spare(c, l, true, &r->wire));
    if (is_quicker_staged(l, mode) && !is_own_message(c, TO_WRITE))
        return plan_with_spare(c, l, true, &r->wire);
    r->probes_first = true;
    r->gaps = (gap_history){0};
    return check_committed(c, l) && plan_plain(c, l, TO_WRITE, &r->wire);
}

/* For a contiguous slice. Holes between members are gaps to MPI, and so a guard already. A lone
 * struct that is only padded has none; staged, its plan serves any address. */
static bool plan_with_holes(call *c, receive *r, int source, call_mode mode)
{
    const layout *l = &r->layout;
    if (l->count > 1 || only_member_of(&l->element).bytes == 0)
        return plan_in_place(c, r, source, mode);
    return l->bytes < SMALL_BYTES ? plan_with_one_more(c, l, &r->wire)
                                  : plan_guarded(c, r, source, mode);
}

static bool plan_unguarded(call *c, const layout *l, call_mode mode, wire *w)
{
    if (is_contiguous(l))
        return plan_plain(c, l, TO_WRITE, w);
    return is_better_packed(c, l, TO_WRITE, mode) ? plan_buffer(c, l, w)
                                                  : plan_with_datatype(c, l, w);
}

bool plan_any_receive(call *c, receive *r, int source, call_mode mode)
{
    const layout *l = &r->layout;
    if (source == MPI_PROC_NULL) {
        r->wire = wire_for_proc_null(l);
        return true;
    }
    if (!runtime.overruns_receives)
        return plan_unguarded(c, l, mode, &r->wire);
    if (room_of(l) == 0)
        return plan_small_guard(c, l, 0, &r->wire);
    if (!is_contiguous(l) && !is_better_packed(c, l, TO_WRITE, mode))
        return plan_in_place(c, r, source, mode);
    if (!has_holes(&l->element))
        return plan_guarded(c, r, source, mode);
    return is_contiguous(l) ? plan_with_holes(c, r, source, mode)
                            : plan_with_one_more(c, l, &r->wire);
}

/* A probe is there to keep the single copy. A sender with gaps forgoes that anyway, and sends its
 * first fragment at once, which a probe makes Open MPI copy a third time. Such a message shows by
 * being incomplete once it is matched. */
static int receive_probed(receive *r, MPI_Message *message, MPI_Status *status)
{
    enum { LARGEST_THAT_GAINS = 512 << 10 };
    const wire *w = &r->wire;
    const size_t bytes = bytes_in(status);
    if (bytes < SMALL_BYTES || bytes > LARGEST_THAT_GAINS || w->is_staged ||
        !runtime.single_copy_is_immediate || attached_tool.overruns)
        return MPI_Mrecv(w->buffer, w->count, w->type, message, status);
    MPI_Request request;
    int is_done = 0, index;
    int error = MPI_Imrecv(w->buffer, w->count, w->type, message, &request);
    /* MPI_Test would make progress before it answers, and so let a quick sender finish. */
    if (error == MPI_SUCCESS)
        error = MPI_Testany(1, &request, &index, &is_done, status);
    r->gaps.streak = is_done ? 0 : r->gaps.streak + 1;
    return error != MPI_SUCCESS || is_done ? error : MPI_Wait(&request, status);
}

static int probe_then_receive(call *c, receive *r, endpoint source, MPI_Comm comm,
                              MPI_Status *status)
{
    MPI_Message message;
    const int error = MPI_Mprobe(source.rank, source.tag, comm, &message, status);
    if (error != MPI_SUCCESS)
        return error;
    if (LIKELY(bytes_in(status) <= room_of(&r->layout)))
        return receive_probed(r, &message, status);
    /* A message that is too long must still be taken, or its sender would wait for ever. */
    wire w;
    if (!plan_small_guard(c, &r->layout, 0, &w))
        return c->problem.error_class;
    expect_truncation(comm);
    return MPI_Mrecv(w.buffer, w.count, w.type, &message, status);
}

/* A guard takes a datatype for each buffer. And a wrong guess leaves a contiguous message waiting
 * until its sender next calls MPI, so it takes a long streak from one sender. */
static bool expects_gaps(gap_history *h, const void *buffer, int source)
{
    enum { CONVINCING = 8, PROBE_EVERY = 64 };
    if (buffer != h->buffers[0] && buffer != h->buffers[1])
        *h = (gap_history){.buffers = {buffer, h->buffers[0]}};
    return h->streak >= CONVINCING && h->streak % PROBE_EVERY != 0 && source != MPI_ANY_SOURCE;
}

int probe_or_post(call *c, receive *r, endpoint source, MPI_Comm comm, MPI_Status *status)
{
    if (!expects_gaps(&r->gaps, r->wire.buffer, source.rank))
        return probe_then_receive(c, r, source, comm, status);
    r->gaps.streak++;
    wire w;
    if (!plan_with_spare(c, &r->layout, false, &w))
        return c->problem.error_class;
    expect_truncation(comm);
    return MPI_Recv(w.buffer, w.count, w.type, source.rank, source.tag, comm, status);
}
