#include "cli/recording/analysis.h"

#include <stdlib.h>

struct finding *draft_finding(struct analysis *analysis, enum topic topic, const struct post *post,
                              const struct call_site *other)
{
    const uint64_t fields[] = {topic, (uint64_t)post->rank, (uintptr_t)post->site,
                               (uintptr_t)other};
    struct key key = key_of_bytes(fields, sizeof fields);
    struct draft *draft = table_find(&analysis->known_drafts, key);
    if (draft) {
        draft->finding.repeats++;
        return NULL;
    }
    draft = pool_zeroed(&analysis->pool, 1, sizeof *draft);
    *draft = (struct draft){topic,
                            post->order,
                            {.kind = topic == TOPIC_BUFFERING ? "hang" : "mismatch",
                             .is_warning = topic >= TOPIC_RAW_BYTES,
                             .standing = topic >= TOPIC_SKIPPED ? STANDS_LAST : STANDS_AS_CAUSE}};
    table_put(&analysis->known_drafts, key, draft);
    APPEND(analysis->drafts, analysis->draft_count, draft);
    return &draft->finding;
}

void add_site(struct finding *finding, int rank, const struct call_site *site, const char *role)
{
    APPEND(finding->sites, finding->site_count,
           (struct site){.rank = rank,
                         .file = site->line > 0 ? site->file : NULL,
                         .line = site->line,
                         .role = role});
}

static int compare_drafts(const void *left, const void *right)
{
    const struct draft *a = *(struct draft *const *)left, *b = *(struct draft *const *)right;
    return a->order != b->order ? COMPARE(a->order, b->order) : COMPARE(a->topic, b->topic);
}

void analysis_publish(struct analysis *analysis)
{
    if (analysis->draft_count == 0)
        return;
    qsort(analysis->drafts, analysis->draft_count, sizeof *analysis->drafts, compare_drafts);
    bool has_error = false;
    for (size_t i = 0; i < analysis->draft_count; i++)
        has_error |= !analysis->drafts[i]->finding.is_warning;
    /* Calls that pair up wrongly also seem to wait for each other. */
    for (size_t i = 0; i < analysis->draft_count; i++)
        if (!has_error || analysis->drafts[i]->topic != TOPIC_BUFFERING)
            report_add_finding(analysis->report, &analysis->drafts[i]->finding);
}

void analysis_free(struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->draft_count; i++)
        free(analysis->drafts[i]->finding.sites);
    free(analysis->drafts);
    table_free(&analysis->known_drafts);
    table_free(&analysis->comms_out_of_step);
    table_free(&analysis->refusals);
    pool_free(&analysis->pool);
}
