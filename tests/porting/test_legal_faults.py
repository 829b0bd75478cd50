"""Faults that break no rule of MPI are refused once the program is on slices.

The like fault in C++, reserve() for resize(), is in cxx_bindings/fatal_misuses.cpp.
"""

from pathlib import Path

import pytest
from harness import NO_GRACE, PROGRAMS, line_of, mpirun


@pytest.mark.parametrize(
    "program, ranks, numbers",
    [
        ("row_width_differs", 2, ["double[4][6]", "20", "24"]),
        ("scatter_drops_rows", 3, ["int[3][4]", "int[10][4]"]),
    ],
)
def test_the_fault_is_refused_and_its_cure_is_right(program, ranks, numbers, tmp_path):
    job = mpirun(ranks, [PROGRAMS / program], tmp_path / "faulty", env=NO_GRACE)
    assert job.status != 0
    cause = job.findings()[0]
    assert [number for number in numbers if number not in cause["message"]] == [], cause
    assert cause["sites"][0]["line"] == line_of(Path(__file__).with_name(f"{program}.c"), "FAULT")

    job = mpirun(ranks, [PROGRAMS / program, "cured"], tmp_path / "cured")
    assert (job.status, job.findings()) == (0, []), job.stderr
