#include "comm/call.h"

#include "log/fail.h"

_Thread_local unsigned finished_steps __attribute__((tls_model("initial-exec")));

bool check_argument(call *c, const char *argument, const mps_slice *s, purpose use, layout *l)
{
    if (check(c, s, use, l))
        return true;
    prefix_problem(&c->problem, "%s", argument);
    return false;
}

static void say_endpoint(text *t, const char *direction, endpoint peer, bool has_wildcards)
{
    if (peer.rank == MPI_PROC_NULL)
        say(t, " %s MPI_PROC_NULL", direction);
    else if (has_wildcards && peer.rank == MPI_ANY_SOURCE)
        say(t, " %s any rank", direction);
    else
        say(t, " %s rank %d", direction, peer.rank);
    if (has_wildcards && peer.tag == MPI_ANY_TAG)
        say(t, ", any tag");
    else
        say(t, ", tag %d", peer.tag);
}

static void say_header(text *t, const call_header *header)
{
    say(t, "%s", header->name);
    if (header->has & HAS_DEST)
        say_endpoint(t, "to", header->dest, false);
    if (header->has & HAS_SOURCE)
        say_endpoint(t, (header->has & HAS_DEST) ? "and from" : "from", header->source, true);
    if (!(header->has & HAS_ROOT))
        return;
    if (header->root == MPI_ROOT || header->root == MPI_PROC_NULL)
        say(t, " with root %s", header->root == MPI_ROOT ? "MPI_ROOT" : "MPI_PROC_NULL");
    else
        say(t, " with root %d", header->root);
}

static mps_finding finding_of(const call *c, const call_header *completer, text *message,
                              mps_related_line *completion)
{
    const problem *p = &c->problem;
    mps_finding finding = {.kind = p->kind,
                           .message = message->chars,
                           .file = c->header.site.file,
                           .line = c->header.site.line,
                           .picture = p->has_picture ? &p->picture : NULL};
    message->length = 0;
    say_header(message, &c->header);
    say(message, ": %s", p->text.chars);
    if (completer) {
        const mps_site site = completer->site;
        say(message, " (found by %s)", completer->name);
        *completion = (mps_related_line){"completed", site.file, site.line, true};
        finding.related = completion;
        finding.related_count = 1;
    }
    return finding;
}

int report_problem(const call *c, const call_header *completer)
{
    text message;
    mps_related_line completion;
    const mps_finding finding = finding_of(c, completer, &message, &completion);
    handled_error = MPI_SUCCESS; /* or a reduction whose operation made this call would fail too */
    const call_header *current = completer ? completer : &c->header;
    return fail_with(&finding, current->site.policy, c->problem.error_class);
}

void warn_of_problem(const call *c)
{
    text message;
    mps_related_line completion;
    mps_finding finding = finding_of(c, NULL, &message, &completion);
    finding.is_warning = true;
    mps_log_finding(&finding);
}
