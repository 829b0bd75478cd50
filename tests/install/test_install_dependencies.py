"""scripts/install-dependencies, on a stand-in for apt and a private set of alternatives."""

import shutil

import pytest
from harness import SOURCE, checked, run

SCRIPT = SOURCE / "scripts/install-dependencies"
ALTERNATIVES = shutil.which("update-alternatives")
PRIORITIES = {"openmpi": 50, "mpich": 40}  # Debian's


def add_command(folder, name, body):
    (folder / name).write_text(f"#!/bin/sh\n{body}\n")
    (folder / name).chmod(0o755)


@pytest.mark.skipif(not ALTERNATIVES, reason="needs Debian's update-alternatives")
@pytest.mark.parametrize("present, added", [("openmpi", "mpich"), ("mpich", "openmpi")])
def test_a_second_mpi_does_not_take_over_mpirun(present, added, tmp_path):
    for folder in ("links", "state"):
        (tmp_path / folder).mkdir()
    private = f"--altdir {tmp_path}/links --admindir {tmp_path}/state --log {tmp_path}/log"
    add_command(tmp_path, "update-alternatives", f'exec {ALTERNATIVES} {private} "$@"')

    def registration(mpi):
        add_command(tmp_path, f"mpirun.{mpi}", f"echo {mpi}")
        link = f"{tmp_path}/mpirun"
        return f"update-alternatives --install {link} mpirun {link}.{mpi} {PRIORITIES[mpi]}"

    add_command(tmp_path, "sudo", '[ "$1" = -v ] || exec "$@"')
    add_command(tmp_path, "dpkg-query", f'case "$*" in *{added}*) ;; *) echo installed ;; esac')
    add_command(tmp_path, "apt-get", f'[ "$1" = update ] || {registration(added)}')
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    checked(["sh", "-c", registration(present)], env=env)

    assert added in checked([SCRIPT, "test"], env=env)
    assert f"mpirun.{added}" in checked(["update-alternatives", "--list", "mpirun"], env=env)
    assert checked([tmp_path / "mpirun"]) == f"{present}\n"


def test_on_another_system_it_names_what_is_missing(tmp_path):
    for name in ("timeout", "bash"):
        (tmp_path / name).symlink_to(shutil.which(name))
    result = run([SCRIPT], env={"PATH": str(tmp_path)})
    assert result.returncode == 1
    assert "libunwind" in result.stderr and "Not found: mpicc" in result.stderr
