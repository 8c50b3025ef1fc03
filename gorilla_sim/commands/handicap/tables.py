"""What makes a table fair: head starts or start delays, each searched for and then measured on fresh games."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gorilla_sim.analysis.summary import win_rates
from gorilla_sim.commands.handicap.search import HEAD_START, START_DELAY, Search, handicapped, wins_job
from gorilla_sim.engine.records import Tally
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.bonferroni import bonferroni
from gorilla_sim.stats.seeds import fresh_seed

SEARCH_GAMES = 100_000  # for each close trial: enough to know a win rate to a third of a percentage point
SEARCH_FACTOR = 10  # but no more than this many times the games that were asked for
NONE, COUNTED = "none", "counted"
TOLERANCES = {kind.name: kind.tolerance for kind in (HEAD_START, START_DELAY)}


def handicap_tables(runner: Runner, experiment: Experiment) -> dict[str, pd.DataFrame]:
    """`handicap` has the two answers, `comparison` no handicap and the delays in whole counts, `fairness` all four."""
    names = [player.name for player in experiment.players]
    plain = handicapped(experiment.lineup(), HEAD_START, [0] * len(names))
    searched = replace(plain, seed=fresh_seed(plain.seed, "handicap search"))
    games = min(SEARCH_GAMES, SEARCH_FACTOR * experiment.games)
    points, delays = (Search(runner, searched, kind, games).best() for kind in (HEAD_START, START_DELAY))
    lineups = {
        NONE: plain,
        HEAD_START.name: handicapped(plain, HEAD_START, points),
        START_DELAY.name: handicapped(plain, START_DELAY, delays),
        COUNTED: handicapped(plain, START_DELAY, (delays + 500) // 1000 * 1000),
    }
    tallies = runner.play([wins_job(lineup, experiment.games) for lineup in lineups.values()], "Measuring")
    rows = {kind: _rows(kind, names, lineups[kind], tally) for kind, tally in zip(lineups, tallies, strict=True)}
    return {
        "handicap": pd.concat([rows[kind] for kind in TOLERANCES], ignore_index=True),
        "fairness": pd.DataFrame(map(_fairness, lineups, tallies)),
        "comparison": pd.concat([rows[NONE], rows[COUNTED]], ignore_index=True),
    }


def _rows(kind: str, names: Sequence[str], lineup: Lineup, tally: Tally) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "kind": kind,
            "player": names,
            "head_start": [each.head_start for each in lineup.players],
            "start_delay": [each.start_delay for each in lineup.players],
            **win_rates(tally).columns("win_rate"),
        }
    )


def _fairness(kind: str, tally: Tally) -> dict[str, object]:
    """The gap is the farthest that anyone is from an even share. Its interval allows for not knowing who that is."""
    size = len(tally["wins"])
    value, low, high = (part - 1 / size for part in bonferroni(win_rates(tally), size))
    least, most = max(np.maximum(low, -high).max(), 0.0), np.maximum(high, -low).max()
    tolerance = TOLERANCES.get(kind, START_DELAY.tolerance)
    fair = "yes" if most <= tolerance else "no" if least > tolerance else "unsure"
    gap = {"gap": np.abs(value).max(), "gap_low": least, "gap_high": most}
    return {"kind": kind, **gap, "tolerance": tolerance, "fair": fair}
