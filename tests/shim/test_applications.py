"""Programs that work give the same results under `mpislice run`, and no error."""

import shutil

import pytest
from harness import BUILD, IS_OPEN_MPI, MPISLICE, mpirun
from hpcc import write_hpcc_input

EXAMPLES = BUILD / "examples/bin"


def needs(program):
    is_usable = shutil.which(program) and IS_OPEN_MPI and not shutil.which("prterun")
    return pytest.mark.skipif(not is_usable, reason=f"needs Debian's {program} and its Open MPI")


@needs("hpcc")
def test_hpcc_passes_its_own_checks_with_no_finding(tmp_path):
    write_hpcc_input(tmp_path, 200)
    job = mpirun(2, [MPISLICE, "run", "hpcc"], tmp_path / "logs", cwd=tmp_path)
    assert (job.status, job.findings()) == (0, [])
    assert "Success=1" in (tmp_path / "hpccoutf.txt").read_text()


@needs("NPopenmpi")
@pytest.mark.parametrize("options, findings", [([], set()), (["-a"], {("overlap", "warning")})])
def test_netpipe_keeps_its_data_intact_with_no_error(tmp_path, options, findings):
    command = [MPISLICE, "run", "NPopenmpi", "-i", "-n", 5, "-u", 65536, *options]
    job = mpirun(2, command, tmp_path / "logs", cwd=tmp_path)
    assert job.status == 0 and "Integrity check passed" in job.stderr
    assert {(found["kind"], found["severity"]) for found in job.findings()} == findings


@pytest.mark.parametrize(
    "name", ["matmul", "matmul_boost", "heat", "spmv", "changing_runs", "intercomm"]
)
def test_an_example_is_right_with_no_finding(tmp_path, name):
    if not (EXAMPLES / name).exists():
        pytest.skip("not built")
    job = mpirun(4, [MPISLICE, "run", EXAMPLES / name], tmp_path)
    assert (job.status, job.findings()) == (0, []), job.stderr
    assert "equals the serial one" in job.stdout
