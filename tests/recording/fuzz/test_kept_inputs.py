"""The fuzzers' seeds, seeded mutations of them, and every input that ever failed, read cleanly."""

import random

import pytest
from harness import PROGRAMS, run
from seeds import HERE, seeds_for

MUTATIONS = 100


def mutated(seed, chance):
    changed = bytearray(seed)
    for _ in range(chance.randint(1, 4)):
        changed[chance.randrange(len(changed))] = chance.choice([0, 1, 2, 3, 9, 57, 127, 255])
    return changed


@pytest.mark.parametrize("reader", ["logs", "recordings"])
def test_no_input_crashes_or_leaks(reader, tmp_path):
    seeds, chance = seeds_for(reader), random.Random(1)
    inputs = seeds + [mutated(chance.choice(seeds), chance) for _ in range(MUTATIONS)]
    for number, content in enumerate(inputs):
        (tmp_path / str(number)).write_bytes(content)
    files = [*sorted(HERE.glob(f"kept/{reader}/*")), *sorted(tmp_path.iterdir())]
    result = run([PROGRAMS / f"fuzz_{reader}", *files], env={"ASAN_OPTIONS": "detect_leaks=1"})
    assert result.returncode == 0, result.stdout[-200:] + result.stderr
    assert len(result.stdout.splitlines()) == len(files)
