"""Follows docs/porting.md with an installed mpislice: makes each edit and runs each command."""

import os
import re
import shutil

import pytest
from harness import BUILD, CONFIG, HAS_BOOST, NO_GRACE, SOURCE, checked, run

GUIDE = (SOURCE / "docs/porting.md").read_text()


def edit(folder, hunk):
    (source,) = folder.glob("product.c*")
    lines = hunk.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
    text = source.read_text()
    assert text.count(old) == 1, hunk
    source.write_text(text.replace(old, new))


def commands(block):
    """Each command, with the lines that it must print."""
    for command, output in re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", block, re.M):
        yield command.replace("\n> ", "\n").strip(), output.splitlines()


def tools(folder):
    """The environment of a user who has installed this build, and has its MPI first on the PATH."""
    checked(["cmake", "--install", BUILD, "--prefix", folder])
    for name, key in [("mpicc", "mpicc"), ("mpicxx", "mpicxx"), ("mpirun", "mpiexec")]:
        (folder / "bin" / name).write_text(f'#!/bin/sh\nexec "{CONFIG[key]}" "$@"\n')
        (folder / "bin" / name).chmod(0o755)
    (description,) = folder.rglob("mpislice.pc")
    return {
        "PATH": f"{folder}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(description.parent),
        "MPISLICE_LOG_DIR": "",
        **NO_GRACE,
    }


@pytest.mark.skipif(not HAS_BOOST, reason="built without Boost.MPI")
def test_each_step_of_the_guide_does_what_it_says(tmp_path):
    env = tools(tmp_path / "prefix")
    shutil.copy(SOURCE / "examples/porting/product.c", tmp_path)
    functions, proofs = "", 0
    for kind, block in re.findall(r"^```(diff|console)\n(.*?)^```$", GUIDE, re.M | re.S):
        if kind == "diff":
            edit(tmp_path, block)
            continue
        for command, expected in commands(block):
            if re.match(r"\w+\(\)", command):
                functions += command + "\n"
                continue
            result = run(["bash", "-c", functions + command], env=env, cwd=tmp_path)
            context = f"{command}\n{result.stdout}{result.stderr}"
            assert result.returncode == (1 if command.endswith("# fails") else 0), context
            printed = result.stdout.splitlines()
            assert [line for line in expected if line not in printed] == [], context
            proofs += command.startswith("prove")
    assert proofs >= 7
    assert not re.search(r"mps_|MPI_(?!Abort)", (tmp_path / "product.cpp").read_text())
