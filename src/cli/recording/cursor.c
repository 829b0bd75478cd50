#include "cli/recording/cursor.h"

#include "cli/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

/* A stray pipe with a recording's name must not block the reader. */
static int open_for_reading(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool stop(struct cursor *cursor, enum damage damage)
{
    cursor->damage = damage;
    cursor->error_number = errno;
    cursor->has_ended = true;
    cursor->next = cursor->end = NULL;
    return false;
}

static bool read_exactly(struct cursor *cursor, int fd, void *bytes, size_t size)
{
    ssize_t count = pread(fd, bytes, size, (off_t)cursor->next_offset);
    if (count != (ssize_t)size)
        return stop(cursor, count < 0 ? DAMAGE_UNREADABLE : DAMAGE_CUT_SHORT);
    cursor->next_offset += size;
    return true;
}

static bool read_file_header(struct cursor *cursor, int fd)
{
    struct file_header header;
    if (!read_exactly(cursor, fd, &header, sizeof header))
        return false;
    cursor->version = header.version;
    if (memcmp(header.magic, RECORDING_MAGIC, sizeof header.magic) != 0 || header.version == 0)
        return stop(cursor, DAMAGE_FOREIGN);
    return header.version <= RECORDING_VERSION || stop(cursor, DAMAGE_NEWER);
}

static bool read_block(struct cursor *cursor, int fd)
{
    if (cursor->next_offset == 0 && !read_file_header(cursor, fd))
        return false;
    struct block_header header;
    cursor->offset = cursor->next_offset;
    if (!read_exactly(cursor, fd, &header, sizeof header))
        return false;
    if (header.length == 0 || header.length > BLOCK_CAPACITY)
        return stop(cursor, DAMAGE_CORRUPT);
    cursor->block = allocated(realloc(cursor->block, header.length));
    if (!read_exactly(cursor, fd, cursor->block, header.length))
        return false;
    if (header.checksum != XXH3_64bits_withSeed(cursor->block, header.length, cursor->offset))
        return stop(cursor, DAMAGE_CORRUPT);
    cursor->next = cursor->block;
    cursor->end = cursor->block + header.length;
    return true;
}

static bool next_block(struct cursor *cursor)
{
    const struct live_file *live = cursor->live;
    if (cursor->has_ended)
        return false;
    bool has_reached_live = live && cursor->offset > 0 && cursor->next_offset >= live->block_offset;
    if (has_reached_live && live->block.length > 0) {
        cursor->has_ended = true;
        cursor->offset = cursor->next_offset;
        cursor->next = live->records;
        cursor->end = live->records + live->block.length;
        return true;
    }
    int fd = open_for_reading(cursor->path);
    if (fd < 0)
        return stop(cursor, DAMAGE_UNREADABLE);
    bool has_block = read_block(cursor, fd);
    close(fd);
    /* A rank that is killed as it empties its live block may have written one block more. */
    if (has_reached_live && !has_block)
        cursor->damage = DAMAGE_NONE;
    return has_block;
}

static inline bool decode_number(struct cursor *cursor, uint64_t *number)
{
    *number = 0;
    for (int shift = 0; shift < 64 && cursor->next < cursor->end; shift += 7) {
        uint8_t byte = *cursor->next++;
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static const void *take_bytes(struct cursor *cursor, uint64_t size)
{
    if (size > (size_t)(cursor->end - cursor->next))
        return NULL;
    cursor->next += size;
    return cursor->next - size;
}

static bool decode_record(struct cursor *cursor, struct record *record)
{
    uint8_t kind = *cursor->next++;
    if (kind < RECORD_START || kind >= RECORD_KINDS)
        return false;
    record->kind = kind;
    const struct record_layout layout = record_layouts[kind];
    for (int i = 0; i < layout.numbers; i++)
        if (!decode_number(cursor, &record->numbers[i]))
            return false;
    if (layout.hashes) {
        const void *hash = take_bytes(cursor, sizeof record->hash);
        if (!hash)
            return false;
        memcpy(&record->hash, hash, sizeof record->hash);
    }
    for (int i = 0; i < layout.texts; i++) {
        uint64_t length;
        if (!decode_number(cursor, &length) ||
            !(record->texts[i].start = take_bytes(cursor, length)))
            return false;
        record->texts[i].length = (int)length;
    }
    return true;
}

void cursor_open(struct cursor *cursor, const char *path, const struct live_file *live)
{
    *cursor = (struct cursor){.path = path, .live = live};
}

bool cursor_next(struct cursor *cursor, struct record *record)
{
    if (cursor->next == cursor->end && !next_block(cursor))
        return false;
    return decode_record(cursor, record) || stop(cursor, DAMAGE_CORRUPT);
}

void cursor_close(struct cursor *cursor)
{
    free(cursor->block);
    *cursor = (struct cursor){.has_ended = true};
}

static bool is_sound(const struct live_file *live)
{
    return memcmp(live->header.magic, RECORDING_MAGIC, sizeof live->header.magic) == 0 &&
           live->header.version == RECORDING_VERSION && live->block.length <= BLOCK_CAPACITY &&
           live->ending <= ENDING_TIMED_OUT && live->stop_reason < STOP_REASONS;
}

struct live_file *read_live_file(const char *path, bool *is_in_use)
{
    int fd = open_for_reading(path);
    if (fd < 0)
        return NULL;
    struct flock lock = {.l_type = F_RDLCK};
    *is_in_use = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    struct live_file *live = allocated(malloc(sizeof *live));
    bool is_whole = pread(fd, live, sizeof *live, 0) == sizeof *live && is_sound(live);
    close(fd);
    if (is_whole) /* the unused part of the block adds up over many ranks */
        return allocated(realloc(live, offsetof(struct live_file, records) + live->block.length));
    free(live);
    return NULL;
}
