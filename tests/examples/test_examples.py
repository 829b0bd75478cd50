"""Each example checks its own result against a serial one."""

import pytest
from harness import BUILD, HAS_BOOST, MPISLICE, NO_GRACE, SOURCE, line_of, mpirun

EXAMPLES = BUILD / "examples/bin"
needs_boost = pytest.mark.skipif(not HAS_BOOST, reason="built without Boost.MPI")
MATMULS = ["matmul", pytest.param("matmul_boost", marks=needs_boost)]


def assert_right(job):
    assert job.status == 0, job.stderr
    assert "equals the serial one" in job.stdout
    assert not any(job.logs.iterdir())


@pytest.mark.parametrize("program", MATMULS)
@pytest.mark.parametrize("ranks, sizes", [(1, []), (3, [200, 70, 9]), (4, [2, 3, 5])])
def test_matmul_is_right_with_uneven_and_empty_shares(program, ranks, sizes, tmp_path):
    assert_right(mpirun(ranks, [EXAMPLES / program, *sizes], tmp_path))


@needs_boost
def test_c_and_boost_ranks_of_matmul_work_together(tmp_path):
    command = [EXAMPLES / "matmul_boost", ":", "-n", 2, EXAMPLES / "matmul"]
    assert_right(mpirun(1, command, tmp_path))


@pytest.mark.parametrize("program", MATMULS)
def test_matmul_is_refused_rows_past_the_end(program, tmp_path):
    (source,) = (SOURCE / "examples/matmul").glob(f"{program}.*")
    line = line_of(source, "isend(")
    job = mpirun(2, [EXAMPLES / program, "--overrun"], tmp_path, env=NO_GRACE)
    assert job.status != 0
    assert f"{source.name}:{line}:" in job.stderr
    assert "rows [50, 110)" in job.stderr and "10 rows past" in job.stderr
    if MPISLICE.exists():
        cause = job.findings()[0]
        assert (cause["kind"], cause["sites"][0]["line"]) == ("extent", line)


def test_a_bad_size_gets_the_usage(tmp_path):
    job = mpirun(1, [EXAMPLES / "matmul", 10, "-3", 4], tmp_path, env=NO_GRACE)
    assert job.status == 2
    assert "usage: matmul" in job.stderr


@pytest.mark.parametrize(
    "program, ranks, arguments",
    [
        ("heat", 4, [5, 5, 3]),
        ("heat", 6, [25, 31, 4]),
        ("spmv", 3, []),
        ("spmv", 5, [3]),
        ("intercomm", 5, []),
        ("changing_runs", 4, [7]),
    ],
)
def test_a_collective_example_is_right(program, ranks, arguments, tmp_path):
    assert_right(mpirun(ranks, [EXAMPLES / program, *arguments], tmp_path))
