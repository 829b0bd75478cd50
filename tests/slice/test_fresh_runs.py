"""A list's fingerprint is left out only where the compiler knows that the list cannot change."""

from pathlib import Path

import pytest
from harness import CONFIG, SOURCE, checked, compile_program, mpirun

INCLUDE = f"-I{SOURCE}/include"
IN_THE_CALL = """
#include <mpislice/mpislice.h>
void exchange(double *a, double *b, int rows, const mps_range *runs, size_t n, mps_request *r)
{
    mps_irecv(mps_cols(mps_runs(MPS_PTR(a, rows, 4), runs, n), 1, 2), 1, 0, MPI_COMM_WORLD, r);
    mps_send(mps_runs(MPS_PTR(b, rows), runs, n), 1, 0, MPI_COMM_WORLD);
    mps_sendrecv(mps_runs(MPS_PTR(a, rows), runs, n), 1, 0, mps_runs(MPS_PTR(b, rows), runs + n, n),
                 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-O3", "-Os"])
def test_a_change_is_refused_however_the_program_is_optimised(level, compiler, tmp_path):
    library = [f"-L{CONFIG['libdir']}", f"-Wl,-rpath,{CONFIG['libdir']}", "-lmpislice"]
    source = Path(__file__).with_name("stale_runs.c")
    program = compile_program(
        source, tmp_path / "stale", level, INCLUDE, *library, compiler=compiler
    )
    job = mpirun(1, [program], tmp_path / "logs", timeout=30)
    assert (job.status, job.stdout) == (0, "")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_list_that_is_selected_in_the_call_is_not_read_for_a_fingerprint(compiler, tmp_path):
    source = tmp_path / "exchange.c"
    source.write_text(IN_THE_CALL)
    built = compile_program(source, tmp_path / "a.o", "-c", "-O2", INCLUDE, compiler=compiler)
    private = {name for name in checked(["nm", "-uj", built]).split() if name.endswith("_")}
    assert private - {"_GLOBAL_OFFSET_TABLE_"} == {"mps_guess_fingerprint_"}
