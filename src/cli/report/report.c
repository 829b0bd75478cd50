#include "cli/report/report.h"

#include "cli/report/stack.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct finding *report_add_finding(struct report *report, const struct finding *finding)
{
    struct pool *pool = &report->pool;
    struct finding *copy = pool_zeroed(pool, 1, sizeof *copy);
    *copy = *finding;
    copy->kind = pool_string(pool, finding->kind);
    copy->message = pool_string(pool, finding->message);
    copy->details = pool_string(pool, finding->details);
    copy->node = pool_string(pool, finding->node);
    copy->sites = NULL;
    copy->site_count = 0;
    for (size_t i = 0; i < finding->site_count; i++) {
        struct site site = finding->sites[i];
        site.file = pool_string(pool, site.file);
        site.role = pool_string(pool, site.role);
        site.path = pool_string(pool, site.path);
        APPEND(copy->sites, copy->site_count, site);
    }
    APPEND(report->findings, report->finding_count, copy);
    return copy;
}

void report_add_note(struct report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted(format, arguments);
    va_end(arguments);
    const char *note = pool_string(&report->pool, text);
    free(text);
    for (size_t i = 0; i < report->note_count; i++)
        if (report->notes[i] == note)
            return;
    APPEND(report->notes, report->note_count, note);
}

void report_drop_logged(struct report *report, const char *kind)
{
    for (size_t i = 0; i < report->finding_count; i++)
        if (report->findings[i]->node && strcmp(report->findings[i]->kind, kind) == 0)
            report->findings[i]->is_dropped = true;
}

bool report_has_error(const struct report *report)
{
    for (size_t i = 0; i < report->finding_count; i++)
        if (!report->findings[i]->is_warning && !report->findings[i]->is_dropped)
            return true;
    return false;
}

static int compare_with_rank(const void *rank, const void *state)
{
    return COMPARE(*(const int *)rank, ((const struct rank_state *)state)->rank);
}

const struct rank_state *report_rank(const struct report *report, int rank)
{
    if (report->rank_count == 0)
        return NULL;
    return bsearch(&rank, report->ranks, report->rank_count, sizeof *report->ranks,
                   compare_with_rank);
}

/* ---- Cause first ----
 * On one node, the earlier error comes first. Clocks of different nodes are never compared:
 * there the kind decides, from what a rank does wrong alone to what others do to it. */

enum tier { OWN_FAULT, EXPLANATION, CRASH, ASSERTION, BAD_MESSAGE, MPI_ERROR, HANG, REST, WARNING };

struct ranked {
    struct finding *finding;
    enum tier tier;
    size_t turn; /* among its node's findings */
    size_t index;
};

static enum tier tier_of(const struct finding *finding)
{
    static const char *const kinds[] = {[CRASH] = "signal",
                                        [ASSERTION] = "assert",
                                        [BAD_MESSAGE] = "mismatch",
                                        [MPI_ERROR] = "mpi",
                                        [HANG] = "hang"};
    if (finding->is_warning)
        return WARNING;
    if (finding->standing != STANDS_BY_KIND)
        return finding->standing == STANDS_AS_CAUSE ? EXPLANATION : REST;
    for (enum tier tier = CRASH; tier <= HANG; tier++)
        if (strcmp(finding->kind, kinds[tier]) == 0)
            return tier;
    return OWN_FAULT;
}

static int compare_within_nodes(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    int order = COMPARE((uintptr_t)a->finding->node, (uintptr_t)b->finding->node);
    if (order == 0)
        order = COMPARE(a->finding->is_warning, b->finding->is_warning);
    if (order == 0)
        order = COMPARE(a->finding->clock_ns, b->finding->clock_ns);
    return order != 0 ? order : COMPARE(a->index, b->index);
}

static int compare_across_nodes(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    int order = COMPARE(a->tier, b->tier);
    if (order == 0)
        order = COMPARE(a->turn, b->turn);
    return order != 0 ? order : COMPARE(a->index, b->index);
}

static void put_cause_first(struct report *report)
{
    size_t count = 0;
    struct ranked *ranked = pool_zeroed(&report->pool, report->finding_count, sizeof *ranked);
    for (size_t i = 0; i < report->finding_count; i++) {
        struct finding *finding = report->findings[i];
        if (finding->is_dropped)
            free(finding->sites);
        else
            ranked[count++] = (struct ranked){finding, tier_of(finding), 0, i};
    }
    qsort(ranked, count, sizeof *ranked, compare_within_nodes);
    for (size_t i = 1; i < count; i++) {
        if (ranked[i].finding->node && ranked[i].finding->node == ranked[i - 1].finding->node) {
            ranked[i].turn = ranked[i - 1].turn + 1;
            if (ranked[i].tier < ranked[i - 1].tier)
                ranked[i].tier = ranked[i - 1].tier;
        }
    }
    qsort(ranked, count, sizeof *ranked, compare_across_nodes);
    for (size_t i = 0; i < count; i++)
        report->findings[i] = ranked[i].finding;
    report->finding_count = count;
}

/* ---- Merging ---- */

static const char *skip_number(const char *text)
{
    if (text[0] == '0' && text[1] == 'x')
        return text + 2 + strspn(text + 2, "0123456789abcdef");
    text += *text == '-';
    return text + strspn(text, "0123456789");
}

static bool starts_number(const char *text)
{
    return isdigit((unsigned char)text[*text == '-']);
}

/* As strcmp, with all numbers alike. */
static int compare_wording(const char *a, const char *b)
{
    for (;;) {
        int left = starts_number(a) ? '0' : *a, right = starts_number(b) ? '0' : *b;
        if (left != right || left == '\0')
            return COMPARE(left, right);
        a = left == '0' ? skip_number(a) : a + 1;
        b = left == '0' ? skip_number(b) : b + 1;
    }
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    struct site none = {0};
    const struct site *at_a = a->site_count ? a->sites : &none;
    const struct site *at_b = b->site_count ? b->sites : &none;
    int order = strcmp(a->kind, b->kind);
    if (order == 0)
        order = COMPARE(a->is_warning, b->is_warning);
    if (order == 0)
        order = COMPARE((uintptr_t)at_a->file, (uintptr_t)at_b->file);
    if (order == 0)
        order = COMPARE(at_a->line, at_b->line);
    if (order == 0 && !at_a->file) /* then only the stack tells one place from another */
        order = a->stack && b->stack ? compare_stacks(a->stack, b->stack, true)
                                     : COMPARE(a->stack != NULL, b->stack != NULL);
    if (order == 0)
        order = compare_wording(a->details ? a->details : "", b->details ? b->details : "");
    return order != 0 ? order : compare_wording(a->message, b->message);
}

static void absorb(struct finding *first, struct finding *later)
{
    for (size_t i = 0; i < later->site_count; i++) {
        struct site site = later->sites[i];
        if (i == 0 && later->message != first->message)
            site.message = later->message;
        APPEND(first->sites, first->site_count, site);
    }
    free(later->sites);
    later->sites = NULL;
    later->site_count = 0;
    if (__builtin_add_overflow(first->repeats, later->repeats, &first->repeats) ||
        __builtin_add_overflow(first->repeats, 1, &first->repeats))
        first->repeats = INT64_MAX;
    first->may_have_more_repeats |= later->may_have_more_repeats;
}

void report_finish(struct report *report)
{
    put_cause_first(report);
    void *distinct = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < report->finding_count; i++) {
        struct finding *finding = report->findings[i];
        struct finding **first = allocated(tsearch(finding, &distinct, compare_findings));
        if (*first == finding)
            report->findings[kept++] = finding;
        else
            absorb(*first, finding);
    }
    report->finding_count = kept;
    free_tree(distinct);
}

void report_free(struct report *report)
{
    for (size_t i = 0; i < report->finding_count; i++)
        free(report->findings[i]->sites);
    free(report->findings);
    free(report->ranks);
    free(report->notes);
    pool_free(&report->pool);
    *report = (struct report){0};
}
