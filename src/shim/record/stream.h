/* One rank's recording files. Records gather in the mapped live file, which outlasts SIGKILL, and
 * move to the recording a block at a time, so a full disk is a failed write and never a SIGBUS. */
#ifndef MPISLICE_RECORD_STREAM_H
#define MPISLICE_RECORD_STREAM_H

#include "format/recording.h"
#include "shim/interpose.h"

#include <stdbool.h>
#include <string.h>

/* Never NULL: without files it is ordinary memory, which the watchdog still uses. */
extern struct live_file *live __attribute__((visibility("hidden")));

static inline bool stream_is_open(void)
{
    return live->stop_reason == STOP_NONE;
}

/* If the files cannot be made, says so on stderr and leaves the stream stopped. */
void stream_open(uint64_t size_limit);

/* After MPI_Finalize: completes the recording, or else removes it. */
void stream_close(bool keep);

/* Empties the live block. Returns false if the stream has stopped. */
bool stream_flush(void);

/* There are MOST_TEXTS texts, of which any may be NULL. */
void stream_put_with_texts(enum record_kind kind, const uint64_t *numbers,
                           const char *const *texts);

static inline uint8_t *encode_number(uint8_t *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)(number | 0x80);
    *out++ = (uint8_t)number;
    return out;
}

/* A hash, if the kind has one, follows the numbers in `fields`. There must be room for the longest
 * record of numbers. */
static ALWAYS_INLINE uint8_t *encode_record(uint8_t *out, enum record_kind kind,
                                            const uint64_t *fields)
{
    const struct record_layout layout = record_layouts[kind];
    uint64_t all_bits = 0, word = kind;
#pragma GCC unroll 6
    for (int i = 0; i < layout.numbers; i++) {
        all_bits |= fields[i];
        word |= fields[i] << 8 * (i + 1);
    }
    if (all_bits < 0x80) { /* a byte each, so one store serves a short message */
        memcpy(out, &word, sizeof word);
        out += 1 + layout.numbers;
    } else {
        *out++ = (uint8_t)kind;
#pragma GCC unroll 6
        for (int i = 0; i < layout.numbers; i++)
            out = encode_number(out, fields[i]);
    }
    if (layout.hashes)
        memcpy(out, &fields[layout.numbers], sizeof *fields);
    return out + layout.hashes * sizeof *fields;
}

/* Where a record of at most `size` bytes goes, or NULL if the stream has stopped. */
static inline uint8_t *stream_reserve(size_t size)
{
    if (!stream_is_open() || (live->block.length + size > BLOCK_CAPACITY && !stream_flush()))
        return NULL;
    return live->records + live->block.length;
}

/* The length is stored last, so a kill at any moment leaves only whole records. */
static inline void stream_commit(const uint8_t *end)
{
    __atomic_store_n(&live->block.length, (uint64_t)(end - live->records), __ATOMIC_RELEASE);
}

enum { LONGEST_FIELDS = 1 + (MOST_NUMBERS + 1) * LONGEST_NUMBER };

static ALWAYS_INLINE void stream_put(enum record_kind kind, const uint64_t *fields)
{
    uint8_t *out = stream_reserve(LONGEST_FIELDS);
    if (out)
        stream_commit(encode_record(out, kind, fields));
}

#define PUT(kind, ...) stream_put(kind, (const uint64_t[MOST_NUMBERS + 1]){__VA_ARGS__})

#endif
