#include "cli/recording/scan.h"

#include "cli/recording/comms.h"

#include <limits.h>
#include <stdlib.h>

struct scan {
    struct recording *recording;
    struct rank_recording *self;
    struct comm_builder comms;
    struct signature next_type;
    bool has_archive_part; /* among those of the next collective */
};

const char *record_text(struct pool *pool, const struct record *record, int index)
{
    return pool_format(pool, "%.*s", record->texts[index].length, record->texts[index].start);
}

static bool add_site(struct scan *scan, const struct record *record)
{
    const uint64_t *numbers = record->numbers;
    if (numbers[0] > INT_MAX || numbers[1] >= ACTIONS)
        return false;
    struct pool *pool = &scan->recording->pool;
    const struct call_site site = {.call = record_text(pool, record, 0),
                                   .file = record_text(pool, record, 1),
                                   .function = record_text(pool, record, 2),
                                   .line = (int)numbers[0],
                                   .action = (enum action)numbers[1],
                                   .traits = (unsigned)numbers[2]};
    const uint64_t fields[] = {(uintptr_t)site.call, (uintptr_t)site.file, (uintptr_t)site.function,
                               numbers[0],           numbers[1],           numbers[2]};
    struct key key = key_of_bytes(fields, sizeof fields);
    struct call_site *known = table_find(&scan->recording->known_sites, key);
    if (!known) {
        *(known = pool_zeroed(pool, 1, sizeof *known)) = site;
        table_put(&scan->recording->known_sites, key, known);
    }
    APPEND(scan->self->sites, scan->self->site_count, known);
    return true;
}

static bool add_elements(struct scan *scan, const struct record *record)
{
    uint64_t class = record->numbers[0], size = record->numbers[1], count = record->numbers[2];
    if (class >= ELEMENT_CLASSES || size == 0 || size > INT_MAX || count == 0 ||
        count > UINT64_MAX / size)
        return false;
    APPEND(scan->next_type.pieces, scan->next_type.length,
           (struct elements){record_text(&scan->recording->pool, record, 0), (uint32_t) class,
                             (uint32_t)size, count});
    return true;
}

static bool add_type(struct scan *scan)
{
    struct recording *recording = scan->recording;
    struct signature type = scan->next_type;
    struct key key = key_of_bytes(type.pieces, type.length * sizeof *type.pieces);
    struct signature *known = table_find(&recording->known_types, key);
    if (known) {
        free(type.pieces);
    } else {
        *(known = pool_zeroed(&recording->pool, 1, sizeof *known)) = type;
        pool_adopt(&recording->pool, type.pieces);
        table_put(&recording->known_types, key, known);
    }
    scan->next_type = (struct signature){0};
    recording->has_archives |= is_archive(known);
    APPEND(scan->self->types, scan->self->type_count, known);
    return true;
}

static bool add_comm(struct scan *scan, const struct record *record)
{
    struct comm_view view;
    if (!comm_builder_finish(&scan->comms, record, &view))
        return false;
    APPEND(scan->self->comms, scan->self->comm_count, view);
    return true;
}

static bool names_site_and_comm(const struct scan *scan, const struct record *record)
{
    return record->numbers[0] < scan->self->site_count &&
           record->numbers[1] < scan->self->comm_count;
}

static struct outcome *add_post(struct scan *scan, const struct call_site *site, struct comm *comm)
{
    struct rank_recording *self = scan->self;
    self->last_site = site;
    if (!comm) {
        scan->recording->untraced_posts++;
    } else {
        comm->carries_data |= site->action != ACTION_BARRIER && site->action != ACTION_MAKE_COMM;
        scan->recording->halo_posts += comm->origin == ORIGIN_HALO;
    }
    APPEND(self->outcomes, self->post_count, (struct outcome){0});
    return &self->outcomes[self->post_count - 1];
}

static bool add_message(struct scan *scan, const struct record *record)
{
    struct rank_recording *self = scan->self;
    const uint64_t *numbers = record->numbers;
    if (!names_site_and_comm(scan, record))
        return false;
    const struct call_site *site = self->sites[numbers[0]];
    const struct comm_view *view = &self->comms[numbers[1]];
    uint64_t shift = record->kind == RECORD_RECEIVE;
    bool is_probe = record->kind == RECORD_RECEIVE && site->action == ACTION_PROBE;
    if (site->action > ACTION_PROBE || numbers[3] > INT_MAX + shift ||
        (view->comm && numbers[2] >= (uint64_t)view->peer_count + shift) ||
        (!is_probe && numbers[4] >= self->type_count))
        return false;
    struct outcome *outcome = add_post(scan, site, view->comm);
    if (is_probe && (site->traits & SITE_MATCHED)) {
        outcome->is_matched_probe = true;
        outcome->bytes = (uint32_t)self->take_count;
        APPEND(self->takes, self->take_count, (struct take){0});
    }
    return true;
}

static struct outcome *outcome_aged(const struct scan *scan, uint64_t age)
{
    const struct rank_recording *self = scan->self;
    return age < self->post_count ? &self->outcomes[self->post_count - 1 - age] : NULL;
}

static bool add_take(struct scan *scan, const uint64_t *numbers)
{
    struct rank_recording *self = scan->self;
    const struct outcome *probe = outcome_aged(scan, numbers[1]);
    if (numbers[0] >= self->site_count || numbers[2] >= self->type_count || !probe ||
        !probe->is_matched_probe)
        return false;
    self->last_site = self->sites[numbers[0]];
    struct take *take = &self->takes[probe->bytes];
    take->site = self->last_site;
    take->room = (struct data){self->types[numbers[2]], numbers[3], NO_HASH};
    return true;
}

static bool add_part(struct scan *scan, const struct record *record)
{
    if (record->numbers[0] >= scan->self->type_count)
        return false;
    scan->has_archive_part |= is_archive(scan->self->types[record->numbers[0]]);
    return record->kind == RECORD_PART_OUT || record->numbers[2] - 1 < INT_MAX;
}

/* Boost.MPI sends an archive's length in a collective of its own, just before the archive. */
static void mark_announcement(const struct scan *scan, const struct call_site *site)
{
    const struct call_site *last = scan->self->last_site;
    if (last && last->action >= ACTION_BCAST && (last->traits & SITE_BOOST) &&
        last->file == site->file && last->line == site->line)
        scan->self->outcomes[scan->self->post_count - 1].announces_archive = true;
}

static bool add_collective(struct scan *scan, const struct record *record)
{
    const uint64_t *numbers = record->numbers;
    if (!names_site_and_comm(scan, record))
        return false;
    const struct call_site *site = scan->self->sites[numbers[0]];
    const struct comm_view *view = &scan->self->comms[numbers[1]];
    struct comm *comm = view->comm;
    if (site->action < ACTION_MAKE_COMM || numbers[3] >= REDUCTIONS ||
        (comm && numbers[2] >= ROOT_RANK_0 + (uint64_t)view->peer_count))
        return false;
    if (scan->has_archive_part)
        mark_announcement(scan, site);
    scan->has_archive_part = false;
    add_post(scan, site, comm);
    if (comm && !comm->collective_counts)
        comm->collective_counts =
            pool_zeroed(&scan->recording->pool, (size_t)comm->members->size, sizeof(uint64_t));
    if (comm)
        comm->collective_counts[view->position]++;
    return true;
}

static bool add_completion(struct scan *scan, const struct record *record)
{
    const uint64_t *numbers = record->numbers;
    struct outcome *outcome = outcome_aged(scan, numbers[0]);
    if (!outcome || outcome->has_ended || numbers[1] >= COMPLETIONS)
        return false;
    if (record->kind == RECORD_RECEIVED) {
        if (numbers[2] > INT_MAX || numbers[3] > INT_MAX)
            return false;
        outcome->has_status = true;
        outcome->source = (int32_t)numbers[2];
        outcome->tag = (int32_t)numbers[3];
        if (outcome->is_matched_probe)
            scan->self->takes[outcome->bytes].arrived = numbers[4];
        else
            outcome->bytes = (uint32_t)numbers[4];
    } else if (record->kind == RECORD_REDUCED) {
        outcome->result_hash = record->hash;
    }
    outcome->has_ended = true;
    outcome->completion = (uint8_t)numbers[1];
    return true;
}

static bool add_event(struct scan *scan, const struct record *record)
{
    struct rank_recording *self = scan->self;
    uint64_t first = record->numbers[0];
    if (record->kind == RECORD_FINALIZE && first < self->site_count) {
        self->finalize_site = self->sites[first];
    } else if (record->kind == RECORD_CAVEAT) {
        self->has_threads |= (first & CAVEAT_THREADS) != 0;
        scan->recording->is_temporary |= (first & CAVEAT_TEMPORARY) != 0;
        scan->recording->is_blind |= (first & CAVEAT_BLIND) != 0;
    } else if (record->kind == RECORD_END && first < STOP_REASONS) {
        self->ending = ENDING_FINALIZED;
        self->stop_reason = (enum stop_reason)first;
        self->total_posts = record->numbers[1];
    } else {
        return false;
    }
    return true;
}

static bool add_record(struct scan *scan, const struct record *record)
{
    switch (record->kind) {
    case RECORD_SITE:
        return add_site(scan, record);
    case RECORD_ELEMENTS:
        return add_elements(scan, record);
    case RECORD_TYPE:
        return add_type(scan);
    case RECORD_MEMBERS:
        return comm_builder_add(&scan->comms, record);
    case RECORD_COMM:
        return add_comm(scan, record);
    case RECORD_SEND:
    case RECORD_RECEIVE:
        return add_message(scan, record);
    case RECORD_TAKE:
        return add_take(scan, record->numbers);
    case RECORD_PART_OUT:
    case RECORD_PARTS_IN:
        return add_part(scan, record);
    case RECORD_COLLECTIVE:
        return add_collective(scan, record);
    case RECORD_DONE:
    case RECORD_RECEIVED:
    case RECORD_REDUCED:
        return add_completion(scan, record);
    default:
        return add_event(scan, record);
    }
}

void scan_rank(struct recording *recording, int rank, struct cursor *cursor)
{
    struct scan scan = {.recording = recording,
                        .self = &recording->ranks[rank],
                        .comms = {.recording = recording, .rank = rank}};
    struct record record = {.kind = RECORD_START};
    scan.self->record_count = 1;
    while (record.kind != RECORD_END && cursor_next(cursor, &record)) {
        if (!add_record(&scan, &record)) {
            cursor->damage = DAMAGE_CORRUPT;
            break;
        }
        scan.self->record_count++;
    }
    free(scan.next_type.pieces);
    comm_builder_free(&scan.comms);
}
