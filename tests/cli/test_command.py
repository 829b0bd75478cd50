"""The command line, exit codes, colour, and the choice of a job."""

import os
import pty
import re
import subprocess

import pytest
from harness import MPISLICE, run
from written import SAMPLE, finding, messages, record, report, report_json, write


def test_help_and_version_go_to_stdout():
    assert re.fullmatch(r"mpislice \d+\.\d+\.\d+\n", run([MPISLICE, "--version"]).stdout)
    assert run([MPISLICE, "report", "--version"]).stdout == run([MPISLICE, "--version"]).stdout
    assert run([MPISLICE, "bogus", "--version"]).returncode == 2
    for command, word in ([], "report"), (["report"], "--all-frames"):
        result = run([MPISLICE, *command, "--help"])
        assert (result.returncode, result.stderr) == (0, "") and word in result.stdout


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([], "Usage"),
        (["repot"], "`repot` is not a command"),
        (["report", "--jason"], "--jason"),
        (["report", "a", "b"], "2 were given"),
        (["report", "/no/such"], "/no/such: No such file or directory"),
        (["report", ""], "No such file or directory"),
        (["report", __file__], "Not a directory"),
    ],
)
def test_bad_usage_exits_2_and_names_the_cause(arguments, cause):
    result = run([MPISLICE, *arguments])
    assert (result.returncode, result.stdout) == (2, "") and cause in result.stderr


def test_output_that_cannot_be_written_exits_2():
    result = run(["sh", "-c", '"$0" report "$1" >/dev/full', MPISLICE, SAMPLE])
    assert result.returncode == 2 and "No space left" in result.stderr


@pytest.mark.parametrize(
    "records, status, words",
    [
        ([], 0, "No job has logged"),
        ([record("start", 0)], 0, "No errors or warnings"),
        ([finding(0, severity="warning")], 0, "warning (extent)"),
        ([finding(0, severity="warning"), finding(1)], 1, "error (extent)"),
    ],
)
def test_only_an_error_exits_1(tmp_path, records, status, words):
    write(tmp_path / "job", *records)
    text = report(tmp_path)
    assert (text.returncode, report("--json", tmp_path).returncode) == (status, status)
    assert words in text.stdout and len(messages(tmp_path)) == text.stdout.count("(extent)")


def on_terminal(**env):
    ours, theirs = pty.openpty()
    command = [MPISLICE, "report", SAMPLE]
    subprocess.run(command, stdout=theirs, env={"TERM": "xterm", **env}, timeout=60)
    os.write(theirs, b"END")
    output = b""
    while not output.endswith(b"END"):
        output += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    return output.decode().removesuffix("END").replace("\r\n", "\n")


def test_colour_is_only_for_a_terminal_that_wants_it():
    plain, coloured = report(SAMPLE).stdout, on_terminal()
    assert "\x1b" not in plain and "\x1b[1;31merror" in coloured
    assert re.sub(r"\x1b\[[0-9;]*m", "", coloured) == plain
    assert on_terminal(NO_COLOR="1") == on_terminal(TERM="dumb") == plain
    assert on_terminal(NO_COLOR="") == coloured


def test_a_log_folder_gives_its_newest_job_even_after_copying(tmp_path):
    write(tmp_path / "b", finding(0, message="new", time_us=2 * 10**15))
    write(tmp_path / "c", finding(0, message="old"))
    write(tmp_path / "a", finding(0, message="old"))
    assert (messages(tmp_path), messages(tmp_path / "c")) == (["new"], ["old"])
    assert "(the newest of 3 jobs)" in report(tmp_path).stdout


def test_the_log_that_a_failure_names_stands_for_its_job():
    assert report(SAMPLE / "rank-1.jsonl").stdout == report(SAMPLE).stdout


def test_a_report_starts_with_the_command_and_the_time(tmp_path):
    write(tmp_path, finding(0))
    text = run([MPISLICE, "report"], {"TZ": "UTC", "MPISLICE_LOG_DIR": str(tmp_path)}).stdout
    assert text.startswith("Job:  ./app on 4 ranks, 2001-09-09 01:46:40 UTC\n")


def test_format_version_1_is_still_read():
    result = report_json(SAMPLE)
    error, warning = result["findings"]
    assert (result["version"], result["problems"], result["job"]["command"]) == (1, [], "./solver")
    assert (error["kind"], error["severity"]) == ("extent", "error")
    assert error["sites"] == [{"rank": 1, "file": "solver.c", "line": 22}]
    assert (warning["severity"], warning["count"]) == ("warning", 12)
    assert warning["sites"][1] == {"rank": 2, "file": "solver.c", "line": 12, "role": "posted"}
    assert [stack["ranks"] for stack in result["stacks"]] == [[0, 2], [1]]
    assert result["ranks_without_log"] == [{"first": 3, "last": 3}]
    assert "rows [100, 110)  XXX" in report(SAMPLE).stdout
