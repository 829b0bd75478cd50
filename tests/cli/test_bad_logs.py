"""Damaged, re-saved and foreign logs: every whole record is still reported."""

import json
import os
import random
import shutil

import pytest
from written import SAMPLE, finding, messages, report, report_json, stack_at, write

LINE_LIMIT = 1 << 20


@pytest.fixture
def job(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "mes données/job n° 1")


def content(folder):
    return {key: value for key, value in report_json(folder).items() if key != "job"}


def add_unknown(text):
    extra = {"later": {"list": [1.5, None, "\0"]}}
    records = [{**extra, **json.loads(line)} for line in text.splitlines()]
    records.append({**records[0], "record": "of a later release"})
    return "".join(json.dumps(record, sort_keys=True) + "\n" for record in records)


RESAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", " \n\t\n\n"),
    "no last newline": str.rstrip,
    "zeros from a crashed file system": lambda text: text.replace("\n", "\n\0\0\0"),
    "unknown fields and records": add_unknown,
}


@pytest.mark.parametrize("how", RESAVINGS)
def test_a_resaved_log_reads_like_a_clean_one(job, how):
    for log in job.iterdir():
        log.write_bytes(RESAVINGS[how](log.read_text()).encode())
    assert content(job.parent) == content(SAMPLE)


def test_stray_files_are_passed_over(job):
    for folder in job, job.parent:
        for name in "notes.txt", ".DS_Store", "._rank-0.jsonl", "rank-.jsonl", "rank-1.jsonl~":
            (folder / name).write_text("{not a log")
        (folder / "rank-8.jsonl").mkdir()
        os.mkfifo(folder / "rank-9.jsonl")
    (job / "rank-1.jsonl").rename(job / "RANK-1.JSONL")
    assert content(job.parent) == content(SAMPLE)


def test_an_empty_log_is_a_rank_without_one(job):
    (job / "rank-3.jsonl").touch()
    assert content(job) == content(SAMPLE)


def test_a_job_of_empty_logs_is_not_called_clean(tmp_path):
    (tmp_path / "rank-0.jsonl").touch()
    result = report(tmp_path)
    assert result.returncode == 2 and "are empty" in result.stderr


@pytest.mark.parametrize("kept", [1, 40, -2])
def test_a_cut_line_costs_only_itself(tmp_path, kept):
    first, cut, last = (json.dumps(finding(0, message=word)) for word in ("one", "cut", "two"))
    (tmp_path / "rank-0.jsonl").write_text(f"{first}\n{cut[:kept]}\n{last}\n{cut[:kept]}")
    result = report(tmp_path)
    assert result.returncode == 1 and "rank-0.jsonl:2 is cut short" in result.stderr
    assert messages(tmp_path) == ["one", "two"]


@pytest.mark.parametrize("line", ['{"version":1,"rec', "[]", "{}", "[" * 100_000], ids=len)
def test_a_job_with_an_unreadable_line_is_not_called_clean(tmp_path, line):
    write(tmp_path, finding(0, severity="warning"))
    (tmp_path / "rank-1.jsonl").write_text(line)
    result = report(tmp_path)
    assert result.returncode == 2 and "rank-1.jsonl:1 " in result.stderr
    assert "warning (extent)" in result.stdout


def test_a_newer_format_is_named(tmp_path):
    result = report(write(tmp_path, finding(0), finding(1, version=2)))
    assert result.returncode == 2 and "error (extent) on rank 0 " in result.stdout
    assert "rank-1.jsonl:1 has log format version 2" in result.stderr
    assert "use a newer mpislice" in result.stderr


def test_a_line_is_read_up_to_the_limit_and_no_further(tmp_path):
    def padded(message, length):
        room = length - len(json.dumps(finding(0, message=message, padding="")))
        return finding(0, message=message, padding="x" * room)

    write(tmp_path, padded("over", LINE_LIMIT + 1), padded("at", LINE_LIMIT))
    assert messages(tmp_path) == ["at"]
    assert f":1 is longer than the limit of {LINE_LIMIT} bytes" in report(tmp_path).stderr


def test_every_text_of_a_log_stays_text(tmp_path):
    text = 'a"\n\x1b[2J%n\x9b'
    picture = {"name": text, "unit": text, "dims": [{"extent": 1, "lo": 0, "hi": 2}]}
    fields = dict(message=text, file=text, command=text, picture=picture, **stack_at(1, text))
    related = [{"role": text, "file": text, "line": 1}]
    folder = write(tmp_path / text, finding(0, text, related=related, **fields))
    (folder / "rank-1.jsonl").write_text("broken")
    result = report(folder)
    output = result.stdout + result.stderr
    assert output.count('a"') == output.count(r'a"\n\x1b[2J%n\xc2\x9b') == 12
    assert messages(folder) == [text]


def test_fields_of_the_wrong_type_or_range_harm_no_other_record(tmp_path):
    chance = random.Random(1)
    odd = [None, True, -1, 0, 2**31 - 1, 2**63 - 1, -(2**63), 0.5, "", "/", hex(2**64 - 1), []]

    def spoil(value):
        if chance.random() < 0.1:
            return chance.choice(odd)
        if isinstance(value, dict):
            return {key: spoil(member) for key, member in value.items()}
        return [spoil(member) for member in value] if isinstance(value, list) else value

    real = [json.loads(line) for log in sorted(SAMPLE.iterdir()) for line in log.open()]
    identity = {"version": 1, "run": "run", "node": "a", "launch": "1"}
    for rank in range(1, 300):
        spoilt = (spoil(record) for record in real)
        write(tmp_path, *({**r, **identity, "rank": rank} for r in spoilt if isinstance(r, dict)))
    write(tmp_path, finding(0, message="whole"))
    assert "whole" in messages(tmp_path)
    assert "\n  whole\n" in report("--all", "--all-frames", tmp_path).stdout
