#!/usr/bin/env python3
"""What `mpislice run` costs a program.

Needs the default preset's build, or another that MPISLICE_TEST_BUILD names, and Debian's hpcc.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Sequence

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from harness import MPISLICE, Argument, compile_program, mpirun  # noqa: E402
from hpcc import write_hpcc_input  # noqa: E402

SOURCE = Path(__file__).resolve().with_name("run_job.c")
PLAIN: list[Argument] = []
CHECKED: list[Argument] = [MPISLICE, "run"]


def output_of(ranks: int, command: Sequence[Argument], scratch: Path) -> str:
    job = mpirun(ranks, command, scratch / "logs", cwd=scratch, timeout=600)
    assert job.status == 0 and not any(job.logs.iterdir()), job.stderr
    return job.stdout


def measure_calls(program: Path, scratch: Path) -> None:
    for ranks, part in ((2, "latency"), (1, "malloc")):
        for line in output_of(ranks, [*CHECKED, program, part], scratch).splitlines():
            name, figures = line.split(":")
            checked, plain = map(float, figures.split())
            print(f"{name}: {plain:.1f} ns plain, {checked:.1f} ns checked, {checked / plain:.2f}x")


def measure_scale(program: Path, scratch: Path) -> None:
    for count in (10, 1000, 100_000):
        (plain, plain_kib), (checked, checked_kib) = (
            map(float, output_of(1, [*prefix, program, "scale", count], scratch).split())
            for prefix in (PLAIN, CHECKED)
        )
        print(
            f"{count} blocks and requests: {plain:.0f} ns plain, {checked:.0f} ns checked, "
            f"{(checked_kib - plain_kib) / 1024:.1f} MiB more"
        )


def measure_hpcc(scratch: Path, pairs: int, order: int) -> None:
    def seconds(prefix: Sequence[Argument]) -> float:
        start = time.monotonic()
        output_of(2, [*prefix, "hpcc"], scratch)
        return time.monotonic() - start

    write_hpcc_input(scratch, order)
    times = [(seconds(PLAIN), seconds(CHECKED)) for _ in range(pairs)]
    plain, checked = (statistics.median(column) for column in zip(*times))
    ratio = statistics.median(after / before for before, after in times)
    print(f"hpcc, N = {order}: {plain:.2f} s plain, {checked:.2f} s checked, {ratio:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["calls", "scale", "hpcc"])
    parser.add_argument("--pairs", type=int, default=5, help="of a plain and a checked hpcc")
    parser.add_argument("--order", type=int, default=2000, help="hpcc's problem size")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if args.part == "hpcc":
            measure_hpcc(scratch, args.pairs, args.order)
        else:
            program = compile_program(SOURCE, scratch / "job", "-O2", "-g")
            (measure_calls if args.part == "calls" else measure_scale)(program, scratch)


if __name__ == "__main__":
    main()
