"""`mpislice run`: what it keeps as it was, what it refuses, and its options."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import harness
import pytest
from harness import IS_OPEN_MPI, MPISLICE, NO_GRACE, line_of

SUBJECT = Path(__file__).resolve().parent / "cases/subject.c"


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    output = tmp_path_factory.mktemp("subject") / "subject"
    return harness.compile_program(SUBJECT, output, "-g", "-O0", *harness.WITH_LIBRARY)


def run(folder, *arguments, ranks=1, command=MPISLICE, cwd=None):
    return harness.mpirun(ranks, [command, "run", *arguments], folder / "logs", NO_GRACE, cwd)


def blamed(job):
    return [(found["kind"], found["sites"][0]["line"]) for found in job.findings()]


def refusal(*arguments):
    result = harness.run([MPISLICE, "run", *arguments])
    assert result.returncode == 2 and result.stdout == ""
    return result.stderr


def test_arguments_streams_status_and_preload_are_the_programs_own(subject, tmp_path):
    command = ["env", "LD_PRELOAD=libm.so.6", MPISLICE, "run", subject, "echo", "--record", "a b"]
    result = subprocess.run(
        ["timeout", "60", harness.CONFIG["mpiexec"], "-n", "1", *command],
        env={**harness.ONE_MACHINE, **os.environ, **NO_GRACE, "MPISLICE_LOG_DIR": str(tmp_path)},
        input="typed\n",
        capture_output=True,
        text=True,
    )
    expected = f"[{subject}][echo][--record][a b]\npreload: libm.so.6\ninput: typed\nfinished\n"
    assert result.stdout.startswith(expected) and "to stderr\n" in result.stderr
    assert result.returncode == 7
    assert not any(tmp_path.iterdir())


def test_an_error_ends_the_job_at_the_first_fault(subject, tmp_path):
    job = run(tmp_path, subject.name, "faults", cwd=subject.parent)
    assert job.status != 0 and "finished" not in job.stdout
    assert blamed(job) == [("extent", line_of(SUBJECT, "// too long"))]
    assert f"subject.c:{line_of(SUBJECT, '// allocates')} (through row, a double *)" in job.stderr


def test_keep_going_logs_each_line_once_through_a_script(subject, tmp_path):
    job = run(tmp_path, "--keep-going", "--allocation-frames=2", "sh", "-c", f"{subject} faults")
    assert job.status == 0 and job.stderr.count("MPI_Bcast") == 2
    assert [kind for kind, _ in blamed(job)] == ["extent", "type"]
    line = line_of(SUBJECT, "// makes the row")  # clang's path for it is relative
    assert re.search(rf"called at [^:]*{SUBJECT.name}:{line}\b", job.stderr)


@pytest.mark.parametrize(
    "rules, left",
    [
        (b"\xef\xbb\xbf# known\r\n\r\nKIND=Extent\r\n", ["type"]),
        (b"function:wrong_*\nkind=type function=too_long\nfile=other.c", ["extent"]),
        (b"file=cases/subject.c", []),
    ],
)
def test_suppressions_silence_by_kind_function_or_file(subject, tmp_path, rules, left):
    (tmp_path / "rules").write_bytes(rules)
    job = run(tmp_path, "--suppress", tmp_path / "rules", subject, "faults")
    assert [kind for kind, _ in blamed(job)] == left
    assert (job.status == 0) == (not left)


@pytest.mark.parametrize(
    "action, kind, words",
    [
        ("freed-datatype", "argument", "the datatype has been freed"),
        ("freed-communicator", "argument", "the communicator has been freed"),
        ("freed-operation", "argument", "the operation has been freed"),
        ("small-stack", "extent", "of room, a static double[1000]"),
        ("restart", "lifetime", "has not completed since it was started"),
        ("early", "argument", "MPI_Init has not been called"),
        ("late", "argument", "MPI_Finalize has already been called"),
        ("truncated", "mpi", "runcated"),
        ("crash", "signal", "SIGSEGV"),
        ("huge-array", "signal", "stack overflow"),
        ("no-argument", "signal", "a null pointer"),
        ("signal-stack", "signal", "a null pointer"),
    ],
)
def test_a_fatal_fault_is_logged_with_its_line(subject, tmp_path, action, kind, words):
    job = run(tmp_path, subject, action, ranks=2 if action == "truncated" else 1)
    assert job.status != 0
    assert blamed(job)[0] == (kind, line_of(SUBJECT, f"// {action}"))
    assert words in job.findings()[0]["message"]


def test_a_freed_block_is_found_though_the_checker_may_have_reused_it(subject, tmp_path):
    ((_, line),) = blamed(run(tmp_path, subject, "freed-block"))
    assert line == line_of(SUBJECT, "// freed-block")


def test_open_mpi_keeps_its_own_report_of_a_crash(subject, tmp_path):
    assert ("Process received signal" in run(tmp_path, subject, "crash").stderr) == IS_OPEN_MPI


@pytest.mark.skipif(not IS_OPEN_MPI, reason="UCX installs a handler of its own before main")
def test_a_program_finds_no_signal_handler_before_init(subject, tmp_path):
    job = run(tmp_path, subject, "own-handler")
    assert (job.status, job.stdout.splitlines()[0]) == (42, "handled")


def test_a_program_starts_with_no_pipe_of_the_checkers(subject):
    plain = harness.run([subject, "pipes"])
    assert harness.run([MPISLICE, "run", subject, "pipes"]).returncode == plain.returncode


def test_libraries_that_call_no_mpi_cost_no_descriptors(subject, tmp_path):
    source = tmp_path / "library.c"
    source.write_text("int answer(void) { return 42; }")
    first = harness.compile_program(source, tmp_path / "first.so", "-shared", "-fPIC")
    others = [shutil.copy(first, tmp_path / f"other{i}.so") for i in range(20)]
    few, many = (run(tmp_path, subject, "libraries", first, *more).stdout for more in ([], others))
    assert "descriptors" in few and many == few


def test_a_program_finds_no_handler_for_termination_after_init(subject, tmp_path):
    assert run(tmp_path, subject, "late-handler").stdout.startswith("handled\n")


@pytest.mark.parametrize("debugging", ["-g", "-g0"])
def test_errno_and_dlerror_are_the_programs_own(tmp_path, debugging):
    program = harness.compile_program(SUBJECT, tmp_path / "app", debugging, *harness.WITH_LIBRARY)
    job = run(tmp_path, program, "hooks")
    assert job.status == 0 and "the errors are kept" in job.stdout


def test_a_block_that_the_programs_own_allocator_freed_bounds_nothing(tmp_path):
    source = SUBJECT.with_name("own_allocator.c")
    job = run(tmp_path, harness.compile_program(source, tmp_path / "app", "-g", "-fno-builtin"))
    assert job.status == 0, job.stderr


def test_a_crash_of_a_scripts_helper_is_no_finding(subject, tmp_path):
    job = run(tmp_path, "sh", "-c", f"sh -c 'kill -SEGV $$'; {subject} nothing")
    assert job.status == 0 and not any(job.logs.iterdir())


def test_a_program_may_choose_its_log_folder_before_init(subject, tmp_path):
    job = run(tmp_path, subject, "own-folder", tmp_path / "chosen")
    assert not any(job.logs.iterdir()) and list((tmp_path / "chosen").glob("*/rank-0.jsonl"))


def test_a_program_that_handles_errors_gets_a_warning_and_its_error(subject, tmp_path):
    job = run(tmp_path, subject, "handles-errors")
    assert job.status == 0 and "handled" in job.stdout
    assert [(found["kind"], found["severity"]) for found in job.findings()] == [
        ("argument", "warning")
    ]


def test_the_size_that_a_slice_claims_is_checked(subject, tmp_path):
    job = run(tmp_path, subject, "claims")
    lines = [line_of(SUBJECT, f"// claims too much of a {what}") for what in ("local", "block")]
    assert blamed(job) == [("extent", line) for line in lines]
    assert "local double[4]" in job.stderr and "heap block of 8 bytes" in job.stderr


def test_a_tree_works_after_a_move_to_a_path_with_a_space(subject, tmp_path):
    tree = tmp_path / "my tools"
    for folder in (MPISLICE.parent, harness.LIBDIR):
        shutil.copytree(folder, tree / folder.relative_to(harness.BUILD), symlinks=True)
    job = run(tmp_path, subject, "faults", command=tree / "bin/mpislice")
    assert [kind for kind, _ in blamed(job)] == ["extent"]


def test_a_missing_or_unrunnable_program_is_named(tmp_path):
    assert "no such program on the PATH" in refusal("no-such-program")
    assert "No such file" in refusal(tmp_path / "gone")
    assert "Is a directory" in refusal(tmp_path)
    assert "Permission denied" in refusal(SUBJECT)
    assert "name the program" in refusal("--keep-going")


@pytest.mark.parametrize(
    "flag, cause",
    [
        ("-static", "statically linked"),
        ("-fsanitize=address", "its sanitizer"),
        ("-fsanitize=leak", "its sanitizer"),
    ],
)
def test_a_program_that_takes_no_preload_is_refused(tmp_path, flag, cause):
    (tmp_path / "empty.c").write_text("int main(void) { return 0; }\n")
    harness.checked(["gcc", flag, "empty.c", "-o", "empty"], cwd=tmp_path)
    assert cause in refusal(tmp_path / "empty")


@pytest.mark.skipif(not harness.HAS_OTHER_MPI, reason="needs two MPIs")
def test_a_program_for_another_mpi_is_refused(tmp_path):
    source = SUBJECT.parent / "faulty/row_pointers.c"
    harness.checked([f"mpicc.{harness.OTHER_MPI}", source, "-o", tmp_path / "other"])
    assert "built for another MPI library" in refusal(tmp_path / "other")


def test_bad_options_are_refused_with_the_cause(tmp_path):
    rules = tmp_path / "rules"
    assert "positive number of seconds" in refusal("--timeout", "0", "true")
    assert "from 0.001 to" in refusal("--timeout", "0.0001", "true")
    assert "positive number of seconds" in refusal("--timeout", "nan", "true")
    assert "a size such as" in refusal("--record-limit", "5 apples", "true")
    assert "from 1 to 16" in refusal("--allocation-frames", "17", "true")
    assert "--help" in refusal("--frobnicate", "true")
    assert "No such file" in refusal("--suppress", rules, "true")
    rules.write_text("kind=extent\nkind=extant\n")
    assert "rules:2: `extant`" in refusal("--suppress", rules, "true")
    rules.write_text("kind=extent\n", encoding="utf-16")
    assert "UTF-8" in refusal("--suppress", rules, "true")
    assert "bytes in all" in refusal("--suppress", "/dev/zero", "true")
