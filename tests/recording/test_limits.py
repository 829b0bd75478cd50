"""A recording that cannot go on leaves the program alone, and says how much it covers."""

import re
import shlex

import pytest
from harness import CONFIG, MPISLICE, PROGRAMS, run
from scenarios import diff, record, report

COVERAGE = r"covers only the first (\d+) of 20000 calls"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return record(1, "ports", ["many_calls"], tmp_path_factory.mktemp("whole")).logs


def test_at_the_size_limit_the_program_goes_on_and_the_coverage_is_told(whole, tmp_path):
    job = record(1, "ports", ["many_calls"], tmp_path, ["--record", "--record-limit", "100K"])
    assert (job.status, job.stdout) == (0, "done\n")
    (file,) = tmp_path.glob("*/*.rec")
    assert file.stat().st_size <= 100 * 1024
    told = report(tmp_path)
    assert told.returncode == 0 and "--record-limit" in told.stdout
    assert 0 < int(re.search(COVERAGE, told.stdout)[1]) < 20000
    for compared in (diff(whole, tmp_path), diff(tmp_path, tmp_path)):
        assert compared.returncode == 2 and re.search(COVERAGE, compared.stdout)
        assert "only in part" in compared.stdout and "differ" not in compared.stdout


def test_on_a_full_disk_the_program_goes_on_and_the_coverage_is_told(tmp_path):
    namespace = ["unshare", "--map-root-user", "--mount"]
    mount = ["mount", "-t", "tmpfs", "-o", "size=128k", "tmpfs", str(tmp_path)]
    if run([*namespace, *mount]).returncode != 0:
        pytest.skip("cannot mount a small file system")
    job = [CONFIG["mpiexec"], "-n", 1, MPISLICE, "run", "--record", PROGRAMS / "recorded_ports"]
    steps = [mount, [*job, "many_calls"], [MPISLICE, "report"]]
    script = " && ".join(shlex.join(map(str, step)) for step in steps)
    result = run([*namespace, "sh", "-c", script], env={"MPISLICE_LOG_DIR": str(tmp_path)})
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("done\n") and "the disk was full" in result.stdout
    assert 0 < int(re.search(COVERAGE, result.stdout)[1]) < 20000


def test_a_folder_that_cannot_be_made_is_told_and_the_program_goes_on(tmp_path):
    (tmp_path / "file").touch()
    env = {"MPISLICE_LOG_DIR": str(tmp_path / "file/logs")}
    job = record(1, "ports", ["many_calls"], tmp_path, env=env)
    assert (job.status, job.stdout) == (0, "done\n")
    assert "cannot write a recording" in job.stderr


def test_a_rerun_into_one_folder_is_not_mixed_with_the_run_before(whole, tmp_path):
    env = {"MPISLICE_JOB": "again"}
    record(4, "mismatches", ["int_received_as_float"], tmp_path, env=env)
    assert record(1, "ports", ["many_calls"], tmp_path, env=env).findings() == []
    assert diff(whole, tmp_path / "again").returncode == 0


def test_a_recording_holds_none_of_the_data(tmp_path):
    record(1, "ports", ["secret"], tmp_path)
    (file,) = tmp_path.glob("*/*.rec")
    assert b"MPI_Sendrecv" in file.read_bytes() and b"sesame" not in file.read_bytes()


def test_runs_too_unlike_to_hold_in_memory_are_still_compared_in_full(tmp_path):
    runs = [record(1, "ports", [f"many_messages_on_one_tag:{n}"], tmp_path / n).logs for n in "12"]
    result = diff(*runs)
    assert "differ in 300000 places; 0 messages and 1 collective agree" in result.stdout
    assert result.stdout.count("(its call 1)") == 2
