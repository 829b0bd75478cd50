"""The code in the docs compiles, and their links lead somewhere."""

import re

import pytest
from harness import HAS_BOOST, SOURCE, try_compile

PAGES = sorted([*SOURCE.glob("*.md"), *SOURCE.glob("docs/*.md")])
PRELUDES = {
    "c": ["mpislice/mpislice.h", "math.h", "stdio.h", "stdlib.h", "string.h"],
    "cpp": ["mpislice/boost.hpp", "array", "iostream", "numeric", "string", "vector"],
}
CXX_NAMES = "namespace ms = mpislice; namespace mpi = boost::mpi; extern mpi::communicator world;"
FLAGS = ["-fsyntax-only", "-Wall", "-Werror", "-Wno-unused", "-DOMPI_SKIP_MPICXX="]
FLAGS += [f"-I{SOURCE}/include", f"-I{SOURCE}/cxx_bindings/include"]


def blocks(language):
    """Each block of code, marked so that an error names its page and line."""
    for page in PAGES:
        text = page.read_text()
        for block in re.finditer(rf"^ *```{language}\n(.*?)^ *```$", text, re.M | re.S):
            line = text.count("\n", 0, block.start(1)) + 1
            yield f'#line {line} "{page}"\n{block[1]}'


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_the_code_compiles(language, tmp_path):
    """A block with an #include stands alone. The others are the bodies of functions."""
    if language == "cpp" and not HAS_BOOST:
        pytest.skip("built without Boost.MPI")
    found = list(blocks(language))
    assert found
    bodies = [f"#include <{header}>" for header in PRELUDES[language]]
    bodies += [CXX_NAMES] if language == "cpp" else []
    bodies += [
        f"void block_{index}(void) {{\n{code}}}"
        for index, code in enumerate(found)
        if "#include" not in code
    ]
    source = tmp_path / f"code.{language}"
    for unit in ["\n".join(bodies), *(code for code in found if "#include" in code)]:
        source.write_text(unit)
        result = try_compile(source, tmp_path / "none", *FLAGS)
        assert result.returncode == 0, result.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (SOURCE / "README.md").read_text()
    pages = [f"docs/{page.name}" for page in SOURCE.glob("docs/*.md")]
    assert [page for page in pages if f"({page})" not in readme] == []
