#include "shim/finding.h"

#include "shim/map.h"
#include "shim/memory.h"
#include "shim/suppressions.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static struct suppression *suppressions;
static size_t suppression_count;

/* For each site, a bit for each kind and severity that it has had. */
static struct map silenced;

void suppressions_load(const char *rules)
{
    static char *kept;
    kept = copy_text(rules);
    for (char *rest = kept, *line; (line = strsep(&rest, "\n"));) {
        struct suppression rule;
        if (!suppression_parse(line, &rule))
            APPEND(suppressions, suppression_count, rule);
    }
}

void say(struct finding *finding, const char *format, ...)
{
    char *end = finding->message + finding->length;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(end, sizeof finding->message - finding->length, format, arguments);
    va_end(arguments);
    finding->length += strlen(end);
}

static void say_peer(struct finding *finding, const char *direction, int rank, int tag)
{
    if (rank == MPI_PROC_NULL)
        say(finding, " %s MPI_PROC_NULL", direction);
    else if (rank == MPI_ANY_SOURCE && strcmp(direction, "to") != 0)
        say(finding, " %s any rank", direction);
    else
        say(finding, " %s rank %d", direction, rank);
    if (tag == MPI_ANY_TAG && strcmp(direction, "to") != 0)
        say(finding, ", any tag");
    else
        say(finding, ", tag %d", tag);
}

void finding_begin(struct finding *finding, struct call *call, mps_kind kind)
{
    *finding = (struct finding){.kind = kind, .site = call_site(call)};
    enum operation operation = call->kind->operation;
    say(finding, "%s", call->kind->name);
    if (operation == OP_SEND || operation == OP_SENDRECV)
        say_peer(finding, "to", call->dest, call->send_tag);
    if (operation == OP_SENDRECV)
        say(finding, ", and");
    if (operation == OP_SENDRECV || operation == OP_PROBE || (operation == OP_RECV && call->comm))
        say_peer(finding, "from", call->source, call->receive_tag);
    if (call->root >= 0 && (operation == OP_BCAST || operation == OP_GATHER ||
                            operation == OP_SCATTER || operation == OP_REDUCE))
        say(finding, " with root %d", call->root);
    say(finding, ": ");
}

const char *side_prefix(const struct call *call, const struct buffer *buffer)
{
    enum operation operation = call->kind->operation;
    if (operation == OP_SEND || operation == OP_RECV || operation == OP_BCAST ||
        operation == OP_LOCAL || call_has(call, REPLACES))
        return "";
    return buffer == &call->send ? "send " : "receive ";
}

const char *article(const char *noun)
{
    return *noun && (strchr("aeioAEIO", *noun) || strncmp(noun, "uns", 3) == 0) ? "an" : "a";
}

void say_part(struct finding *finding, const struct part *part)
{
    say(finding, "%" PRId64 " %s%s", part->count, part->type->is_predefined ? "" : "of ",
        part->type->name);
}

void say_site(struct finding *finding, const struct site *site)
{
    finding->lacks_names |= !site->file;
    if (site->file)
        say(finding, "at %s:%d", site->file, site->line);
    else if (site->function)
        say(finding, "in %s", site->function);
    else if (site->module)
        say(finding, "at %s+%#" PRIxPTR, basename(site->module), site->offset);
    else
        say(finding, "at an unknown place");
}

void finding_relate(struct finding *finding, const char *role, const char *file, int line)
{
    if (file && finding->related_count < LENGTH(finding->related))
        finding->related[finding->related_count++] = (mps_related_line){role, file, line, false};
}

void say_other_call(struct finding *finding, const struct site *site, const char *role)
{
    say_site(finding, site);
    finding->other_call = site;
    size_t index = finding->related_count;
    finding_relate(finding, role, site->file, site->line);
    if (finding->related_count > index)
        finding->related[index].is_call = true;
}

static bool is_suppressed(mps_kind kind, const struct site *site)
{
    for (size_t i = 0; site && i < suppression_count; i++)
        if (suppression_matches(&suppressions[i], suppressible_kinds[kind], site->function,
                                site->file) ||
            suppression_matches(&suppressions[i], suppressible_kinds[kind], site->function,
                                site->module))
            return true;
    return false;
}

static uintptr_t bit_for(mps_kind kind, bool is_warning)
{
    return (uintptr_t)1 << (2 * kind + is_warning);
}

bool is_silenced(struct call *call, mps_kind kind)
{
    return silenced.count > 0 &&
           ((uintptr_t)map_get(&silenced, (uintptr_t)call_site(call)) & bit_for(kind, false));
}

bool is_logged(const struct finding *finding)
{
    return (uintptr_t)map_get(&silenced, (uintptr_t)finding->site) &
           bit_for(finding->kind, finding->is_warning);
}

bool finding_log(struct finding *finding)
{
    const struct site *site = finding->site;
    uintptr_t had = (uintptr_t)map_get(&silenced, (uintptr_t)site);
    uintptr_t bit = bit_for(finding->kind, finding->is_warning);
    if (had & bit || is_suppressed(finding->kind, finding->other_call))
        return false;
    map_put(&silenced, (uintptr_t)site, (void *)(had | bit));
    if (is_suppressed(finding->kind, site))
        return false;

    if (finding->lacks_names || !site->file)
        say(finding, " (compiling with -g would show more)");
    mps_log_finding(&(mps_finding){.kind = finding->kind,
                                   .is_warning = finding->is_warning,
                                   .message = finding->message,
                                   .file = site->line ? site->file : NULL,
                                   .line = site->line,
                                   .picture = finding->picture.dims ? &finding->picture : NULL,
                                   .related = finding->related,
                                   .related_count = finding->related_count});
    return !finding->is_warning && !run_options.keep_going;
}

void finding_report(struct finding *finding)
{
    if (finding_log(finding))
        mps_abort();
}
