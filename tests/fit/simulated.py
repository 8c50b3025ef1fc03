"""Score sheets of players whose speeds are known."""

import numpy as np
import pandas as pd
import pytest

import gorilla_sim as gs
from tests.runs import seams

EXAMPLE = {"Mum": 1.25, "Dad": 1.1, "Ann": 0.9, "Ben": 0.75}


def sheet_of(speeds, games, seed=1, *, head_starts=(), delays=(), **options):
    """With a column for each handicap."""
    head_starts, delays = dict(head_starts), dict(delays)
    players = [
        gs.Player("instant", name=name, speed=speed, head_start=head_starts.get(name), start_delay=delays.get(name))
        for name, speed in speeds.items()
    ]
    played = gs.run(players=players, games=games, seed=seed, keep="games", risk_games=0, threads=1, **options).games
    scores = pd.DataFrame(played["score"].to_numpy().reshape(games, -1), columns=list(speeds))
    noted = {f"{name} head start": points for name, points in head_starts.items()}
    return scores.assign(**noted, **{f"{name} delay": seconds for name, seconds in delays.items()})


def joined(*sheets):
    return pd.concat(sheets, ignore_index=True)


def quick_fit(sheet, **options):
    """For its speeds alone."""
    with pytest.MonkeyPatch.context() as patching:
        seams.check_few_sheets(patching.setattr)
        return gs.fit(sheet, games=1, threads=1, any_totals=True, **options)


def errors(found, speeds):
    """By player: the error of ln(speed), and whether the interval holds the truth."""
    truth = pd.Series(speeds) / np.exp(np.log(list(speeds.values())).mean())
    found = found.set_index("player")
    return pd.DataFrame(
        {"error": np.log(found["speed"] / truth), "held": truth.between(found["speed_low"], found["speed_high"])}
    )
