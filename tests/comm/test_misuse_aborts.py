"""Each misuse as a job of its own, under the default policy."""

from pathlib import Path

import pytest
from harness import NO_GRACE, PROGRAMS, line_of, mpirun
from misuse_messages import EXPECTED


@pytest.mark.parametrize("name", EXPECTED)
def test_misuse_aborts_before_the_peer_receives_anything(name, tmp_path):
    job = mpirun(2, [PROGRAMS / "misuse", name], tmp_path, env=NO_GRACE)
    line = line_of(Path(__file__).parent / "misuses.def", f"({name},")
    (finding,) = job.findings()
    assert job.status != 0
    assert job.stdout == ""
    assert f"misuses.def:{line}: mps_" in job.stderr
    assert EXPECTED[name][2] in job.stderr
    assert EXPECTED[name][2] in finding["message"]
