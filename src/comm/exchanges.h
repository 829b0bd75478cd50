/* How many messages are under way together, judged by what a line's last step did. When a rank
 * sends and receives at once, its peer is never idle, so copying at the same time gains nothing. A
 * receive is posted before that is known. */
#ifndef MPISLICE_COMM_EXCHANGES_H
#define MPISLICE_COMM_EXCHANGES_H

#include "comm/call.h"

enum { BOTH_WAYS = 1 << TO_READ | 1 << TO_WRITE, KNOWN_LINES = 4096, MOST_LINES_IN_A_STEP = 32 };

/* What a thread has posted since it last waited. */
typedef struct {
    unsigned step;
    unsigned requests; /* for large slices with gaps */
    unsigned directions;
    unsigned past; /* what the first line's last step did, or MIXED_PASTS if another's differed */
    unsigned line_count;
    uint16_t lines[MOST_LINES_IN_A_STEP];
} step_so_far;

enum { MIXED_PASTS = UINT8_MAX + 1 };

INTERNAL _Thread_local step_so_far this_step __attribute__((tls_model("initial-exec")));

/* How many messages went each way in each line's last step. */
INTERNAL _Atomic(uint8_t) past_exchanges[KNOWN_LINES];

ALWAYS_INLINE uint8_t exchanges_in(const step_so_far *s)
{
    const unsigned pairs = s->requests / 2;
    return s->directions != BOTH_WAYS ? 0 : pairs < 1 ? 1 : pairs < UINT8_MAX ? pairs : UINT8_MAX;
}

void tell_lines_of_step(void);
void add_line_to_step(uint16_t line);

/* How many sends, and as many receives, are under way with the call at this line; 0 if messages go
 * only one way. Above 1 it goes by count_request. A step of one or two lines that does what they
 * did before takes no loop, since each mispredicted branch adds 1% to a message of 4 KB. */
ALWAYS_INLINE uint8_t note_exchange(int line_number, purpose use)
{
    step_so_far *const s = &this_step;
    const uint16_t line = (unsigned)line_number % KNOWN_LINES;
    const bool is_first = s->step != finished_steps || s->line_count == 0;
    if (is_first && UNLIKELY(exchanges_in(s) != s->past))
        tell_lines_of_step();
    const uint8_t past = atomic_load_explicit(&past_exchanges[line], memory_order_relaxed);
    if (is_first) {
        s->step = finished_steps;
        s->requests = 0;
        s->directions = 1U << use;
        s->past = past;
        s->line_count = 1;
        s->lines[0] = line;
        return past;
    }
    if (LIKELY(s->line_count == 1))
        s->lines[s->line_count++] = line;
    else
        add_line_to_step(line);
    s->directions |= 1U << use;
    if (UNLIKELY(past != s->past))
        s->past = MIXED_PASTS;
    return LIKELY(past > 0) ? past : s->directions == BOTH_WAYS;
}

/* The same, as a call. */
uint8_t exchanges_at(int line_number, purpose use);

/* For a posted call of a large slice with gaps, once its route is chosen. A call that asked again
 * and counted twice could change the next step's routes, and so on for ever. */
ALWAYS_INLINE void count_request(void)
{
    this_step.requests++;
}

/* Both in one, for a route that stands if there are as many as before. Only then does it count. */
ALWAYS_INLINE bool has_as_many_exchanges(int line_number, purpose use, uint8_t before,
                                         bool is_request)
{
    if (UNLIKELY(note_exchange(line_number, use) != before))
        return false;
    if (is_request)
        count_request();
    return true;
}

static inline bool is_two_way(int line_number, purpose use)
{
    return exchanges_at(line_number, use) > 0;
}

#endif
