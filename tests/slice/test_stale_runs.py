"""No optimiser may hide that a list of runs has changed, or is gone, by the time of its call."""

from pathlib import Path

import pytest
from harness import WITH_LIBRARY, compile_program, mpirun


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-O3", "-Os"])
def test_a_change_is_refused_however_the_program_is_optimised(level, compiler, tmp_path):
    source = Path(__file__).with_name("stale_runs.c")
    program = compile_program(source, tmp_path / "stale", level, *WITH_LIBRARY, compiler=compiler)
    job = mpirun(1, [program], tmp_path / "logs", timeout=30)
    assert (job.status, job.stdout) == (0, "")
