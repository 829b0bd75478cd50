"""When a binary or a source is not as it was in the run: what is still known, and nothing wrong."""

import json
import os
import re
import shutil

import pytest
from built import build, fail, place, place_of
from harness import checked
from written import report, report_json


@pytest.fixture
def program(tmp_path):
    return build(tmp_path, "-g")


def frames_of(logs):
    frames = report_json(logs)["findings"][0]["frames"]
    return [(frame["function"], frame["line"]) for frame in frames]


def edit(source):
    """Moves every line down, some time after the build."""
    source.write_text("int added;\n" * 3 + source.read_text())
    later = source.with_name("app").stat().st_mtime + 10
    os.utime(source, (later, later))


def test_without_debug_information_the_report_has_names_and_asks_for_g(tmp_path):
    program = build(tmp_path)
    crash, assertion = fail(program, "inlined"), fail(program, "assert")
    assert frames_of(crash) == [("update", None), ("main", None)]
    assert "building it with -g" in report(crash).stdout
    assert '| MPS_ASSERT(argc == 0, "has arguments");' in report(assertion).stdout


def test_a_stripped_binary_gives_addresses_that_fit_the_original(program):
    original = shutil.copy(program, program.with_name("original"))
    checked(["strip", program])
    logs = fail(program, "inlined")
    assert frames_of(logs) == [(None, None), (None, None)]
    assert "not stripping it" in report(logs).stdout and "?? at app+0x" in report(logs).stdout
    shutil.copy(original, program)
    assert frames_of(logs)[0] == ("store", place("frames.c", "store")[1])


@pytest.mark.parametrize(
    "replacement, reason", [(None, "is missing"), ("text", "cannot be read as a binary")]
)
def test_a_lost_binary_leaves_the_message_and_the_logged_line(program, replacement, reason):
    logs = fail(program, "assert")
    program.unlink()
    if replacement:
        program.write_text(replacement)
    result = report_json(logs)
    assert place_of(result["findings"][0]["sites"][0]) == place("frames.c", "main: assert")
    assert result["notes"] == [f"{program} {reason}, so its frames show only addresses"]


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_rebuilt_binary_is_said_to_be_so_and_gives_no_line(tmp_path, build_id):
    flags = ["-g", f"-Wl,--build-id={build_id}"]
    program = build(tmp_path, *flags)
    crash, assertion = fail(program, "inlined"), fail(program, "assert")
    edit(tmp_path / "frames.c")
    build(tmp_path, *flags)
    assert frames_of(crash) == [(None, None), (None, None)]
    assert "frames.c" not in report(crash).stdout
    text = report(assertion).stdout
    assert "has been rebuilt since the run" in text and " | " not in text
    assert "frames.c:%d\n" % place("frames.c", "main: assert")[1] in text


@pytest.mark.parametrize("change, notes", [(os.remove, 0), (edit, 1)])
def test_a_missing_or_edited_source_keeps_its_line_but_shows_no_text(program, change, notes):
    logs = fail(program, "inlined")
    assert "| *target = 1;" in report(logs).stdout
    change(program.with_name("frames.c"))
    text = report(logs).stdout
    assert "frames.c:%d\n" % place("frames.c", "store")[1] in text and " | " not in text
    assert text.count("has changed since the program was built") == notes


def test_a_folder_whose_name_is_not_utf8_is_still_found(tmp_path):
    logs = fail(build(tmp_path / os.fsdecode(b"donn\xe9es"), "-g"), "inlined")
    assert r"donn\xe9es/frames.c" in report_json(logs)["findings"][0]["sites"][0]["file"]
    assert "| *target = 1;" in report(logs).stdout


def test_a_debug_link_is_followed_where_debug_servers_are_set(program, monkeypatch):
    debug = program.with_name("app.debug")
    checked(["objcopy", "--only-keep-debug", program, debug])
    checked(["objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program])
    logs = fail(program, "inlined")
    monkeypatch.setenv("DEBUGINFOD_URLS", (program.parent / "no-server").as_uri())
    assert frames_of(logs)[0] == ("store", place("frames.c", "store")[1])


def test_a_function_whose_split_debug_file_is_lost_is_still_the_users(tmp_path):
    program = build(tmp_path, "-g", "-O2", "-gsplit-dwarf", "-gdwarf-5", compiler="gcc")
    for split in tmp_path.glob("*.dwo"):
        split.unlink()
    assert frames_of(fail(program, "block"))[0][0] == "send_block"


def test_text_is_not_taken_from_another_file_of_the_same_name(program):
    logs = fail(program, "assert")
    (log,) = logs.glob("*/*.jsonl")
    other = program.parent / "other/frames.c"
    other.parent.mkdir()
    other.write_text("its own text\n" * 200)
    os.utime(other, (0, 0))
    log.write_text(log.read_text().replace(str(program.with_name("frames.c")), str(other)))
    assert "| its own text\n" in report(logs).stdout


def test_a_relative_source_is_looked_for_in_the_runs_folder_first(tmp_path, monkeypatch):
    own, other = tmp_path / "own", tmp_path / "other"
    other.mkdir()
    (other / "frames.c").write_text("unrelated\n" * 200)
    program = build(own, "-g", f"-ffile-prefix-map={own}=.", f"-fdebug-prefix-map={os.getcwd()}=.")
    monkeypatch.chdir(own)
    logs = fail(program, "inlined")
    monkeypatch.chdir(other)
    assert "| *target = 1;" in report(logs).stdout


def test_a_refused_block_is_drawn_with_its_columns_and_runs_without_rows(program):
    assert re.search(r"rows \[90, 100\) +\|\.+#+\.+\|", report(fail(program, "block")).stdout)
    runs = report(fail(program, "runs")).stdout
    assert "rows [0, 100)" not in runs and re.search(r"\|\.+#+\|X+", runs)


def test_text_is_found_where_only_the_logged_folder_is_mapped(tmp_path):
    program = build(tmp_path, "-g", f"-fmacro-prefix-map={tmp_path}=project")
    assert "| MPS_ASSERT(argc == 0" in report(fail(program, "assert")).stdout


def test_a_line_in_a_lambda_is_not_taken_for_the_call_around_it(program):
    logs = fail(program, "assert")
    (log,) = logs.glob("*/*.jsonl")
    source, line = program.with_name("frames.c"), place("frames.c", "main: assert")[1]
    source.write_text("\n" * (line - 1) + "exchange([&] {\n    mps_irecv(all, 0, 0, comm, &r);\n")
    os.utime(source, (0, 0))
    log.write_text(json.dumps({**json.loads(log.read_text()), "line": line + 1}) + "\n")
    assert report_json(logs)["findings"][0]["sites"][0]["line"] == line + 1
