"""mps_watch_signals: each crash is logged, and then ends the process as it would have."""

import os
import resource
import signal
import subprocess

import pytest
from harness import IS_OPEN_MPI, MPISLICE, SANITIZER_FLAGS, line_of, mpirun, run
from logged import CRASHES, HERE, alone, records

SOURCE = HERE / "crashes.c"


def status_after(number):
    return (-number, 128 + number)


@pytest.mark.parametrize(
    "crash, number, message",
    [
        ("write_to_null", signal.SIGSEGV, "(SIGSEGV): a null pointer, at address 0x0"),
        ("call_null", signal.SIGSEGV, "(SIGSEGV): a call through a null pointer"),
        ("overflow_stack", signal.SIGSEGV, "(SIGSEGV): stack overflow"),
        ("overflow_thread_stack", signal.SIGSEGV, "(SIGSEGV): stack overflow"),
        ("smash_stack", signal.SIGSEGV, "(SIGSEGV): a null pointer"),
        ("read_past_file", signal.SIGBUS, "bus error (SIGBUS): at address 0x"),
        ("divide_by_zero", signal.SIGFPE, "(SIGFPE)"),
        ("call_abort", signal.SIGABRT, "aborted (SIGABRT)"),
    ],
)
def test_a_crash_is_logged_on_its_line_and_keeps_its_status(tmp_path, crash, number, message):
    job = alone([CRASHES, "default", crash], tmp_path)
    assert job.status in status_after(number)
    assert message in job.stderr
    (finding,) = job.findings()
    assert finding["kind"] == "signal" and message in finding["message"]
    marker = "// crash: " + crash.replace("_thread", "")
    assert finding["sites"] == [{"rank": 0, "file": str(SOURCE), "line": line_of(SOURCE, marker)}]


def test_a_recursion_takes_one_line_and_shows_how_it_began(tmp_path):
    alone([CRASHES, "default", "overflow_stack"], tmp_path)
    text = run([MPISLICE, "report", tmp_path]).stdout
    assert " times)" in text and " overflow_stack at " in text and " main at " in text
    assert text.count("\n") < 20


def test_signals_are_caught_only_on_request(tmp_path):
    job = alone([CRASHES, "unwatched", "write_to_null"], tmp_path)
    assert job.status in status_after(signal.SIGSEGV) and records(tmp_path) == []


def test_a_core_is_dumped_as_before(tmp_path):
    def dumps_core(setting):
        hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
        process = subprocess.Popen(
            [CRASHES, setting, "write_to_null"],
            cwd=tmp_path,
            env={**os.environ, "MPISLICE_LOG_DIR": str(tmp_path)},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (hard, hard)),
        )
        return os.WCOREDUMP(os.waitpid(process.pid, 0)[1])

    if not dumps_core("unwatched"):
        pytest.skip("this system or build dumps no cores")
    assert dumps_core("default")


def test_the_programs_handler_runs_after_the_crash_is_logged(tmp_path):
    job = alone([CRASHES, "exits", "write_to_null"], tmp_path)
    assert (job.status, [finding["kind"] for finding in job.findings()]) == (42, ["signal"])


def test_a_one_shot_handler_runs_once(tmp_path):
    job = alone([CRASHES, "once", "write_to_null"], tmp_path)
    assert job.status in status_after(signal.SIGSEGV) and job.stdout == "handled\n"
    assert [(finding["kind"], finding["count"]) for finding in job.findings()] == [("signal", 1)]


@pytest.mark.parametrize(
    "handler, fault",
    [
        ("mends", "fault_often"),
        ("mends_once", "write_to_guarded_page"),
        ("jumps", "probe_memory"),
        ("returns", "terminate"),
        ("ignores", "terminate"),
        ("default", "crash_in_child"),
    ],
)
def test_a_signal_that_the_program_survives_is_no_error(tmp_path, handler, fault):
    job = alone([CRASHES, handler, fault], tmp_path)
    assert job.status == 0 and job.stdout.endswith("survived\n")
    assert ("handled" in job.stdout) == (handler == "returns")
    assert job.findings() == [] and len(records(tmp_path)) <= 2


def test_a_job_stopped_from_outside_says_where_it_was(tmp_path):
    job = alone([CRASHES, "default", "terminate"], tmp_path)
    assert job.status in status_after(signal.SIGTERM)
    report = job.report()
    assert "stopped by SIGTERM" in report["findings"][0]["message"]
    assert report["stacks"][0]["frames"][0]["line"] == line_of(SOURCE, "// crash: terminate")


def test_a_crash_without_a_log_goes_to_stderr(tmp_path):
    (tmp_path / "file").touch()
    job = alone([CRASHES, "default", "write_to_null"], tmp_path / "file")
    assert job.status in status_after(signal.SIGSEGV)
    assert "segmentation fault" in job.stderr and "#0 write_to_null (" in job.stderr


def test_a_crash_on_one_rank_comes_with_the_other_ranks_stacks(tmp_path):
    job = mpirun(4, [CRASHES, "mpi", "write_to_null"], tmp_path)
    assert job.status != 0
    report = job.report()
    (finding,) = report["findings"]
    assert [site["rank"] for site in finding["sites"]] == [1] and finding["count"] == 1
    if IS_OPEN_MPI:
        earlier_handler = "AddressSanitizer" if SANITIZER_FLAGS else "Process received signal"
        assert earlier_handler in job.stderr
        assert report["stacks"][0]["ranks"] == [0, 2, 3]
        assert report["stacks"][0]["frames"][0]["line"] == line_of(HERE / "waiting.h", "// waits")
