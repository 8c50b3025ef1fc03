"""The tables of `solve`. Every figure in them comes from games that the search never saw."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gorilla_sim.commands.solve.card import Card, cases
from gorilla_sim.commands.solve.rollouts import DECISIONS, case_frequencies, case_gains
from gorilla_sim.commands.solve.search import Solver, everyone_on
from gorilla_sim.engine.records import Tally
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.builtins import instant
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.paired import paired_difference, paired_win_rates

HEATS = ((16, 3), (2, 1))  # for the library: one in how many of the games to play, and how many strategies go on


def solve_tables(
    runner: Runner, lineup: Lineup, games: int, library: Mapping[str, Strategy], *, self_play: bool
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The tables and facts for the first player: against the others as they are, or against the card itself."""
    solver, facts, reply = Solver(runner, 0, games), {}, []
    if self_play:
        found = solver.settle(lineup)
        card, table, reply = found.card, everyone_on(found.card, lineup), [found.reply.strategy]
        facts = {"settled": found.settled, "replies": found.replies}
    else:
        card, table = solver.best_reply(lineup, Card(), "reply 1", "Solving"), lineup
    best = _best_of(library, solver, table)

    tally = solver.try_out(table, [card.strategy, instant, library[best], *reply], "gain", "Measuring the card")
    gains = [_gain("over_instant", tally, 0, 1, "instant"), _gain("over_library", tally, 0, 2, best)]
    if self_play:
        callers = everyone_on(Card(), lineup)
        among = solver.try_out(callers, [card.strategy, instant], "among instant", "Measuring it among instant")
        gains += [_gain("best_reply", tally, 3, 0, "card"), _gain("among_instant", among, 0, 1, "instant")]
    weighed = solver.weigh(table, card, "cases", "Measuring each case")
    return {"card": _card_table(card, weighed), "gains": pd.concat(gains, ignore_index=True)}, facts


def _best_of(library: Mapping[str, Strategy], solver: Solver, table: Lineup) -> str:
    names = list(library)
    for heat, (part, kept) in enumerate(HEATS, 1):
        stage = f"library {heat}", f"Trying the library, heat {heat} of {len(HEATS)}"
        wins = solver.try_out(table, [library[name] for name in names], *stage, part)["wins"]
        names = [names[place] for place in np.argsort(-wins, kind="stable")[:kept]]
    return names[0]


def _gain(measure: str, tally: Tally, first: int, second: int, over: str) -> pd.DataFrame:
    win_rate = {name: values[first] for name, values in paired_win_rates(tally).columns("win_rate").items()}
    gain = paired_difference(tally, first, second).columns("gain")
    return pd.DataFrame({"measure": measure, "over": over, "games": int(tally["games"])} | win_rate | gain)


def _card_table(card: Card, tally: Tally) -> pd.DataFrame:
    sums = tally["sums"][0]
    gains = case_gains(sums)
    return cases().assign(
        choice=np.where(card.holds, "hold", "call"),
        # Also true where these games lean against the search's choice, or never met the case.
        too_close=~np.where(card.holds, gains.low > 0, gains.high < 0),
        **gains.columns("gain"),
        decisions=sums[DECISIONS],
        **case_frequencies(sums, int(tally["games"])).columns("per_game"),
    )
