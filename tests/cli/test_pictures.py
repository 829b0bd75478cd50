"""The picture of a selection against its array."""

import itertools
import re

from written import finding, report, write

HUGE = 2**63 - 1


def pictures(folder, *selections):
    """The lines of each picture, less the legend. A selection is (extent, lo, hi) for each axis."""
    for line, axes in enumerate(selections, 1):
        dims = [dict(zip(("extent", "lo", "hi"), axis)) for axis in axes]
        write(folder, finding(0, size=1, line=line, picture={"name": "A", "dims": dims}))
    drawn = re.findall(r"\n  extent\n\n(.*?)\n    [#<] asked", report("--all", folder).stdout, re.S)
    assert len(drawn) == len(selections)
    return [[line[4:].rstrip() for line in picture.split("\n")] for picture in drawn]


def test_one_dimension_is_a_bar(tmp_path):
    past, before, backwards = pictures(tmp_path, [(8, 6, 10)], [(8, -1, 2)], [(8, 6, 2)])
    assert past == [
        "          0                       6        8       10",
        "elements |........................########|XXXXXXXX",
    ]
    assert before == [
        "         -1   0       2                        8",
        "elements XXXX|########........................|",
    ]
    assert backwards[1] == "elements |........<<<<<<<<<<<<<<<<........|"


def test_two_dimensions_are_a_grid(tmp_path):
    assert pictures(tmp_path, [(10, 7, 11), (8, -1, 4)])[0] == [
        "columns       -1   0               4                8",
        "                  +--------------------------------+",
        "rows [0, 7)       |................................|",
        "rows [7, 10)  XXXX|################................|",
        "                  +--------------------------------+",
        "rows [10, 11) XXXX XXXXXXXXXXXXXXXX",
    ]


def test_more_dimensions_have_a_bar_each(tmp_path):
    assert pictures(tmp_path, [(2, 0, 2), (3, 1, 2), (4, 3, 5)])[0][1::2] == [
        "dimension 0 |########|",
        "dimension 1 |....####....|",
        "dimension 2 |............####|XXXX",
    ]


def test_every_cell_of_a_bar_agrees_with_the_number_over_it(tmp_path):
    ends = [-HUGE - 1, -3, 0, 1, 5, 999, 1000, 1001, HUGE]
    axes = [
        (extent, lo, hi)
        for extent in (0, 1, 5, 1000, HUGE)
        for lo, hi in itertools.combinations(ends, 2)
    ]
    for (extent, lo, hi), (marks, bar) in zip(axes, pictures(tmp_path, *([a] for a in axes))):
        numbers = {int(mark[0]): mark.start() for mark in re.finditer(r"\S+", marks)}
        assert list(numbers) == sorted({0, extent, lo, hi}) and len(marks) <= 110
        assert ("X" in bar, "#" in bar) == (lo < 0 or hi > extent, max(lo, 0) < min(hi, extent))
        for index, column in numbers.items():
            is_inside, is_asked = 0 <= index < extent, lo <= index < hi
            expected = " .X#"[is_inside + 2 * is_asked]
            assert bar.ljust(column + 1)[column] == expected, (extent, lo, hi, marks, bar)


def test_a_grid_shows_an_overrun_exactly_when_there_is_one(tmp_path):
    ranges = [(0, 4), (1, 2), (-2, 1), (3, 9), (7, 9), (-9, -7), (-HUGE - 1, HUGE)]
    axes = [(extent, lo, hi) for extent in (0, 4) for lo, hi in ranges]
    grids = list(itertools.product(axes, axes))
    for grid, lines in zip(grids, pictures(tmp_path, *grids)):
        cells = "".join(lines)
        assert ("X" in cells) == any(lo < 0 or hi > extent for extent, lo, hi in grid), lines
        assert ("#" in cells) == all(max(lo, 0) < min(hi, extent) for extent, lo, hi in grid), lines
        assert cells.count("+") == 4 and len(lines) <= 7
