/* How a check words a finding, and what happens to it. */
#ifndef MPISLICE_SHIM_FINDING_H
#define MPISLICE_SHIM_FINDING_H

#include "shim/call.h"
#include "shim/options.h"

#include <mpislice/tool.h>

enum { MESSAGE_BYTES = 2048 };

struct finding {
    mps_kind kind;
    bool is_warning;
    bool lacks_names;        /* debug information would have said more */
    const struct site *site; /* the line that is blamed */
    const struct site *other_call;
    mps_picture picture; /* none if it has no dimensions */
    mps_related_line related[MOST_ALLOCATION_FRAMES + 2];
    size_t related_count;
    char message[MESSAGE_BYTES];
    size_t length;
};

#define COLD __attribute__((cold, noinline))

/* Starts a finding against `call` with words such as "MPI_Send to rank 1, tag 7: ". */
void finding_begin(struct finding *finding, struct call *call, mps_kind kind);

void say(struct finding *finding, const char *format, ...) MPS_PRINTF(2, 3);

/* "send ", "receive ", or nothing for a call that has only one buffer. */
const char *side_prefix(const struct call *call, const struct buffer *buffer);

/* "a" or "an" */
const char *article(const char *noun);

/* "80 MPI_DOUBLE", "3 of a vector type of MPI_INT" */
void say_part(struct finding *finding, const struct part *part);

/* "at grid.c:12", or the best that can be done without debug information. */
void say_site(struct finding *finding, const struct site *site);

/* Says the site of a second call that the fault involves, and lists it under `role`. */
void say_other_call(struct finding *finding, const struct site *site, const char *role);

void finding_relate(struct finding *finding, const char *role, const char *file, int line);

/* Logs the finding, unless it is suppressed or its site has had one of its kind. Returns whether
 * the job must now end. */
bool finding_log(struct finding *finding);

/* Logs it, and ends the job if it must. */
void finding_report(struct finding *finding);

/* Whether another error of this kind would go unlogged, so that nobody need look for it. */
bool is_silenced(struct call *call, mps_kind kind);

/* The same for a finding that is begun, so that nobody need word it. */
bool is_logged(const struct finding *finding);

void suppressions_load(const char *rules);

#endif
