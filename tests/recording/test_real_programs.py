"""Recorded runs of Debian's benchmarks, built by others and stripped, match with no finding."""

import shutil

import pytest
from harness import IS_OPEN_MPI, MPISLICE, mpirun
from hpcc import write_hpcc_input


@pytest.mark.parametrize("command", [["hpcc"], ["NPopenmpi", "-z", "-n", 5, "-u", 65536]])
def test_a_recorded_benchmark_is_covered_in_full_and_gets_no_finding(command, tmp_path):
    if not shutil.which(command[0]) or not IS_OPEN_MPI or shutil.which("prterun"):
        pytest.skip(f"needs Debian's {command[0]} and its Open MPI")
    if command == ["hpcc"]:
        write_hpcc_input(tmp_path, 200)
    job = mpirun(2, [MPISLICE, "run", "--record", *command], tmp_path / "logs", cwd=tmp_path)
    told = job.report()
    assert (job.status, told["findings"], told["notes"], told["problems"]) == (0, [], [], [])
    assert min(file.stat().st_size for file in job.logs.glob("*/*.rec")) > 5000
