"""Builds and runs the project in consumer/, from outside the checkout."""

import shutil
from pathlib import Path

from harness import CONFIG, Argument, checked, mpirun

SAME_MPI = [
    f"-DMPI_C_COMPILER={CONFIG['mpicc']}",
    f"-DMPI_CXX_COMPILER={CONFIG['mpicxx']}",
    f"-DBoost_DIR={CONFIG['boost_dir']}",
]


def copy_consumer(folder: Path) -> Path:
    return Path(shutil.copytree(Path(__file__).with_name("consumer"), folder / "consumer"))


def configure_consumer(folder: Path, languages: str, *options: Argument) -> Path:
    build = folder / "build"
    source = copy_consumer(folder)
    checked(["cmake", "-GNinja", "-S", source, "-B", build, f"-DLANGUAGES={languages}", *options])
    return build


def assert_runs(program: Path) -> None:
    job = mpirun(2, ["env", "-u", "LD_LIBRARY_PATH", program], program.parent / "logs")
    assert (job.status, job.stdout.count("sums 4 8")) == (0, 2), job.stderr
