"""The inputs that the fuzzers start from, made of the kept samples."""

import struct
from pathlib import Path
from typing import Iterator, List

HERE = Path(__file__).resolve().parent
SAMPLES = HERE.parent / "samples/v1"
LOG_SAMPLES = HERE.parents[1] / "cli/samples"
SEPARATOR = b"\n====\n"
FILE_HEADER = BLOCK_HEADER = 16
LIVE_FIRST_THREAD_END, LIVE_BLOCK = 824, 12592


def blocks_of(recording: bytes, offset: int) -> Iterator[bytes]:
    while offset < len(recording):
        (length,) = struct.unpack_from("<Q", recording, offset)
        if length == 0:
            return
        offset += BLOCK_HEADER + length
        yield recording[offset - length : offset]


def pieces_of(folder: Path, run: int) -> Iterator[bytes]:
    """A run in the form that fuzz_recordings.c describes."""
    for rank, file in enumerate(sorted(folder.glob("*.rec"))):
        slot, live = 4 * run + rank, file.with_suffix(".live")
        for block in list(blocks_of(file.read_bytes(), FILE_HEADER))[1:]:
            yield bytes([slot]) + block
        if live.exists():
            state = live.read_bytes()
            yield bytes([slot]) + next(blocks_of(state, LIVE_BLOCK))
            yield bytes([8 + slot]) + state[FILE_HEADER:LIVE_FIRST_THREAD_END].rstrip(b"\0")


def pair(before: Path, after: Path) -> bytes:
    return SEPARATOR.join([*pieces_of(before, 0), *pieces_of(after, 1)])


def seeds_for(reader: str) -> List[bytes]:
    if reader == "logs":
        # Opening this system's libraries for each input would take nearly all the time.
        logs = sorted(LOG_SAMPLES.rglob("*.jsonl"))
        return [log.read_bytes().replace(b"/lib/", b"/absent/") for log in logs]
    runs = sorted(SAMPLES.iterdir())
    whole_file = b"\x10" + min(runs[0].glob("*.rec")).read_bytes()
    return [whole_file, *(pair(run, run) for run in runs), *map(pair, runs, runs[1:])]
