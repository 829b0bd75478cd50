"""Turns the times that bench_slices prints into ratios."""

import statistics
from dataclasses import dataclass, field
from typing import Callable, Dict, Iterable, List, Optional, Sequence, Tuple

# What an expert would write. A datatype built at each call, and Boost.MPI, are shown but never win.
BY_HAND = ("raw", "cached type", "packing", "Sendrecv")
LARGE = 4096


@dataclass
class Ratio:
    median: float
    low: float  # the quartiles
    high: float

    def __str__(self) -> str:
        return f"{self.median:.2f} ({self.low:.2f}-{self.high:.2f})"


@dataclass
class Race:
    kind: str
    shape: str
    element_size: int
    size: int
    seconds: Dict[str, List[float]] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"{self.kind}/{self.shape}/{self.element_size}/{self.size}"

    def best_of(self, rivals: Sequence[str]) -> str:
        present = [name for name in rivals if name in self.seconds]
        return min(present, key=lambda name: statistics.median(self.seconds[name]))

    def ratio(self, name: str, rivals: Sequence[str] = BY_HAND) -> Ratio:
        """Each round gives one ratio, to the rival that was fastest over all rounds."""
        pairs = zip(self.seconds[name], self.seconds[self.best_of(rivals)])
        low, median, high = statistics.quantiles([ours / theirs for ours, theirs in pairs])
        return Ratio(median, low, high)


def parse(lines: Iterable[str]) -> List[Race]:
    """Rounds of the same work from several jobs are pooled."""
    races: Dict[Tuple[str, ...], Race] = {}
    for line in lines:
        kind, shape, element_size, size, name, *times = line.split("\t")
        race = races.setdefault(
            (kind, shape, element_size, size), Race(kind, shape, int(element_size), int(size))
        )
        race.seconds.setdefault(name, []).extend(map(float, times))
    return list(races.values())


@dataclass
class Goal:
    work: str
    against: str
    limit: float
    selects: Callable[[Race], bool]
    rivals: Sequence[str] = BY_HAND
    is_on_the_mean: bool = False


TRIPS = ("blocking", "nonblocking")
EXCHANGES = ("exchange", "sendrecv")

AWKWARD = ("index", "table", "ghosts")
CHANGING_BLOCKS = ("changing column", "changing block")


def family_of(race: Race) -> str:
    if race.shape.startswith("unlike"):
        return "unlike"
    return "rows" if race.shape == "rows" else "runs" if "runs" in race.shape else "strided"


def transfers(
    kinds: Sequence[str], is_large: bool, family: Optional[str] = None
) -> Callable[[Race], bool]:
    return lambda race: (
        race.kind in kinds
        and not race.shape.startswith(("changing", "picks", "turns", "own", *AWKWARD))
        and (race.size >= LARGE) == is_large
        and family in (None, family_of(race))
    )


def awkward(names: Tuple[str, ...], is_large: bool) -> Callable[[Race], bool]:
    return lambda race: race.shape.startswith(names) and (race.size >= LARGE) == is_large


def changing(kinds: Sequence[str]) -> Callable[[Race], bool]:
    return lambda race: race.kind in kinds and race.shape == "changing array"


def of_kind(*kinds: str, is_large: bool = True) -> Callable[[Race], bool]:
    """Whatever follows a colon in a race's kind is a detail."""
    return lambda race: race.kind.split(":")[0] in kinds and (race.size >= LARGE) == is_large


BEST = "best by hand"
RAW = "raw MPI"
GOALS = [
    Goal("Under 4 KB, blocking", BEST, 1.25, transfers(["blocking"], False)),
    Goal("Under 4 KB, nonblocking", BEST, 1.25, transfers(["nonblocking"], False)),
    Goal("Under 4 KB, exchange", BEST, 1.25, transfers(["exchange"], False)),
    Goal("Under 4 KB, sendrecv", BEST, 1.25, transfers(["sendrecv"], False)),
    Goal("Under 4 KB, changing trips", RAW, 1.25, changing(TRIPS)),
    Goal("Under 4 KB, changing exchanges", RAW, 1.25, changing(EXCHANGES)),
    Goal("Under 4 KB, changing blocks", "packing", 1.25, awkward(CHANGING_BLOCKS, False)),
    Goal("Under 4 KB, changing boxes", "packing", 1.25, awkward(("changing box",), False)),
    Goal("Contiguous, blocking", RAW, 1.02, transfers(["blocking"], True, "rows"), ["raw"]),
    Goal("Contiguous, nonblocking", RAW, 1.02, transfers(["nonblocking"], True, "rows"), ["raw"]),
    Goal("Contiguous, exchange", RAW, 1.02, transfers(["exchange"], True, "rows"), ["raw"]),
    Goal("Contiguous, sendrecv", RAW, 1.02, transfers(["sendrecv"], True, "rows"), ["raw"]),
    Goal("Contiguous, exchange of old data", RAW, 1.02, of_kind("exchange of old data"), ["raw"]),
    Goal("Strided, round trips", BEST, 1.10, transfers(TRIPS, True, "strided")),
    Goal("Strided, exchanges", BEST, 1.10, transfers(EXCHANGES, True, "strided")),
    Goal("Strided at one end only", BEST, 1.10, transfers(TRIPS + EXCHANGES, True, "unlike")),
    Goal("Fixed runs, round trips", BEST, 1.10, transfers(TRIPS, True, "runs")),
    Goal("Fixed runs, exchanges", BEST, 1.10, transfers(EXCHANGES, True, "runs")),
    Goal("All from 4 KB", BEST, 1.00, transfers(TRIPS + EXCHANGES, True), is_on_the_mean=True),
    Goal("Index lists", BEST, 1.10, awkward(("index",), True)),
    Goal("Tables of rows", BEST, 1.10, awkward(("table",), True)),
    Goal("Thin ghost layers", BEST, 1.10, awkward(("ghosts",), True)),
    Goal("Those three, under 4 KB", BEST, 1.25, awkward(AWKWARD, False)),
    Goal("Runs of a table", BEST, 1.10, awkward(("picks",), True)),
    Goal("Lists that take turns", "packing", 1.10, awkward(("turns",), True)),
    Goal("A rank's messages to itself", BEST, 1.10, awkward(("own",), True)),
    Goal("Other habits, under 4 KB", BEST, 1.25, of_kind("one", is_large=False)),
    Goal("Several at once, under 4 KB", BEST, 1.25, of_kind("several", is_large=False)),
    Goal("Those two, from 4 KB", BEST, 1.10, of_kind("one", "several")),
    Goal("Several at once, in bulk", BEST, 1.10, of_kind("bulk")),
    Goal("Padded structs, under 4 KB", RAW, 1.25, of_kind("structs", is_large=False)),
    Goal("Padded structs", RAW, 1.10, of_kind("structs")),
    Goal("Listed structs, under 4 KB", BEST, 1.25, of_kind("listed structs", is_large=False)),
    Goal("Listed structs", BEST, 1.10, of_kind("listed structs")),
    Goal("Structs with a hole, under 4 KB", "packing", 1.25, of_kind("holes", is_large=False)),
    Goal("Structs with a hole", "packing", 1.10, of_kind("holes")),
    Goal("Collectives, under 4 KB", RAW, 1.25, of_kind("collective", is_large=False)),
    Goal("Collectives", RAW, 1.02, of_kind("collective")),
    Goal("Scatters and halos, under 4 KB", BEST, 1.25, of_kind("scatter", "halo", is_large=False)),
    Goal("Scatters", "best `MPI_Scatterv`", 1.05, of_kind("scatter")),
    Goal("Scatters", "sends by hand", 1.05, of_kind("scatter"), ["point to point"]),
    Goal("Thin scatters", "best `MPI_Scatterv`", 1.05, of_kind("thin scatter")),
    Goal("Transposes", BEST, 1.10, of_kind("transpose")),
    Goal("Halo exchange", BEST, 1.05, of_kind("halo")),
    Goal("Halos of tables, under 4 KB", BEST, 1.25, of_kind("table halo", is_large=False)),
    Goal("Halos of tables", BEST, 1.05, of_kind("table halo")),
    Goal("Ghosts of a mesh, under 4 KB", BEST, 1.25, of_kind("mesh", is_large=False)),
    Goal("Ghosts of a mesh", BEST, 1.10, of_kind("mesh")),
    Goal(
        "1,000 changing runs",
        "a new indexed type",
        0.33,
        lambda race: race.shape == "changing runs",
        ["new type"],
    ),
]
