#!/usr/bin/env python3
"""How often a failed job's report is whole, and what a report over many ranks costs.

Needs the default preset's build, or another that MPISLICE_TEST_BUILD names.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from harness import MPISLICE, WITH_LIBRARY, compile_program, line_of, mpirun  # noqa: E402

SOURCE = Path(__file__).resolve().with_name("reports_job.c")
KINDS = {"abort": "extent", "crash": "signal"}
RANKS_PER_HOST = 64


@contextmanager
def busy_cores(count: int) -> Iterator[None]:
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def is_whole(report: Any, failure: str) -> bool:
    """Whether the cause comes first, on its line, and the other ranks' stacks reach main."""
    cause = {"rank": 1, "file": str(SOURCE), "line": line_of(SOURCE, f"// fails: {failure}")}
    first = [(finding["kind"], finding["sites"]) for finding in report["findings"][:1]]
    traced = {
        rank
        for stack in report["stacks"]
        if any(frame["function"] == "main" and frame["line"] for frame in stack["frames"])
        for rank in stack["ranks"]
    }
    return first == [(KINDS[failure], [cause])] and traced >= {0, 2, 3}


def measure_survival(program: Path, scratch: Path, runs: int) -> bool:
    all_whole = True
    for spinners in (0, len(os.sched_getaffinity(0))):
        for failure in KINDS:
            whole = 0
            with busy_cores(spinners):
                for index in range(runs):
                    job = mpirun(4, [program, failure], scratch / f"{failure}-{spinners}-{index}")
                    report = job.report()
                    if job.status != 0 and is_whole(report, failure):
                        whole += 1
                    else:
                        print(job.stderr, json.dumps(report), file=sys.stderr)
            print(f"{failure}, {spinners} busy loops: {whole} of {runs} reports whole", flush=True)
            all_whole &= whole == runs
    return all_whole


def write_large_job(folder: Path, real: list[Any], size: int, all_fail: bool) -> Path:
    """Spreads the records of a real four-rank job over `size` ranks."""
    folder.mkdir()
    waiting = [real[0], real[2], real[3]]
    for rank in range(size):
        host = f"node{rank // RANKS_PER_HOST}"
        record = dict(real[1] if all_fail or rank == 1 else waiting[rank % len(waiting)])
        record.update(rank=rank, size=size, pid=rank, host=host, node=host)
        if all_fail:
            record["message"] = record["message"].replace("rank 0", f"rank {rank}")
        (folder / f"rank-{rank}.jsonl").write_text(json.dumps(record) + "\n")
    return folder


def time_report(folder: Path) -> tuple[float, float, int]:
    """Seconds, peak megabytes and lines."""
    start = time.perf_counter()
    with subprocess.Popen([MPISLICE, "report", folder], stdout=subprocess.PIPE) as process:
        assert process.stdout
        lines = len(process.stdout.readlines())
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 1
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, lines


def measure_scale(program: Path, scratch: Path, repeats: int = 5) -> bool:
    logs = mpirun(4, [program, "abort"], scratch / "real").logs
    real = [json.loads(file.read_text()) for file in sorted(logs.glob("*/rank-*.jsonl"))]
    is_within_targets = True
    for all_fail in (False, True):
        sizes = (1024, 10240)
        folders = [write_large_job(scratch / f"{n}-{all_fail}", real, n, all_fail) for n in sizes]
        rounds = [[time_report(folder) for folder in folders] for _ in range(repeats)]
        small, large = ([statistics.median(v) for v in zip(*runs)] for runs in zip(*rounds))
        print("every rank fails:" if all_fail else "one rank fails:")
        for size, (seconds, megabytes, lines) in zip(sizes, (small, large)):
            print(f"  {size:6} ranks: {seconds:.2f} s, {megabytes:.0f} MB, {lines} lines")
        print(f"  ratio of the times: {large[0] / small[0]:.1f}")
        is_within_targets &= small[0] <= 2 and small[1] <= 100 and large[0] <= 12 * small[0]
    return is_within_targets


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", choices=["survival", "scale"])
    parser.add_argument("--runs", type=int, default=100, help="jobs of each sort, for survival")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        program = compile_program(SOURCE, scratch / "job", "-g", "-O2", *WITH_LIBRARY)
        if arguments.figure == "survival":
            return 0 if measure_survival(program, scratch, arguments.runs) else 1
        return 0 if measure_scale(program, scratch) else 1


if __name__ == "__main__":
    sys.exit(main())
