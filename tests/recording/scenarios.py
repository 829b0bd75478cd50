"""Runs the programs in cases/ under `mpislice run --record`, and reads their marked lines."""

import re
import subprocess
from pathlib import Path
from typing import Any, Dict, Mapping, Optional, Sequence, Set

from harness import MPISLICE, NO_GRACE, PROGRAMS, Argument, Job, mpirun, run

CASES = Path(__file__).resolve().parent / "cases"


def source_of(program: str) -> Path:
    (source,) = CASES.glob(f"{program}.*")
    return source


def scenarios_in(program: str) -> Dict[str, Dict[int, str]]:
    """Each scenario's lines, by number."""
    scenarios: Dict[str, Dict[int, str]] = {}
    lines: Dict[int, str] = {}
    for number, line in enumerate(source_of(program).read_text().splitlines(), 1):
        if start := re.match(r"SCENARIO\((\w+)\)", line):
            lines = scenarios[start[1]] = {}
        lines[number] = line
    return scenarios


def marked(program: str, scenario: str, marker: str = "// BLAME") -> Set[int]:
    lines = {n for n, line in scenarios_in(program)[scenario].items() if re.search(marker, line)}
    assert lines
    return lines


def blamed(program: str, finding: Any) -> Set[int]:
    name = source_of(program).name
    return {site["line"] for site in finding["sites"] if (site["file"] or "").endswith(name)}


def record(
    ranks: int,
    program: str,
    scenarios: Sequence[str],
    logs: Path,
    options: Sequence[Argument] = ("--record",),
    env: Optional[Mapping[str, str]] = NO_GRACE,
) -> Job:
    binary = PROGRAMS / f"recorded_{program}"
    return mpirun(ranks, [MPISLICE, "run", *options, binary, *scenarios], logs, env=env)


def report(folder: Path) -> "subprocess.CompletedProcess[str]":
    return run([MPISLICE, "report", folder])


def diff(*arguments: Argument) -> "subprocess.CompletedProcess[str]":
    return run([MPISLICE, "diff", *arguments])


def lines_named(output: str, program: str) -> Set[int]:
    """The lines that a diff gives for its earliest difference."""
    earliest = output.split("Earliest difference")[1].split("\n\n")[0]
    return {int(n) for n in re.findall(rf"{source_of(program).name}:(\d+) \(its call", earliest)}
