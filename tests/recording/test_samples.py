"""Kept recordings of each format version still read, and damaged ones get a clear message."""

import json
import os
import re
import shutil
import struct
from pathlib import Path

import pytest
from harness import MPISLICE, SOURCE, Job, run
from scenarios import diff, report

V1 = Path(__file__).resolve().parent / "samples/v1"


def findings(folder):
    return Job(0, "", "", folder).findings()


def test_version_1_of_a_finished_run_is_matched():
    assert findings(V1 / "correct") == []
    found = findings(V1 / "mismatches")
    assert len(found) == 17
    assert found[0]["message"] == (
        "the types differ: rank 0 sends 4 x MPI_INT to rank 1, tag 1, with MPI_Send at "
        "mismatches.c:21, but rank 1 expects 4 x MPI_FLOAT, with MPI_Recv at mismatches.c:23"
    )


def test_version_1_of_a_killed_run_shows_its_deadlock():
    (hang,) = findings(V1 / "deadlock")
    assert hang["message"] == "deadlock: rank 0 waits for rank 1, which waits for rank 0"
    assert "rank 1 waits in MPI_Barrier at hangs.c:30 for rank 0 to join" in hang["details"]


def test_version_1_is_compared():
    assert diff(V1 / "matmul", V1 / "matmul").returncode == 0
    result = diff(V1 / "matmul", V1 / "matmul_wrong_rows")
    assert result.returncode == 1 and "the contents differ" in result.stdout
    assert "from rank 0 to rank 2, tag 1" in result.stdout
    assert "mps_halo_exchange" in diff(V1 / "halo", V1 / "halo_slices").stdout


def rewrite(change):
    return lambda file: file.write_bytes(change(file.read_bytes()))


def flip_a_bit(content):
    return content[:-40] + bytes([content[-40] ^ 4]) + content[-39:]


def replace_by_pipe(file):
    file.unlink()
    os.mkfifo(file)


DAMAGE = {
    "cut short": (rewrite(lambda content: content[: len(content) // 2]), "is cut short at byte"),
    "its end lost": (rewrite(lambda content: content[:-19]), "is cut short at byte"),
    "empty": (rewrite(lambda content: b""), "is cut short"),
    "one bit flipped": (rewrite(flip_a_bit), "is corrupt from byte"),
    "something else": (rewrite(lambda content: b"#!/bin/sh\n" * 9), "is not a recording"),
    "newer": (
        rewrite(lambda content: content[:8] + struct.pack("<Q", 2) + content[16:]),
        "format version 2, but this mpislice reads up to version 1",
    ),
    "missing": (Path.unlink, "the recording of rank 2 is missing"),
    "twice": (lambda file: shutil.copy(file, file.with_name("rank-2.x.rec")), "a second recording"),
    "a pipe": (replace_by_pipe, "cannot read"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_recording_is_named_and_causes_no_false_finding(damage, tmp_path):
    spoil, words = DAMAGE[damage]
    folder = shutil.copytree(V1 / "correct", tmp_path / "a copy, é")
    spoil(*folder.glob("rank-2.*.rec"))
    told, compared = report(folder), diff(V1 / "correct", folder)
    for result in (told, compared):
        assert result.returncode == 2 and words in result.stderr
    assert findings(folder) == []
    assert "are equal" not in compared.stdout and "Earliest" not in compared.stdout


def test_what_the_other_ranks_recorded_is_still_reported(tmp_path):
    folder = shutil.copytree(V1 / "mismatches", tmp_path / "copy")
    next(folder.glob("rank-3.*.rec")).unlink()
    result = run([MPISLICE, "report", "--json", folder])
    assert result.returncode == 1 and "rank 3 is missing" in result.stderr
    assert "4 x MPI_FLOAT" in json.loads(result.stdout)["findings"][0]["message"]


def test_a_killed_run_that_was_copied_without_its_live_files_says_so(tmp_path):
    ignore = shutil.ignore_patterns("*.live")
    result = report(shutil.copytree(V1 / "deadlock", tmp_path / "copy", ignore=ignore))
    assert result.returncode == 2 and "without its .live file" in result.stderr


def test_runs_that_did_not_finish_are_never_called_equal():
    result = diff(V1 / "deadlock", V1 / "deadlock")
    assert result.returncode == 2 and "did not finish" in result.stdout


def test_runs_on_different_numbers_of_ranks_are_refused():
    result = diff(V1 / "matmul", V1 / "two_ranks")
    assert result.returncode == 2 and "different numbers of ranks" in result.stderr


def test_diff_says_what_is_wrong_with_its_arguments(tmp_path):
    for arguments, words in [
        ([V1 / "matmul"], "two folders, not 1"),
        ([V1 / "matmul", tmp_path], "holds no recording"),
        ([tmp_path / "absent", V1 / "matmul"], "cannot read the folder"),
        (["--nonsense"], "diff --help"),
    ]:
        result = diff(*arguments)
        assert result.returncode == 2 and words in result.stderr
    assert "--ignore-contents" in diff("--help").stdout


def test_the_output_in_the_manual_is_real():
    manual = (SOURCE / "docs/recording.md").read_text()
    results = [report(V1 / "mismatches"), report(V1 / "deadlock")]
    results.append(diff(V1 / "matmul", V1 / "matmul_wrong_rows"))
    quotes = re.findall(r"```text\n(.*?)```", manual, re.DOTALL)
    assert [quote in result.stdout for quote, result in zip(quotes, results)] == [True] * 3
