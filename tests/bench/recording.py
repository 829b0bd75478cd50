#!/usr/bin/env python3
"""What recording costs a program, and what reading a long recording costs.

Needs the default preset's build, or another that MPISLICE_TEST_BUILD names, and Debian's hpcc.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, List, Sequence, Tuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from harness import MPISLICE, Argument, compile_program, mpirun, run  # noqa: E402
from hpcc import write_hpcc_input  # noqa: E402

SOURCE = Path(__file__).resolve().with_name("recording_job.c")
RECORDED: List[Argument] = [MPISLICE, "run", "--record"]


def side_by_side(name: str, unit: str, runs: int, cost: Callable[[List[Argument]], float]) -> None:
    pairs = [(cost([]), cost(RECORDED)) for _ in range(runs)]
    plain, recorded = (statistics.median(column) for column in zip(*pairs))
    ratio = statistics.median(after / before for before, after in pairs)
    print(f"{name}: plain {plain:.4g} {unit}, recorded {recorded:.4g} {unit}, ratio {ratio:.2f}")


def must_run(command: Sequence[Argument], logs: Path) -> str:
    shutil.rmtree(logs, ignore_errors=True)
    job = mpirun(2, command, logs, cwd=logs.parent, timeout=600)
    assert job.status == 0, job.stderr
    return job.stdout


def measure_latency(program: Path, scratch: Path, runs: int) -> None:
    def cost(prefix: List[Argument]) -> float:
        return float(must_run([*prefix, program, "latency", 500_000], scratch / "logs"))

    side_by_side("8-byte latency", "ns", runs, cost)


def measure_hpcc(scratch: Path, runs: int, order: int) -> None:
    write_hpcc_input(scratch, order)

    def cost(prefix: List[Argument]) -> float:
        shutil.rmtree(scratch / "logs", ignore_errors=True)
        start = time.monotonic()
        must_run([*prefix, "hpcc"], scratch / "logs")
        return time.monotonic() - start

    side_by_side(f"hpcc, N = {order}", "s", runs, cost)
    print(run([MPISLICE, "report", scratch / "logs"]).stdout)


def time_command(arguments: Sequence[Argument], expected_status: int) -> Tuple[float, float]:
    """Seconds, and the peak of memory in MB."""
    start = time.monotonic()
    with subprocess.Popen([MPISLICE, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == expected_status
    return time.monotonic() - start, usage.ru_maxrss * 1024 / 1e6


def measure_reading(program: Path, scratch: Path, runs: int) -> None:
    sizes = (10**6, 10**7)
    for calls in sizes:
        for name, tag in (("first", 0), ("same", 0), ("other", 10_000)):
            must_run([*RECORDED, program, "calls", calls, tag], scratch / f"{name}{calls}")
    size = sum(file.stat().st_size for file in scratch.glob(f"first{sizes[-1]}/*/*.rec"))
    print(f"{size / sizes[-1]:.1f} bytes a call")
    for title, command, names, status in [
        ("report", "report", ["first"], 0),
        ("diff of equal runs", "diff", ["first", "same"], 0),
        ("diff with every tag changed", "diff", ["first", "other"], 1),
    ]:
        rounds = [
            [time_command([command, *(scratch / f"{n}{c}" for n in names)], status) for c in sizes]
            for _ in range(runs)
        ]
        small, large = (statistics.median_low(column) for column in zip(*rounds))
        print(f"{title}: {small[0]:.2f} s for 1M calls; for 10M, {large[0]:.2f} s", end=" ")
        print(f"({large[0] / small[0]:.1f} times) and {large[1]:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["latency", "hpcc", "reading"])
    parser.add_argument("--runs", type=int, default=5, help="how many to take the median of")
    parser.add_argument("--order", type=int, default=2000, help="hpcc's problem size")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        program = compile_program(SOURCE, scratch / "job", "-O2", "-g")
        if args.part == "latency":
            measure_latency(program, scratch, args.runs)
        elif args.part == "hpcc":
            measure_hpcc(scratch, args.runs, args.order)
        else:
            measure_reading(program, scratch, args.runs)


if __name__ == "__main__":
    main()
