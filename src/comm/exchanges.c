#include "comm/exchanges.h"

_Thread_local step_so_far this_step __attribute__((tls_model("initial-exec")));
_Atomic(uint8_t) past_exchanges[KNOWN_LINES];

void tell_lines_of_step(void)
{
    const step_so_far *const s = &this_step;
    const uint8_t exchanges = exchanges_in(s);
    for (unsigned i = 0; i < s->line_count; i++) /* threads that agree only read */
        if (atomic_load_explicit(&past_exchanges[s->lines[i]], memory_order_relaxed) != exchanges)
            atomic_store_explicit(&past_exchanges[s->lines[i]], exchanges, memory_order_relaxed);
}

void add_line_to_step(uint16_t line)
{
    step_so_far *const s = &this_step;
    for (unsigned i = 0; i < s->line_count; i++)
        if (s->lines[i] == line)
            return;
    if (s->line_count < MOST_LINES_IN_A_STEP)
        s->lines[s->line_count++] = line;
}

uint8_t exchanges_at(int line_number, purpose use)
{
    return note_exchange(line_number, use);
}
