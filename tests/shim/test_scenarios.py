"""Every kind of fault is blamed on its line, and correct code that resembles one is not."""

import pytest

import scenarios

ALL_C = [*scenarios.FAULTY_C, "correct.c"]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_marked_lines_are_blamed_and_no_others(tmp_path, level):
    job = scenarios.run(scenarios.build(tmp_path, ALL_C, ["-g", level]), "--keep-going")
    problems = scenarios.complaints(job, ALL_C, level != "-O0")
    assert not problems, "\n".join(problems)
