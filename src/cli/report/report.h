/* What a report says, apart from how it is printed: findings, the ranks' stacks, and notes. */
#ifndef MPISLICE_CLI_REPORT_REPORT_H
#define MPISLICE_CLI_REPORT_REPORT_H

#include "cli/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* One of the user's lines. */
struct site {
    int rank;
    const char *file; /* or NULL */
    int line;         /* or 0 */
    const char *role; /* what the line did, as "sent" or "allocated"; or NULL */
    const char *path; /* where to read the file, if its text is sure to be that of the run */
    bool is_context;  /* not a call that is involved, so not among the JSON's `sites` */

    const char *message;       /* set by merging, if this rank's differs from the finding's */
    const struct stack *stack; /* in the first site of each finding that was logged */
};

/* Where a finding that was worked out after the run stands among the logged errors. */
enum standing {
    STANDS_BY_KIND,  /* a logged finding */
    STANDS_AS_CAUSE, /* ahead of signals, assertions, MPI errors and hangs */
    STANDS_LAST      /* behind every logged error */
};

struct finding {
    const char *kind;
    bool is_warning;
    const char *message;
    const char *details; /* more lines, separated by newlines; or NULL */
    struct site *sites;
    size_t site_count;
    enum standing standing;

    /* The rest is for logged findings, and otherwise zero. */
    const char *node; /* `clock_ns` can be compared within a node only */
    int64_t clock_ns;
    const struct stack *stack;
    const struct picture *picture;
    int64_t repeats; /* after the first time */
    bool may_have_more_repeats;
    bool is_dropped;
};

/* The last that is known of a rank. */
struct rank_state {
    int rank;
    const struct stack *stack; /* or NULL */
    const char *signal;        /* that stopped it, as "SIGTERM"; or NULL */
    bool has_ended;            /* the stack is where the process ended */
    struct finding *finding;   /* that the stack belongs to; or NULL */
};

/* All zero is an empty report. */
struct report {
    struct finding **findings;
    size_t finding_count;
    struct rank_state *ranks; /* those that left a log, in order */
    size_t rank_count;
    const char **notes;
    size_t note_count;
    struct pool pool;
};

/* Copies the finding, with its strings and sites. Those of equal standing keep their order. */
struct finding *report_add_finding(struct report *report, const struct finding *finding);

/* Adds a sentence to the end of the report, once. */
void report_add_note(struct report *report, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Drops the logged findings of a kind, for a better explanation. Their ranks' stacks stay. */
void report_drop_logged(struct report *report, const char *kind);

bool report_has_error(const struct report *report);

/* NULL if the rank left no log. */
const struct rank_state *report_rank(const struct report *report, int rank);

/* Puts the cause first, and merges findings that differ only in their ranks and numbers. */
void report_finish(struct report *report);

void report_free(struct report *report);

#endif
