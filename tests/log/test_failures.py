"""The failure path: what reaches stderr and the log, and what becomes of the job."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import IS_OPEN_MPI, MPISLICE, NO_GRACE, line_of, mpirun, run
from logged import FAILURES, HERE, LIVES_ON, SLOW_DISK, alone, lines_of, records

SOURCE = HERE / "failures.c"
RANK_VARIABLE = "OMPI_COMM_WORLD_RANK" if IS_OPEN_MPI else "PMI_RANK"


def test_a_refused_call_is_explained_with_where_the_others_were(tmp_path):
    job = mpirun(4, [FAILURES, "refuse_on_rank_1"], tmp_path)
    line = line_of(SOURCE, "// refused")
    assert job.status != 0
    assert re.search(
        rf"^mpislice: rank 1: \S*failures.c:{line}: mps_send to rank 0, tag 7: rows \[90, 110\).*\n"
        rf"mpislice: log: {tmp_path}/[^/]+/rank-1.jsonl; read it with `mpislice report`$",
        job.stderr,
        re.MULTILINE,
    )
    report = job.report()
    (finding,) = report["findings"]
    assert (finding["kind"], finding["severity"]) == ("extent", "error")
    assert finding["sites"] == [{"rank": 1, "file": str(SOURCE), "line": line}]
    assert [frame["function"] for frame in finding["frames"]] == ["refuse_on_rank_1", "main"]
    text = run([MPISLICE, "report", tmp_path]).stdout
    assert f"{line} | mps_send(mps_rows(MPS_ARRAY(A), 90, 110)" in text
    assert re.search(r"rows \[100, 110\) +X+\n", text)
    assert "in mps_send [mpislice]" in text
    if IS_OPEN_MPI:
        waiting = report["stacks"][0]
        assert (waiting["ranks"], waiting["call"]) == ([0, 2, 3], "MPI_Sendrecv")
        assert waiting["frames"][0]["line"] == line_of(HERE / "waiting.h", "// waits")
    else:
        assert "No log from ranks 0, 2-3." in text


def test_a_run_with_nothing_to_say_writes_no_file(tmp_path):
    job = mpirun(2, [FAILURES, "succeed"], tmp_path)
    assert (job.status, job.stderr, list(tmp_path.iterdir())) == (0, "", [])


def test_an_assertion_aborts_under_either_policy_and_keeps_the_output(tmp_path):
    job = alone([FAILURES, "assert_false", "no good"], tmp_path)
    assert (job.status, job.stdout) == (1, "before\n")
    (finding,) = job.findings()
    assert finding["kind"] == "assert"
    assert finding["message"] == "assertion `!argument` failed: no good"
    assert lines_of(finding["sites"]) == [line_of(SOURCE, "// asserts")]


def test_a_returned_failure_is_on_disk_before_the_call_returns(tmp_path):
    job = alone([FAILURES, "fail_then_vanish", "too far"], tmp_path)
    assert (job.status, [f["message"] for f in job.findings()]) == (0, ["too far"])


def test_an_mpi_error_is_logged_and_still_fatal(tmp_path):
    job = mpirun(1, [FAILURES, "raise_mpi_error"], tmp_path, NO_GRACE)
    assert job.status != 0 and "returned" not in job.stdout
    (finding,) = job.findings()
    assert finding["kind"] == "mpi"
    assert "MPI_Send" in finding["message"] and "invalid rank" in finding["message"].lower()
    assert lines_of(finding["sites"]) == [line_of(SOURCE, "// bad rank")]


def test_watching_signals_logs_an_mpi_error_ahead_of_any_slice(tmp_path):
    job = mpirun(1, [FAILURES, "raise_mpi_error_without_slices"], tmp_path, NO_GRACE)
    (finding,) = job.findings()
    assert finding["kind"] == "mpi"
    assert lines_of(finding["sites"]) == [line_of(SOURCE, "// only watched")]


def test_another_error_handler_is_left_alone(tmp_path):
    job = mpirun(1, [FAILURES, "raise_mpi_error", "return"], tmp_path)
    assert (job.status, job.stdout, records(tmp_path)) == (0, "returned an error\n", [])


def test_failures_before_init_and_after_finalize_have_their_rank(tmp_path):
    mpirun(2, [FAILURES, "fail_outside_mpi"], tmp_path)
    logged = [(record["rank"], record["message"]) for record in records(tmp_path)]
    assert logged == [(0, "before"), (0, "after, on 0"), (1, "before"), (1, "after, on 1")]


def test_an_abort_before_init_ends_the_ranks_that_wait(tmp_path):
    job = mpirun(2, [FAILURES, "abort_before_init", RANK_VARIABLE], tmp_path, NO_GRACE, timeout=30)
    assert job.status != 0
    assert [site["rank"] for site in job.findings()[0]["sites"]] == [1]


def test_the_default_folder_is_under_the_one_the_program_started_in(tmp_path):
    result = run([FAILURES, "fail_elsewhere", "moved"], {"MPISLICE_LOG_DIR": ""}, cwd=tmp_path)
    assert "mpislice: log: mpislice-logs/" in result.stderr
    assert "moved" in run([MPISLICE, "report"], {"MPISLICE_LOG_DIR": ""}, cwd=tmp_path).stdout


def block_the_folder(logs):
    logs.write_text("a file, so no folder can be made here, even by root")
    return "not a directory"


def fill_the_disk(logs):
    (logs / "job").mkdir(parents=True)
    (logs / "job/rank-0.jsonl").symlink_to("/dev/full")
    return "no space left on device"


@pytest.mark.parametrize("obstruct", [block_the_folder, fill_the_disk])
def test_without_a_log_stderr_gets_the_backtrace_and_the_job_aborts(tmp_path, obstruct):
    reason = obstruct(tmp_path / "logs")
    job = alone([FAILURES, "assert_false", "no good"], tmp_path / "logs", {"MPISLICE_JOB": "job"})
    assert job.status == 1
    assert "failed: no good\nmpislice: cannot write the log " in job.stderr
    assert reason in job.stderr and "read it with" not in job.stderr
    assert re.search(r"#\d+ main \(\S*log_failures\+0x[0-9a-f]+\)", job.stderr)


def test_a_record_cut_by_a_size_limit_kills_nothing_and_spoils_no_other(tmp_path):
    env = {"MPISLICE_JOB": "job"}
    cut = alone([FAILURES, "fail_past_size_limit", "first"], tmp_path, env)
    assert (cut.status, cut.stdout) == (0, "returned: first\n")
    assert "file too large" in cut.stderr
    whole = alone([FAILURES, "fail_once", "second"], tmp_path, env)
    assert [finding["message"] for finding in whole.findings()] == ["second"]


def test_threads_that_fail_at_once_keep_their_records_apart(tmp_path):
    job = alone([FAILURES, "fail_in_threads"], tmp_path)
    assert job.stdout == ""
    logged = sorted((r["file"], r["line"], r["message"]) for r in records(tmp_path))
    assert logged == [(c, line, c * 3999) for c in "abcdefgh" for line in range(1, 11)]


def test_threads_that_abort_at_once_leave_whole_records(tmp_path):
    job = mpirun(1, [FAILURES, "fail_in_threads", "abort"], tmp_path, NO_GRACE)
    assert job.status != 0
    assert {record["message"] == record["file"] * 3999 for record in records(tmp_path)} == {True}


@pytest.mark.parametrize(
    "ending, status, last_words",
    [
        ("failure", 1, ["finding"]),
        ("return", 0, []),
        ("crash", -signal.SIGILL, ["finding"]),
        ("handled_crash", -signal.SIGILL, ["finding"]),
        ("stop", -signal.SIGTERM, ["stop"]),
    ],
)
def test_an_ending_cuts_no_record_of_another_thread(tmp_path, ending, status, last_words):
    job = alone([SLOW_DISK, ending], tmp_path)
    assert job.status == status
    logged = records(tmp_path)
    assert logged[0]["message"] == "busy"
    assert [record["record"] for record in logged if record["fatal"]] == last_words


def test_a_finding_that_comes_too_late_for_the_log_reaches_stderr(tmp_path):
    job = alone([SLOW_DISK, "return"], tmp_path)
    assert "busy\nmpislice: not logged, since another thread is ending the rank\n" in job.stderr


@pytest.mark.parametrize("scare", ["SIGABRT", "SIGILL", "exit"])
def test_threads_are_logged_until_the_end_is_certain(tmp_path, scare):
    job = alone([LIVES_ON, scare], tmp_path)
    assert job.status == 1
    assert records(tmp_path)[-1]["message"] == "late"


def test_two_jobs_with_one_name_are_not_mixed(tmp_path):
    def start(name):
        env = {"MPISLICE_JOB": "shared", "TMPDIR": str(tmp_path / name)}
        (tmp_path / name).mkdir()
        return mpirun(3, [FAILURES, "fail_on_every_rank", name], tmp_path / "logs", env)

    with ThreadPoolExecutor() as pool:
        job, _ = pool.map(start, ["x", "y"])
    assert len(records(job.logs)) == 6
    report = job.report()
    (finding,) = report["findings"]
    name = report["job"]["command"][-1]
    texts = sorted(site.get("message", finding["message"]) for site in finding["sites"])
    assert texts == [f"rank {rank} of {name}" for rank in range(3)]


@pytest.mark.parametrize(
    "end, count, is_exact",
    [("exit", 1_000_007, True), ("abort", 1_000_007, True), ("vanish", 1_000_000, False)],
)
def test_a_site_that_fails_a_million_times_is_counted(tmp_path, end, count, is_exact):
    job = alone([FAILURES, "fail_often", end], tmp_path)
    assert len(records(tmp_path)) <= 10 and job.stderr.count("\n") <= 4
    (finding,) = job.findings()
    assert (finding["count"], finding["count_is_exact"]) == (count, is_exact)
    if end == "exit":
        assert job.stdout == "try 1000006\n"
    if end == "abort":
        assert job.status == 1 and "try 1000006" in job.stderr


def test_findings_without_a_line_are_counted_by_their_callers(tmp_path):
    job = alone([FAILURES, "warn_without_lines"], tmp_path)
    often, once = job.findings()
    assert (often["count"], once["count"]) == (1_000_000, 1)
    assert lines_of(often["sites"]) == [line_of(SOURCE, "// warns often")]
    assert lines_of(once["sites"]) == [line_of(SOURCE, "// warns once"), 5]
    assert once["related"] == [{"rank": 0, "file": "heap.c", "line": 9, "role": "allocated"}]
    assert run([MPISLICE, "report", tmp_path]).returncode == 0


def test_a_users_text_stays_text(tmp_path):
    invalid = b"\xff\xc3(\xed\xa0\x80\xc0\xaf".decode(errors="surrogateescape")
    spelt = r"\xff\xc3(\xed\xa0\x80\xc0\xaf"
    job = alone([FAILURES, "fail_once", f'"é\\%n"\n\x1b[2J\x9b\u202e{invalid}'], tmp_path)
    assert records(tmp_path)[0]["message"] == f'"é\\%n"\n\x1b[2J\x9b\u202e{spelt}'
    shown = r'"é\%n"\n\x1b[2J\xc2\x9b\xe2\x80\xae' + spelt
    for output in (job.stderr, run([MPISLICE, "report", tmp_path]).stdout):
        assert shown + "\n" in output and "\x1b" not in output
    assert run([MPISLICE, "report", "--json", tmp_path]).stdout.isascii()


def test_a_huge_message_is_cut_and_says_so(tmp_path):
    job = alone([FAILURES, "fail_once", "x" * 100_000], tmp_path)
    assert job.findings()[0]["message"] == "x" * 8192 + "..."
