"""`--timeout` ends a job that is stuck, and the report says who waits for whom."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import CONFIG, MPISLICE, NO_GRACE, ONE_MACHINE, PROGRAMS, Job
from scenarios import blamed, marked, record, report

DEADLOCK_OF_TWO = "deadlock: rank 0 waits for rank 1, which waits for rank 0"
HANGS = {
    "ring_receives_first": (3, "for rank 1, which waits for rank 2, which waits for rank 0"),
    "tag_differs": (2, "only its tag differs"),
    "tag_differs_in_an_exchange": (2, "only its tag differs"),
    "exchange_waits_only_to_receive": (3, "waits for rank 2, which was still computing"),
    "long_sends_wait_beside_a_slow_rank": (3, DEADLOCK_OF_TWO),
    "rank_skips_a_barrier": (3, "for rank 1, which never came: it has reached MPI_Finalize"),
    "barriers_on_different_communicators": (2, DEADLOCK_OF_TWO),
    "both_poll": (2, DEADLOCK_OF_TWO),
    "one_of_many_requests_is_unmatched": (2, "tag 299"),
    "tests_all_and_one_is_unmatched": (2, DEADLOCK_OF_TWO),
    "wildcard_waits_for_a_slow_rank": (3, "waits for rank 2, which was still computing"),
    "tester_computes_between_polls": (2, "waits for rank 1, which was still computing"),
}
SLOW = ["slow_but_steady", "one_wait_for_a_trickle"]


@pytest.fixture(scope="module")
def hung(tmp_path_factory):
    """The jobs mostly wait, so they run side by side."""
    folder = tmp_path_factory.mktemp("hangs")
    ranks = {**dict.fromkeys(SLOW, 2), **{name: HANGS[name][0] for name in HANGS}}

    def hang(name):
        kept = ["--record"] if name in ("tag_differs", "rank_skips_a_barrier") else []
        return record(ranks[name], "hangs", [name], folder / name, [*kept, "--timeout", "2"])

    with ThreadPoolExecutor(5) as pool:
        return dict(zip(ranks, pool.map(hang, ranks)))


@pytest.mark.parametrize("scenario", HANGS)
def test_a_timeout_ends_the_job_and_the_hang_is_explained(scenario, hung):
    job = hung[scenario]
    assert job.status != 0
    told = job.report()
    cause = told["findings"][0]
    assert (cause["kind"], cause["severity"]) == ("hang", "error")
    assert HANGS[scenario][1] in cause["message"] + cause["details"]
    computing = {site["line"] for site in cause["sites"] if site.get("role") == "computing"}
    assert blamed("hangs", cause) - computing == marked("hangs", scenario)
    assert any(scenario == f["function"] for stack in told["stacks"] for f in stack["frames"])
    assert [finding["kind"] for finding in told["findings"]].count("hang") == 1


def test_without_record_a_rank_that_has_removed_its_files_is_no_damage(hung, tmp_path):
    ignore = shutil.ignore_patterns("rank-2.*")
    copy = shutil.copytree(hung["ring_receives_first"].logs, tmp_path / "copy", ignore=ignore)
    result = report(copy)
    assert "waits for rank 2, which is not covered" in result.stdout
    assert "without --record" in result.stdout and result.stderr == ""


@pytest.mark.parametrize("scenario", SLOW)
def test_a_slow_job_that_makes_progress_is_left_alone_and_leaves_no_file(scenario, hung):
    job = hung[scenario]
    assert job.status == 0, job.stderr
    assert not list(job.logs.iterdir())


@pytest.mark.parametrize(
    "scenario, words",
    [("rank_aborts", "called MPI_Abort"), ("rank_exits_early", "without calling MPI_Finalize")],
)
def test_ranks_that_another_left_behind_are_not_called_hung(scenario, words, tmp_path):
    (finding,) = record(2, "hangs", [scenario], tmp_path).findings()
    assert finding["kind"] == "mpi" and words in finding["message"]
    assert finding["sites"][0]["rank"] == 1


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def stop_and_kill(first, second):
    for rank in first, second:
        os.kill(rank, signal.SIGSTOP)
    os.kill(first, signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError):  # the launcher may be quicker
        os.kill(second, signal.SIGKILL)


@pytest.mark.parametrize("how", ["SIGKILL to each rank", "SIGTERM to the launcher"])
def test_a_deadlock_is_found_while_it_lasts_and_after_a_scheduler_ends_it(how, tmp_path):
    scenario = "deadlock_after_many_calls"
    command = [CONFIG["mpiexec"], "-n", "2", MPISLICE, "run", "--record"]
    job = Job(1, "", "", tmp_path)
    with subprocess.Popen(
        [*command, PROGRAMS / "recorded_hangs", scenario],
        env={**ONE_MACHINE, **os.environ, **NO_GRACE, "MPISLICE_LOG_DIR": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as launcher:
        try:
            ranks = [int(launcher.stdout.readline()) for _ in range(2)]
            wait_until(job.findings)
            assert "still running" in job.findings()[0]["details"]
            if "SIGKILL" in how:
                stop_and_kill(*ranks)
        finally:
            launcher.terminate()
    wait_until(lambda: "still running" not in report(tmp_path).stdout)
    (finding,) = job.findings()
    assert finding["message"] == DEADLOCK_OF_TWO and "was killed" in finding["details"]
    assert blamed("hangs", finding) == marked("hangs", scenario)
