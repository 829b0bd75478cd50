"""Jobs over TCP between two network namespaces, each with its own log folder and clock."""

import json

import pytest
from harness import BUILD, IS_OPEN_MPI, LAUNCHER_VERSION, MPISLICE, SOURCE, line_of, mpirun, run
from namespaces import run_on_two_hosts

EXAMPLES = BUILD / "examples/bin"
TOO_LARGE_TO_BUFFER = [400, 200, 200]  # so that no rank can finish without the root

pytestmark = pytest.mark.skipif(not IS_OPEN_MPI, reason="written for Open MPI's launcher")


def ranks_with_logs(folder):
    return sorted(path.stem for path in folder.glob("*/rank-*.jsonl"))


def test_slices_cross_hosts_and_leave_no_log(tmp_path):
    job = run_on_two_hosts([EXAMPLES / "heat", 300, 400, 3], tmp_path)
    assert job.status == 0 and "equals the serial one" in job.stdout, job.stderr
    assert not job.logs.exists()


def test_an_abort_gives_one_whole_report_though_the_clocks_differ(tmp_path):
    job = run_on_two_hosts([EXAMPLES / "matmul", "--overrun", *TOO_LARGE_TO_BUFFER], tmp_path)
    assert job.status != 0
    report = job.report()
    cause = report["findings"][0]
    assert cause["kind"] == "extent"
    assert cause["sites"][0]["line"] == line_of(SOURCE / "examples/matmul/matmul.c", "isend(")
    if ") 4." not in LAUNCHER_VERSION:
        pytest.skip("Open MPI 5 ends a rank whose TCP peer has gone, before it can log a stack")

    assert ranks_with_logs(tmp_path / "near") == ["rank-0", "rank-1"], job.stderr
    assert ranks_with_logs(tmp_path / "far") == ["rank-2", "rank-3"], job.stderr
    near, far = (
        json.loads(next(job.logs.glob(f"*/rank-{rank}.jsonl")).read_text().splitlines()[0])
        for rank in (0, 2)
    )
    assert (near["host"], far["host"]) == ("near", "far")
    assert near["time_us"] - far["time_us"] > 23 * 3600 * 10**6
    assert {1, 2, 3} <= {rank for stack in report["stacks"] for rank in stack["ranks"]}


def test_a_recording_from_two_hosts_is_whole(tmp_path):
    record = [MPISLICE, "run", "--record", EXAMPLES / "matmul"]
    spread = run_on_two_hosts(record, tmp_path / "spread")
    assert spread.status == 0 and spread.findings() == [], spread.stderr
    local = mpirun(4, record, tmp_path / "local")
    assert run([MPISLICE, "diff", spread.logs, local.logs]).returncode == 0
    assert run([MPISLICE, "diff", tmp_path / "spread/near", local.logs]).returncode != 0
