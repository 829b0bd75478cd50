"""Refusals under MPS_RETURN, and failures that need a whole program."""

from pathlib import Path

import pytest
from harness import IS_OPEN_MPI, NO_GRACE, PROGRAMS, line_of, mpirun
from misuse_messages import EXPECTED

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def all_misuses(tmp_path_factory):
    job = mpirun(2, [PROGRAMS / "misuse"], tmp_path_factory.mktemp("logs"))
    assert job.status == 0, job.stderr
    return job


def test_refused_calls_post_nothing(all_misuses):
    assert [line.split("\t")[0] for line in all_misuses.stdout.splitlines()] == list(EXPECTED)


def test_each_misuse_returns_its_class_and_is_logged_on_its_line(all_misuses):
    rows = [line.split("\t") for line in all_misuses.stdout.splitlines()]
    results = {name: rest for name, *rest in rows}
    logged = {finding["sites"][0]["line"]: finding for finding in all_misuses.findings()}
    for name, (kind, error_class, words) in EXPECTED.items():
        finding = logged[line_of(HERE / "misuses.def", f"({name},")]
        assert (name, finding["kind"], results[name][0]) == (name, kind, f"MPI_ERR_{error_class}")
        assert words in results[name][1]
        assert words in finding["message"]


TOO_LONG = "it has 131082 elements and the slice has 10 elements, so 131072 elements too many"
MISHAPS = {
    "before_init": ("lifetime", "too early", "mps_send to rank 0, tag 0: called before MPI_Init"),
    "after_finalize": ("lifetime", "too late", "called after MPI_Finalize"),
    "too_long": ("mismatch", "/* blocking", TOO_LONG if IS_OPEN_MPI else "is too long for ten"),
    "too_short": ("mismatch", "/* posted", "so 3 elements too few (found by mps_wait)"),
    "row_width_differs": ("mismatch", "/* six wide", "it has 20 elements and the slice has 24"),
    "scatter_drops_rows": ("mismatch", "drops a row", "is 5x4, but rank 0's share"),
}


@pytest.mark.parametrize("name", MISHAPS)
def test_mishap_ends_the_job_with_its_cause_and_line(name, tmp_path):
    kind, marker, words = MISHAPS[name]
    job = mpirun(2, [PROGRAMS / "mishaps", name], tmp_path, env=NO_GRACE)
    first = job.findings()[0]
    assert job.status != 0
    assert first["kind"] == kind
    assert words in first["message"]
    assert first["sites"][0]["line"] == line_of(HERE / "mishaps.c", marker)


def test_a_forgotten_request_is_a_warning(tmp_path):
    job = mpirun(2, [PROGRAMS / "mishaps", "forgotten_request"], tmp_path)
    (finding,) = job.findings()
    assert job.status == 0
    assert (finding["kind"], finding["severity"]) == ("lifetime", "warning")
    assert finding["sites"][0]["line"] == line_of(HERE / "mishaps.c", "/* forgotten")


def test_an_unknown_tuning_is_a_warning(tmp_path):
    names = "xeon, sapphire, zen3, zen4 or zen5"
    job = mpirun(2, [PROGRAMS / "mishaps", "none"], tmp_path, env={"MPISLICE_TUNING": "z80"})
    assert job.status == 0
    assert {(finding["severity"], finding["message"]) for finding in job.findings()} == {
        ("warning", f'MPISLICE_TUNING is ignored: it must be {names}, not "z80"')
    }


@pytest.mark.parametrize("tuning", ["", "Zen5"])
def test_a_clean_run_writes_no_file(tuning, tmp_path):
    job = mpirun(2, [PROGRAMS / "mishaps", "none"], tmp_path, env={"MPISLICE_TUNING": tuning})
    assert (job.status, list(tmp_path.iterdir())) == (0, [])
