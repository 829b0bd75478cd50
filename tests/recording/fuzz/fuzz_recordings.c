/* An input is two runs on four ranks, as pieces with a separator between them. A piece's first
 * byte says which rank of which run it belongs to, and what the rest is:
 *
 *   0x00-0x07  records, which get their checksum here, or no mutation would get past it
 *   0x08-0x0f  a live file, from its `posts` on
 *   0x10-0x17  a whole recording file
 */
#include "scratch.h"

#include "cli/commands.h"
#include "format/recording.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { RANKS = 4, SLOTS = 2 * RANKS };
enum piece { PIECE_RECORDS, PIECE_LIVE, PIECE_FILE, PIECES };

static const char separator[] = "\n====\n";
static const struct file_header file_header = {RECORDING_MAGIC, RECORDING_VERSION};
static const char start_of_log[] =
    "{\"version\":1,\"record\":\"start\",\"rank\":0,\"size\":4,\"run\":\"r\",\"node\":\"n\","
    "\"launch\":\"l\",\"time_us\":1}\n";

static uint64_t size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

static void add_block(const char *path, const uint8_t *records, size_t size)
{
    struct block_header header = {size, XXH3_64bits_withSeed(records, size, size_of(path))};
    append_to(path, &header, sizeof header);
    append_to(path, records, size);
}

static void add_records(const char *path, int rank, const uint8_t *records, size_t size)
{
    const uint8_t start[] = {RECORD_START, (uint8_t)rank, RANKS, 1, 'r', 1, 'n', 1, 'l'};
    if (size_of(path) == 0) {
        append_to(path, &file_header, sizeof file_header);
        add_block(path, start, sizeof start);
    }
    add_block(path, records, size);
}

static void add_live(const char *path, uint64_t recorded, const uint8_t *bytes, size_t size)
{
    struct live_file live = {.header = file_header, .block_offset = recorded};
    size_t first = offsetof(struct live_file, posts), room = sizeof live - first;
    memcpy((char *)&live + first, bytes, size < room ? size : room);
    append_to(path, &live, sizeof live);
}

static void add_piece(uint8_t role, const uint8_t *bytes, size_t size)
{
    int rank = role % RANKS, run = role % SLOTS / RANKS;
    char recording[32], live[32];
    snprintf(recording, sizeof recording, "%d/rank-%d" RECORDING_SUFFIX, run, rank);
    snprintf(live, sizeof live, "%d/rank-%d" LIVE_SUFFIX, run, rank);
    enum piece piece = role / SLOTS % PIECES;
    if (piece == PIECE_RECORDS)
        add_records(recording, rank, bytes, size);
    else if (piece == PIECE_LIVE)
        add_live(live, size_of(recording), bytes, size);
    else
        append_to(recording, bytes, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    enter_empty_folder();
    mkdir("0", 0700);
    mkdir("1", 0700);
    append_to("0/rank-0.jsonl", start_of_log, strlen(start_of_log));
    append_to("1/rank-0.jsonl", start_of_log, strlen(start_of_log));
    for (const uint8_t *piece = bytes, *end = bytes + size; piece < end;) {
        const uint8_t *next = memmem(piece, (size_t)(end - piece), separator, strlen(separator));
        size_t length = (size_t)((next ? next : end) - piece);
        if (length > 0)
            add_piece(*piece, piece + 1, length - 1);
        piece = next ? next + strlen(separator) : end;
    }
    run_quietly(report_command, (char *[]){"report", "1", NULL});
    run_quietly(diff_command, (char *[]){"diff", "0", "1", NULL});
    return 0;
}
