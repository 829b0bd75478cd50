"""Linking the library changes nothing in a program, though libunwind comes with it."""

import sys

import pytest
from harness import CONFIG, LIBDIR, WITH_LIBRARY, compile_program, line_of, run
from logged import HERE, alone

SOURCE = HERE / "unwinding.cpp"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if not CONFIG["cxx"]:
        pytest.skip("this build has no C++ compiler")
    output = tmp_path_factory.mktemp("linking") / "unwinding"
    return compile_program(SOURCE, output, "-g", "-pthread", "-DOMPI_SKIP_MPICXX", *WITH_LIBRARY)


@pytest.mark.parametrize("preload", ["", str(LIBDIR / "libmpislice.so")])
def test_exceptions_thread_exit_and_cancellation_run_destructors(program, tmp_path, preload):
    job = alone([program], tmp_path, {"LD_PRELOAD": preload})
    assert job.status == 0
    assert job.stdout.splitlines() == [
        "destroyed by pthread_exit",
        "destroyed by pthread_cancel",
        "destroyed by throw",
        "caught 7",
    ]


def test_libgcc_precedes_libunwind_for_c_programs_that_load_cxx_later():
    needed = run(["readelf", "--dynamic", LIBDIR / "libmpislice.so"]).stdout
    assert needed.index("[libgcc_s.so") < needed.index("[libunwind.so")


def test_an_uncaught_exception_is_blamed_on_its_throw(program, tmp_path):
    job = alone([program, "uncaught"], tmp_path)
    (finding,) = job.findings()
    assert finding["message"] == "aborted (SIGABRT): an uncaught C++ exception"
    assert finding["sites"][0]["line"] == line_of(SOURCE, "// throws")
    assert finding["frames"][0]["function"] == "(anonymous namespace)::throw_number"


def test_the_library_can_be_opened_at_run_time():
    script = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).mps_watch_signals()"
    result = run([sys.executable, "-c", script, LIBDIR / "libmpislice.so"])
    assert (result.returncode, result.stderr) == (0, "")
