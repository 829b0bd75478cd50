"""Misuses of the bindings that end the job are logged against the user's line first."""

from pathlib import Path

import pytest
from harness import NO_GRACE, PROGRAMS, line_of, mpirun

SOURCE = Path(__file__).with_name("fatal_misuses.cpp")
PROGRAM = PROGRAMS / "fatal_misuses"


@pytest.mark.parametrize(
    "misuse, ranks, kind, text",
    [
        ("reserve_not_resize", 2, "extent", "[0, 30)"),
        ("dropped_request", 1, "lifetime", "destroyed while pending"),
        ("dropped_boost_request", 1, "lifetime", "destroyed while pending"),
        ("before_init", 1, None, "before MPI_Init"),
        ("after_finalize", 1, None, "after MPI_Finalize"),
    ],
)
def test_a_misuse_is_logged_and_ends_the_job(misuse, ranks, kind, text, tmp_path):
    job = mpirun(ranks, [PROGRAM, misuse], tmp_path, env=NO_GRACE)
    assert job.status != 0
    assert "caught" not in job.stdout and "survived" not in job.stdout
    cause = job.findings()[0]
    assert text in cause["message"]
    assert kind in (None, cause["kind"])
    assert cause["sites"][0]["line"] == line_of(SOURCE, f"FAULT {misuse}")


def test_a_resized_vector_is_broadcast(tmp_path):
    job = mpirun(2, [PROGRAM, "resize"], tmp_path)
    assert job.status == 0, job.stderr
