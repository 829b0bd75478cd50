"""Writes logs in the documented format, for jobs that one machine cannot run, and reports them."""

import json
import subprocess
from pathlib import Path
from typing import Any

from harness import MPISLICE, Argument, run

SAMPLE = Path(__file__).with_name("samples") / "log-v1"


def record(kind_of_record: str, rank: int, host: str = "a", **fields: Any) -> dict[str, Any]:
    common = {"version": 1, "record": kind_of_record, "rank": rank, "size": 4, "pid": 100 + rank}
    where = {"run": "run", "node": host, "launch": "1", "host": host, "command": "./app"}
    return {**common, **where, "time_us": 10**15, "clock_ns": 0, **fields}


def finding(rank: int, kind: str = "extent", **fields: Any) -> dict[str, Any]:
    usual = record("finding", rank, kind=kind, severity="error", fatal=True, message=kind)
    host = fields.get("host", usual["host"])
    return {**usual, "node": host, "file": "app.c", "line": 7, **fields}


def stack_at(address: int, module: str = "/gone/app") -> dict[str, Any]:
    return {"modules": [{"path": module}], "frames": [{"module": 0, "address": hex(address)}]}


def stop(rank: int, address: int = 16, **fields: Any) -> dict[str, Any]:
    return record("stop", rank, signal="SIGTERM", fatal=True, **{**stack_at(address), **fields})


def write(folder: Path, *records: dict[str, Any]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for entry in records:
        with open(folder / f"rank-{entry['rank']}.jsonl", "a") as log:
            print(json.dumps(entry), file=log)
    return folder


def report(*arguments: Argument) -> "subprocess.CompletedProcess[str]":
    """A sanitizer ends the command with 1, like a finding, so its words are looked for."""
    result = run([MPISLICE, "report", *arguments], {"ASAN_OPTIONS": "detect_leaks=1"})
    assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr, result.stderr
    return result


def report_json(*arguments: Argument) -> Any:
    return json.loads(report("--json", *arguments).stdout)


def messages(folder: Path) -> list[str]:
    return [entry["message"] for entry in report_json(folder)["findings"]]
