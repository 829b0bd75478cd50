"""Builds and runs programs under the real MPI launcher, for the tests and the benchmarks.

MPISLICE_TEST_BUILD names the build folder; ctest sets it.
"""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping, Optional, Sequence, Union

Argument = Union[str, int, Path]

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MPISLICE_TEST_BUILD", SOURCE / "build/default")).resolve()
CONFIG = json.loads((BUILD / "tests/build.json").read_text())
MPISLICE = BUILD / "bin/mpislice"
PROGRAMS = BUILD / "tests/bin"
LIBDIR = Path(CONFIG["libdir"])
HAS_BOOST = CONFIG["has_boost"] == "ON"
SANITIZER_FLAGS = [flag for flag in CONFIG["sanitizer_flags"].split(";") if flag]
WITH_LIBRARY = [f"-I{SOURCE}/include", f"-L{LIBDIR}", f"-Wl,-rpath,{LIBDIR}", "-lmpislice"]
ONE_MACHINE = dict(
    line.split("=", 1) for line in (SOURCE / "tests/support/mpi.env").read_text().split()
)
# For a job whose other ranks need no time to log: Open MPI otherwise waits 1 s before SIGKILL.
NO_GRACE = {"OMPI_MCA_odls_base_sigkill_timeout": "0"}


def run(
    command: Sequence[Argument],
    env: Optional[Mapping[str, str]] = None,
    cwd: Optional[Path] = None,
    timeout: int = 120,
) -> "subprocess.CompletedProcess[str]":
    """Run a command with a time limit. SIGTERM comes first, so that a launcher ends its ranks."""
    result = subprocess.run(
        ["timeout", "-k", "5", str(timeout), *map(str, command)],
        env={**ONE_MACHINE, **os.environ, **(env or {})},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="backslashreplace",
    )
    if result.returncode == 124:
        raise TimeoutError(f"{command} ran past {timeout} s:\n{result.stdout}{result.stderr}")
    return result


def checked(
    command: Sequence[Argument], env: Optional[Mapping[str, str]] = None, cwd: Optional[Path] = None
) -> str:
    """The output of a command that must succeed."""
    result = run(command, env=env, cwd=cwd, timeout=300)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


LAUNCHER_VERSION = run([CONFIG["mpiexec"], "--version"]).stdout
IS_OPEN_MPI = "HYDRA" not in LAUNCHER_VERSION
# The suffix of a second MPI's commands, if Debian gave both: their libraries then load together.
OTHER_MPI = "mpich" if IS_OPEN_MPI else "openmpi"
HAS_OTHER_MPI = CONFIG["mpicc"].startswith("/usr/bin/") and bool(shutil.which(f"mpicc.{OTHER_MPI}"))


def try_compile(
    source: Path, output: Path, *flags: Argument, compiler: Optional[str] = None
) -> "subprocess.CompletedProcess[str]":
    """Compile through MPI's wrapper, with the build's own compiler unless one is named."""
    language = "cc" if source.suffix == ".c" else "cxx"
    chosen = compiler or CONFIG[language]
    env = {f"{mpi}_{language.upper()}": chosen for mpi in ("OMPI", "MPICH")}
    return run([CONFIG[f"mpi{language}"], source, "-o", output, *flags], env=env, timeout=300)


def compile_program(
    source: Path, output: Path, *flags: Argument, compiler: Optional[str] = None
) -> Path:
    result = try_compile(source, output, *flags, compiler=compiler)
    assert result.returncode == 0, result.stderr
    return output


def line_of(source: Path, marker: str) -> int:
    """The number of the one line that holds `marker`."""
    (number,) = [n for n, line in enumerate(source.read_text().splitlines(), 1) if marker in line]
    return number


@dataclass
class Job:
    status: int
    stdout: str
    stderr: str
    logs: Path

    def report(self) -> Any:
        """What `mpislice report --json` says of this job."""
        return json.loads(run([MPISLICE, "report", "--json", self.logs]).stdout)

    def findings(self) -> Any:
        return self.report()["findings"]


def mpirun(
    ranks: int,
    command: Sequence[Argument],
    logs: Path,
    env: Optional[Mapping[str, str]] = None,
    cwd: Optional[Path] = None,
    timeout: int = 120,
) -> Job:
    """Run a job whose log folder is `logs`."""
    logs.mkdir(parents=True, exist_ok=True)
    result = run(
        [CONFIG["mpiexec"], "-n", ranks, *command],
        env={"MPISLICE_LOG_DIR": str(logs), **(env or {})},
        cwd=cwd,
        timeout=timeout,
    )
    return Job(result.returncode, result.stdout, result.stderr, logs)
