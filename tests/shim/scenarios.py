"""Builds the scenarios into one program, runs it once, and compares its findings with its marks."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, Sequence

import harness

FOLDER = Path(__file__).resolve().parent / "cases/scenarios"
FAULTY_C = ["extent.c", "type.c", "argument.c", "overlap.c", "lifetime.c"]
MARK = re.compile(r"// (ERROR|WARNING) (\w+)( -O0)?: (.*)")
PLUGINS = {
    "plugin_short.so": ["-DELEMENT=int", "-DDATATYPE=MPI_INT", "-DLENGTH=4"],
    "plugin_long.so": ["-DELEMENT=double", "-DDATATYPE=MPI_DOUBLE", "-DLENGTH=40"],
}


@dataclass(frozen=True)
class Mark:
    file: str
    line: int
    severity: str
    kind: str
    needs_no_optimiser: bool
    words: str

    def is_blamed_by(self, finding: Any) -> bool:
        site = finding["sites"][0]
        blamed = (Path(site["file"] or "").name, site["line"], finding["severity"], finding["kind"])
        return blamed == (self.file, self.line, self.severity, self.kind)


def marks_in(name: str) -> list[Mark]:
    lines = enumerate((FOLDER / name).read_text().splitlines(), 1)
    found = [(number, MARK.search(line)) for number, line in lines]
    return [Mark(name, n, m[1].lower(), m[2], bool(m[3]), m[4]) for n, m in found if m]


def build(
    folder: Path, names: Sequence[str], flags: Sequence[str], compiler: Optional[str] = None
) -> Path:
    """The sources must be all C or all C++."""
    main = harness.compile_program(FOLDER / "main.c", folder / "main.o", "-c", "-fPIC")
    first, *others = [FOLDER / name for name in names]
    options = ["-w", "-pthread", f"-fdebug-prefix-map={FOLDER}=.", *flags]
    if "correct.c" in names:
        for plugin, defines in PLUGINS.items():
            shared = ["-g", "-shared", "-fPIC", *defines]
            harness.compile_program(FOLDER / "plugin.c", folder / plugin, *shared)
    return harness.compile_program(
        first, folder / "scenarios", *others, main, *options, compiler=compiler
    )


def run(program: Path, *options: harness.Argument) -> harness.Job:
    command: list[harness.Argument] = [harness.MPISLICE, "run", *options, program]
    return harness.mpirun(2, command, program.parent / "logs", cwd=program.parent)


def complaints(job: harness.Job, names: Sequence[str], is_optimised: bool) -> list[str]:
    """Every mark that was missed, and every finding that has no mark."""
    marks = [mark for name in names for mark in marks_in(name)]
    findings = job.findings()
    problems = [
        f"unexpected {f['severity']} ({f['kind']}) at {f['sites'][:1]}: {f['message']}"
        for f in findings
        if not f["sites"] or not any(mark.is_blamed_by(f) for mark in marks)
    ]
    for mark in marks:
        messages = [f["message"] for f in findings if f["sites"] and mark.is_blamed_by(f)]
        is_required = not (is_optimised and mark.needs_no_optimiser)
        if is_required and not any(mark.words in message.replace("./", "") for message in messages):
            problems.append(f"missed {mark}, got {messages}")
    if job.status != 0 or job.stdout.count("finished") != 2:
        problems.append(f"the job ended early, with {job.status}: {job.stderr[-1000:]}")
    return problems
