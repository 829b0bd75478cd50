#include "cli/report/sites.h"

#include "cli/report/source.h"

#include <stdlib.h>
#include <string.h>

static bool ends_with_path(const char *path, const char *end)
{
    while (strncmp(end, "./", 2) == 0 || strncmp(end, "../", 3) == 0)
        end = strchr(end, '/') + 1;
    size_t length = strlen(path), end_length = strlen(end);
    return end_length <= length && strcmp(path + length - end_length, end) == 0 &&
           (end_length == length || path[length - end_length - 1] == '/');
}

/* The logged name and the debug information may each leave out leading folders. */
static bool is_in_file(const struct frame *frame, const char *file)
{
    return frame->origin == ORIGIN_USER && frame->path &&
           (ends_with_path(frame->path, file) || ends_with_path(file, frame->path));
}

/* As find_file, but a relative name is one in the run's folder. */
static char *find_in_run(struct report *report, const struct log_record *record, const char *name,
                         int64_t *modified_ns)
{
    if (name[0] != '/')
        name = pool_format(&report->pool, "%s/%s", string_field(record->json, "cwd", "."), name);
    return find_file(name, modified_ns);
}

/* A file that is newer than the binary may have other text on that line by now. */
static const char *unchanged_source(struct report *report, const struct log_record *record,
                                    const char *name, int64_t built_ns)
{
    int64_t modified_ns = 0;
    char *found = name ? find_in_run(report, record, name, &modified_ns) : NULL;
    if (name && !found)
        found = find_file(name, &modified_ns);
    const char *path = pool_string(&report->pool, found);
    free(found);
    if (!path || modified_ns <= built_ns)
        return path;
    report_add_note(report, "%s has changed since the program was built, so its text is not shown",
                    path);
    return NULL;
}

static bool has_base_name_of(const struct frame *frame, const char *file)
{
    return is_in_file(frame, basename(file));
}

static const struct frame *find_frame(const struct stack *stack, const char *file,
                                      bool (*matches)(const struct frame *, const char *))
{
    for (size_t i = 0; i < stack->count; i++)
        if (matches(&stack->frames[i], file))
            return &stack->frames[i];
    return NULL;
}

/* The debug information knows the compiler's folder; without it, the run's is the best guess. If
 * nothing is there, the compiler may have been told to log other folders. */
static const char *locate_source(struct report *report, const struct log_record *record,
                                 const struct stack *stack, const char *file)
{
    const struct frame *frame = find_frame(stack, file, is_in_file), *user = users_frame(stack);
    char *found = frame ? NULL : find_in_run(report, record, file, &(int64_t){0});
    const bool is_there = found != NULL;
    free(found);
    if (is_there)
        return user ? unchanged_source(report, record, file, user->built_ns) : NULL;
    frame = frame ? frame : find_frame(stack, file, has_base_name_of);
    return frame ? unchanged_source(report, record, frame->path, frame->built_ns) : NULL;
}

static bool is_one_statement(const char *path, int first, int last)
{
    bool goes_on = true;
    int open_brackets = 0, open_braces = 0; /* which may be a lambda's */
    for (int line = first; goes_on && line < last; line++) {
        char *text = read_source_line(path, line);
        for (const char *c = text; c && *c; c++) {
            open_brackets += (*c == '(') - (*c == ')');
            open_braces += (*c == '{') - (*c == '}');
        }
        goes_on = open_brackets > 0 && !(text && strchr(text, ';'));
        free(text);
    }
    return goes_on && open_braces == 0;
}

/* The line that a logged call starts on, if the stack is in that call. */
static int first_line_of(const struct site *site, const struct stack *stack)
{
    int nearest = 0;
    for (size_t i = 0; site->path && i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];
        if (is_in_file(frame, site->file) && frame->line <= site->line && frame->line > nearest)
            nearest = frame->line;
    }
    bool is_its_start = nearest > 0 && site->line - nearest < MOST_LINES_OF_A_CALL &&
                        is_one_statement(site->path, nearest, site->line);
    return is_its_start ? nearest : site->line;
}

/* From the members `file` and `line`. */
static struct site logged_site(struct report *report, const struct log_record *record,
                               const struct stack *stack, const json_t *json, bool is_call)
{
    struct site site = {.rank = record->rank,
                        .file = string_field(json, "file", NULL),
                        .line = count_field(json, "line", 0),
                        .is_context = !is_call};
    if (site.file)
        site.path = locate_source(report, record, stack, site.file);
    if (is_call)
        site.line = first_line_of(&site, stack);
    return site;
}

static struct site main_site(struct report *report, const struct log_record *record,
                             const struct stack *stack)
{
    struct site site = logged_site(report, record, stack, record->json, true);
    const struct frame *user = users_frame(stack);
    if (!site.file && user && user->line > 0) {
        site.file = user->file;
        site.line = user->line;
        site.path = unchanged_source(report, record, user->path, user->built_ns);
    }
    site.stack = stack;
    return site;
}

void load_sites(struct report *report, const struct log_record *record, struct finding *finding)
{
    struct site first = main_site(report, record, finding->stack);
    APPEND(finding->sites, finding->site_count, first);
    const json_t *related = json_object_get(record->json, "related");
    for (size_t i = 0; i < json_array_size(related); i++) {
        const json_t *line = json_array_get(related, i);
        struct site site =
            logged_site(report, record, finding->stack, line, flag_field(line, "is_call"));
        site.role = string_field(line, "role", NULL);
        if (site.file)
            APPEND(finding->sites, finding->site_count, site);
    }
}
