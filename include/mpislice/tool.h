/* For tools that share a process and a log with the library, as `mpislice run` does.
 * Programs need none of this. */
#ifndef MPISLICE_TOOL_H
#define MPISLICE_TOOL_H

#include <mpislice/failure.h>
#include <mpislice/slice.h>

/* What the report draws: a selection against its array. `asked` may lie outside `extents`. */
typedef struct {
    const char *name;
    const char *unit; /* what a 1D picture counts, in the plural; NULL means "elements" */
    int dims;
    ptrdiff_t extents[MPS_MAX_DIMS];
    mps_range asked[MPS_MAX_DIMS];
} mps_picture;

/* Another line that a finding involves, such as the one that posted a pending request. */
typedef struct {
    const char *role; /* "posted", "allocated", "declared" */
    const char *file;
    int line;
    bool is_call; /* a call involved in the fault, so one of the report's `sites` */
} mps_related_line;

typedef struct {
    mps_kind kind;
    bool is_warning;
    const char *message; /* without the rank, the file and the line */
    const char *file;    /* NULL: the report takes the user's line from the backtrace */
    int line;
    const mps_picture *picture; /* or NULL */
    const mps_related_line *related;
    size_t related_count;
} mps_finding;

/* Writes a finding to stderr and, with this thread's backtrace, to the log, and returns.
 * Repeats from one site are counted, not written. */
MPS_API __attribute__((cold)) void mps_log_finding(const mps_finding *finding);

/* The same for a signal handler, with the stack of the code that it interrupted; `context` is its
 * third argument. Async-signal-safe, after mps_watch_signals. Repeats are written too. */
MPS_API void mps_log_finding_in_handler(const mps_finding *finding, void *context);

/* Logs crashes from before main. Unwatch a signal before anything asks for its handler, and all of
 * them, by 0, before MPI_Init: Open MPI, like many programs, installs one only where there is none.
 * Unwatching is async-signal-safe. */
MPS_API void mps_watch_early_crashes(void);
MPS_API void mps_unwatch_early_crashes(int signal);

/* This job's log folder, which is created if need be; NULL, with errno, if it cannot be. */
MPS_API const char *mps_job_folder(void);

/* What tells one run's files from another's: the log's fields of these names. */
typedef struct {
    const char *run, *node, *launch, *host;
    int rank, size;
} mps_job;

MPS_API const mps_job *mps_this_job(void);

/* Logs that this rank has started. A tool that keeps files of its own in the job's folder calls
 * it, so that the report knows of the run even if nothing fails. */
MPS_API void mps_log_start(void);

/* If `comm` has MPI_ERRORS_ARE_FATAL, gives it a handler that logs and is then as fatal. */
MPS_API void mps_log_mpi_errors(MPI_Comm comm);

typedef struct {
    /* Says whether `bytes` from `start` are known to run outside the object that holds `start`.
     * If so, it sets `room` to the bytes left in that object and describes it, as in "a heap
     * block of 800 bytes allocated at grid.c:12". The sizes that pointers claim go through it. */
    bool (*overruns)(const void *start, size_t bytes, size_t *room, char *description,
                     size_t description_size);
    /* The tool reads what MPI is given, so a rank's own part of a collective must be there. */
    bool reads_data;
} mps_tool;

/* Attaches a tool, before the process starts threads. The struct is copied. */
MPS_API void mps_attach_tool(const mps_tool *tool);

#endif
