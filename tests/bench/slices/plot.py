"""Draws the ratios of blocking round trips of doubles, with gnuplot."""

import subprocess
from pathlib import Path
from typing import List

from results import Race

CONTENDERS = ("slices", "C++ slices", "cached type", "new type", "packing", "Boost.MPI")
SHAPES = ("rows", "column", "thin block", "square block", "face of columns", "short runs")

PRELUDE = """
set terminal svg size 960,640 font 'sans-serif,12' background 'white'
set multiplot layout 2,3 margins 0.06,0.98,0.13,0.93 spacing 0.06,0.13
set logscale xy 2
set xrange [6:1.2e7]
set yrange [0.35:6]
set xtics ('8 B' 8, '512 B' 512, '32 KB' 32768, '2 MB' 2097152)
set ytics (0.5, 0.7, 1, 1.5, 2, 3, 5)
set grid
set key at screen 0.5,0.04 center vertical maxrows 1 samplen 2
set label 1 'time against the best by hand' at screen 0.012,0.55 center rotate
"""
STYLES = ("#0072b2", "#56b4e9", "#d55e00", "#e69f00", "#009e73", "#999999")


def panel(races: List[Race], shape: str) -> str:
    chosen = [r for r in races if (r.kind, r.shape, r.element_size) == ("blocking", shape, 8)]
    curves, points = [], []
    for name, colour in zip(CONTENDERS, STYLES):
        if chosen and name in chosen[0].seconds:
            width = 3 if name == "slices" else 1.2
            title = f"title '{name}'" if shape == "column" else "notitle"
            curves.append(f"'-' with lines linecolor '{colour}' linewidth {width} {title}")
            points += [f"{race.size} {race.ratio(name).median:.3f}" for race in chosen] + ["e"]
    if not curves:
        return ""
    plot = "plot " + ", ".join(curves)
    return "\n".join([f"set title '{shape}'", plot, *points, "unset label 1", ""])


def draw(races: List[Race], path: Path) -> None:
    script = PRELUDE + "".join(panel(races, shape) for shape in SHAPES) + "unset multiplot\n"
    drawn = subprocess.run(["gnuplot"], input=script, stdout=subprocess.PIPE, text=True, check=True)
    path.write_text(drawn.stdout)
