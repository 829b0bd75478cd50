"""Runs the programs of this folder, and reads what they logged."""

import json
from pathlib import Path
from typing import Any, Mapping, Optional, Sequence

from harness import PROGRAMS, Argument, Job, run

HERE = Path(__file__).parent
FAILURES = PROGRAMS / "log_failures"
CRASHES = PROGRAMS / "log_crashes"
LIVES_ON = PROGRAMS / "log_lives_on"
SLOW_DISK = PROGRAMS / "log_slow_disk"


def alone(command: Sequence[Argument], logs: Path, env: Optional[Mapping[str, str]] = None) -> Job:
    """Run one process, with no launcher."""
    result = run(command, env={"MPISLICE_LOG_DIR": str(logs), **(env or {})})
    return Job(result.returncode, result.stdout, result.stderr, logs)


def records(logs: Path) -> list[Any]:
    """Every line of every log, which must all be strict UTF-8 and JSON."""
    files = sorted(logs.glob("*/rank-*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_bytes().decode().splitlines()]


def lines_of(frames_or_sites: Sequence[Any]) -> list[int]:
    return [entry["line"] for entry in frames_or_sites]
