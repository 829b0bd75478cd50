"""Debian's HPC Challenge benchmark, as a real program to check."""

from pathlib import Path

EXAMPLE_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")


def write_hpcc_input(folder: Path, order: int) -> None:
    """The input that hpcc reads from its working folder, for two ranks."""
    lines = EXAMPLE_INPUT.read_text().splitlines()
    lines[5], lines[10], lines[11] = f"{order} Ns", "1 Ps", "2 Qs"
    (folder / "hpccinf.txt").write_text("\n".join(lines) + "\n")
