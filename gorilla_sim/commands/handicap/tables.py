"""What makes a table fair: head starts or start delays, each searched for and then measured on fresh games."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gorilla_sim.analysis.summary import win_rates
from gorilla_sim.commands.handicap.kinds import (
    COUNTED,
    HEAD_START,
    NONE,
    SEARCH_FACTOR,
    SEARCH_GAMES,
    START_DELAY,
    TOLERANCES,
)
from gorilla_sim.commands.handicap.ranges import adjusting, central_range, fair_at_other_speeds
from gorilla_sim.commands.handicap.search import Search, handicapped, wins_job
from gorilla_sim.engine.records import Tally
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.seeds import fresh_seed


def handicap_tables(runner: Runner, experiment: Experiment) -> dict[str, pd.DataFrame]:
    """`handicap` has the two answers, `comparison` no handicap and the delays in whole counts, `fairness` all four."""
    names = [player.name for player in experiment.players]
    plain = handicapped(experiment.lineup(), HEAD_START, [0] * len(names))
    searched = replace(plain, seed=fresh_seed(plain.seed, "handicap search"))
    games = min(SEARCH_GAMES, SEARCH_FACTOR * experiment.games)
    of_points, of_delays = (Search(runner, searched, kind, games) for kind in (HEAD_START, START_DELAY))
    points, delays = of_points.best(), of_delays.best()
    lineups = {
        NONE: plain,
        HEAD_START.name: handicapped(plain, HEAD_START, points),
        START_DELAY.name: handicapped(plain, START_DELAY, delays),
        COUNTED: handicapped(plain, START_DELAY, of_delays.in_whole_counts(delays)),
    }
    tallies = runner.play([wins_job(lineup, experiment.games) for lineup in lineups.values()], "Measuring")
    rows = {kind: _rows(kind, names, lineups[kind], tally) for kind, tally in zip(lineups, tallies, strict=True)}

    other_points, other_delays = fair_at_other_speeds(of_points, points), fair_at_other_speeds(of_delays, delays)
    fewest, most = central_range(of_points, other_points, points, 1)
    shortest, longest = (ticks / START_DELAY.ticks for ticks in central_range(of_delays, other_delays, delays, 100))
    answers = [
        rows[HEAD_START.name].assign(
            head_start_low=fewest, head_start_high=most, start_delay_low=0.0, start_delay_high=0.0
        ),
        rows[START_DELAY.name].assign(
            head_start_low=0, head_start_high=0, start_delay_low=shortest, start_delay_high=longest
        ),
    ]
    return {
        "handicap": pd.concat(answers, ignore_index=True),
        "fairness": pd.DataFrame(map(_fairness, lineups, tallies)),
        "comparison": pd.concat([rows[NONE], rows[COUNTED]], ignore_index=True),
        "adjusting": pd.DataFrame([adjusting(of_points, points, other_points, other_delays / START_DELAY.ticks)]),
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
    size, tolerance = len(tally["wins"]), TOLERANCES[kind]
    value, low, high = (part - 1 / size for part in win_rates(tally).bonferroni(size))
    least, most = max(np.maximum(low, -high).max(), 0.0), np.maximum(high, -low).max()
    fair = "yes" if most <= tolerance else "no" if least > tolerance else "unsure"
    gap = {"gap": np.abs(value).max(), "gap_low": least, "gap_high": most}
    return {"kind": kind, **gap, "tolerance": tolerance, "fair": fair}
