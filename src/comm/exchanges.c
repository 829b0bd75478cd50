#include "comm/exchanges.h"

#include "comm/call.h"

enum { BOTH_WAYS = 1 << TO_READ | 1 << TO_WRITE, KNOWN_LINES = 4096, MOST_LINES_IN_A_STEP = 32 };

/* What a thread has posted since it last waited. */
typedef struct {
    unsigned step;
    unsigned requests; /* for large slices with gaps */
    unsigned char directions, line_count;
    uint16_t lines[MOST_LINES_IN_A_STEP];
} step_so_far;

static _Thread_local step_so_far seen __attribute__((tls_model("initial-exec")));

/* How many messages went each way in each line's last step. */
static _Atomic(uint8_t) past_exchanges[KNOWN_LINES];

static uint8_t exchanges_in(const step_so_far *s)
{
    const unsigned pairs = s->requests / 2;
    return s->directions != BOTH_WAYS ? 0 : pairs < 1 ? 1 : pairs < UINT8_MAX ? pairs : UINT8_MAX;
}

ALWAYS_INLINE void start_next_step(step_so_far *s)
{
    const uint8_t exchanges = exchanges_in(s);
    for (unsigned i = 0; i < s->line_count; i++) /* threads that agree only read */
        if (atomic_load_explicit(&past_exchanges[s->lines[i]], memory_order_relaxed) != exchanges)
            atomic_store_explicit(&past_exchanges[s->lines[i]], exchanges, memory_order_relaxed);
    s->step = finished_steps;
    s->requests = s->directions = s->line_count = 0;
}

ALWAYS_INLINE void add_line(step_so_far *s, uint16_t line)
{
    for (unsigned i = 0; i < s->line_count; i++)
        if (s->lines[i] == line)
            return;
    if (s->line_count < MOST_LINES_IN_A_STEP)
        s->lines[s->line_count++] = line;
}

/* When a rank sends and receives at once, its peer is never idle, so copying at the same time gains
 * nothing. A receive is posted before that is known, so it goes by what its line did last time. */
ALWAYS_INLINE uint8_t note_call(int line_number, purpose use)
{
    const uint16_t line = (unsigned)line_number % KNOWN_LINES;
    if (seen.step != finished_steps)
        start_next_step(&seen);
    add_line(&seen, line);
    seen.directions |= 1U << use;
    const uint8_t past = atomic_load_explicit(&past_exchanges[line], memory_order_relaxed);
    return past > 0 ? past : seen.directions == BOTH_WAYS;
}

uint8_t exchanges_at(int line_number, purpose use)
{
    return note_call(line_number, use);
}

bool has_as_many_exchanges(int line_number, purpose use, uint8_t before, bool is_request)
{
    const bool is_same = note_call(line_number, use) == before;
    seen.requests += is_same && is_request;
    return is_same;
}

void count_request(void)
{
    seen.requests++;
}
