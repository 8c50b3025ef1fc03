"""A fit, from the sheets as they were read to the fitted table's experiment file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, cast

import numpy as np
import pandas as pd
import tomlkit
from scipy.special import ndtri

from gorilla_sim.analysis.games import at_speeds
from gorilla_sim.analysis.summary import deck_points, most_bonus, score_limits
from gorilla_sim.commands.base.options import Count, Keys
from gorilla_sim.commands.base.playing import Measured, Session
from gorilla_sim.commands.base.request import MayChange, TableRequest, count_for, listed_players, or_else
from gorilla_sim.commands.base.seating import assume_instant
from gorilla_sim.commands.fit import FitOptions
from gorilla_sim.commands.fit.speeds import (
    PRIOR_DOUBT,
    Belief,
    ScoresBySeats,
    Seats,
    Timed,
    check_tables,
    independent_doubts,
    infer_speeds,
    timed_tempo,
)
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment, StoredPlayer, names_of, player_tables, unused
from gorilla_sim.experiment.reading import Source, read_experiment
from gorilla_sim.inputs.caller import either, option
from gorilla_sim.inputs.checking import Mistakes
from gorilla_sim.inputs.typed import MAX_GAMES, fold_key
from gorilla_sim.model.rules import Rules
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS
from gorilla_sim.present.document import listed
from gorilla_sim.runner.runner import Runner
from gorilla_sim.sheets.scores import Game, ScoreSheet, read_scores
from gorilla_sim.sheets.timings import ACTIONS, TimeSheet, read_timings
from gorilla_sim.stats import MISS, Estimate, Floats
from gorilla_sim.store.info import OWN_CODE
from gorilla_sim.store.results import Results

# The table at which a sheet's games were played: the sheets' names, matched with the players that were stated.

_NOBODY = ("\N{EMPTY SET}1=instant", "\N{EMPTY SET}2=instant")  # seated only to read a file that has no players


def read_table(
    sheets: Mapping[str, Sequence[str]], source: Source, players: Sequence[AnyPlayer], seed: Count, set: Keys
) -> Experiment:
    """`sheets` has the names in each file. Whoever is in a sheet and was not stated is an `instant` adult."""
    stated = list(players) or _players_in(source)
    names = names_of(player_tables(stated, Mistakes()))
    known_from, strangers = option("players") if players else "the experiment", []
    for sheet, named in sheets.items():
        new, absent = _not_among(named, names), _not_among(names, named)
        if new and absent:
            raise InputError(
                f"{sheet} has {listed(new)}, whom {known_from} lacks, and {known_from} has {listed(absent)}, whom "
                f"{sheet} lacks. Spell each name the same way in both, or name everyone in one of them."
            )
        names, known_from = [*names, *new], known_from if stated else sheet
        strangers += [{"name": name, "strategy": "instant"} for name in new]
    if not MIN_PLAYERS <= len(names) <= MAX_PLAYERS:
        raise InputError(
            f"A table has {MIN_PLAYERS} to {MAX_PLAYERS} players, and this one has {listed(names)}. "
            f"Time everyone who plays, or say who does with {option('players')} or {option('experiment')}."
        )
    if stated and (players or strangers):
        return read_experiment(source, players=[*stated, *strangers], seed=seed, set=set)
    return read_experiment(source, seed=seed, set=set, default_players=strangers)


def seats_by_name(experiment: Experiment, names: Sequence[str]) -> dict[str, int]:
    """Each of a sheet's names, with its place among the players."""
    seats = {fold_key(player.name): seat for seat, player in enumerate(experiment.players)}
    if lost := _not_among(names, list(seats)):
        raise InputError(f"{option('set')} takes {listed(lost)} from the table, but the sheet has figures for them.")
    return {name: seats[fold_key(name)] for name in names}


def _players_in(source: Source) -> list[AnyPlayer]:
    players = read_experiment(source, default_players=_NOBODY).players
    return [player for player in players if f"{player.name}=instant" not in _NOBODY]


def _not_among(names: Sequence[str], others: Sequence[str]) -> list[str]:
    folded = {*map(fold_key, others)}
    return [name for name in names if fold_key(name) not in folded]


# Refuses a sheet's games that the rules cannot produce.

MOST_SHOWN = 5


def check_possible(sheet: ScoreSheet, rules: Rules, head_starts: Mapping[str, int]) -> None:
    wrong = [(game, why) for game in sheet.games if (why := _why_not(game, rules, head_starts))]
    if not wrong:
        return
    lines = [f"  {game.place} ({_scores_in_words(game)}): {why}." for game, why in wrong[:MOST_SHOWN]]
    lines += [f"  and {len(wrong) - MOST_SHOWN:,} more."] * (len(wrong) > MOST_SHOWN)
    if _only_rises(sheet):
        advice = "The scores only rise, as running totals do. Write each game's own scores."
    else:
        example = either("--set rules.gorilla_points=10", 'set={"rules.gorilla_points": 10}')
        advice = f"Correct the scores, or give the rules and head starts that you play with, as in {example}."
    these = "this game" if len(wrong) == 1 else "these games"
    raise InputError("\n".join([f"In {sheet.source}, the rules cannot produce {these}:", *lines, advice]))


def _why_not(game: Game, rules: Rules, head_starts: Mapping[str, int]) -> str | None:
    if len(game.scores) < MIN_PLAYERS:
        return "only one player has a score. Write 0 for someone who played and got nothing"
    if not any(game.scores.values()):
        return "nobody scored. Leave a game that was not played empty"
    for name, score in game.scores.items():
        least = head_starts[name] - most_bonus(rules)
        if score % 1:
            return f"{name}'s score is not a whole number"
        if score < least:
            return f"{name} cannot score under {least}" + ", since a score includes the head start" * (least > 0)
    # The most that a bonus could give is taken off each score alone, so that no penalty makes room for a wrong score.
    won = [score - head_starts[name] - most_bonus(rules) for name, score in game.scores.items()]
    if (total := sum(max(points, 0) for points in won)) > deck_points(rules):
        return f"that takes {total:,.0f} points from cards, and the whole deck is worth {deck_points(rules)}"
    return None


def _scores_in_words(game: Game) -> str:
    return ", ".join(f"{name} {score:.12g}" for name, score in game.scores.items())


def _only_rises(sheet: ScoreSheet) -> bool:
    lines = ([game.scores[name] for game in sheet.games if name in game.scores] for name in sheet.names)
    return len(sheet.games) > 2 and all(a <= b for line in lines for a, b in pairwise(line))


# The whole of a fit: timings first, then scores, then the check; and the experiment that they leave.


def fit_tables(
    runner: Runner, experiment: Experiment, sheet: ScoreSheet | None, times: TimeSheet | None, games: int
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The tables, and the fitted experiment as the data of a file."""
    lineup, names = experiment.lineup(), [player.name for player in experiment.players]
    doubts = np.array([PRIOR_DOUBT if player.doubt is None else player.doubt for player in experiment.players])
    players, paces = list(lineup.players), np.array([player.speed for player in lineup.players])

    timings = (
        {seat: times.timings[name] for name, seat in seats_by_name(experiment, [*times.timings]).items()}
        if times
        else {}
    )
    timed = {seat: timed_tempo(own, players[seat].tempo, paces[seat], doubts[seat]) for seat, own in timings.items()}
    for seat, found in timed.items():
        players[seat] = replace(players[seat], tempo=found.tempo, speed=1.0)
        paces[seat], doubts[seat] = found.speed, found.doubt
    lineup = replace(lineup, players=tuple(players))

    scores = _by_seats(sheet, seats_by_name(experiment, sheet.names)) if sheet else {}
    belief = infer_speeds(runner, lineup, doubts, scores, games, timed=bool(timed))
    tables = {"speeds": _speeds(names, scores, Belief(np.log(paces) + belief.mean, belief.root).centred())}
    if sheet:
        least, most = score_limits(experiment.stored())
        tables["real_scores"] = _scores(
            sheet, {name: names[at] for name, at in seats_by_name(experiment, sheet.names).items()}
        )
        tables |= check_tables(runner, lineup, names, belief, scores, range(int(least.min()), int(most.max()) + 1))
    if timed:
        tables["tempos"] = pd.concat(
            [_tempo(names[seat], timings[seat], timed[seat]) for seat in sorted(timed)], ignore_index=True
        )

    stated = np.array([player.speed for player in players])
    rounded = np.array([float(f"{speed:.3g}") for speed in stated * np.exp(belief.mean)])
    speeds = [player.speed for player in at_speeds(lineup, np.log(rounded / stated)).players]
    return tables, _fitted(experiment, timed, speeds, independent_doubts(belief))


def _by_seats(sheet: ScoreSheet, seat_of: Mapping[str, int]) -> ScoresBySeats:
    groups: dict[Seats, list[tuple[float, ...]]] = {}
    for game in sheet.games:
        seats, scores = zip(*sorted((seat_of[name], score) for name, score in game.scores.items()), strict=True)
        groups.setdefault(seats, []).append(scores)
    return {seats: np.array(groups[seats]) for seats in sorted(groups)}


def _speeds(names: list[str], scores: ScoresBySeats, belief: Belief) -> pd.DataFrame:
    games = [sum(len(real) for seats, real in scores.items() if seat in seats) for seat in range(len(names))]
    speed = _lognormal(np.exp(belief.mean), np.sqrt(belief.covariance.diagonal()))
    return pd.DataFrame({"player": names, "games": games, **speed.columns("speed")})


def _scores(sheet: ScoreSheet, spelt: Mapping[str, str]) -> pd.DataFrame:
    rows = [
        (number, player, int(game.scores[name]))
        for number, game in enumerate(sheet.games, 1)
        for name, player in spelt.items()
        if name in game.scores
    ]
    return pd.DataFrame(rows, columns=["game", "player", "score"])


def _tempo(name: str, timings: Mapping[str, list[float]], found: Timed) -> pd.DataFrame:
    seconds = _lognormal(np.array([getattr(found.tempo, action) for action in ACTIONS]), found.errors)
    counts = [len(timings.get(action, ())) for action in ACTIONS]
    return pd.DataFrame({"player": name, "action": ACTIONS, "timings": counts, **seconds.columns("seconds")})


def _lognormal(median: Floats, deviation: Floats) -> Estimate:
    factor = np.exp(ndtri(1 - MISS / 2) * deviation)
    return Estimate(median, median / factor, median * factor)


def _fitted(experiment: Experiment, timed: Mapping[int, Timed], speeds: list[float], doubts: Floats) -> dict[str, Any]:
    data = experiment.to_dict(defaults=False)
    for seat, (player, table) in enumerate(zip(experiment.players, data["players"], strict=True)):
        table["speed"] = speeds[seat]
        if "doubt" not in player.strategy.parameters:  # where it is one, the key would set that
            table["doubt"] = min(round(float(doubts[seat]), 3), 1.0)
        if seat in timed:
            table["tempo"] = unused(player.name, [*experiment.tempos, *data["tempos"]])
            data["tempos"][table["tempo"]] = timed[seat].tempo.model_dump()
    return data


# The fitted table as an experiment file.

FILE = "experiment.toml"
_HEAD = """\
# The table that gorilla-sim fitted. Every command takes this file, as in: gorilla-sim handicap experiment.toml
# `doubt` is how unsure a speed still is: the standard deviation of its logarithm.
# To learn from more games, fit the whole sheet again. Given to `fit` with the same games, this file counts them twice.

"""


def experiment_text(fitted: Mapping[str, Any]) -> str:
    keys = {key: value for key, value in fitted.items() if value not in ({}, None)}
    return _HEAD + tomlkit.dumps(_without_none(keys) | {"players": list(map(_player, fitted["players"]))})


def _player(table: Mapping[str, Any]) -> dict[str, Any]:
    """Without the keys that say nothing."""
    usual = {key: StoredPlayer.model_fields[key].default for key in ("head_start", "start_delay")}
    usual["label"] = table["strategy"]
    return {key: value for key, value in table.items() if value != usual.get(key)}


def _without_none(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML has no word for it, and a key that is left out means the same."""
    kept = {key: value for key, value in table.items() if value is not None}
    return {key: _without_none(value) if isinstance(value, Mapping) else value for key, value in kept.items()}


# What `fit` returns.


class FitResults(Results):
    @cached_property
    def experiment(self) -> Experiment:
        """The table with each player's `speed` and `doubt`, as `experiment.toml` has it."""
        if not self.complete:
            raise InputError("This fit is not finished, so it has no experiment yet. Finish it with resume=True.")
        if own := [record["spec"] for record in self.info["strategies"] if record["origin"] in OWN_CODE]:
            raise InputError(
                f"The table plays {own[0]}, and results never run Python by themselves. Pass on the path of the "
                'experiment.toml in their folder, or make an Experiment of results.info["fitted"] with that strategy.'
            )
        return Experiment(**self.info["fitted"])


# What `fit` was asked. The sheets are kept as they were read, so that a folder needs their files no more.

GAMES = 100_000  # simulated in each pass


class FitRequest(TableRequest):
    kind = "fit"

    scores: Annotated[ScoreSheet | None, MayChange("source")] = None
    times: Annotated[TimeSheet | None, MayChange("source")] = None
    games: int = GAMES

    @classmethod
    def read(cls, options: FitOptions) -> "FitRequest":
        scores, times = options.scores, options.times
        if scores is None and times is None:
            example = either("`gorilla-sim init --scores`", "gs.init(scores=True)")
            raise InputError(f"Give a score sheet, or timings with {option('times')}. {example} writes an example.")
        sheet = scores if isinstance(scores, ScoreSheet | None) else read_scores(scores)
        timed = times if isinstance(times, TimeSheet | None) else read_timings(times)
        named = {"the score sheet": sheet.names} if sheet else {}
        named |= {"the sheet of timings": list(timed.timings)} if timed else {}
        players = assume_instant(listed_players(options.players))[0]
        table = read_table(named, options.experiment, players, options.seed, options.set)
        if sheet:
            seats = seats_by_name(table, sheet.names)
            check_possible(sheet, table.rules, {name: table.players[seat].head_start for name, seat in seats.items()})
        games = count_for("games", or_else(options.games, GAMES), 1, MAX_GAMES)
        return cls.about(table, scores=sheet, times=timed, games=games)

    def as_options(self) -> FitOptions:
        return FitOptions(
            cast(Any, self.scores), times=cast(Any, self.times), experiment=self.setting(), games=self.games
        )

    def play(self, session: Session) -> Measured:
        tables, fitted = fit_tables(session.runner, self.playable, self.scores, self.times, self.games)
        return tables, {"fitted": fitted}

    def results_type(self) -> type[FitResults]:
        return FitResults
