#include "log/record.h"

#include "log/closing.h"
#include "log/job.h"
#include "log/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MAX_RELATED_LINES = 16 };

static int64_t nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

int64_t monotonic_ns(void)
{
    return nanoseconds(CLOCK_MONOTONIC);
}

/* ---- JSON ---- */

static void add_separator(struct text *json)
{
    char last = json->bytes[json->length - 1];
    if (last != '{' && last != '[')
        text_add(json, ",");
}

static void add_key(struct text *json, const char *key)
{
    add_separator(json);
    text_add_json(json, key);
    text_add(json, ":");
}

static void add_string(struct text *json, const char *key, const char *value)
{
    if (value) {
        add_key(json, key);
        text_add_json(json, value);
    }
}

static void add_number(struct text *json, const char *key, int64_t value)
{
    add_key(json, key);
    text_add_number(json, value);
}

static void add_raw(struct text *json, const char *key, const char *value)
{
    add_key(json, key);
    text_add(json, value);
}

static void add_flag(struct text *json, const char *key, bool value)
{
    add_raw(json, key, value ? "true" : "false");
}

/* As a string, since many readers of JSON keep only 53 bits of a number. */
static void add_hex(struct text *json, const char *key, uint64_t value)
{
    add_raw(json, key, "\"0x");
    text_add_hex(json, value, 1);
    text_add(json, "\"");
}

static void open_element(struct text *json)
{
    add_separator(json);
    text_add(json, "{");
}

/* ---- The parts of a record ---- */

/* Each record names its run in full, so that it stands alone when its neighbours are lost or
 * are another run's. */
static struct text begin_record(struct record_space *space, const char *type, int64_t clock_ns)
{
    const mps_job *job = job_identity();
    struct text json = text_in(space->line, sizeof space->line);
    text_add(&json, "\n{"); /* see append_record */
    add_number(&json, "version", LOG_VERSION);
    add_string(&json, "record", type);
    add_number(&json, "rank", job->rank);
    add_number(&json, "size", job->size);
    add_string(&json, "run", job->run);
    add_string(&json, "node", job->node);
    add_string(&json, "launch", job->launch);
    add_string(&json, "host", job->host);
    add_number(&json, "pid", getpid());
    add_number(&json, "time_us", nanoseconds(CLOCK_REALTIME) / 1000);
    add_number(&json, "clock_ns", clock_ns);
    add_string(&json, "command", job_command());
    add_string(&json, "cwd", job_working_folder());
    return json;
}

static void add_picture(struct text *json, const mps_picture *picture)
{
    add_raw(json, "picture", "{");
    add_string(json, "name", picture->name);
    add_string(json, "unit", picture->unit);
    add_raw(json, "dims", "[");
    for (int dim = 0; dim < picture->dims && dim < MPS_MAX_DIMS; dim++) {
        open_element(json);
        add_number(json, "extent", picture->extents[dim]);
        add_number(json, "lo", picture->asked[dim].lo);
        add_number(json, "hi", picture->asked[dim].hi);
        text_add(json, "}");
    }
    text_add(json, "]}");
}

static void add_related_lines(struct text *json, const mps_finding *finding)
{
    add_raw(json, "related", "[");
    for (size_t i = 0; i < finding->related_count && i < MAX_RELATED_LINES; i++) {
        open_element(json);
        add_string(json, "role", finding->related[i].role);
        add_string(json, "file", finding->related[i].file);
        add_number(json, "line", finding->related[i].line);
        add_flag(json, "is_call", finding->related[i].is_call);
        text_add(json, "}");
    }
    text_add(json, "]");
}

static void add_stack(struct text *json, struct record_space *space)
{
    const struct backtrace *trace = &space->trace;
    struct module_map *map = &space->modules;
    map_modules(map, trace);
    add_raw(json, "modules", "[");
    for (int i = 0; i < map->count; i++) {
        open_element(json);
        add_string(json, "path", map->modules[i].path);
        add_string(json, "build_id", map->modules[i].build_id);
        add_number(json, "modified_ns", map->modules[i].modified_ns);
        text_add(json, "}");
    }
    text_add(json, "]");
    add_raw(json, "frames", "[");
    for (size_t frame = 0; frame < backtrace_kept(trace); frame++) {
        int module = map->module_of_frame[frame];
        uintptr_t bias = module == NO_MODULE ? 0 : map->modules[module].bias;
        open_element(json);
        if (module != NO_MODULE)
            add_number(json, "module", module);
        add_hex(json, "address", backtrace_address(trace, frame) - bias);
        if (frame == INNER_FRAMES && trace->depth > MAX_FRAMES)
            add_number(json, "skipped", (int64_t)(trace->depth - MAX_FRAMES));
        text_add(json, "}");
    }
    text_add(json, "]");
}

/* ---- The log file ---- */

enum { LOG_IS_CLOSED = -1 };

static void add_log_path(struct text *path, const char *folder)
{
    text_add(path, folder);
    text_add(path, "/rank-");
    text_add_number(path, job_identity()->rank);
    text_add(path, ".jsonl");
}

static bool ends_mid_line(int fd)
{
    char last;
    return lseek(fd, -1, SEEK_END) >= 0 && read(fd, &last, 1) == 1 && last != '\n';
}

/* One write to a file opened for appending, so that no other writer can come between its bytes.
 * The record's leading newline is kept only after a line that a full disk or a kill cut short.
 * Closing the file sends it to the server, on NFS. Returns 0 or an errno. */
static int write_record(struct text *json)
{
    text_add(json, "}\n");
    const char *folder = job_make_folder();
    if (!folder)
        return errno;
    char buffer[PATH_MAX + 32];
    struct text path = text_in(buffer, sizeof buffer);
    add_log_path(&path, folder);
    if (json->is_cut)
        return EMSGSIZE;
    int fd = open(buffer, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    if (fd < 0)
        return errno;
    size_t skipped = !ends_mid_line(fd);
    struct text line = {.bytes = json->bytes + skipped, .length = json->length - skipped};
    int error = text_write(&line, fd) ? 0 : errno;
    return close(fd) != 0 && error == 0 ? errno : error;
}

static int append_record(struct text *json)
{
    if (!begin_append())
        return LOG_IS_CLOSED;
    int error = write_record(json);
    end_append();
    return error;
}

/* ---- stderr ---- */

static void add_prefix(struct text *out)
{
    text_add(out, "mpislice: rank ");
    text_add_number(out, job_identity()->rank);
    text_add(out, ": ");
}

static void add_message_line(struct text *out, const mps_finding *finding, const char *message)
{
    add_prefix(out);
    if (finding->file) {
        text_add_printable(out, finding->file);
        text_add(out, ":");
        text_add_number(out, finding->line);
        text_add(out, ": ");
    }
    text_add(out, finding->is_warning ? "warning: " : "");
    text_add_printable(out, message);
    text_add(out, "\n");
}

static void add_backtrace_lines(struct text *out, const struct record_space *space)
{
    for (size_t frame = 0; frame < backtrace_kept(&space->trace); frame++) {
        uintptr_t address = backtrace_address(&space->trace, frame);
        int module = space->modules.module_of_frame[frame];
        char symbol[512];
        backtrace_symbol(address, symbol, sizeof symbol);
        add_prefix(out);
        text_add(out, "  #");
        text_add_number(out, (int64_t)frame);
        text_add(out, " ");
        text_add_printable(out, symbol[0] ? symbol : "??");
        text_add(out, " (");
        if (module != NO_MODULE) {
            text_add_printable(out, space->modules.modules[module].path);
            text_add(out, "+");
            address -= space->modules.modules[module].bias;
        }
        text_add(out, "0x");
        text_add_hex(out, address, 1);
        text_add(out, ")\n");
    }
}

/* strerror is not async-signal-safe. */
static void add_reason(struct text *out, int error)
{
    static const struct {
        int error;
        const char *reason;
    } reasons[] = {{EACCES, "permission denied"},          {EROFS, "read-only file system"},
                   {ENOSPC, "no space left on device"},    {EDQUOT, "disk quota exceeded"},
                   {ENOTDIR, "not a directory"},           {ENOENT, "no such file or directory"},
                   {ENAMETOOLONG, "the name is too long"}, {EFBIG, "file too large"},
                   {EMFILE, "too many open files"},        {EISDIR, "is a directory"}};
    for (size_t i = 0; i < sizeof reasons / sizeof *reasons; i++) {
        if (reasons[i].error == error) {
            text_add(out, reasons[i].reason);
            return;
        }
    }
    text_add(out, "errno ");
    text_add_number(out, error);
}

/* Says where the log is or, if it could not be written, what it would have held. */
static void add_outcome(struct text *out, const struct record_space *space, int error)
{
    if (error == LOG_IS_CLOSED) {
        text_add(out, "mpislice: not logged, since another thread is ending the rank\n");
        return;
    }
    char buffer[PATH_MAX + 32];
    struct text path = text_in(buffer, sizeof buffer);
    add_log_path(&path, job_folder_as_given());
    text_add(out, error ? "mpislice: cannot write the log " : "mpislice: log: ");
    text_add_printable(out, buffer);
    if (error) {
        text_add(out, ": ");
        add_reason(out, error);
        text_add(out, "; set MPISLICE_LOG_DIR to a folder that can be written\n");
        add_backtrace_lines(out, space);
    } else {
        text_add(out, "; read it with `mpislice report`\n");
    }
}

/* ---- Records ---- */

static const char *kind_name(mps_kind kind)
{
    static const char *const names[] = {
        [MPS_KIND_EXTENT] = "extent",     [MPS_KIND_TYPE] = "type",
        [MPS_KIND_ARGUMENT] = "argument", [MPS_KIND_OVERLAP] = "overlap",
        [MPS_KIND_LIFETIME] = "lifetime", [MPS_KIND_MISMATCH] = "mismatch",
        [MPS_KIND_HANG] = "hang",         [MPS_KIND_ASSERT] = "assert",
        [MPS_KIND_SIGNAL] = "signal",     [MPS_KIND_MPI] = "mpi"};
    return names[(size_t)kind < sizeof names / sizeof *names ? kind : MPS_KIND_ARGUMENT];
}

void record_finding(struct record_space *space, const struct occurrence *occurrence)
{
    const mps_finding *finding = occurrence->finding;
    char message[MAX_MESSAGE_BYTES + sizeof "..."];
    struct text shortened = text_in(message, MAX_MESSAGE_BYTES + 1);
    text_add(&shortened, finding->message ? finding->message : "");
    if (shortened.is_cut)
        memcpy(message + shortened.length, "...", sizeof "...");

    struct text json = begin_record(space, "finding", occurrence->clock_ns);
    add_hex(&json, "site", occurrence->site);
    add_string(&json, "kind", kind_name(finding->kind));
    add_string(&json, "severity", finding->is_warning ? "warning" : "error");
    add_flag(&json, "fatal", occurrence->ends_process);
    add_string(&json, "message", message);
    if (finding->file) {
        add_string(&json, "file", finding->file);
        add_number(&json, "line", finding->line);
    }
    if (finding->picture)
        add_picture(&json, finding->picture);
    if (finding->related_count > 0)
        add_related_lines(&json, finding);
    add_stack(&json, space);
    int error = append_record(&json); /* first, since stderr may block or be closed */

    struct text out = text_in(space->line, sizeof space->line);
    add_message_line(&out, finding, message);
    add_outcome(&out, space, error);
    text_write(&out, STDERR_FILENO);
}

void record_stop(struct record_space *space, const char *signal, bool ends_process)
{
    struct text json = begin_record(space, "stop", monotonic_ns());
    add_string(&json, "signal", signal);
    add_flag(&json, "fatal", ends_process);
    add_stack(&json, space);
    int error = append_record(&json);
    if (error) {
        struct text out = text_in(space->line, sizeof space->line);
        add_prefix(&out);
        text_add(&out, "stopped by ");
        text_add(&out, signal);
        text_add(&out, "\n");
        add_outcome(&out, space, error);
        text_write(&out, STDERR_FILENO);
    }
}

void record_start(struct record_space *space)
{
    struct text json = begin_record(space, "start", monotonic_ns());
    append_record(&json);
}

void record_repeats(struct record_space *space, uint64_t site, uint64_t count, bool is_total)
{
    struct text json = begin_record(space, "repeats", monotonic_ns());
    add_hex(&json, "site", site);
    add_number(&json, "count", (int64_t)count);
    add_flag(&json, "is_total", is_total);
    append_record(&json);
}

void record_recovery(struct record_space *space, uint64_t site)
{
    struct text json = begin_record(space, "recovery", monotonic_ns());
    add_hex(&json, "site", site);
    append_record(&json);
}
