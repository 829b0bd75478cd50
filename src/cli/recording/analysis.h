/* The findings that a replay leads to. They are held back until its end, which may show that the
 * recording cannot be trusted to pair calls. */
#ifndef MPISLICE_CLI_RECORDING_ANALYSIS_H
#define MPISLICE_CLI_RECORDING_ANALYSIS_H

#include "cli/recording/post.h"
#include "cli/report/report.h"

enum topic {
    TOPIC_ARCHIVE,
    TOPIC_TYPE,
    TOPIC_LENGTH,
    TOPIC_ORDER,
    TOPIC_ROOT,
    TOPIC_OPERATION,
    TOPIC_SKIPPED, /* those that may have done no harm start here */
    TOPIC_UNRECEIVED,
    TOPIC_RAW_BYTES, /* the warnings start here */
    TOPIC_BUFFERING
};

struct draft {
    enum topic topic;
    uint64_t order;
    struct finding finding;
};

/* Set the first two members, and zero the rest. */
struct analysis {
    const struct recording *recording;
    struct report *report;
    struct draft **drafts;
    size_t draft_count;
    struct table known_drafts;
    struct table comms_out_of_step; /* whose later collectives pair up by accident */
    struct table refusals;          /* lengths that the library has refused, by rank and line */
    struct pool pool;
};

/* A finding about a post and another call, for the caller to word. Returns NULL, and counts a
 * repeat, if that rank has had one on this topic for these two lines. */
struct finding *draft_finding(struct analysis *analysis, enum topic topic, const struct post *post,
                              const struct call_site *other);

void add_site(struct finding *finding, int rank, const struct call_site *site, const char *role);

/* Moves the findings to the report, earliest first. */
void analysis_publish(struct analysis *analysis);
void analysis_free(struct analysis *analysis);

#endif
