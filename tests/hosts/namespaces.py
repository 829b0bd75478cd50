"""Runs jobs that need TCP, in network namespaces of their own."""

import os
import shutil
from pathlib import Path
from subprocess import CompletedProcess
from typing import Mapping, Sequence

import pytest
from harness import CONFIG, PROGRAMS, Argument, Job, run

UNSHARE = ["unshare", "--net", "--uts", *(["--map-root-user"] if os.geteuid() else [])]
CANNOT_MAKE_HOSTS = 77


def run_isolated(command: Sequence[Argument], env: Mapping[str, str]) -> "CompletedProcess[str]":
    if run([*UNSHARE, "true"]).returncode != 0:
        pytest.skip("network namespaces cannot be made here")
    return run([*UNSHARE, *command], env=env)


def run_on_two_hosts(command: Sequence[Argument], folder: Path) -> Job:
    """Runs the job, and copies the two hosts' log folders together."""
    script = Path(__file__).with_name("two_hosts.sh")
    env = {"MPISLICE_LOG_DIR": str(folder), "FAR_CLOCK": str(PROGRAMS / "libskewed_clock.so")}
    result = run_isolated([script, "job", CONFIG["mpiexec"], *command], env)
    if result.returncode == CANNOT_MAKE_HOSTS:
        pytest.skip(f"the namespaces cannot be joined here: {result.stderr}")
    for host in ("near", "far"):
        if (folder / host).exists():
            shutil.copytree(folder / host, folder / "both", dirs_exist_ok=True)
    return Job(result.returncode, result.stdout, result.stderr, folder / "both")
