"""What `solve` is asked, and its tables."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from textwrap import wrap
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd

from gorilla_sim.analysis.summary import stalled_fact
from gorilla_sim.commands.base import EXPERIMENT_BY_FLAG
from gorilla_sim.commands.base.playing import Measured, Session
from gorilla_sim.commands.base.request import MayChange, Request, Stored, listed_players, or_else
from gorilla_sim.commands.base.seating import assume_instant, read_setting, seat_field
from gorilla_sim.commands.fit.family import FitsFirst
from gorilla_sim.commands.solve import SolveOptions
from gorilla_sim.engine.records import Tally
from gorilla_sim.errors import InputError, under
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.experiment.keys import data_of
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.experiment.reading import read_experiment
from gorilla_sim.inputs.caller import either, is_command_line, option
from gorilla_sim.inputs.checking import pick
from gorilla_sim.model.tempo import DEFAULT_TEMPO
from gorilla_sim.model.terms import WHOLE_WIN
from gorilla_sim.runner import Job, Runner
from gorilla_sim.solver.card import CALL_AT_ONCE, ENDS_GAME, Card, Case, Conditions, abridged, in_words
from gorilla_sim.solver.fitting import WeighCases
from gorilla_sim.solver.search import METHOD, adapt, best_reply, with_tempo
from gorilla_sim.stats import Estimate, Trials, mean, mean_by_game, paired_difference, paired_win_rates
from gorilla_sim.store.results import Results
from gorilla_sim.store.upgrade import card_as_it_was
from gorilla_sim.strategy.contract import Strategy, instant
from gorilla_sim.strategy.loading import catalogue, load_strategy

GAMES = 2_000_000
CASES_PART, FEWEST_FOR_CASES = 3, 400_000  # a game that branches at each decision takes as long as ten plain ones
FIRST_THINK, MOST_THINK = 0.125, 60.0  # seconds
QUICKEST_COUNT = 0.5  # seconds. No advice rests on counting faster.
CARD_LINES, CARD_LETTERS = 20, 54  # the room for cases on the printed card
LEAST_LINE = 0.0005  # of what all the holds gain, which each of its lines must be worth
# A call that is turned into a hold costs more than its case says, since it can lead to others. So many times as much:
CAUTIONS = (2, 5, 12, 30, 100, 1000)

INSTANT, CARD, LIBRARY, PLAIN_RULE, BEST_RULE, PRINTED, REPLY = range(7)  # their places in the last measurement


def solve_tables(runner: Runner, table: Lineup, games: int, library: Mapping[str, Strategy], adapts: bool) -> Measured:
    """For the first player, against the others as they are or once all have adapted. No search saw these games."""
    trials, facts = Trials(runner, 0, games), dict[str, Any]()
    with runner.part(0.65 if adapts else 0.35):
        if adapts:
            adapted = adapt(trials, table)
            table, card, reply = adapted.lineup, adapted.cards[0], adapted.replies[0]
            facts = {"settled": adapted.settled, "replies": adapted.rounds}
        else:
            reply = best_reply(trials, table)
            card = reply.card
    with runner.part(0.15 if adapts else 0.3):
        cases = _card_table(trials, table, card)
    with runner.part(0.03, 8):
        ready_made = list(library)[_winner(trials, table, list(library.values()), "library")]
        shorter = list(dict.fromkeys(Card(printed_card(cases, each).tree, card.hand_limit) for each in CAUTIONS))
        printed = shorter[_winner(trials, table, [each.strategy for each in shorter], "printing")]

    with runner.part(0.15 if adapts else 0.3, 1 + adapts):
        ways = [instant, card.strategy, library[ready_made], reply.plain.strategy, reply.best.strategy]
        ways += [printed.strategy, reply.card.strategy] if adapts else [printed.strategy]
        tally = trials.try_out(table, ways, "gain", "Measuring")
        gains = [
            _gain("over_instant", tally, CARD, INSTANT, "instant"),
            _gain("over_library", tally, CARD, LIBRARY, ready_made),
        ]
        if adapts:
            callers = table.playing(instant, *range(len(table.players)))
            among = trials.try_out(callers, [instant, card.strategy], "among instant", "Measuring")
            gains += [_gain("best_reply", tally, REPLY, CARD, "card"), _gain("among_instant", among, 1, 0, "instant")]
    places = _rules_that_gain(tally)
    kept = [{PLAIN_RULE: reply.plain, BEST_RULE: reply.best}.get(place, CALL_AT_ONCE) for place in places]
    rules = _rule_table(trials, table, kept, paired_difference(tally, places, INSTANT))

    advised = places[advised_rule(rules, table.players[0].tempo.think)]
    figures = paired_difference(tally, LIBRARY, advised).columns("library_over_rule")
    figures |= paired_difference(tally, PRINTED, INSTANT).columns("printed_gain")
    facts |= {name: float(value[0]) for name, value in figures.items()}
    facts |= {"sentences": {rule.call_when: rule.sentence for rule in kept}, "hand_limit": card.hand_limit}
    facts |= {"printed": [case.when for case in printed.holds]} | stalled_fact(table.playing(card.strategy, 0))
    return {"card": cases, "gains": pd.concat(gains, ignore_index=True), "rule": rules}, facts


def _winner(trials: Trials, table: Lineup, strategies: Sequence[Strategy], stage: str) -> int:
    return next(iter(trials.within(stage, 8).race(table, strategies, "heats", "Measuring")))


def _gain(measure: str, tally: Tally, first: int, second: int, over: str) -> pd.DataFrame:
    win_rate = paired_win_rates(tally).at(first).columns("win_rate")
    gain = paired_difference(tally, first, second).columns("gain")
    return pd.DataFrame({"measure": measure, "over": over, "games": int(tally["games"])} | win_rate | gain)


# The card's cases, and those that are printed.


def _card_table(trials: Trials, table: Lineup, card: Card) -> pd.DataFrame:
    task = WeighCases(trials.fresh(table.playing(card.strategy, trials.player), "cases"), trials.player, card)
    games = max(trials.games // CASES_PART, min(trials.games, FEWEST_FOR_CASES))
    (tally,) = trials.runner.play([Job(trials.key_of("cases"), task, games)], "Measuring")
    *_, decisions, squares = sums = tally["sums"]
    gains, holds = mean_by_game(*sums, unit=WHOLE_WIN, limits=(-1, 1)), [case.holds for case in card.cases]
    return pd.DataFrame(
        {
            "when": [case.when for case in card.cases],
            "choice": np.where(holds, "hold", "call"),
            **gains.columns("gain"),
            # Also true where these games lean against the search's choice, or never met the case.
            "too_close": ~np.where(holds, gains.surely_above(), gains.surely_below()),
            "decisions": decisions,
            **mean(decisions, squares, games, limits=(0, np.inf)).columns("per_game"),
        }
    )


def printed_card(card: pd.DataFrame, caution: float = CAUTIONS[-1]) -> Card:
    """As much of the card's gain as fits on a postcard. The price of a line rises until it does."""
    worth, holds = (card["gain"] * card["per_game"]).fillna(0), card["choice"] == "hold"
    worth = worth.clip(0).where(holds, caution * worth.clip(None, 0))
    worths = dict(zip(map(Case.read, card["when"], card["choice"]), worth, strict=True))
    price = LEAST_LINE * worth[holds].sum()
    while True:
        printed = Card(abridged(worths, lambda case: price * len(card_lines(case))))  # noqa: B023, as it is used at once
        if sum(len(card_lines(case.conditions)) for case in printed.holds) <= CARD_LINES:
            return printed
        price *= 1.25


@lru_cache(maxsize=1024)
def card_lines(case: Conditions) -> Sequence[str]:
    """A case, under the heading of its stage of the game. A line breaks only between two conditions."""
    words = in_words((each for each in case if each.term != ENDS_GAME.term), brief=True)
    phrases = (each.replace(" ", "\xa0") for each in words or ["always"])
    return wrap(" and\xa0".join(phrases), CARD_LETTERS, break_on_hyphens=False, break_long_words=False)


# The two short rules.


def _rules_that_gain(tally: Tally) -> list[int]:
    """Their places in the tally. One that does not surely gain gives way to the next plainer."""
    places = [INSTANT]
    for place in PLAIN_RULE, BEST_RULE:
        gains = paired_difference(tally, place, [INSTANT, places[-1]])
        places.append(place if gains.at(0).surely_above() and gains.value[1] > 0 else places[-1])
    return places[1:]


def _rule_table(trials: Trials, table: Lineup, rules: Sequence[Card], gains: Estimate) -> pd.DataFrame:
    break_even = [
        round(_break_even_think(trials, table, rule, gain), 3) if rule.counts else math.nan
        for rule, gain in zip(rules, gains.value, strict=True)
    ]
    columns = {"counts": [False, True], "call_when": [rule.call_when for rule in rules]} | gains.columns("gain")
    return pd.DataFrame(columns | {"break_even_think": break_even})


def _break_even_think(trials: Trials, lineup: Lineup, rule: Card, gain: float) -> float:
    """The `think` at which a rule that counts, and gains `gain` as the player is, does no better than `instant`.

    The time is doubled until the rule loses. Between the last two times, the gain is taken to fall in a straight line.
    """
    own = think = lineup.players[trials.player].tempo.think
    while think < MOST_THINK:
        longer = min(own + max(2 * (think - own), FIRST_THINK), MOST_THINK)
        slower = with_tempo(lineup, trials.player, think=longer)
        with trials.runner.part(0.005):
            tally = trials.try_out(slower, [rule.strategy, instant], f"think {longer}", "Measuring", 8)
        if (left := float(paired_difference(tally, 0, 1).value)) <= 0:
            return think + (longer - think) * gain / (gain - left)
        think, gain = longer, left
    return MOST_THINK


def advised_rule(rules: pd.DataFrame, think: float) -> int:
    """The row of `rule` for a person to follow: one that counts must be the better even if counting is not instant."""
    plain, best = rules.to_dict("records")
    left = 1.0
    if think < QUICKEST_COUNT and not math.isnan(best["break_even_think"]):
        left = 1 - (QUICKEST_COUNT - think) / max(best["break_even_think"] - think, 1e-9)
    return int(best["gain"] * left > plain["gain"])


# The request.


class SolveResults(Results):
    @property
    def strategy(self) -> Strategy:
        """The card, ready to play. It is made from the `card` table, so no code in a folder is run."""
        return card_as_it_was(self.info, self.card) or Card.of(self.card, self.info["hand_limit"]).strategy


class SolveRequest(FitsFirst):
    """The first player follows the card."""

    kind = "solve"
    method: ClassVar[int] = METHOD
    results_type = SolveResults

    experiment: Annotated[Stored, MayChange("name", "risk.*", "players.*.name")]  # more games give other cards
    self_play: bool  # the rivals take up each answer in turn
    library: list[str]  # the ready-made strategies that the card is measured against
    is_named: bool = False  # it is for one of a real table's players

    @classmethod
    def prepared(cls, options: Any, read: Callable[[Any], Request], play: Callable[[Request], Results]) -> Request:
        if options.for_ is None and (options.scores is not None or options.players):
            is_a_file = str(options.scores).lower().endswith(".toml") and is_command_line()
            hint = f" {EXPERIMENT_BY_FLAG}" if is_a_file else ""
            raise InputError(f"Say which player to solve for, as in {option('for_', 'Ben')}.{hint}")
        return cls.for_table(options.scores, replace(options, scores=None), read, play)

    @classmethod
    def read(cls, options: SolveOptions) -> "SolveRequest":
        library = [name for name in catalogue() if name != "instant"]
        if options.for_ is not None:
            return cls.about(_real_table(options), self_play=False, library=library, is_named=True)
        you = {"strategy": "instant", "tempo": or_else(options.tempo, DEFAULT_TEMPO)}
        against = listed_players(options.against)
        rivals = either("--against closer --against instant@adult", 'against=["closer", "instant@adult"]')
        to_seat = (
            f"To seat its players, give your tempo and each rival, as in {option('tempo', 'child')} with {rivals}."
        )
        setting = read_setting(options, or_else(options.games, GAMES), fixed=("games",), to_seat=to_seat)
        table = seat_field(setting, you, option("tempo"), against or [you], options.table_size)
        return cls.about(table, self_play=not against, library=library)

    def as_options(self) -> SolveOptions:
        you, *rivals = self.seats
        if self.is_named:
            return SolveOptions(for_=you.name, experiment=self.setting())
        return SolveOptions(
            table_size=1 + len(rivals),
            tempo=you.tempo,
            against=None if self.self_play else rivals,
            games=self.experiment.games,
            experiment=self.setting("players", "risk", "games"),
        )

    def strategies(self) -> Sequence[Strategy]:
        return [*super().strategies(), *map(load_strategy, self.library)]

    def play(self, session: Session) -> Measured:
        lineup, library = self.playable.lineup(), {name: load_strategy(name) for name in self.library}
        return solve_tables(session.runner, lineup, self.experiment.games, library, self.self_play)


def _real_table(options: SolveOptions) -> Experiment:
    """Turned so that the player comes first, with the same neighbours."""
    for name in "table_size", "against", "tempo":
        if getattr(options, name) is not None:
            raise InputError(f"With {option('for_')} the table is the real one, so leave out {option(name)}.")
    if options.experiment is None and not options.players:
        raise InputError(f"{option('for_')} names a player of a real table. Give its score sheet or experiment file.")
    players = assume_instant(listed_players(options.players))[0]
    source = options.experiment
    table = read_experiment(source, players=players, games=options.games, seed=options.seed, set=options.set)
    names = table.stored().names
    with under(option("for_")):
        first = names.index(pick(options.for_, names, "player"))
    keys = data_of(table) | {"players": table.players[first:] + table.players[:first]}
    keys.setdefault("games", GAMES)
    return Experiment(**keys)
