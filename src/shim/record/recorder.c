#include "shim/record/recorder.h"

#include "shim/blind_spots.h"
#include "shim/interpose.h"
#include "shim/options.h"
#include "shim/record/definitions.h"
#include "shim/record/posts.h"
#include "shim/record/stream.h"
#include "shim/record/watchdog.h"

#include <mpislice/tool.h>

#include <unistd.h>

/* While a thread is stalled, it lists what its polls are for in bursts: a list that is made
 * afresh follows the program from one loop to the next, and the pauses keep polling cheap. */
enum { POLLS_DESCRIBED = 1 << 10, POLLS_BETWEEN_LISTS = 1 << 16 };

static THREAD_LOCAL struct {
    struct watched_thread *watched;
    bool completes_freely, has_probed_freely, is_finalizing;
    uint32_t finalize_site;
    uint64_t stalled_polls;
} self;

static pid_t recording_process;

static void note_blind_spots(void)
{
    static bool is_noted;
    if (!is_noted && may_miss(BLIND_TO_MESSAGES)) {
        is_noted = true;
        PUT(RECORD_CAVEAT, CAVEAT_BLIND);
    }
}

static __attribute__((cold, noinline)) struct watched_thread *watch_this_thread(void)
{
    static unsigned threads;
    if (++threads == 2)
        PUT(RECORD_CAVEAT, CAVEAT_THREADS);
    return self.watched = watchdog_add_thread();
}

static inline struct watched_thread *this_thread(void)
{
    return self.watched ? self.watched : watch_this_thread();
}

static uint32_t site_if_recording(struct call *call)
{
    return stream_is_open() ? site_number(call) : 0;
}

/* In words, which stay in registers; a struct would be slow to read back. */
static ALWAYS_INLINE void add_want(volatile struct live_thread *shown, uint64_t first_post,
                                   uint64_t low, uint64_t high)
{
    uint32_t count = shown->want_count;
    for (uint32_t i = count; i-- > 0;) {
        volatile struct live_want *known = &shown->wants[i];
        if (known->first_post != first_post ||
            (first_post == WANT_PROBE && (known->posts[0] != low || known->posts[1] != high)))
            continue;
        known->posts[0] |= low;
        known->posts[1] |= high;
        return;
    }
    if (count == LIVE_WANTS) {
        shown->flags |= WANTS_MORE;
        return;
    }
    shown->wants[count].first_post = first_post;
    shown->wants[count].posts[0] = low;
    shown->wants[count].posts[1] = high;
    shown->want_count = count + 1;
}

static ALWAYS_INLINE void want_post(volatile struct live_thread *shown, uint64_t note)
{
    uint64_t post = note - 1, bit = post % POSTS_IN_WANT, mask = UINT64_C(1) << bit % 64;
    if (note)
        add_want(shown, post - bit, bit < 64 ? mask : 0, bit < 64 ? 0 : mask);
}

static ALWAYS_INLINE void want_posts(volatile struct live_thread *shown, const struct call *call)
{
    want_post(shown, call->notes[NOTE_OUTGOING]);
    want_post(shown, call->notes[NOTE_INCOMING]);
}

static void want_probe(volatile struct live_thread *shown, const struct call *call, uint32_t site)
{
    const struct live_want probe = {.site = site,
                                    .comm = comm_number(call->comm),
                                    .source = or_any(call->source, MPI_ANY_SOURCE),
                                    .tag = or_any(call->receive_tag, MPI_ANY_TAG)};
    add_want(shown, WANT_PROBE, probe.posts[0], probe.posts[1]);
}

static void want_requests(volatile struct live_thread *shown, const struct call *call)
{
    for (int i = 0; i < call->request_count && !(shown->flags & WANTS_MORE); i++) {
        const struct call *posted = request_find(call->requests[i]);
        if (posted)
            want_posts(shown, posted);
    }
}

static void show_blocked(struct watched_thread *thread, const struct call *call, uint32_t site)
{
    enum operation operation = call->kind->operation;
    volatile struct live_thread *shown = thread->shown;
    thread->call_name = call->kind->name;
    thread->peer = operation == OP_SEND ? call->dest : operation <= OP_PROBE ? call->source : -1;
    thread->tag = operation == OP_SEND    ? call->send_tag
                  : operation <= OP_PROBE ? call->receive_tag
                                          : -1;
    shown->site = site;
    shown->want_count = 0;
    shown->flags = call_has(call, WAITS_ANY) ? WANTS_ANY : 0;
    if (operation == OP_COMPLETE)
        want_requests(shown, call);
    else
        want_posts(shown, call);
    shown->activity = ACTIVITY_BLOCKED;
    self.stalled_polls = 0;
}

static void describe_poll(struct watched_thread *thread, struct call *call)
{
    volatile struct live_thread *shown = thread->shown;
    uint64_t position = self.stalled_polls++ % POLLS_BETWEEN_LISTS;
    if (position >= POLLS_DESCRIBED)
        return;
    thread->call_name = call->kind->name;
    if (!stream_is_open())
        return;
    uint32_t site = site_number(call);
    if (position == 0) {
        shown->site = site;
        shown->want_count = 0;
        shown->flags = 0;
    }
    /* Whatever it gets first may send the program elsewhere, unless it only calls MPI_Testall. */
    if (site != shown->site || call->request_count < 2 || call_has(call, WAITS_ANY))
        shown->flags |= WANTS_ANY;
    if (call->kind->operation == OP_COMPLETE)
        want_requests(shown, call);
    else if (call->source != MPI_PROC_NULL)
        want_probe(shown, call, site);
}

static void polled(struct call *call)
{
    struct watched_thread *thread = this_thread();
    thread->polls += call->request_count > 1 ? (uint64_t)call->request_count : 1;
    if (thread->is_stalled)
        describe_poll(thread, call);
    else
        self.stalled_polls = 0;
}

static void begin_finalize(uint32_t site)
{
    self.is_finalizing = true;
    self.finalize_site = site;
    note_blind_spots();
    PUT(RECORD_FINALIZE, site);
}

/* A test of a finished request, or a probe that leaves its message, changes nothing by itself. */
static bool only_looks(const struct call *call)
{
    return call_has(call, POLLS) && !call_has(call, MATCHED);
}

static void before(struct call *call)
{
    struct watched_thread *thread = this_thread();
    enum operation operation = call->kind->operation;
    self.completes_freely =
        call_has(call, POLLS) || (call_has(call, WAITS_ANY) && call->request_count > 1);
    if (operation == OP_PROBE && !call_has(call, MATCHED)) {
        self.has_probed_freely = call_has(call, POLLS) || call->source == MPI_ANY_SOURCE ||
                                 call->receive_tag == MPI_ANY_TAG;
    } else if (operation == OP_RECV) {
        call->notes[NOTE_CHOSEN] = self.has_probed_freely;
        self.has_probed_freely = false;
    }
    if (only_looks(call)) {
        polled(call);
        return;
    }
    progress++;
    uint32_t site = site_if_recording(call);
    if (operation == OP_FINALIZE)
        begin_finalize(site);
    record_posts(call, site);
    if (!call_has(call, NONBLOCKING))
        show_blocked(thread, call, site);
}

static enum completion completion_after(int error)
{
    if (error != MPI_SUCCESS)
        return COMPLETION_FAILED;
    return self.completes_freely ? COMPLETION_CHOSEN : COMPLETION_AWAITED;
}

/* Attribute callbacks can call MPI from inside MPI_Finalize. */
static void show_returned(struct watched_thread *thread)
{
    if (!self.is_finalizing) {
        thread->shown->activity = ACTIVITY_OUTSIDE;
        return;
    }
    thread->call_name = "MPI_Finalize";
    thread->peer = thread->tag = -1;
    thread->shown->site = self.finalize_site;
    thread->shown->want_count = thread->shown->flags = 0;
}

static void after(struct call *call, int error)
{
    if (only_looks(call))
        return;
    if (call->kind->operation == OP_FINALIZE) {
        watchdog_stop();
        stream_close(run_options.record);
        return;
    }
    progress++;
    if (!call_has(call, NONBLOCKING) || error != MPI_SUCCESS)
        record_completion(call, call->status, completion_after(error));
    if (call->made && stream_is_open())
        define_made_comm(call);
    show_returned(this_thread());
}

static void completed(struct call *posted, const MPI_Status *status, int error)
{
    int is_cancelled = 0;
    if (status && error == MPI_SUCCESS && posted->kind->operation <= OP_RECV)
        PMPI_Test_cancelled(status, &is_cancelled);
    progress++;
    record_completion(posted, status,
                      !status        ? COMPLETION_FREED
                      : is_cancelled ? COMPLETION_CANCELLED
                                     : completion_after(error));
}

static void ignore_communicator(struct communicator *comm)
{
    (void)comm;
}

static void note_ending(enum ending ending)
{
    if (getpid() == recording_process && live->ending == ENDING_NONE)
        live->ending = ending;
}

/* The ranks that it leaves waiting are not hung. */
EXPORT int MPI_Abort(MPI_Comm comm, int code)
{
    note_ending(ENDING_ABORTED);
    return NEXT(MPI_Abort)(comm, code);
}

__attribute__((destructor)) static void note_exit(void)
{
    note_ending(ENDING_EXITED);
}

const struct observer *recorder_start(void)
{
    static const struct observer recorder = {.before = before,
                                             .after = after,
                                             .polled = polled,
                                             .completed = completed,
                                             .communicator_seen = ignore_communicator,
                                             .communicator_gone = ignore_communicator};
    if (!run_options.record && run_options.timeout <= 0)
        return NULL;
    recording_process = getpid();
    if (run_options.record)
        mps_log_start();
    stream_open(run_options.record_limit);
    if (!run_options.record)
        PUT(RECORD_CAVEAT, CAVEAT_TEMPORARY);
    note_blind_spots();
    watchdog_start(run_options.timeout);
    return &recorder;
}
