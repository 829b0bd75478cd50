"""A fence stops only the kernel's copy, so every other transport must get another guard."""

import shlex
from pathlib import Path

import pytest
from harness import CONFIG, IS_OPEN_MPI, LAUNCHER_VERSION, PROGRAMS, mpirun
from namespaces import run_isolated, run_on_two_hosts

SUITE = PROGRAMS / "test_fence"
FENCED = "datatypes made: 0\n"
MANY_FENCED = "datatypes made for many columns: 0\n"
RUNS_FENCED = "datatypes made for runs: 0\n"
ROW_FENCED = "datatypes made for a row: 0"
BLOCK_PACKED = "datatypes made for a wide block: 0\n"
SMALL_FENCED = "a small receive has a gap: 0\n"
CHANGING_FENCED = "changing receives with a fence: {}\n"
PTRACE_SCOPE = Path("/proc/sys/kernel/yama/ptrace_scope")

pytestmark = pytest.mark.skipif(
    not IS_OPEN_MPI or ") 4.1." not in LAUNCHER_VERSION,
    reason="only Open MPI 4.1 gets a fence",
)


@pytest.mark.parametrize(
    "tuning, name, value",
    [
        ("zen3", "single_copy_mechanism", "cma"),
        ("zen3", "single_copy_mechanism", "emulated"),
        ("zen4", "single_copy_mechanism", "cma"),
        ("zen4", "single_copy_mechanism", "emulated"),
        ("zen4", "single_copy_mechanism", "none"),
        ("zen4", "flags", "send,put,inplace"),
        ("zen4", "get_limit", "1572864"),
    ],
)
def test_only_one_whole_copy_by_the_kernel_is_fenced(tuning, name, value, tmp_path):
    if value == "cma" and PTRACE_SCOPE.exists() and int(PTRACE_SCOPE.read_text()) > 1:
        pytest.skip("ranks may not read each other's memory here")
    env = {f"OMPI_MCA_btl_vader_{name}": value, "MPISLICE_TUNING": tuning}
    job = mpirun(2, [SUITE], tmp_path, env=env, timeout=30)
    assert job.status == 0, job.stderr
    assert (FENCED in job.stdout) == (value == "cma")
    assert (MANY_FENCED in job.stdout) == (value == "cma")
    assert (RUNS_FENCED in job.stdout) == (value == "cma")
    assert (ROW_FENCED in job.stdout) == (value == "cma" and tuning == "zen4")
    assert (BLOCK_PACKED in job.stdout) == (value == "cma" and tuning == "zen4")
    assert (SMALL_FENCED in job.stdout) == (value == "cma")
    assert CHANGING_FENCED.format(64 if value == "cma" else 0) in job.stdout


@pytest.mark.parametrize(
    "transports, arguments", [("self,tcp", []), ("self,vader,tcp", ["spawn"])], ids=["tcp", "spawn"]
)
def test_tcp_within_a_host_is_guarded(transports, arguments, tmp_path):
    job = shlex.join(map(str, [CONFIG["mpiexec"], "-n", 2, SUITE, *arguments]))
    env = {
        "OMPI_MCA_btl": transports,
        "OMPI_MCA_btl_tcp_if_include": "lo",
        "MPISLICE_LOG_DIR": str(tmp_path),
    }
    result = run_isolated(["sh", "-c", f"ip link set lo up && exec {job}"], env)
    assert result.returncode == 0, result.stderr
    assert ("another_job" in result.stdout) == bool(arguments)


def test_a_job_on_two_hosts_is_not_fenced(tmp_path):
    job = run_on_two_hosts(["env", "OMPI_MCA_btl=self,vader,tcp", SUITE], tmp_path)
    assert job.status == 0, job.stderr
    assert FENCED not in job.stdout
    assert SMALL_FENCED not in job.stdout
    assert CHANGING_FENCED.format(0) in job.stdout
