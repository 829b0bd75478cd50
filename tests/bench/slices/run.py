#!/usr/bin/env python3
"""Times slices against hand-written MPI, and prints the tables of docs/performance.md.

Needs the default preset to be configured, or another build that MPISLICE_TEST_BUILD names.
"""

import argparse
import shutil
import statistics
import sys
from pathlib import Path
from typing import List

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "support"))
from harness import BUILD, CONFIG, PROGRAMS, Argument, checked, run  # noqa: E402
from plot import draw  # noqa: E402
from results import BY_HAND, GOALS, Goal, Race, parse  # noqa: E402


def launch(ranks: int, program: str, *arguments: Argument) -> List[str]:
    command = [CONFIG["mpiexec"], "-n", ranks, "--bind-to", "core", PROGRAMS / program, *arguments]
    result = run(command, timeout=3600)
    if result.returncode != 0:
        sys.exit(result.stderr)
    return result.stdout.splitlines()


def print_each(races: List[Race]) -> None:
    for race in races:
        best = race.best_of(BY_HAND)
        ratios = (f"{name} {race.ratio(name)}" for name in race.seconds if name != best)
        micros = statistics.median(race.seconds[best]) * 1e6
        print(f"{race.label}: {best} {micros:.2f} us; {', '.join(ratios)}")


def mean_of(name: str, races: List[Race], goal: Goal) -> str:
    medians = [race.ratio(name, goal.rivals).median for race in races if name in race.seconds]
    return f"{statistics.geometric_mean(medians):.2f}" if len(medians) == len(races) else ""


def print_goals(races: List[Race]) -> None:
    print("\n| Work | Against | Goal | C | C++ | Guard alone | Within goal | Worst (quartiles) |")
    print("|---" * 8 + "|")
    for goal in GOALS:
        chosen = [race for race in races if goal.selects(race)]
        if not chosen:
            continue
        cells = [goal.work, goal.against, f"{goal.limit:.2f}"]
        cells += [mean_of(name, chosen, goal) for name in ("slices", "C++ slices", "guard")]
        ratios = [race.ratio("slices", goal.rivals) for race in chosen]
        within = sum(round(ratio.median, 2) <= goal.limit for ratio in ratios)
        worst = max(ratios, key=lambda ratio: ratio.median)
        cells += ["", ""] if goal.is_on_the_mean else [f"{within} of {len(ratios)}", str(worst)]
        print("| " + " | ".join(cells) + " |")


def print_growth() -> None:
    print("\n| Runs | 1,024 peers | 10,240 peers | Ratio (quartiles) |\n|---|---|---|---|")
    for race in parse(launch(1, "bench_planning")):
        few, many = (statistics.median(race.seconds[n]) * 1e3 for n in ("1024", "10240"))
        print(f"| {race.shape} | {few:.2f} ms | {many:.1f} ms | {race.ratio('10240', ['1024'])} |")
    added = max(map(int, launch(2, "bench_memory")))
    print(f"\nA strided slice of 1 GB adds {added / 1024:.1f} MB to a rank's peak memory.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="of kind/shape/element/bytes")
    parser.add_argument("--jobs", type=int, default=3, help="each places its arrays anew")
    parser.add_argument("--rounds", type=int, default=7, help="in each job")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--plot", type=Path, help="an SVG file to draw; needs gnuplot")
    either.add_argument("--random", type=int, metavar="SEED", help="race 350 random shapes instead")
    options = parser.parse_args()
    if options.jobs < 1 or options.jobs * options.rounds < 2:
        parser.error("a spread needs two rounds or more")
    if options.plot and not shutil.which("gnuplot"):
        parser.error("--plot needs gnuplot")
    checked(["cmake", "--build", BUILD, "-t", "bench_slices", "bench_planning", "bench_memory"])
    work = [options.only, options.rounds] + ([] if options.random is None else [options.random])
    jobs = (launch(2, "bench_slices", *work) for _ in range(options.jobs))
    races = parse(line for job in jobs for line in job)
    print_each(races)
    print_goals(races)
    if options.plot:
        draw(races, options.plot)
    if not options.only and options.random is None:
        print_growth()


if __name__ == "__main__":
    main()
