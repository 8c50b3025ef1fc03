"""What `solve` is asked, and its tables."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd

from gorilla_sim.commands.base.playing import Measured, Session
from gorilla_sim.commands.base.request import MayChange, Stored, TableRequest, listed_players, or_else
from gorilla_sim.commands.base.seating import read_setting, seat_field
from gorilla_sim.commands.solve import SolveOptions
from gorilla_sim.commands.solve.card import Policy, cases
from gorilla_sim.commands.solve.rule import CALL_AT_ONCE, Rule, ShortRules, break_even_think, short_rules
from gorilla_sim.commands.solve.search import (
    DECISIONS,
    METHOD,
    Trials,
    best_reply,
    case_frequencies,
    case_gains,
    everyone_on,
    settle,
    weigh,
)
from gorilla_sim.engine.records import Tally
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.inputs.caller import either, option
from gorilla_sim.model.tempo import DEFAULT_TEMPO
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats import paired_difference, paired_win_rates
from gorilla_sim.store.results import Results
from gorilla_sim.strategy.builtins import instant
from gorilla_sim.strategy.contract import Strategy
from gorilla_sim.strategy.loading import catalogue, load_strategy

# The tables of `solve`. Every figure in them comes from games that the searches never saw.

HEATS = ((32, 3), (8, 1))  # for the library: one in how many of the games to play, and how many strategies go on
INSTANT, CARD, LIBRARY, PLAIN_RULE, BEST_RULE, REPLY = range(6)  # their places in the last measurement


def solve_tables(
    runner: Runner, lineup: Lineup, games: int, library: Mapping[str, Strategy], *, self_play: bool
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The tables and facts for the first player: against the others as they are, or against the card itself."""
    trials, reply = Trials(runner, 0, games), []
    facts: dict[str, Any] = {}
    if self_play:
        found = settle(trials, lineup)
        policy, table, reply = found.policy, everyone_on(found.policy, lineup), [found.reply.strategy]
        facts = {"settled": found.settled, "replies": found.replies}
    else:
        policy, table = best_reply(trials, lineup), lineup
    best, rules = _best_of(library, trials, table), short_rules(trials, table)

    measured = [instant, policy.strategy, library[best], rules.plain.strategy, rules.best.strategy, *reply]
    tally = trials.try_out(table, measured, "gain", "Measuring the card and the rules")
    gains = [_gain("over_instant", tally, CARD, INSTANT, "instant"), _gain("over_library", tally, CARD, LIBRARY, best)]
    if self_play:
        callers = everyone_on(Policy(), lineup)
        among = trials.try_out(callers, [instant, policy.strategy], "among instant", "Measuring it among instant")
        gains += [_gain("best_reply", tally, REPLY, CARD, "card"), _gain("among_instant", among, 1, 0, "instant")]

    kept = _rules_that_gain(rules, tally)
    facts["sentences"] = {rule.call_when: rule.sentence for rule, _ in kept}
    lead = paired_difference(tally, LIBRARY, kept[-1][1]).columns("library_over_rule")
    facts |= {name: float(value[0]) for name, value in lead.items()}
    tables = {
        "card": _card_table(policy, weigh(trials, table, policy, "cases", "Measuring each case")),
        "gains": pd.concat(gains, ignore_index=True),
        "rule": _rule_table(trials, table, kept, tally),
    }
    return tables, facts


def _best_of(library: Mapping[str, Strategy], trials: Trials, table: Lineup) -> str:
    names = list(library)
    for heat, (part, kept) in enumerate(HEATS, 1):
        stage = f"library {heat}", f"Trying the library, heat {heat} of {len(HEATS)}"
        wins = trials.try_out(table, [library[name] for name in names], *stage, part)["wins"]
        names = [names[place] for place in np.argsort(-wins, kind="stable")[:kept]]
    return names[0]


def _gain(measure: str, tally: Tally, first: int, second: int, over: str) -> pd.DataFrame:
    win_rate = paired_win_rates(tally).at(first).columns("win_rate")
    gain = paired_difference(tally, first, second).columns("gain")
    return pd.DataFrame({"measure": measure, "over": over, "games": int(tally["games"])} | win_rate | gain)


def _rules_that_gain(rules: ShortRules, tally: Tally) -> list[tuple[Rule, int]]:
    """Each rule with its place in the tally. One that does not surely gain gives way to the next plainer."""
    kept = [(CALL_AT_ONCE, INSTANT)]
    for rule, place in ((rules.plain, PLAIN_RULE), (rules.best, BEST_RULE)):
        gains = paired_difference(tally, place, [INSTANT, kept[-1][1]])
        kept.append((rule, place) if gains.at(0).surely_above() and gains.value[1] > 0 else kept[-1])
    return kept[1:]


def _rule_table(trials: Trials, table: Lineup, kept: Sequence[tuple[Rule, int]], tally: Tally) -> pd.DataFrame:
    rules, places = zip(*kept, strict=True)
    gains = paired_difference(tally, places, INSTANT)
    break_even = [
        round(break_even_think(trials, table, rule, gain), 3) if rule.counts else math.nan
        for rule, gain in zip(rules, gains.value, strict=True)
    ]
    columns = {"counts": [False, True], "call_when": [rule.call_when for rule in rules]} | gains.columns("gain")
    return pd.DataFrame(columns | {"break_even_think": break_even})


def _card_table(policy: Policy, tally: Tally) -> pd.DataFrame:
    sums = tally["sums"][0]
    gains = case_gains(sums)
    return cases().assign(
        choice=np.where(policy.holds, "hold", "call"),
        # Also true where these games lean against the search's choice, or never met the case.
        too_close=~np.where(policy.holds, gains.surely_above(), gains.surely_below()),
        **gains.columns("gain"),
        decisions=sums[DECISIONS],
        **case_frequencies(sums, int(tally["games"])).columns("per_game"),
    )


# What `solve` returns.


class SolveResults(Results):
    @property
    def strategy(self) -> Strategy:
        """The card, ready to play. It is made from the `card` table, so no code in a folder is run."""
        return Policy.of(self.card).strategy


# What `solve` was asked: whose card, at which table.

GAMES = 2_000_000


class SolveRequest(TableRequest):
    """The first player follows the card."""

    kind = "solve"

    experiment: Annotated[Stored, MayChange("name", "risk.*", "players.*.name")]  # more games give other cards
    self_play: bool  # the rivals take up each answer in turn
    library: list[str]  # the ready-made strategies that the card is measured against

    @classmethod
    def read(cls, options: SolveOptions) -> "SolveRequest":
        you = {"strategy": "instant", "tempo": or_else(options.tempo, DEFAULT_TEMPO)}
        against = listed_players(options.against)
        rivals = either("--against closer --against instant@adult", 'against=["closer", "instant@adult"]')
        to_seat = (
            f"To seat its players, give your tempo and each rival, as in {option('tempo', 'child')} with {rivals}."
        )
        setting = read_setting(options, or_else(options.games, GAMES), fixed=("games",), to_seat=to_seat)
        table = seat_field(setting, you, option("tempo"), against or [you], options.table_size)
        library = [name for name in catalogue(installed=False) if name != "instant"]
        return cls.about(table, self_play=not against, library=library)

    def as_options(self) -> SolveOptions:
        you, *rivals = self.seats
        return SolveOptions(
            table_size=1 + len(rivals),
            tempo=you.tempo,
            against=None if self.self_play else rivals,
            games=self.experiment.games,
            experiment=self.setting("players", "risk", "games"),
        )

    @property
    def method(self) -> int:
        return METHOD

    def results_type(self) -> type[SolveResults]:
        return SolveResults

    def strategies(self) -> Sequence[Strategy]:
        return [*super().strategies(), *map(load_strategy, self.library)]

    def play(self, session: Session) -> Measured:
        lineup, library = self.playable.lineup(), {name: load_strategy(name) for name in self.library}
        return solve_tables(session.runner, lineup, self.experiment.games, library, self_play=self.self_play)
