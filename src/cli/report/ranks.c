#include "cli/report/ranks.h"

#include "cli/report/stack.h"
#include "log/text.h"

#include <stdlib.h>

enum { MAX_SHOWN_RANGES = 12 };

void rank_set_add(struct rank_set *set, int first, int last)
{
    if (set->count > 0 && first - 1 <= set->ranges[set->count - 1].last)
        set->ranges[set->count - 1].last = last;
    else
        APPEND(set->ranges, set->count, (struct rank_range){first, last});
}

static int64_t ranks_from(const struct rank_set *set, size_t first_range)
{
    int64_t count = 0;
    for (size_t i = first_range; i < set->count; i++)
        count += (int64_t)set->ranges[i].last - set->ranges[i].first + 1;
    return count;
}

int64_t rank_set_size(const struct rank_set *set)
{
    return ranks_from(set, 0);
}

const char *rank_set_text(struct pool *pool, const struct rank_set *set)
{
    char buffer[32 * (MAX_SHOWN_RANGES + 1)];
    struct text text = text_in(buffer, sizeof buffer);
    text_add(&text, rank_set_size(set) == 1 ? "rank " : "ranks ");
    for (size_t i = 0; i < set->count && i < MAX_SHOWN_RANGES; i++) {
        text_add(&text, i > 0 ? ", " : "");
        text_add_number(&text, set->ranges[i].first);
        if (set->ranges[i].last > set->ranges[i].first) {
            text_add(&text, "-");
            text_add_number(&text, set->ranges[i].last);
        }
    }
    if (set->count > MAX_SHOWN_RANGES) {
        text_add(&text, " and ");
        text_add_number(&text, ranks_from(set, MAX_SHOWN_RANGES));
        text_add(&text, " more");
    }
    return pool_string(pool, buffer);
}

struct rank_set ranks_without_log(const struct report *report, int size)
{
    struct rank_set set = {0};
    int next = 0;
    for (size_t i = 0; i < report->rank_count && report->ranks[i].rank < size; i++) {
        if (report->ranks[i].rank > next)
            rank_set_add(&set, next, report->ranks[i].rank - 1);
        next = report->ranks[i].rank + 1;
    }
    if (next < size)
        rank_set_add(&set, next, size - 1);
    return set;
}

/* ---- Stacks ---- */

static int compare_stack_groups(const struct stack_group *a, const struct stack_group *b,
                                bool folds)
{
    int order = COMPARE(a->is_under_finding, b->is_under_finding);
    return order != 0 ? order : compare_stacks(a->state->stack, b->state->stack, folds);
}

static int compare_by_stack(const void *left, const void *right, void *folds)
{
    const struct stack_group *a = left, *b = right;
    int order = compare_stack_groups(a, b, *(const bool *)folds);
    return order != 0 ? order : COMPARE(a->state->rank, b->state->rank);
}

static int compare_for_showing(const void *left, const void *right)
{
    const struct stack_group *a = left, *b = right;
    int order = COMPARE(a->is_under_finding, b->is_under_finding);
    if (order == 0)
        order = COMPARE(rank_set_size(&a->ranks), rank_set_size(&b->ranks));
    return order != 0 ? order : COMPARE(a->state->rank, b->state->rank);
}

static struct stack_group *group_states(struct pool *pool, const struct rank_state *states,
                                        size_t state_count, bool folds, size_t *count)
{
    struct stack_group *groups = pool_zeroed(pool, state_count, sizeof *groups);
    size_t single_count = 0;
    for (size_t i = 0; i < state_count; i++) {
        const struct rank_state *state = &states[i];
        if (state->stack)
            groups[single_count++] = (struct stack_group){
                .state = state, .is_under_finding = state->finding && !state->finding->is_dropped};
    }
    qsort_r(groups, single_count, sizeof *groups, compare_by_stack, &folds);
    *count = 0;
    for (size_t i = 0; i < single_count; i++) {
        struct stack_group single = groups[i];
        if (*count == 0 || compare_stack_groups(&groups[*count - 1], &single, folds) != 0)
            groups[(*count)++] = single;
        rank_set_add(&groups[*count - 1].ranks, single.state->rank, single.state->rank);
    }
    for (size_t i = 0; i < *count; i++)
        pool_adopt(pool, groups[i].ranks.ranges);
    qsort(groups, *count, sizeof *groups, compare_for_showing);
    return groups;
}

struct stack_group *group_stacks(struct report *report, bool folds, size_t *count)
{
    return group_states(&report->pool, report->ranks, report->rank_count, folds, count);
}

struct stack_group *group_stacks_of(struct pool *pool, const struct finding *finding, bool folds,
                                    size_t *count)
{
    struct rank_state *states = pool_zeroed(pool, finding->site_count, sizeof *states);
    for (size_t i = 0; i < finding->site_count; i++)
        states[i] =
            (struct rank_state){.rank = finding->sites[i].rank, .stack = finding->sites[i].stack};
    return group_states(pool, states, finding->site_count, folds, count);
}

/* ---- Sites ---- */

static int compare_lines(const struct site *a, const struct site *b)
{
    int order = COMPARE((uintptr_t)a->file, (uintptr_t)b->file);
    if (order == 0)
        order = COMPARE(a->line, b->line);
    return order != 0 ? order : COMPARE((uintptr_t)a->role, (uintptr_t)b->role);
}

static int compare_by_line(const void *left, const void *right)
{
    const struct site_group *a = left, *b = right;
    int order = compare_lines(a->site, b->site);
    return order != 0 ? order : COMPARE(a->site->rank, b->site->rank);
}

static int compare_by_position(const void *left, const void *right)
{
    const struct site_group *a = left, *b = right;
    return COMPARE(a->site, b->site);
}

struct site_group *group_sites(struct pool *pool, const struct finding *finding, size_t *count)
{
    struct site_group *groups = pool_zeroed(pool, finding->site_count, sizeof *groups);
    for (size_t i = 0; i < finding->site_count; i++)
        groups[i].site = &finding->sites[i];
    qsort(groups, finding->site_count, sizeof *groups, compare_by_line);
    *count = 0;
    for (size_t i = 0; i < finding->site_count; i++) {
        const struct site *site = groups[i].site;
        if (*count == 0 || compare_lines(groups[*count - 1].site, site) != 0)
            groups[(*count)++].site = site;
        struct site_group *group = &groups[*count - 1];
        if (site < group->site)
            group->site = site;
        rank_set_add(&group->ranks, site->rank, site->rank);
    }
    for (size_t i = 0; i < *count; i++)
        pool_adopt(pool, groups[i].ranks.ranges);
    qsort(groups, *count, sizeof *groups, compare_by_position);
    return groups;
}
