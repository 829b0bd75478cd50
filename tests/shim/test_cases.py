"""Small whole programs with one fault each, which -DFIXED mends.

A case's first lines give its ranks and the kinds of finding that fit; `// FAULT` marks the calls
that may be blamed. The scenarios cover optimised builds; MPISLICE_TEST_LEVEL=-O2 tries these too.
"""

import os
from pathlib import Path

import harness
import pytest

CASES = sorted((Path(__file__).resolve().parent / "cases/faulty").iterdir())
LEVEL = os.environ.get("MPISLICE_TEST_LEVEL", "-O0")
MOST_LINES_BLAMED = 4
# A case that only draws a warning runs to its end, and may then return 1 for its wrong data. The
# launcher would kill any rank that is slower to end, which is an error of its own in the report.
LET_ALL_END = {"OMPI_MCA_orte_abort_on_non_zero_status": "0"}


def kinds_of(case):
    return case.read_text().splitlines()[1].split()[2:]


def run_case(case, folder, *flags, timeout=60, env=None):
    is_boost = case.suffix == ".cpp"
    if is_boost and not harness.HAS_BOOST:
        pytest.skip("built without Boost.MPI")
    libraries = ["-lboost_mpi", "-lboost_serialization"] if is_boost else []
    program = harness.compile_program(case, folder / "case", "-g", LEVEL, *flags, *libraries)
    ranks = int(case.read_text().splitlines()[0].split()[-1])
    command = [harness.MPISLICE, "run", "--record", "--timeout", timeout, program]
    return harness.mpirun(ranks, command, folder / "logs", env={**harness.NO_GRACE, **(env or {})})


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_the_fault_is_blamed_on_its_line(case, tmp_path):
    kinds = kinds_of(case)
    if kinds == ["type"] and LEVEL != "-O0":
        pytest.skip("an optimiser may hide the pointers that give a heap block its type")
    timeout = 1 if kinds == ["hang"] else 60
    first, *_ = run_case(case, tmp_path, timeout=timeout, env=LET_ALL_END).findings()
    lines = enumerate(case.read_text().splitlines(), 1)
    faults = {(case.name, number) for number, line in lines if "// FAULT" in line}
    blamed = {(Path(site["file"]).name, site["line"]) for site in first["sites"]}
    assert first["kind"] in kinds, first["message"]
    assert blamed & faults and len(blamed) <= MOST_LINES_BLAMED, first


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_the_fixed_twin_is_clean(case, tmp_path):
    job = run_case(case, tmp_path, "-DFIXED")
    assert (job.status, job.findings()) == (0, []), job.stderr
