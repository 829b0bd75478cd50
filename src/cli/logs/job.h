/* Finds a job's folder, and the newest of the runs that have logged there. */
#ifndef MPISLICE_CLI_LOGS_JOB_H
#define MPISLICE_CLI_LOGS_JOB_H

#include "cli/logs/log_file.h"
#include "cli/memory.h"

struct job {
    const char *folder; /* NULL if the log folder holds no job */
    size_t other_jobs;  /* beside it, if it was chosen from a log folder */
    size_t other_runs;  /* in its own folder */

    /* Of the chosen run; `run` is NULL if no record could be read. */
    const char *run, *command;
    int size; /* 0 if it is not known */
    int64_t time_us;

    /* A sentence for each file or line that could not be read. */
    const char **problems;
    size_t problem_count;
    bool has_newer_format;

    /* Private. */
    const char **files;
    size_t file_count;
    struct launch **launches;
    size_t launch_count;
    void *launch_tree;
    struct pool pool;
};

/* `path` is a job's folder, one of its logs, or a log folder; NULL means $MPISLICE_LOG_DIR or else
 * the default. Complains and returns false if it cannot be read. Close the job either way. */
bool job_open(struct job *job, const char *path);
void job_close(struct job *job);

/* Whether what a rank wrote under these names, from mps_this_job, is of the chosen run. */
bool job_has_launch(const struct job *job, const char *run, const char *node, const char *launch);

/* Visits the chosen run's records, each rank's in the order in which it wrote them. */
void job_read(const struct job *job, record_visitor *visit, void *context);

#endif
