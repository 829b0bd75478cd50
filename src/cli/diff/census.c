#include "cli/diff/census.h"

#include <stdlib.h>

static int sign_of(enum run run)
{
    return run == BEFORE ? 1 : -1;
}

static struct balance *balance_in(struct table *table, struct key key)
{
    struct balance *balance = table_find(table, key);
    if (!balance)
        table_put(table, key, balance = allocated(calloc(1, sizeof *balance)));
    return balance;
}

static struct balance balance_of(const struct table *table, struct key key)
{
    const struct balance *balance = table_find(table, key);
    return balance ? *balance : (struct balance){0};
}

void census_add(struct census *census, const struct comm_pairs *pairs, enum run run,
                const struct delivery *delivery)
{
    struct balance *channel = balance_in(&census->channels, channel_of(pairs, run, delivery));
    channel->to_come[run]++;
    if (delivery->comm->origin == ORIGIN_HALO) {
        census->halo_balance += sign_of(run);
        return;
    }
    struct balance *route = balance_in(&census->routes, route_of(pairs, run, delivery));
    *(delivery->is_archive ? &channel->archives : &channel->plain) += sign_of(run);
    *(delivery->is_archive ? &route->archives : &route->plain) += sign_of(run);
}

bool census_count_off(struct census *census, struct key channel, enum run run)
{
    struct balance *balance = table_find(&census->channels, channel);
    if (balance)
        balance->to_come[run]--;
    return !balance || balance->to_come[!run] > 0;
}

/* A halo is replaced if one run uses the library's more, and the other has more of its own. */
void census_finish(struct census *census, const struct recording recordings[RUNS])
{
    if (census->halo_balance == 0) /* a rank that is its own neighbour sends nothing */
        census->halo_balance = recordings[BEFORE].has_halo - recordings[AFTER].has_halo;
    const struct balance *balance;
    for (size_t i = 0; census->halo_balance && (balance = table_next(&census->channels, &i));)
        census->has_replaced_halo |= census->halo_balance > 0
                                         ? balance->plain < 0 || balance->archives < 0
                                         : balance->plain > 0 || balance->archives > 0;
}

void census_free(struct census *census)
{
    table_free_with_values(&census->channels);
    table_free_with_values(&census->routes);
}

static bool may_be_own_halo(const struct census *census, enum run run,
                            const struct delivery *delivery)
{
    return census->has_replaced_halo && census->halo_balance * sign_of(run) < 0 &&
           (!delivery->collective || is_among_neighbors(delivery->sender.site));
}

/* On this route one run has more archives, and the other more plain data. */
static bool has_replaced_data(struct balance route)
{
    return (route.archives > 0 && route.plain < 0) || (route.archives < 0 && route.plain > 0);
}

enum excuse census_sets_aside(const struct census *census, const struct comm_pairs *pairs,
                              enum run run, const struct delivery *delivery)
{
    if (delivery->comm->origin == ORIGIN_HALO)
        return census->has_replaced_halo ? EXCUSE_HALO : NO_EXCUSE;
    if (!delivery->is_archive ||
        balance_of(&census->channels, channel_of(pairs, run, delivery)).archives == 0)
        return NO_EXCUSE;
    if (has_replaced_data(balance_of(&census->routes, route_of(pairs, run, delivery))))
        return EXCUSE_ARCHIVE;
    return may_be_own_halo(census, run, delivery) ? EXCUSE_HALO : NO_EXCUSE;
}

enum excuse census_spend_excuse(struct census *census, const struct comm_pairs *pairs, enum run run,
                                const struct delivery *delivery)
{
    struct balance *channel = table_find(&census->channels, channel_of(pairs, run, delivery));
    if (!channel || delivery->is_archive || channel->plain * sign_of(run) <= 0)
        return NO_EXCUSE;
    struct balance route = balance_of(&census->routes, route_of(pairs, run, delivery));
    enum excuse excuse = has_replaced_data(route) && route.archives * sign_of(run) < 0
                             ? EXCUSE_ARCHIVE
                         : may_be_own_halo(census, run, delivery) ? EXCUSE_HALO
                                                                  : NO_EXCUSE;
    if (excuse)
        channel->plain -= sign_of(run);
    return excuse;
}
