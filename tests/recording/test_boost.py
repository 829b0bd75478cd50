"""Recorded Boost.MPI programs, alone and against plain MPI."""

import pytest
from harness import BUILD, MPISLICE, mpirun
from scenarios import blamed, diff, lines_named, marked, record

ARCHIVE_FAULTS = {
    "string_meets_plain_receive": "world.send(dest, tag, pointer, count)",
    "plain_send_meets_archive_receive": "world.recv(source, tag, pointer, count)",
    "vector_broadcast_meets_plain_one": "broadcast(world, v.data(), n, root)",
}


def test_collectives_built_from_messages_and_polling_get_no_finding(tmp_path):
    job = record(4, "with_boost", ["correct_boost"], tmp_path)
    assert job.status == 0 and job.findings() == []


@pytest.mark.parametrize("scenario", ARCHIVE_FAULTS)
def test_an_archive_that_meets_plain_data_gets_advice(scenario, tmp_path):
    job = record(4, "with_boost", [scenario], tmp_path, ["--record", "--timeout", "5"])
    cause = job.findings()[0]
    assert cause["kind"] == "mismatch" and "Boost archive" in cause["message"]
    assert ARCHIVE_FAULTS[scenario] in cause["details"]
    assert blamed("with_boost", cause) == marked("with_boost", scenario)


def test_requests_that_poll_for_ever_are_a_deadlock(tmp_path):
    scenario = "both_poll_for_a_string"
    (hang,) = record(2, "with_boost", [scenario], tmp_path, ["--timeout", "1.5"]).findings()
    assert hang["message"].startswith("deadlock") and "polls with" in hang["details"]
    assert blamed("with_boost", hang) == marked("with_boost", scenario)


def test_archives_in_place_of_plain_data_cannot_be_compared_but_the_rest_is(tmp_path):
    plain, port, wrong = (
        record(4, "with_boost", [f"archives:{variant}"], tmp_path / f"run{variant}").logs
        for variant in ("", "port", "wrong")
    )
    for result in (diff(plain, port), diff(port, plain)):
        assert result.returncode == 1
        assert "cannot be compared: one run sends a Boost archive" in result.stdout
        assert "only in part; 0 messages and 1 collective agree" in result.stdout
    for result in (diff(plain, wrong), diff(port, wrong)):
        assert lines_named(result.stdout, "with_boost") == marked("with_boost", "archives", "VARI")
    assert diff(port, port).returncode == 0


def test_matmul_is_equal_in_plain_c_in_boost_and_in_slices_on_boost(tmp_path):
    plain = record(4, "ports", ["matmul"], tmp_path / "plain").logs
    result = diff(plain, record(4, "with_boost", ["matmul"], tmp_path / "boost").logs)
    assert result.returncode == 0 and "8 messages and 1 collective" in result.stdout
    program = BUILD / "examples/bin/matmul_boost"
    if program.exists():
        slices = mpirun(4, [MPISLICE, "run", "--record", program], tmp_path / "slices").logs
        assert diff(plain, slices).returncode == 0
