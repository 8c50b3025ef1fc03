"""The tables of durations come from the system's `exp`. Games are the same on any computer only if these are."""

from hashlib import sha256

import pytest

from gorilla_sim.engine.luck import durations
from gorilla_sim.model.tempo import TEMPOS, Tempo


def checksum(*tempos):
    return sha256(b"".join(durations(tempo, 1.0).astype("<i8").tobytes() for tempo in tempos)).hexdigest()[:16]


@pytest.mark.parametrize(
    ("name", "expected"), [("child", "1cf32520c120bae4"), ("adult", "bfeb29a133369051"), ("expert", "e868f2806bf39fe2")]
)
def test_those_of_the_ready_made_tempos_are_as_released(name, expected):
    assert checksum(TEMPOS[name]) == expected


def test_so_are_those_from_the_shortest_mean_to_the_longest_at_any_spread():
    tempos = (Tempo(draw=0.02, lay=1, call=7, wait=60, cv=percent / 100, slip=0) for percent in range(101))
    assert checksum(*tempos) == "390b6ac3fef423d2"
