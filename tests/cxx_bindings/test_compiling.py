"""Misuses of the bindings do not compile, and their twins compile without a warning."""

import re
from pathlib import Path

import pytest
from harness import CONFIG, SOURCE, try_compile

TWINS = Path(__file__).with_name("misuses_that_must_not_compile.cpp")
FLAGS = [f"-I{SOURCE}/include", f"-I{SOURCE}/cxx_bindings/include", "-std=c++17"]
FLAGS += ["-isystem", str(Path(CONFIG["boost_dir"]).parents[2] / "include")]  # not its warnings


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_twins_compile_without_a_warning(compiler, tmp_path):
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", "-DOMPI_SKIP_MPICXX="]
    result = try_compile(
        TWINS, tmp_path / "twins.o", "-c", "-O2", *FLAGS, *warnings, compiler=compiler
    )
    assert result.returncode == 0, result.stderr


RUNS_OF_A_VIEW = """#include <mpislice/boost.hpp>
#include <ranges>
void send_even_rows(boost::mpi::communicator &world, std::vector<double> &v) {
    const auto even = [](int i) { return std::pair(2 * i, 2 * i + 1); };
    const auto ranges = std::views::iota(0, 20) | std::views::transform(even);
    mpislice::send(world, 1, 0, mpislice::runs(v, ranges));
}
"""


def test_runs_of_a_view_compile_without_a_warning(tmp_path):
    """On their own: among other code, g++ optimises them differently."""
    source = tmp_path / "view.cpp"
    source.write_text(RUNS_OF_A_VIEW)
    flags = ["-c", "-O2", *FLAGS, "-std=c++20", "-Werror"]
    result = try_compile(source, tmp_path / "view.o", *flags, compiler="g++")
    assert result.returncode == 0, result.stderr


def errors_by_line(output):
    """g++ names the line that required a template, and then the errors inside it."""
    errors, current = {}, None
    for text in output.splitlines():
        place = re.search(rf"{TWINS.name}:(\d+):\d+: +(required from|error)", text)
        current = int(place[1]) if place else current
        if "error:" in text:
            errors[current] = errors.get(current, "") + text
    return errors


def test_each_misuse_fails_for_its_own_reason(tmp_path):
    flags = ["-fsyntax-only", "-DMISUSE", "-ftrack-macro-expansion=0", *FLAGS]
    flags.append("-ftemplate-backtrace-limit=0")
    errors = errors_by_line(try_compile(TWINS, tmp_path / "none", *flags, compiler="g++").stderr)
    reasons = {
        number: text.split('"')[-2]
        for number, text in enumerate(TWINS.read_text().splitlines(), 1)
        if text.startswith("    TWINS(")
    }
    assert len(reasons) > 20
    assert {n: reason for n, reason in reasons.items() if reason not in errors.get(n, "")} == {}
