#include "shim/record/stream.h"

#include <mpislice/tool.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xxhash.h>

enum { ROOM_FOR_END = sizeof(struct block_header) + LONGEST_FIELDS };

static struct live_file unmapped = {.stop_reason = STOP_DISK_FULL};
struct live_file *live = &unmapped;

static const struct file_header file_header = {RECORDING_MAGIC, RECORDING_VERSION};
static char recording_path[PATH_MAX], live_path[PATH_MAX];
static int recording_fd = -1, live_fd = -1;
static uint64_t limit;

static bool write_at(const void *bytes, size_t size, uint64_t offset)
{
    while (size > 0) {
        ssize_t written = pwrite(recording_fd, bytes, size, (off_t)offset);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        bytes = (const char *)bytes + written;
        size -= (size_t)written;
        offset += (uint64_t)written;
    }
    return true;
}

/* A block that cannot be written stays in the live file, where the reader finds it. */
static bool write_block(void)
{
    uint64_t size = sizeof live->block + live->block.length;
    if (live->block.length == 0)
        return true;
    live->block.checksum =
        XXH3_64bits_withSeed(live->records, live->block.length, live->block_offset);
    if (!write_at((const char *)live + offsetof(struct live_file, block), size, live->block_offset))
        return false;
    stream_commit(live->records);
    __atomic_store_n(&live->block_offset, live->block_offset + size, __ATOMIC_RELEASE);
    return true;
}

bool stream_flush(void)
{
    int saved_errno = errno;
    if (!write_block())
        live->stop_reason = STOP_DISK_FULL;
    else if (live->block_offset + sizeof live->block + BLOCK_CAPACITY + ROOM_FOR_END > limit)
        live->stop_reason = STOP_AT_LIMIT;
    errno = saved_errno;
    return stream_is_open();
}

void stream_put_with_texts(enum record_kind kind, const uint64_t *numbers, const char *const *texts)
{
    size_t lengths[MOST_TEXTS], size = LONGEST_FIELDS;
    for (int i = 0; i < MOST_TEXTS; i++) {
        lengths[i] = texts[i] ? strnlen(texts[i], LONGEST_TEXT) : 0;
        size += LONGEST_NUMBER + lengths[i];
    }
    uint8_t *out = stream_reserve(size);
    if (!out)
        return;
    out = encode_record(out, kind, numbers);
    for (int i = 0; i < MOST_TEXTS && i < record_layouts[kind].texts; i++)
        out = mempcpy(encode_number(out, lengths[i]), texts[i] ? texts[i] : "", lengths[i]);
    stream_commit(out);
}

/* Each launch has a name of its own, so a rerun into the same folder overwrites nothing. */
static int create(char *path, const char *folder, const mps_job *job, const char *suffix)
{
    uint64_t name = (uint64_t)getpid();
    const char *const parts[] = {job->run, job->node, job->launch};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        name = XXH3_64bits_withSeed(parts[i], strlen(parts[i]), name);
    if (snprintf(path, PATH_MAX, "%s/rank-%d.%016" PRIx64 "%s", folder, job->rank, name, suffix) <
        PATH_MAX)
        return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    errno = ENAMETOOLONG;
    return -1;
}

static bool make_files(const mps_job *job)
{
    const char *folder = mps_job_folder();
    if (!folder || (recording_fd = create(recording_path, folder, job, RECORDING_SUFFIX)) < 0 ||
        (live_fd = create(live_path, folder, job, LIVE_SUFFIX)) < 0 ||
        (errno = posix_fallocate(live_fd, 0, sizeof *live)) != 0 ||
        !write_at(&file_header, sizeof file_header, 0))
        return false;
    struct live_file *mapped =
        mmap(NULL, sizeof *live, PROT_READ | PROT_WRITE, MAP_SHARED, live_fd, 0);
    if (mapped == MAP_FAILED)
        return false;
    /* The lock tells a report that the job is still running. Not every file system has them. */
    fcntl(live_fd, F_SETLK, &(struct flock){.l_type = F_WRLCK});
    live = mapped;
    live->header = file_header;
    live->block_offset = sizeof file_header;
    return true;
}

static void remove_files(void)
{
    if (recording_fd >= 0)
        unlink(recording_path);
    if (live_fd >= 0)
        unlink(live_path);
}

/* Writing past `ulimit -f` would kill the program. */
static bool set_limit(uint64_t size_limit)
{
    struct rlimit allowed = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &allowed);
    limit = size_limit < allowed.rlim_cur ? size_limit : allowed.rlim_cur;
    errno = EFBIG;
    return allowed.rlim_cur >= sizeof *live;
}

void stream_open(uint64_t size_limit)
{
    const mps_job *job = mps_this_job();
    if (set_limit(size_limit) && make_files(job)) {
        stream_put_with_texts(
            RECORD_START, (uint64_t[MOST_NUMBERS + 1]){(uint64_t)job->rank, (uint64_t)job->size},
            (const char *[]){job->run, job->node, job->launch});
        if (write_block())
            return;
        live->stop_reason = STOP_DISK_FULL;
    }
    fprintf(stderr, "mpislice: rank %d: cannot write a recording (%s); going on without one\n",
            job->rank, strerror(errno));
    remove_files();
    recording_fd = live_fd = -1;
}

static bool write_end(void)
{
    if (!write_block())
        return false;
    const uint64_t fields[MOST_NUMBERS + 1] = {live->stop_reason, live->posts};
    stream_commit(encode_record(live->records, RECORD_END, fields));
    return write_block();
}

void stream_close(bool keep)
{
    live->ending = ENDING_FINALIZED;
    if (recording_fd < 0)
        return;
    if (!keep) {
        remove_files();
        *strrchr(recording_path, '/') = '\0';
        rmdir(recording_path); /* succeeds for the last rank, unless there are logs */
    } else if (write_end() && close(recording_fd) == 0) {
        unlink(live_path);
    }
    /* A mapping would keep the removed file's space, and on NFS a visible stand-in. */
    struct live_file *mapped = live;
    live = &unmapped;
    munmap(mapped, sizeof *mapped);
    close(live_fd);
}
