"""Frames have the user's functions, files and lines, whatever the compiler made of them."""

import platform
import shutil

import pytest
from built import CASES, build, fail, place, place_of
from harness import HAS_BOOST, WITH_LIBRARY, compile_program
from written import report, report_json

# A project may be called anything, and have any folders.
AWKWARD = "c++/mpi/mes données/include/boost/mpislice"
BUILDS = [(cc, flags) for cc in ("gcc", "clang") for flags in ("-O0", "-O2 -D_FORTIFY_SOURCE=2")]
BUILDS += [("gcc", "-O2 -gdwarf-4 -no-pie -Wl,--build-id=none")]
CRASH = [("store", "frames.c", "store"), ("update", "frames.c", "update")]


def build_in(folder, compiler, flags, cxx=False):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    return build(folder / AWKWARD, "-g", *flags.split(), compiler=compiler, cxx=cxx)


@pytest.fixture(scope="module", params=BUILDS, ids=" ".join)
def built(request, tmp_path_factory):
    return build_in(tmp_path_factory.mktemp("frames"), *request.param), request.param[1]


def assert_frames(logs, expected):
    result = report_json(logs)
    (finding,) = result["findings"]
    frames = [(frame["function"], place_of(frame)) for frame in finding["frames"]]
    assert frames == [(function, place(file, marker)) for function, file, marker in expected]
    assert (place_of(finding["sites"][0]), result["notes"]) == (frames[0][1], [])
    assert f"// {expected[0][2]}\n" in report(logs).stdout
    return finding["frames"]


def test_an_inlined_function_has_a_frame(built):
    logs = fail(built[0], "inlined")
    frames = assert_frames(logs, [*CRASH, ("main", "frames.c", "main: inlined")])
    assert [frame["inlined"] for frame in frames] == [True, False, False]


def test_functions_that_left_by_tail_calls_have_frames(built):
    jumps = [("mps_relay", "relay.c", "relay"), ("forward", "frames.c", "forward")]
    assert_frames(fail(built[0], "tail"), [*CRASH, *jumps, ("main", "frames.c", "main: tail")])


def test_a_tail_call_is_not_guessed_when_there_are_two_ways(built):
    program, flags = built
    known = [("either_way", "frames.c", "taken")] if "-O0" in flags else []
    assert_frames(fail(program, "either"), [*CRASH, *known, ("main", "frames.c", "main: either")])


def test_an_error_in_a_tail_call_to_mpi_is_on_the_users_line(built):
    logs = fail(built[0], "mpi")
    sender = ("send_astray", "frames.c", "sends astray")
    assert_frames(logs, [sender, ("main", "frames.c", "main: mpi")])
    folded, unfolded = report(logs).stdout, report("--all-frames", logs).stdout
    assert "in MPI_Send [MPI]\n    #0  send_astray" in folded and "log_and_abort" not in folded
    assert "PMPI_Send at " in unfolded and "log_and_abort" in unfolded


def test_a_call_that_spans_lines_is_on_its_first(built):
    expected = [("send_block", "frames.c", "block"), ("main", "frames.c", "main: block")]
    assert_frames(fail(built[0], "block"), expected)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="elsewhere libunwind guesses")
@pytest.mark.parametrize("pointer", ["null", "stale"])
def test_a_call_through_a_bad_pointer_has_all_its_callers(built, pointer):
    (finding,) = report_json(fail(built[0], pointer))["findings"]
    expected = [place("frames.c", name) for name in ("calls astray", "iterates", "main: astray")]
    assert [place_of(frame) for frame in finding["frames"][1:]] == expected
    assert place_of(finding["sites"][0]) == expected[0]


@pytest.mark.parametrize(
    "compiler, flags", [("g++", "-O2"), ("g++", "-static-libstdc++"), ("clang++", "-O2")]
)
def test_an_uncaught_exception_is_named_however_it_came(tmp_path, compiler, flags):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    arguments = ["-g", flags, "-DOMPI_SKIP_MPICXX", *WITH_LIBRARY]
    program = compile_program(CASES / "throws.cpp", tmp_path / "app", *arguments, compiler=compiler)
    for way in ("thrown", "rethrown", "forbidden"):
        result = report_json(fail(program, way))
        (finding,) = result["findings"]
        assert finding["message"].endswith("an uncaught C++ exception") and result["notes"] == []
        assert all(frame["file"].endswith("throws.cpp") for frame in finding["frames"])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_fortified_call_is_on_the_users_line(tmp_path, compiler):
    logs = fail(build_in(tmp_path, compiler, "-O2 -D_FORTIFY_SOURCE=2"), "fortified")
    assert_frames(logs, [("copy", "frames.c", "copy"), ("main", "frames.c", "main: fortified")])


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_cxx_names_are_demangled_and_the_users_hooks_are_the_users(tmp_path, compiler, level):
    logs = fail(build_in(tmp_path, compiler, level, cxx=True), "names")
    frames = report_json(logs)["findings"][0]["frames"]
    hooks = [place("hooks.hpp", marker) for marker in ("serialize", "hash")]
    callers = [place("names.cpp", marker) for marker in ("lambda", "relax", "main")]
    assert [place_of(frame) for frame in frames] == hooks + callers
    names = [frame["function"] for frame in frames]
    assert names[:2] == ["boost::serialization::serialize", "std::hash<cell_key>::operator()"]
    assert names[3:] == ["physics::grid<int>::relax", "main"]
    assert names[2].startswith("physics::grid<int>::relax") and names[2].endswith("operator()")
    assert "in std::function::operator() [runtime]" in report(logs).stdout


@pytest.mark.skipif(not HAS_BOOST, reason="this build has no Boost.MPI")
def test_boosts_frames_are_folded_until_they_are_asked_for(tmp_path):
    flags = ["-g", *WITH_LIBRARY, "-lboost_mpi", "-lboost_serialization"]
    logs = fail(compile_program(CASES / "boost_send.cpp", tmp_path / "app", *flags), "send")
    assert_frames(logs, [("main", "boost_send.cpp", "sends")])
    assert "        in boost::mpi::communicator::send [Boost]\n    #0  main" in report(logs).stdout
    frames = report_json("--all-frames", logs)["findings"][0]["frames"]
    assert {"Boost", "MPI", "user", "runtime"} <= {frame["origin"] for frame in frames}
