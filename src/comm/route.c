#include "comm/route.h"

#include "slice/copy_round.h"

enum { BOTH_WAYS = 1 << TO_READ | 1 << TO_WRITE, KNOWN_LINES = 4096, MOST_LINES_IN_A_STEP = 32 };

/* What a thread has posted since it last waited. */
typedef struct {
    unsigned step;
    unsigned requests; /* for large slices with gaps */
    unsigned char directions, line_count;
    uint16_t lines[MOST_LINES_IN_A_STEP];
} step_so_far;

/* How many messages went each way in each line's last step. */
static _Atomic(uint8_t) past_exchanges[KNOWN_LINES];

static uint8_t exchanges_in(const step_so_far *s)
{
    const unsigned pairs = s->requests / 2;
    return s->directions != BOTH_WAYS ? 0 : pairs < 1 ? 1 : pairs < UINT8_MAX ? pairs : UINT8_MAX;
}

static void start_next_step(step_so_far *s)
{
    const uint8_t exchanges = exchanges_in(s);
    for (unsigned i = 0; i < s->line_count; i++) /* threads that agree only read */
        if (atomic_load_explicit(&past_exchanges[s->lines[i]], memory_order_relaxed) != exchanges)
            atomic_store_explicit(&past_exchanges[s->lines[i]], exchanges, memory_order_relaxed);
    s->step = finished_steps;
    s->requests = s->directions = s->line_count = 0;
}

static void add_line(step_so_far *s, uint16_t line)
{
    for (unsigned i = 0; i < s->line_count; i++)
        if (s->lines[i] == line)
            return;
    if (s->line_count < MOST_LINES_IN_A_STEP)
        s->lines[s->line_count++] = line;
}

/* When a rank sends and receives at once, its peer is never idle, so copying at the same time gains
 * nothing. A receive is posted before that is known, so it goes by what its line did last time. */
static uint8_t note_call(int line_number, purpose use, bool is_new_request)
{
    static _Thread_local step_so_far seen __attribute__((tls_model("initial-exec")));
    const uint16_t line = (unsigned)line_number % KNOWN_LINES;
    if (seen.step != finished_steps)
        start_next_step(&seen);
    add_line(&seen, line);
    seen.directions |= 1U << use;
    seen.requests += is_new_request;
    const uint8_t past = atomic_load_explicit(&past_exchanges[line], memory_order_relaxed);
    return past > 0 ? past : seen.directions == BOTH_WAYS;
}

size_t exchanges_at(int line_number, purpose use)
{
    return note_call(line_number, use, false);
}

/* The datatype of a list of short pieces costs more to build than it saves once, so it waits for a
 * second use. For the shortest it pays only while its description stays in the processor's cache.
 */
static bool is_worth_a_datatype(const layout *l)
{
    enum { REMEMBERED = 64, STILL_CACHED = 4 };
    static _Atomic(uint64_t) recent[REMEMBERED];
    static atomic_uint newest;
    if (!l->pieces || l->bytes >= 512 * l->piece_count)
        return true;
    const unsigned ages = l->bytes < 128 * l->piece_count ? STILL_CACHED : REMEMBERED;
    const unsigned last = atomic_load_explicit(&newest, memory_order_relaxed);
    for (unsigned age = 0; age < ages; age++)
        if (atomic_load_explicit(&recent[(last - age) % REMEMBERED], memory_order_relaxed) ==
            l->fingerprint)
            return l->piece_count <= MOST_BLOCKS;
    atomic_store_explicit(&recent[(last + 1) % REMEMBERED], l->fingerprint, memory_order_relaxed);
    atomic_store_explicit(&newest, last + 1, memory_order_relaxed);
    return false;
}

static bool is_dense(const layout *l)
{
    return l->pieces ? (l->end - l->lowest) / 2 < l->bytes
                     : l->pattern.loops[0].stride / 2 < l->pattern.chunk;
}

/* The rows of a piece may go on at the stride of their own loop. */
static size_t pass_of(const layout *l, size_t stretches)
{
    if (l->pattern.depth < (l->pieces ? 1 : 2))
        return 0;
    const loop inner = l->pattern.loops[0];
    const bool goes_on = l->pieces && inner.count * inner.stride == l->row_stride;
    return goes_on ? stretches / l->piece_count : inner.count;
}

NEVER_INLINE static bool is_packed_by_rule(const layout *l, purpose use, call_mode mode,
                                           uint8_t exchanges)
{
    const size_t stretches = stretch_count(l);
    MPI_Datatype element = l->element.datatype;
    return is_quicker_packed(&(traffic){
        .bytes = l->bytes,
        .stretches = stretches,
        .stretch = l->bytes / stretches,
        .element = l->element.size,
        .stride = l->pattern.depth > 0 ? l->pattern.loops[0].stride : 0,
        .pass = pass_of(l, stretches),
        .cut = cut_at_page_ends(l),
        .exchanges = exchanges,
        .use = use,
        .mode = mode,
        .is_two_way = exchanges > 0,
        .is_dense = is_dense(l),
        .is_padded = has_holes(&l->element),
        .has_long_doubles = element == MPI_LONG_DOUBLE || element == MPI_C_LONG_DOUBLE_COMPLEX});
}

/* The datatype of a list of short pieces would take more memory than its buffer, at any size. Over
 * the shortest regular stretches MPI takes several times as long, so they may fill the pool. */
bool is_too_large_to_stage(const layout *l)
{
    if (LIKELY(l->bytes <= MOST_STAGED_BYTES))
        return false;
    return l->pieces ? l->bytes / l->piece_count >= BYTES_OF_A_RUN : l->pattern.chunk > 8;
}

bool is_large_slice_better_packed(int line, const layout *l, purpose use, call_mode mode,
                                  ruling *last)
{
    if (is_too_large_to_stage(l))
        return false;
    const uint8_t exchanges = note_call(line, use, mode == NONBLOCKING);
    if (!last->is_made || last->exchanges != exchanges)
        *last =
            (ruling){true, exchanges, is_packed_by_rule(l, use, mode, exchanges), last->has_buffer};
    return (last->packs && (last->has_buffer || scratch_pool_can_lend(l->bytes))) ||
           !is_worth_a_datatype(l);
}
