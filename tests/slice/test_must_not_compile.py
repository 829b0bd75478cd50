"""Each misuse that must not compile, beside a twin that must, with gcc and clang."""

import re

import pytest
from harness import CONFIG, SOURCE, checked, try_compile

PROGRAM = """
#include <mpislice/mpislice.h>
struct body {{ int id; double mass; }};
size_t count(int n, double *p, double (*rows)[8], double **pp, void *raw, double parameter[4][8])
{{
    double a[4][8] = {{{{0}}}}, four[2][2][2][2], five[2][2][2][2][2], *pointers[3] = {{p, p, p}};
    struct body b = {{0, 0}};
    (void)n, (void)p, (void)rows, (void)pp, (void)raw, (void)parameter;
    (void)a, (void)four, (void)five, (void)pointers, (void)b;
    return {};
}}
"""

TWINS = [
    ("MPS_ARRAY(p)", "MPS_ARRAY(a)", "use MPS_PTR"),
    ("MPS_ARRAY(parameter)", "MPS_PTR(parameter, 4)", "use MPS_PTR"),
    ("MPS_ARRAY(five)", "MPS_ARRAY(four)", "4 dimensions"),
    ("MPS_ARRAY(pointers)", "MPS_ROW_PTRS(pointers, 3, n)", "pointers cannot be elements"),
    ("MPS_PTR(pp, n, n)", "MPS_ROW_PTRS(pp, n, n)", "pointers cannot be elements"),
    ("MPS_PTR(rows, 1, 1, 1, n)", "MPS_PTR(rows, 1, 1, n)", "4 dimensions"),
    ("MPS_PTR(p)", "MPS_PTR((volatile double *)p, n)", "needs an extent"),
    ("MPS_PTR(raw, n)", "MPS_PTR((char *)raw, n)", "void"),
    ("MPS_ROW_PTRS(a, 4, 8)", "MPS_ROW_PTRS(pp, 4, 8)", "needs a table of pointers"),
    ("MPS_VALUE(p)", "MPS_VALUE(*p)", "pointers cannot be elements"),
    ("MPS_VALUE(a)", "MPS_VALUE(b)", "MPS_VALUE"),
]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]


def compile_slices(folder, compiler, slices, *flags):
    source = folder / "slices.c"
    source.write_text(PROGRAM.format(" + ".join(f"mps_count({s})" for s in slices)))
    flags = ("-c", "-std=c11", f"-I{SOURCE}/include", *flags)
    return try_compile(source, folder / "slices.o", *flags, compiler=compiler)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("misuse, complaint", [(bad, words) for bad, _, words in TWINS])
def test_misuse_does_not_compile(misuse, complaint, compiler, tmp_path):
    result = compile_slices(tmp_path, compiler, [misuse])
    assert result.returncode != 0
    assert any(complaint in line for line in result.stderr.splitlines() if "error" in line)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_every_twin_compiles_without_a_warning(level, compiler, tmp_path):
    twins = [twin for _, twin, _ in TWINS] + ["MPS_NONE"]
    result = compile_slices(tmp_path, compiler, twins, level, *STRICT)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_c_header_suits_old_and_strict_cxx(compiler, tmp_path):
    twins = [twin for _, twin, _ in TWINS if "*)" not in twin]
    text = PROGRAM.format(" + ".join(f"mps_count({s})" for s in twins))
    source = tmp_path / "slices.cpp"
    wrapped = '#include <mpi.h>\nextern "C" {\n#include <mpislice/mpislice.h>\n}\n'
    source.write_text(wrapped + text + "mps_request none = MPS_REQUEST_NULL;")
    folders = re.findall(r"-I(\S+)", checked([CONFIG["mpicc"], "-show"]))
    flags = [f"-I{SOURCE}/include", *(f"-isystem{folder}" for folder in folders)]
    checked([compiler, "-fsyntax-only", "-std=c++11", "-Wold-style-cast", *STRICT, *flags, source])


def test_a_pointer_that_is_no_variable_is_no_array_in_cxx(tmp_path):
    source = tmp_path / "slices.cpp"
    source.write_text(PROGRAM.format("mps_count(MPS_ARRAY(p + 1))"))
    result = try_compile(source, tmp_path / "app.o", "-c", f"-I{SOURCE}/include", compiler="g++")
    assert result.returncode != 0 and "use MPS_PTR" in result.stderr
