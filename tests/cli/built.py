"""Builds the programs of cases/ as a user would, and runs them until they fail."""

import shutil
from pathlib import Path
from typing import Any, Optional

from harness import SANITIZER_FLAGS, WITH_LIBRARY, compile_program, line_of, run

CASES = Path(__file__).with_name("cases")


def build(folder: Path, *flags: str, compiler: Optional[str] = None, cxx: bool = False) -> Path:
    """The sources are copied to `folder`, unless they are there already."""
    if not (folder / "frames.c").exists():
        shutil.copytree(CASES, folder, dirs_exist_ok=True)
    first, *rest = ["names.cpp"] if cxx else ["frames.c", "relay.c"]
    own = ["-std=c++17", "-DOMPI_SKIP_MPICXX"] if cxx else []
    runtime = ["-lasan"] if SANITIZER_FLAGS else []  # the library needs it; the faults must not
    others = [str(folder / name) for name in rest]
    arguments = [*others, *flags, *own, "-Wl,--no-as-needed", *runtime]
    return compile_program(
        folder / first, folder / "app", *arguments, *WITH_LIBRARY, compiler=compiler
    )


def fail(program: Path, scenario: str) -> Path:
    """The log folder of a run."""
    logs = program.with_name(f"logs-{scenario}")
    assert run([program, scenario], {"MPISLICE_LOG_DIR": str(logs)}).returncode != 0
    return logs


def place(file: str, marker: str) -> tuple[str, int]:
    return file, line_of(CASES / file, f"// {marker}")


def place_of(entry: Any) -> tuple[str, int]:
    """Of a frame or a site."""
    return Path(entry["file"]).name, entry["line"]
