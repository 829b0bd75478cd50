#include "cli/recording/recording.h"

#include "cli/recording/scan.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ADD_GAP(recording, ...)                                                                    \
    APPEND((recording)->gaps, (recording)->gap_count, pool_format(&(recording)->pool, __VA_ARGS__))

static int is_recording_name(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');
    return strncmp(entry->d_name, "rank-", strlen("rank-")) == 0 && suffix &&
           strcmp(suffix, RECORDING_SUFFIX) == 0;
}

static const char *describe_damage(struct pool *pool, const struct cursor *cursor)
{
    const char *path = cursor->path;
    switch (cursor->damage) {
    case DAMAGE_UNREADABLE:
        return pool_format(pool, "cannot read %s: %s", path, strerror(cursor->error_number));
    case DAMAGE_FOREIGN:
        return pool_format(pool, "%s is corrupt, or is not a recording", path);
    case DAMAGE_NEWER:
        return pool_format(pool,
                           "%s has recording format version %" PRIu64 ", but this mpislice reads "
                           "up to version %d; use a newer mpislice",
                           path, cursor->version, RECORDING_VERSION);
    case DAMAGE_CUT_SHORT:
        return pool_format(pool, "%s is cut short at byte %" PRIu64 "%s", path, cursor->offset,
                           cursor->live ? "" : ", or was copied without its " LIVE_SUFFIX " file");
    default:
        return pool_format(pool, "%s is corrupt from byte %" PRIu64, path, cursor->offset);
    }
}

static void note_unusable(struct recording *recording, const char *why)
{
    APPEND(recording->problems, recording->problem_count, why);
}

/* A file whose first record cannot be read may be any run's, so it counts only if its rank turns
 * out to have no other. */
struct stray {
    long rank;
    const char *why;
};

struct loader {
    struct recording *recording;
    const struct job *job;
    struct stray *strays;
    size_t stray_count;
};

static bool is_of_chosen_run(const struct loader *loader, const struct record *start)
{
    struct pool *pool = &loader->recording->pool;
    return job_has_launch(loader->job, record_text(pool, start, 0), record_text(pool, start, 1),
                          record_text(pool, start, 2));
}

/* The rank that a file's first record names, if the run has room for it. */
static int claim_rank(struct recording *recording, const struct record *start, const char *path)
{
    uint64_t rank = start->numbers[0], size = start->numbers[1];
    const char *why = NULL;
    if (size > MOST_RANKS || rank >= size) {
        why = pool_format(&recording->pool, "%s is corrupt, or has more than the limit of %d ranks",
                          path, MOST_RANKS);
    } else if (recording->size == 0) {
        recording->size = (int)size;
        recording->ranks = pool_zeroed(&recording->pool, size, sizeof *recording->ranks);
    } else if (size != (uint64_t)recording->size) {
        why = pool_format(&recording->pool, "%s is of a run on %" PRIu64 " ranks, not on %d", path,
                          size, recording->size);
    } else if (recording->ranks[rank].path) {
        why = pool_format(&recording->pool, "rank %" PRIu64 " has a second recording, %s", rank,
                          path);
    }
    if (why)
        note_unusable(recording, why);
    return why ? -1 : (int)rank;
}

static void load_rank(struct recording *recording, int rank, struct cursor *cursor)
{
    struct rank_recording *self = &recording->ranks[rank];
    const char *path = self->path = cursor->path;
    int stem = (int)(strlen(path) - strlen(RECORDING_SUFFIX));
    bool is_in_use = false;
    cursor->live = self->live =
        read_live_file(pool_format(&recording->pool, "%.*s" LIVE_SUFFIX, stem, path), &is_in_use);
    recording->is_running |= is_in_use;
    if (self->live) {
        self->ending = self->live->ending;
        self->stop_reason = self->live->stop_reason;
        self->total_posts = self->live->posts;
    }
    scan_rank(recording, rank, cursor);
    /* The launcher may end a job as soon as one rank has left MPI_Finalize. */
    if (self->finalize_site && self->ending == ENDING_NONE && !is_in_use)
        self->ending = ENDING_FINALIZED;
    self->is_damaged = cursor->damage != DAMAGE_NONE;
    if (self->is_damaged)
        note_unusable(recording, pool_format(&recording->pool,
                                             "%s; only rank %d's first %zu calls are covered",
                                             describe_damage(&recording->pool, cursor), rank,
                                             self->post_count));
}

static void load_file(struct loader *loader, const char *name)
{
    struct recording *recording = loader->recording;
    struct cursor cursor;
    struct record start;
    cursor_open(&cursor, pool_format(&recording->pool, "%s/%s", loader->job->folder, name), NULL);
    if (!cursor_next(&cursor, &start) || start.kind != RECORD_START) {
        APPEND(loader->strays, loader->stray_count,
               (struct stray){strtol(name + strlen("rank-"), NULL, 10),
                              describe_damage(&recording->pool, &cursor)});
    } else if (is_of_chosen_run(loader, &start)) {
        int rank = claim_rank(recording, &start, cursor.path);
        if (rank >= 0)
            load_rank(recording, rank, &cursor);
    }
    cursor_close(&cursor);
}

static void note_missing_ranks(struct recording *recording)
{
    int missing = 0, first = 0;
    for (int rank = recording->size - 1; rank >= 0; rank--) {
        if (!recording->ranks[rank].path) {
            missing++;
            first = rank;
        }
    }
    if (missing == 0)
        return;
    if (recording->is_temporary) {
        ADD_GAP(recording,
                "%d of %d ranks are not covered, rank %d among them; without --record, a rank "
                "keeps no recording once it has finalized",
                missing, recording->size, first);
        return;
    }
    note_unusable(
        recording,
        pool_format(
            &recording->pool,
            "the recording of rank %d is missing%s, so %d of %d ranks are covered; copy every "
            "host's files into one folder",
            first, missing > 1 ? pool_format(&recording->pool, ", and %d more", missing - 1) : "",
            recording->size - missing, recording->size));
}

static void note_stopped_ranks(struct recording *recording, enum stop_reason reason,
                               const char *what_happened, const char *advice)
{
    uint64_t recorded = 0, total = 0;
    int stopped = 0;
    for (int rank = 0; rank < recording->size; rank++) {
        const struct rank_recording *self = &recording->ranks[rank];
        stopped += self->stop_reason == reason;
        recorded += self->post_count;
        total += self->total_posts > self->post_count ? self->total_posts : self->post_count;
    }
    if (stopped > 0)
        ADD_GAP(recording,
                "%s on %d of %d ranks, so the recording covers only the first %" PRIu64
                " of %" PRIu64 " calls (%d%%)%s",
                what_happened, stopped, recording->size, recorded, total,
                total > recorded ? (int)(100.0 * (double)recorded / (double)total) : 100, advice);
}

static void note_coverage(struct recording *recording)
{
    note_missing_ranks(recording);
    note_stopped_ranks(recording, STOP_AT_LIMIT, "the size limit was reached",
                       "; raise it with `mpislice run --record-limit`");
    note_stopped_ranks(recording, STOP_DISK_FULL, "the disk was full", "");
    if (recording->untraced_posts > 0)
        ADD_GAP(recording,
                "%" PRIu64 " calls are not covered: their communicators reach outside this job, "
                "or were made by a call that is not recorded",
                recording->untraced_posts);
    if (recording->is_blind)
        ADD_GAP(recording, "the program can communicate through calls that are not recorded, such "
                           "as Fortran's, so its messages may not all be covered");
    if (recording->is_running)
        ADD_GAP(recording, "the job is still running, and is covered only so far");
}

void recording_load(struct recording *recording, const struct job *job)
{
    *recording = (struct recording){0};
    struct loader loader = {.recording = recording, .job = job};
    struct dirent **entries = NULL;
    int count = job->folder ? scandir(job->folder, &entries, is_recording_name, versionsort) : 0;
    for (int i = 0; i < count; i++) {
        load_file(&loader, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    for (size_t i = 0; i < loader.stray_count; i++) {
        long rank = loader.strays[i].rank;
        if (rank < 0 || rank >= recording->size || !recording->ranks[rank].path)
            note_unusable(recording, loader.strays[i].why);
    }
    free(loader.strays);
    note_coverage(recording);
}

void recording_free(struct recording *recording)
{
    for (int rank = 0; rank < recording->size; rank++) {
        struct rank_recording *self = &recording->ranks[rank];
        free(self->live);
        free(self->sites);
        free(self->types);
        free(self->comms);
        free(self->outcomes);
        free(self->takes);
    }
    free(recording->comms);
    free(recording->problems);
    free(recording->gaps);
    table_free(&recording->known_sites);
    table_free(&recording->known_types);
    table_free(&recording->known_members);
    table_free(&recording->known_comms);
    pool_free(&recording->pool);
}

const char *describe_place(struct pool *pool, const struct call_site *site)
{
    const char *slash = strrchr(site->file, '/');
    const char *name = slash ? slash + 1 : site->file;
    if (site->line > 0)
        return pool_format(pool, "%s:%d", name, site->line);
    return *site->function ? pool_format(pool, "%s (in %s)", name, site->function) : name;
}

const char *describe_call(struct pool *pool, const struct call_site *site)
{
    const char *maker = site->traits & SITE_LIBRARY ? "mpislice's "
                        : site->traits & SITE_BOOST ? "Boost.MPI's "
                                                    : "";
    return pool_format(pool, "%s%s at %s", maker, site->call, describe_place(pool, site));
}

const char *reduction_name(enum reduction reduction)
{
#define REDUCTION_NAME(name) "MPI_" #name,
    static const char *const names[] = {"no operation", "an operation of its own",
                                        EACH_REDUCTION(REDUCTION_NAME)};
    return names[reduction];
}

const char *describe_comm(struct pool *pool, const struct comm *comm)
{
    if (comm->origin == ORIGIN_WORLD || comm->origin == ORIGIN_SELF)
        return comm->origin == ORIGIN_WORLD ? "MPI_COMM_WORLD" : "MPI_COMM_SELF";
    if (comm->origin == ORIGIN_HALO)
        return "the communicator of mps_halo_exchange";
    if (!comm->made_at)
        return pool_format(pool, "a communicator of %d ranks", comm->members->size);
    return pool_format(pool, "the communicator made at %s", describe_place(pool, comm->made_at));
}
