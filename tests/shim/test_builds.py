"""The scenarios, as other compilers, flags and languages build them."""

import shutil
from pathlib import Path

import harness
import pytest
import scenarios

ALL_C = [*scenarios.FAULTY_C, "correct.c"]


@pytest.mark.parametrize(
    "compiler, names, flags",
    [
        ("gcc", ALL_C, ["-O3", "-gdwarf-4", "-no-pie"]),
        ("clang", ["correct.c"], ["-O2", "-gdwarf-4", "-mstackrealign"]),
        ("clang", ["correct.c"], ["-O2", "-g"]),
        ("g++", ["containers.cpp", "nodes.cpp"], ["-O0", "-g", "-std=c++17"]),
        ("clang++", ["containers.cpp", "nodes.cpp"], ["-O0", "-g", "-std=c++17"]),
    ],
)
def test_marked_lines_are_blamed_and_no_others(tmp_path, compiler, names, flags):
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    job = scenarios.run(scenarios.build(tmp_path, names, flags, compiler), "--keep-going")
    problems = scenarios.complaints(job, names, "-O0" not in flags)
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_an_optimised_local_is_blamed_only_by_a_call_that_names_it(tmp_path, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    names = ["temporaries.cpp"]
    source = shutil.copy(scenarios.FOLDER / names[0], tmp_path)  # its own folder is mapped to "."
    flags = ["-O2", "-g", "-std=c++17", f"-I{scenarios.FOLDER}"]
    program = scenarios.build(tmp_path, [source], flags, compiler)
    problems = scenarios.complaints(scenarios.run(program, "--keep-going"), names, True)
    assert not problems, "\n".join(problems)


def test_without_debug_information_heap_and_globals_are_still_checked(tmp_path):
    program = scenarios.build(tmp_path, ["extent.c", "correct.c"], ["-O0"])
    findings = scenarios.run(program, "--keep-going").findings()
    messages = [finding["message"] for finding in findings]
    assert any("of a heap block of 17 bytes allocated in every_allocator" in m for m in messages)
    assert any("of totals, a static variable of 40 bytes" in m for m in messages)
    assert all("-g would show more" in m for m in messages)
    assert {finding["kind"] for finding in findings} == {"extent"}


@pytest.mark.skipif(not shutil.which("gfortran"), reason="no gfortran")
def test_what_fortran_does_out_of_sight_is_no_fault(tmp_path):
    cases = Path(__file__).resolve().parent / "cases"
    fortran = harness.CONFIG["mpicc"].replace("mpicc", "mpifort")
    main = harness.compile_program(cases / "mixed.c", tmp_path / "main.o", "-g", "-c")
    harness.checked([fortran, "-g", cases / "mixed.f90", main, "-o", "mixed"], cwd=tmp_path)
    job = scenarios.run(tmp_path / "mixed")
    assert (job.status, job.findings()) == (0, [])
