#include "cli/logs/job.h"

#include "cli/terminal.h"
#include "log/format.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The ranks of one run on one node. Its strings are the pool's. */
struct launch {
    const char *run, *node, *name, *host, *command;
    int size, lowest_rank;
    int64_t first_us, last_us;
    bool is_chosen;
};

/* ---- Folders ---- */

static bool is_log_name(const char *name)
{
    if (strncasecmp(name, "rank-", strlen("rank-")) != 0)
        return false;
    name += strlen("rank-");
    size_t digits = strspn(name, "0123456789");
    return digits > 0 && strcasecmp(name + digits, ".jsonl") == 0;
}

static int is_log(const struct dirent *entry)
{
    return is_log_name(entry->d_name);
}

/* A failure's message names a rank's log, so that is what users paste. */
static const char *folder_meant_by(struct pool *pool, const char *path)
{
    struct stat status;
    const char *name = basename(path);
    if (!is_log_name(name) || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return path;
    int length = (int)(name - path);
    return length == 0 ? "." : pool_format(pool, "%.*s", length - (length > 1), path);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* The paths of a folder's entries, in natural order; NULL, with errno, if it cannot be read. */
static const char **list_folder(struct pool *pool, const char *folder,
                                int (*wanted)(const struct dirent *), size_t *count)
{
    struct dirent **entries;
    int found = scandir(folder, &entries, wanted, versionsort);
    *count = found > 0 ? (size_t)found : 0;
    if (found < 0)
        return NULL;
    const char **paths = pool_zeroed(pool, *count, sizeof *paths);
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (size_t i = 0; i < *count; i++) {
        paths[i] = pool_format(pool, "%s%s%s", folder, slash, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return paths;
}

static struct log_damage read_log_at(const char *path, record_visitor *visit, void *context)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return (struct log_damage){0}; /* a stray, and a pipe or a device might never end */
    FILE *file = fopen(path, "r");
    if (!file)
        return (struct log_damage){.read_error = errno};
    struct log_damage damage = read_log(file, visit, context);
    fclose(file);
    return damage;
}

static void keep_latest_time(const struct log_record *record, void *context)
{
    int64_t *latest_us = context;
    if (record->time_us > *latest_us)
        *latest_us = record->time_us;
}

/* When a job last logged, or 0 if the folder is no job's. The time is a record's, if there is
 * one, since copying a folder changes its files' own times. */
static int64_t time_of_job(const char *folder)
{
    struct pool pool = {0};
    size_t count;
    const char **files = list_folder(&pool, folder, is_log, &count), *newest = NULL;
    int64_t modified_us = 0, logged_us = 0;
    for (size_t i = 0; i < count; i++) {
        struct stat status;
        if (stat(files[i], &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        int64_t us = status.st_mtim.tv_sec * INT64_C(1000000) + status.st_mtim.tv_nsec / 1000;
        if (!newest || us > modified_us) {
            modified_us = us > 0 ? us : 1;
            newest = files[i];
        }
    }
    if (newest)
        read_log_at(newest, keep_latest_time, &logged_us);
    pool_free(&pool);
    return logged_us > 0 ? logged_us : modified_us;
}

static void choose_newest_job(struct job *job, const char *log_folder)
{
    size_t count;
    const char **folders = list_folder(&job->pool, log_folder, is_visible, &count);
    int64_t newest_us = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t time_us = time_of_job(folders[i]);
        job->other_jobs += time_us > 0 && job->folder;
        if (time_us > 0 && time_us >= newest_us) {
            newest_us = time_us;
            job->folder = folders[i];
        }
    }
}

/* ---- Runs ---- */

static int compare_launches(const void *left, const void *right)
{
    const struct launch *a = left, *b = right;
    int order = strcmp(a->run, b->run);
    if (order == 0)
        order = strcmp(a->node, b->node);
    return order != 0 ? order : strcmp(a->name, b->name);
}

static struct launch *find_launch(const struct job *job, const char *run, const char *node,
                                  const char *name)
{
    struct launch key = {.run = run, .node = node, .name = name};
    struct launch **found = tfind(&key, &job->launch_tree, compare_launches);
    return found ? *found : NULL;
}

static void note_launch(const struct log_record *record, void *context)
{
    struct job *job = context;
    struct pool *pool = &job->pool;
    struct launch *launch = find_launch(job, record->run, record->node, record->launch);
    if (!launch) {
        launch = pool_zeroed(pool, 1, sizeof *launch);
        *launch = (struct launch){.run = pool_string(pool, record->run),
                                  .node = pool_string(pool, record->node),
                                  .name = pool_string(pool, record->launch),
                                  .host = pool_string(pool, string_field(record->json, "host", "")),
                                  .first_us = record->time_us,
                                  .last_us = record->time_us};
        allocated(tsearch(launch, &job->launch_tree, compare_launches));
        APPEND(job->launches, job->launch_count, launch);
    }
    if (!launch->command || record->rank < launch->lowest_rank) {
        launch->command = pool_string(pool, string_field(record->json, "command", ""));
        launch->lowest_rank = record->rank;
    }
    if (record->size > launch->size)
        launch->size = record->size;
    if (record->time_us < launch->first_us)
        launch->first_us = record->time_us;
    if (record->time_us > launch->last_us)
        launch->last_us = record->time_us;
}

static int compare_newest_first(const void *left, const void *right)
{
    const struct launch *a = *(struct launch *const *)left, *b = *(struct launch *const *)right;
    int order = COMPARE(b->last_us, a->last_us);
    return order != 0 ? order : compare_launches(a, b);
}

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE((uintptr_t)a, (uintptr_t)b);
}

/* Adds one of the pool's strings to a set, and says whether it is new there. */
static bool add_to_set(void **set, const char *string)
{
    if (tfind(string, set, compare_addresses))
        return false;
    allocated(tsearch(string, set, compare_addresses));
    return true;
}

/* The newest run is the one that no host has seen another follow. Only if the runs share no host
 * do different hosts' clocks decide. The launches are sorted, newest first. */
static const char *newest_run(const struct job *job)
{
    void *hosts = NULL, *latest_runs = NULL, *followed_runs = NULL;
    struct pool pool = {0};
    for (size_t i = 0; i < job->launch_count; i++) {
        const struct launch *launch = job->launches[i];
        const char *run_on_host = pool_format(&pool, "%s\n%s", launch->host, launch->run);
        bool is_latest_on_host = add_to_set(&hosts, launch->host);
        if (add_to_set(&latest_runs, run_on_host) && !is_latest_on_host)
            add_to_set(&followed_runs, launch->run);
    }
    size_t i = 0;
    while (i < job->launch_count && tfind(job->launches[i]->run, &followed_runs, compare_addresses))
        i++;
    free_tree(hosts);
    free_tree(latest_runs);
    free_tree(followed_runs);
    pool_free(&pool);
    return job->launches[i < job->launch_count ? i : 0]->run;
}

/* A launcher may use a run's name again. Then a node has several launches, and its last counts. */
static void choose_run(struct job *job)
{
    qsort(job->launches, job->launch_count, sizeof *job->launches, compare_newest_first);
    job->run = newest_run(job);
    void *nodes = NULL, *other_runs = NULL;
    const struct launch *leader = NULL;
    for (size_t i = 0; i < job->launch_count; i++) {
        struct launch *launch = job->launches[i];
        launch->is_chosen = launch->run == job->run && add_to_set(&nodes, launch->node);
        if (!launch->is_chosen) {
            job->other_runs += add_to_set(&other_runs, launch->run);
            continue;
        }
        if (!leader || launch->lowest_rank < leader->lowest_rank) {
            leader = launch;
            job->command = launch->command;
            job->time_us = launch->first_us;
        }
        if (launch->size > job->size)
            job->size = launch->size;
    }
    free_tree(nodes);
    free_tree(other_runs);
}

/* ---- The job ---- */

#define ADD_PROBLEM(job, ...)                                                                      \
    APPEND((job)->problems, (job)->problem_count, pool_format(&(job)->pool, __VA_ARGS__))

static void survey_file(struct job *job, const char *path)
{
    struct log_damage damage = read_log_at(path, note_launch, job);
    if (damage.newer_line) {
        job->has_newer_format = true;
        ADD_PROBLEM(job,
                    "%s:%zu has log format version %" PRId64 ", but this mpislice reads up to "
                    "version %d; use a newer mpislice",
                    path, damage.newer_line, damage.newer_version, LOG_VERSION);
    }
    if (damage.read_error)
        ADD_PROBLEM(job, "cannot read %s: %s", path, strerror(damage.read_error));
    if (damage.long_line)
        ADD_PROBLEM(job, "%s:%zu is longer than the limit of %d bytes for a line, and was skipped",
                    path, damage.long_line, LOG_MAX_LINE_BYTES);
    if (damage.broken_line)
        ADD_PROBLEM(job, "%s:%zu is cut short or is not a log record, and was skipped", path,
                    damage.broken_line);
}

bool job_open(struct job *job, const char *path)
{
    *job = (struct job){0};
    const char *chosen = getenv("MPISLICE_LOG_DIR");
    if (!path)
        path = chosen && *chosen ? chosen : LOG_DEFAULT_FOLDER;
    const char *folder = folder_meant_by(&job->pool, path);
    if (!list_folder(&job->pool, folder, is_log, &job->file_count)) {
        complain("cannot read the folder %s: %s%s", folder, strerror(errno),
                 errno == ENOENT ? " (a run with nothing to report writes none)" : "");
        return false;
    }
    if (job->file_count > 0 && time_of_job(folder) > 0)
        job->folder = pool_string(&job->pool, folder);
    else
        choose_newest_job(job, folder);
    if (!job->folder) {
        job->file_count = 0;
        return true;
    }
    job->files = list_folder(&job->pool, job->folder, is_log, &job->file_count);
    for (size_t i = 0; i < job->file_count; i++)
        survey_file(job, job->files[i]);
    if (job->launch_count > 0)
        choose_run(job);
    else if (job->problem_count == 0)
        ADD_PROBLEM(job, "the logs in %s are empty; the disk may have been full", job->folder);
    return true;
}

void job_close(struct job *job)
{
    free(job->problems);
    free(job->launches);
    free_tree(job->launch_tree);
    pool_free(&job->pool);
}

bool job_has_launch(const struct job *job, const char *run, const char *node, const char *launch)
{
    const struct launch *found = find_launch(job, run, node, launch);
    return found && found->is_chosen;
}

struct filter {
    const struct job *job;
    record_visitor *visit;
    void *context;
};

static void visit_if_chosen(const struct log_record *record, void *context)
{
    const struct filter *filter = context;
    if (job_has_launch(filter->job, record->run, record->node, record->launch))
        filter->visit(record, filter->context);
}

void job_read(const struct job *job, record_visitor *visit, void *context)
{
    struct filter filter = {job, visit, context};
    for (size_t i = 0; i < job->file_count; i++)
        read_log_at(job->files[i], visit_if_chosen, &filter);
}
