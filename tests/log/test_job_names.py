"""A process finds its job, run and rank in its launcher's environment alone."""

import pytest
from harness import mpirun
from logged import FAILURES, alone, records

SLURM = {"SLURM_JOB_ID": "77", "SLURM_PROCID": "5", "SLURM_NTASKS": "16"}
STEP = {**SLURM, "SLURM_STEP_ID": "2", "SLURM_STEP_NUM_TASKS": "8"}
INTERACTIVE = {**STEP, "SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "1"}
OPEN_MPI = {"OMPI_COMM_WORLD_RANK": "3", "OMPI_COMM_WORLD_SIZE": "4"}
KEY = "OMPI_MCA_orte_precondition_transports"
OPEN_MPI_4 = {**OPEN_MPI, "PMIX_NAMESPACE": "12345", KEY: "0123456789abcdef-0123456789abcdef"}


@pytest.mark.parametrize(
    "env, path, size",
    [
        (OPEN_MPI_4, "openmpi-12345-01234567/rank-3.jsonl", 4),
        ({**OPEN_MPI, "PMIX_NAMESPACE": "prterun-a-9@1"}, "openmpi-prterun-a-9@1/rank-3.jsonl", 4),
        ({**STEP, **OPEN_MPI_4}, "openmpi-12345-01234567/rank-3.jsonl", 4),
        (STEP, "slurm-77.2/rank-5.jsonl", 8),
        ({"PMIX_NAMESPACE": "ns", "PMIX_RANK": "6"}, "pmix-ns/rank-6.jsonl", 0),
        ({"PMI_RANK": "2", "PMI_SIZE": "3"}, "parent-*/rank-2.jsonl", 3),
        (SLURM, "process-*/rank-0.jsonl", 1),
        ({}, "process-*/rank-0.jsonl", 1),
        ({**STEP, "MPISLICE_JOB": "été 1"}, "été 1/rank-5.jsonl", 8),
        ({"MPISLICE_JOB": "../up"}, "_._up/rank-0.jsonl", 1),
    ],
)
def test_the_log_is_named_after_the_job_and_the_rank(tmp_path, env, path, size):
    logs = tmp_path / "new/folders"
    alone([FAILURES, "fail_once", "x"], logs, env)
    assert len(list(logs.glob(path))) == 1
    assert [record["size"] for record in records(logs)] == [size]


@pytest.mark.parametrize(
    "first, second",
    [
        ({}, {}),
        (OPEN_MPI_4, {**OPEN_MPI_4, KEY: "01234567ffffffff-0123456789abcdef"}),
        (INTERACTIVE, INTERACTIVE),
        (STEP, {**STEP, "SLURM_RESTART_COUNT": "1"}),
    ],
)
def test_a_rerun_in_the_same_folder_is_reported_alone(tmp_path, first, second):
    alone([FAILURES, "fail_once", "old"], tmp_path, {**first, "MPISLICE_JOB": "same"})
    job = alone([FAILURES, "fail_once", "new"], tmp_path, {**second, "MPISLICE_JOB": "same"})
    assert [finding["message"] for finding in job.findings()] == ["new"]
    assert "1 earlier run" in job.report()["notes"][0]


def test_ranks_started_through_a_script_share_a_job(tmp_path):
    job = mpirun(2, ["sh", "-c", f"'{FAILURES}' fail_once x; true"], tmp_path)
    assert len(list(tmp_path.iterdir())) == 1
    assert sorted(site["rank"] for site in job.findings()[0]["sites"]) == [0, 1]
