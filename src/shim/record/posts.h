/* Writes the records of what a call posts, and of how each post ends. */
#ifndef MPISLICE_RECORD_POSTS_H
#define MPISLICE_RECORD_POSTS_H

#include "format/recording.h"
#include "shim/call.h"

/* What a call's notes hold. A post's number is stored plus one, so that 0 means none. */
enum note {
    NOTE_OUTGOING, /* its send or its collective */
    NOTE_INCOMING, /* its receive or its probe */
    NOTE_CHOSEN    /* a free probe led to this receive */
};

void record_posts(struct call *call, uint32_t site);
void record_completion(struct call *call, const MPI_Status *status, enum completion completion);

/* A source or a tag as the format has it. */
static inline uint32_t or_any(int value, int any)
{
    return value == any ? 0 : (uint32_t)value + 1;
}

#endif
