#include "cli/recording/explain.h"

#include "cli/recording/checks.h"
#include "cli/recording/hangs.h"

enum { STUCK_AFTER_MS = 2000 };

static void on_message(void *analysis, const struct post *send, const struct post *receive)
{
    check_message(analysis, send, receive);
}

static void on_collective(void *analysis, const struct gathering *gathering)
{
    check_collective(analysis, gathering);
}

/* ---- Runs that did not finish ---- */

static int first_to_end_as(const struct recording *recording, enum ending ending)
{
    for (int rank = 0; rank < recording->size; rank++)
        if (recording->ranks[rank].live && recording->ranks[rank].ending == ending)
            return rank;
    return -1;
}

static bool has_stood_still(const struct recording *recording)
{
    for (int rank = 0; rank < recording->size; rank++)
        if (recording->ranks[rank].live && recording->ranks[rank].live->stalled_ms < STUCK_AFTER_MS)
            return false;
    return true;
}

static bool has_logged_stop(const struct report *report)
{
    for (size_t i = 0; i < report->rank_count; i++)
        if (report->ranks[i].signal)
            return true;
    return false;
}

static void add_ending(struct report *report, const char *kind, int rank, const char *message)
{
    report_add_finding(report, &(struct finding){.kind = kind,
                                                 .message = message,
                                                 .sites = &(struct site){.rank = rank},
                                                 .site_count = rank >= 0,
                                                 .standing = STANDS_LAST});
}

/* Ranks are left waiting whenever one fails, so a failure that is known explains them all. */
static void explain_ending(struct report *report, const struct replay *replay)
{
    const struct recording *recording = replay->recording;
    int timed_out = first_to_end_as(recording, ENDING_TIMED_OUT);
    int aborted = first_to_end_as(recording, ENDING_ABORTED);
    int exited = first_to_end_as(recording, ENDING_EXITED);
    if (timed_out >= 0) {
        const char *occasion = pool_format(
            &report->pool, "--timeout ended the job, after %.1f s with no progress on rank %d.",
            (double)recording->ranks[timed_out].live->stalled_ms / 1000, timed_out);
        if (explain_hang(report, replay, occasion))
            report_drop_logged(report, "hang");
    } else if (report_has_error(report)) {
        return;
    } else if (aborted >= 0) {
        add_ending(report, "mpi", aborted, "the program called MPI_Abort");
    } else if (exited >= 0) {
        add_ending(report, "mpi", exited, "the program exited without calling MPI_Finalize");
    } else if (recording->is_running) { /* or dying: a launcher may return first */
        if (has_stood_still(recording))
            explain_hang(report, replay, "The job is still running.");
    } else if (first_to_end_as(recording, ENDING_NONE) >= 0 &&
               !explain_hang(report, replay, "The job was killed, as by a time limit or Ctrl-C.") &&
               !has_logged_stop(report)) {
        add_ending(
            report, "signal", -1,
            "the job was killed before it finished, and no rank was seen waiting for another");
    }
}

/* ---- The whole ---- */

static void add_gaps(struct report *report, struct job *job, const struct recording *recording)
{
    for (size_t i = 0; i < recording->problem_count; i++)
        APPEND(job->problems, job->problem_count, pool_string(&job->pool, recording->problems[i]));
    for (size_t i = 0; i < recording->gap_count; i++)
        report_add_note(report, "%s", recording->gaps[i]);
}

void explain_recordings(struct report *report, struct job *job)
{
    struct recording recording;
    recording_load(&recording, job);
    add_gaps(report, job, &recording);

    struct analysis analysis = {.recording = &recording, .report = report};
    struct replay replay;
    find_refusals(&analysis);
    replay_start(&replay, &recording, (struct match_visitor){on_message, on_collective, &analysis});
    while (replay_step(&replay))
        continue;
    check_unreceived(&analysis, &replay.matcher);

    bool has_missed_calls = replay.matcher.has_unseen_sends && !recording.is_running;
    if (has_missed_calls || recording.is_blind) {
        report_add_note(report, "calls are not matched across ranks, since some may be unrecorded");
    } else {
        if (recording.size > 0)
            explain_ending(report, &replay);
        complete_refusals(&analysis);
        analysis_publish(&analysis);
    }
    replay_free(&replay);
    analysis_free(&analysis);
    recording_free(&recording);
}
