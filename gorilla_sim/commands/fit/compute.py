"""The whole of a fit: who is in the book, their timings, their scores, and the table that those leave for tonight."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, NamedTuple, cast

import numpy as np
import pandas as pd
import tomlkit
from scipy.special import ndtri

from gorilla_sim.analysis.doubt import at_speeds
from gorilla_sim.commands.base.playing import Measured, Session
from gorilla_sim.commands.base.request import MayChange, Request, TableRequest, count_for, listed_players, or_else
from gorilla_sim.commands.base.seating import assume_instant
from gorilla_sim.commands.fit import FitOptions
from gorilla_sim.commands.fit.checks import check_sheet, refuse_impossible, refuse_odd_totals
from gorilla_sim.commands.fit.speeds import History, Stretch, independent_doubts, infer_speeds
from gorilla_sim.errors import InputError, under
from gorilla_sim.experiment.experiment import (
    LONGEST_ACTION,
    SHORTEST_ACTION,
    AnyPlayer,
    Book,
    Experiment,
    Risk,
    StoredExperiment,
    StoredPlayer,
    free_name,
    names_of,
    player_tables,
)
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.experiment.reading import read_experiment
from gorilla_sim.inputs.caller import either, option
from gorilla_sim.inputs.checking import Mistakes, pick
from gorilla_sim.inputs.typed import MAX_GAMES, fold_key
from gorilla_sim.model.rules import Rules
from gorilla_sim.model.tempo import BUILT_IN_TEMPOS, CARD, Tempo
from gorilla_sim.model.terms import MAX_PEOPLE, MAX_PLAYERS, MIN_PLAYERS
from gorilla_sim.present.words import listed
from gorilla_sim.sheets import ScoreSheet, names_in, read_scores
from gorilla_sim.sheets.timings import ACTIONS, TimeSheet, read_timings
from gorilla_sim.stats import MISS, Estimate, Floats, with_interval
from gorilla_sim.store.info import OWN_CODE
from gorilla_sim.store.results import Results

GAMES = 100_000  # simulated in the last pass
STRETCH = 10  # the most games that one straight line serves
UNSEEN_DOUBT = 0.4  # of someone with no scores: two in three are within half again, or a third less, of the usual speed
FORM_KEPT = 200  # the latest games whose form goes with another command's results
FILE = "experiment.toml"


class FitResults(Results):
    @cached_property
    def experiment(self) -> Experiment:
        """Those who are playing, with each one's `speed` and `doubt`, as `experiment.toml` has them."""
        if not self.complete:
            raise InputError("This fit is not finished, so it has no experiment yet. Finish it with resume=True.")
        if own := [record["spec"] for record in self.info["strategies"] if record["origin"] in OWN_CODE]:
            raise InputError(
                f"The table plays {own[0]}, and results never run Python by themselves. Pass on the path of the "
                'experiment.toml in their folder, or make an Experiment of results.info["fitted"] with that strategy.'
            )
        return Experiment(**self.info["fitted"])


class FitRequest(TableRequest):
    """Its `experiment` has everyone in the book. The sheets are kept as they were read, so a folder needs no files."""

    kind = "fit"
    method: ClassVar[int] = 2
    results_type = FitResults

    scores: Annotated[ScoreSheet | None, MayChange("source")] = None
    times: Annotated[TimeSheet | None, MayChange("source")] = None
    games: int = GAMES
    playing: Annotated[tuple[str, ...], MayChange()]
    any_totals: Annotated[bool, MayChange()] = False

    @classmethod
    def read(cls, options: FitOptions) -> "FitRequest":
        sheet: Any = options.scores  # a stored fit's has been read already
        if not options.asks_for_a_run():
            example = either("`gorilla-sim init --scores`", "gs.init(scores=True)")
            raise InputError(f"Give a score sheet, or timings with {option('times')}. {example} writes an example.")
        if not isinstance(sheet, ScoreSheet | None):
            sheet = read_scores(sheet, options.columns, any_totals=options.any_totals)
        elif options.columns is not None:
            raise InputError(f"{option('columns')} says how to read a score sheet, so give the sheet too.")
        timed = options.times if isinstance(options.times, TimeSheet | None) else read_timings(options.times)
        named = {"the score sheet": sheet.names} if sheet else {}
        named |= {"the sheet of timings": list(timed.timings)} if timed else {}
        wanted = names_in(options.playing)
        book = _read_book(named, options, wanted)
        if sheet:
            places = _places(book.stored(), sheet.names)
            refuse_impossible(sheet, book.rules, {name: book.players[at].head_start for name, at in places.items()})
        games = count_for("games", or_else(options.games, GAMES), 1, MAX_GAMES)
        playing = _playing(book.stored().names, sheet, wanted)
        return cls.about(book, scores=sheet, times=timed, games=games, playing=playing, any_totals=options.any_totals)

    @classmethod
    def prepared(cls, options: Any, read: Callable[[Any], Request], play: Callable[[Request], Results]) -> Request:
        """A rough fit comes first, so that odd totals stop it before a folder is made or replaced."""
        request = cast(FitRequest, read(options))
        if options.scores is not None and not request.any_totals:
            request._stop_at_odd_totals(play(request.model_copy(update={"games": 1})))
        return request

    def _stop_at_odd_totals(self, results: Results) -> None:
        if self.scores and results.info["odd_totals"] and not self.any_totals:
            refuse_odd_totals(self.scores, results.info["odd_totals"])

    def handed_on(self, results: Results) -> tuple[Experiment, dict[str, Any]]:
        """For a command that fits a sheet first: the table to answer for, and what it keeps of the fit."""
        self._stop_at_odd_totals(results)
        fitted, form = results.info["fitted"], results.form
        form = form[form["player"].isin(self.playing) & (form["game"] > form["game"].max() - FORM_KEPT)]
        tables = {"speeds": results.speeds, "form": form, "check": results.check}
        kept = {"request": results.info["request"], "fitted": fitted}
        kept |= {name: table.to_dict("records") for name, table in tables.items()}
        strategies = {player.name: player.strategy for player in self.playable.players}
        players = [player | {"strategy": strategies[player["name"]]} for player in fitted["players"]]
        return Experiment(**fitted | {"players": players}), kept

    def as_options(self) -> FitOptions:
        as_given = {key: value for key, value in self if key != "experiment"}
        return FitOptions(experiment=self.setting(), **as_given)

    @property
    def groups(self) -> list[list[str]]:
        """Those who have scores, in groups that no game links."""
        groups: list[set[int]] = []
        places = _places(self.experiment, self.scores.names if self.scores else ())
        for game in self.scores.games if self.scores else ():
            met = {places[name] for name in game.scores}
            groups = [*(each for each in groups if not each & met), met.union(*(each for each in groups if each & met))]
        return [[self.experiment.names[place] for place in group] for group in sorted(map(sorted, groups))]

    def play(self, session: Session) -> Measured:
        book, names, sheet = self.experiment, self.experiment.names, self.scores
        stated = [UNSEEN_DOUBT if player.doubt is None else player.doubt for player in book.players]
        timings = self.times.timings if self.times else {}
        timed = {
            at: _timed(timings[name], book.tempos[book.players[at].tempo], book.players[at].speed, stated[at])
            for name, at in _places(book, timings).items()
        }
        lineup = self.playable.lineup()
        entrants = dict(enumerate(lineup.players))
        entrants |= {at: replace(entrants[at], tempo=own.tempo, speed=1.0) for at, own in timed.items()}
        lineup = replace(lineup, players=tuple(entrants.values()))

        places = _places(book, sheet.names if sheet else ())
        stretches = list(_stretches(sheet, places, lineup)) if sheet else []
        doubts = [
            timed[at].doubt if at in timed else player.doubt if at in places.values() else stated[at]
            for at, player in enumerate(book.players)
        ]
        has_seconds = bool(timed) or any(each.start_delay for stretch in stretches for each in stretch.lineup.players)
        with session.runner.part(0.8, stages=4):
            history = infer_speeds(session.runner, stretches, doubts, self.games, keeps_pace=not has_seconds)

        speeds = np.array([timed[at].speed if at in timed else player.speed for at, player in enumerate(book.players)])
        paces = speeds / [book.tempos[player.tempo].card_seconds for player in book.players]
        games = [sum(len(stretch.games) for stretch in stretches if at in stretch.people) for at in range(len(names))]
        figures = history.now.scaled(speeds).columns("speed") | history.now.scaled(paces).columns("pace")
        tables, odd = {"speeds": pd.DataFrame({"player": names, "games": games} | figures)}, None
        if sheet:
            tables |= _by_game(sheet, places, names, history, paces)
            may_hold = sheet.states_handicaps or any(each.head_start or each.start_delay for each in book.players)
            with session.runner.part(0.2):
                checked, odd = check_sheet(session.runner, stretches, history, names, may_hold=may_hold)
            tables |= checked
        if timed:
            tables["tempos"] = pd.concat([timed[at].table(names[at]) for at in sorted(timed)], ignore_index=True)
        playing = [names.index(name) for name in self.playing]
        return tables, {"fitted": _fitted(book, lineup, history, timed, playing), "odd_totals": odd}


# Who is in the book, and who is playing.

_NOBODY = ("\N{EMPTY SET}1=instant", "\N{EMPTY SET}2=instant")  # seated only to read a file that has no players


def _read_book(sheets: Mapping[str, Sequence[str]], options: FitOptions, playing: Sequence[str]) -> Experiment:
    """`sheets` has the names in each file. Whoever is in a sheet and was not stated is an `instant` adult."""
    source, flagged = options.experiment, assume_instant(listed_players(options.players))[0]
    stated: list[AnyPlayer] = flagged or [
        player
        for player in read_experiment(source, default_players=_NOBODY, kind=Book).players
        if f"{player.name}=instant" not in _NOBODY
    ]
    names = names_of(player_tables(stated, Mistakes()))
    known_from, strangers = option("players") if flagged else "the experiment", []
    for sheet, named in sheets.items():
        new, absent = _not_among(named, names), _not_among(names, [*named, *playing])
        if new and absent:
            raise InputError(
                f"{sheet} has {listed(new)}, whom {known_from} lacks, and {known_from} has {listed(absent)}, whom "
                f"{sheet} lacks. Spell each name the same way in both. For a newcomer, give {option('playing')} too."
            )
        names, known_from = [*names, *new], known_from if stated else sheet
        strangers += [{"name": name, "strategy": "instant"} for name in new]
    if len(names) > MAX_PEOPLE:
        raise InputError(f"A book has at most {MAX_PEOPLE} people, and with {known_from} this one has {len(names)}.")
    if len(names) < MIN_PLAYERS:
        raise InputError(
            f"A table has {MIN_PLAYERS} to {MAX_PLAYERS} players, and this one has {listed(names)}. "
            f"Time everyone who plays, or say who does with {option('players')} or {option('experiment')}."
        )
    players = [*stated, *strangers] if stated and (flagged or strangers) else []
    return read_experiment(
        source, players=players, seed=options.seed, set=options.set, default_players=strangers, kind=Book
    )


def _not_among(names: Iterable[str], others: Iterable[str]) -> list[str]:
    folded = {*map(fold_key, others)}
    return [name for name in names if fold_key(name) not in folded]


def _places(book: StoredExperiment, names: Iterable[str]) -> dict[str, int]:
    """Each of a sheet's names, with its place in the book."""
    if lost := _not_among(names, book.names):
        raise InputError(f"{option('set')} takes {listed(lost)} from the table, but the sheet has figures for them.")
    places = {fold_key(name): place for place, name in enumerate(book.names)}
    return {name: places[fold_key(name)] for name in names}


def _playing(names: Sequence[str], sheet: ScoreSheet | None, wanted: Sequence[str]) -> tuple[str, ...]:
    """By default those of the latest game, and anyone who was stated but has no scores yet."""
    if wanted:
        with under(option("playing")):
            try:
                chosen = [pick(name, names, "player") for name in wanted]
            except InputError as error:
                raise InputError(f"{error} Name a newcomer with {option('players')} too.") from None
            if twice := [name for name in chosen if chosen.count(name) > 1]:
                raise InputError(f"{twice[0]} is named twice. Name each player once.")
    else:
        chosen = _not_among(names, _not_among(sheet.names, sheet.games[-1].scores) if sheet else ())
    if not MIN_PLAYERS <= len(chosen) <= MAX_PLAYERS:
        raise InputError(
            f"A table has {MIN_PLAYERS} to {MAX_PLAYERS} players, and this one has {listed(chosen)}. "
            f"Say who sits down, as in {option('playing', ','.join(names[:2]))}."
        )
    return tuple(chosen)


# The games.


def _stretches(sheet: ScoreSheet, places: Mapping[str, int], everyone: Lineup) -> Iterator[Stretch]:
    """A handicap of which the sheet says nothing is the player's stated one."""
    alike: dict[tuple[tuple[str, int, float], ...], list[int]] = {}
    entrants = {name: everyone.players[places[name]] for name in sorted(places, key=places.__getitem__)}
    for number, game in enumerate(sheet.games):
        table = tuple(
            (name, game.head_starts.get(name, stated.head_start), game.delays.get(name, stated.start_delay))
            for name, stated in entrants.items()
            if name in game.scores
        )
        alike.setdefault(table, []).append(number)
    for table, numbers in alike.items():
        players = {name: replace(entrants[name], head_start=points, start_delay=delay) for name, points, delay in table}
        lineup = replace(everyone, players=tuple(players.values()))
        for games in np.array_split(numbers, -(-len(numbers) // STRETCH)):
            scores = np.array([[sheet.games[game].scores[name] for name in players] for game in games], float)
            yield Stretch(games.tolist(), [places[name] for name in players], lineup, scores)


def _by_game(
    sheet: ScoreSheet, places: Mapping[str, int], names: Sequence[str], history: History, paces: Floats
) -> dict[str, pd.DataFrame]:
    """`form` and `real_scores`, which have the same rows."""
    rows = []
    for number, game in enumerate(sheet.games):
        pace = history.at(number).scaled(paces)
        own = [(at, game.scores[name]) for name, at in places.items() if name in game.scores]
        rows += [(number + 1, names[at], int(score), *pace.at(at)) for at, score in own]
    table = pd.DataFrame(rows, columns=["game", "player", "score", *with_interval("pace")])
    return {"form": table.drop(columns="score"), "real_scores": table.drop(columns=list(with_interval("pace")))}


# The stopwatch.

OWN_DOUBT = 0.3  # of ln(seconds) for one action, beyond the doubt in the player's speed as a whole
ASSUMED_CV_COUNTS = 4  # for so many timings, so that two equal ones do not make a player seem to be a machine


class Timed(NamedTuple):
    tempo: Tempo  # in real seconds, so for a speed of 1
    counts: list[int]  # of timings, for each of ACTIONS
    errors: Floats  # the standard deviation of ln(seconds), likewise
    speed: float  # what this comes to as a speed at the tempo that was assumed
    doubt: float

    def table(self, name: str) -> pd.DataFrame:
        means = np.array([getattr(self.tempo, action) for action in ACTIONS])
        factor = np.exp(ndtri(1 - MISS / 2) * self.errors)
        seconds = Estimate(means, means / factor, means * factor).columns("seconds")
        return pd.DataFrame({"player": name, "action": ACTIONS, "timings": self.counts, **seconds})


def _timed(timings: Mapping[str, Sequence[float]], assumed: Tempo, speed: float, doubt: float) -> Timed:
    """Bayes's rule for normal ln(seconds). An action that was not timed follows those that were."""
    expected = np.array([getattr(assumed, action) for action in ACTIONS]) / speed
    counts = np.array([len(timings.get(action, ())) for action in ACTIONS])
    means = np.array([np.mean(timings.get(action, mean)) for action, mean in zip(ACTIONS, expected, strict=True)])
    cv = _cv(timings, assumed.cv)

    precision = np.diag(counts / max(cv, 0.01) ** 2)
    covariance = np.linalg.inv(np.linalg.inv(doubt**2 + OWN_DOUBT**2 * np.eye(len(ACTIONS))) + precision)
    slower = covariance @ precision @ np.log(means / expected)
    seconds = expected * np.exp(slower)

    shares = seconds * [CARD[action] for action in ACTIONS]
    shares /= shares.sum()
    figures = dict(zip(ACTIONS, seconds, strict=True)) | {"wait": assumed.wait / speed}
    figures = {key: np.clip(value, SHORTEST_ACTION, LONGEST_ACTION) for key, value in figures.items()}
    figures |= {"cv": cv, "think": min(assumed.think / speed, LONGEST_ACTION)}
    return Timed(
        assumed.model_copy(update={key: float(f"{value:.3g}") for key, value in figures.items()}),
        counts.tolist(),
        np.sqrt(covariance.diagonal()),
        speed * float(np.exp(-shares @ slower)),
        float(np.sqrt(shares @ covariance @ shares)),
    )


def _cv(timings: Mapping[str, Sequence[float]], assumed: float) -> float:
    squares = sum(np.var(np.log(seconds)) * len(seconds) for seconds in timings.values())
    freedom = sum(len(seconds) - 1 for seconds in timings.values())
    variance = (squares + ASSUMED_CV_COUNTS * np.log1p(assumed**2)) / (freedom + ASSUMED_CV_COUNTS)
    return min(float(np.sqrt(np.expm1(variance))), 1)


# The fitted table as an experiment file.

_HEAD = """\
# The table that gorilla-sim fitted. Every command takes this file, as in: gorilla-sim handicap experiment.toml
# `speed` is on top of the tempo, and `doubt` is how unsure it still is: the standard deviation of its logarithm.
# To learn from more games, fit the whole sheet again. Given to `fit` with the same games, this file counts them twice.

"""


def _fitted(
    book: StoredExperiment, lineup: Lineup, history: History, timed: Mapping[int, Timed], playing: Sequence[int]
) -> dict[str, Any]:
    """The keys that are not at their defaults. How they were given leaves no trace, as a resumed fit does not know."""
    data, stated = book.to_dict(), np.array([player.speed for player in lineup.players])
    rounded = np.array([float(f"{speed:.3g}") for speed in stated * np.exp(history.now.mean)])
    entrants = at_speeds(lineup, np.log(rounded / stated)).players
    players = [data["players"][at] for at in playing]
    for at, player, doubt in zip(playing, players, independent_doubts(history.now.of(playing)), strict=True):
        player |= {"speed": entrants[at].speed, "doubt": min(round(float(doubt), 3), 1.0)}
        if at in timed:
            player["tempo"] = free_name(player["name"], [*BUILT_IN_TEMPOS, *data["tempos"]])
            data["tempos"][player["tempo"]] = timed[at].tempo.model_dump()
    watched = [player["name"] for player in players if player["name"] in book.risk.players]
    data["risk"]["players"] = watched if len(watched) < len(players) else []
    usual = {key: field.default for key, field in StoredExperiment.model_fields.items()}
    usual |= {"rules": Rules().model_dump(mode="json"), "risk": Risk().model_dump(mode="json", exclude={"situations"})}
    usual |= {"tempos": {name: tempo.model_dump() for name, tempo in BUILT_IN_TEMPOS.items()}}
    return _unusual(data, usual) | {"players": players}


def _unusual(table: Mapping[str, Any], usual: Mapping[str, Any]) -> dict[str, Any]:
    kept = {}
    for key, value in table.items():
        if isinstance(usual.get(key), Mapping):
            if inner := _unusual(value, usual[key]):
                kept[key] = inner
        elif value != usual.get(key):
            kept[key] = value
    return kept


def experiment_text(fitted: Mapping[str, Any]) -> str:
    usual = {key: StoredPlayer.model_fields[key].default for key in ("head_start", "start_delay")}
    players = [_unusual(player, usual | {"label": player["strategy"]}) for player in fitted["players"]]
    return _HEAD + tomlkit.dumps({**fitted, "players": players})
