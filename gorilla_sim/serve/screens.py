"""What each screen sends and is sent. A question is one call of a command, and its answer is cut from the results."""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Annotated, Any, ClassVar, cast, get_args

import pandas as pd
import tomlkit
from pydantic import BaseModel, ConfigDict, Field

import gorilla_sim as gs
from gorilla_sim.analysis.summary import deck_points
from gorilla_sim.commands.base.publishing import report_of
from gorilla_sim.commands.fit.checks import OddTotals, impossible
from gorilla_sim.commands.fit.compute import FitRequest, experiment_text
from gorilla_sim.commands.fit.report import what_was_read
from gorilla_sim.commands.handicap.report import advised_head_starts
from gorilla_sim.commands.run.batch_report import MEASURES, judged
from gorilla_sim.commands.run.compute import example_games
from gorilla_sim.commands.run.holding import holding_advice
from gorilla_sim.errors import InputError, under
from gorilla_sim.experiment.experiment import Risk
from gorilla_sim.experiment.player import MAX_HEAD_START
from gorilla_sim.inputs.caller import command_line
from gorilla_sim.inputs.checking import Mistake, Mistakes, check_name, check_range, pick
from gorilla_sim.inputs.typed import fold_key, parse_count, quoted
from gorilla_sim.model.expressions import BONUS
from gorilla_sim.model.rules import Deck, FaultyGorilla, Floor, Rules
from gorilla_sim.model.tempo import AGES, BUILT_IN_TEMPOS, DEFAULT_TEMPO
from gorilla_sim.model.terms import MAX_COPIES, MAX_GORILLAS, MAX_PEOPLE, MAX_PLAYERS, MAX_SPACING, MIN_PLAYERS
from gorilla_sim.present.pages import playback_html
from gorilla_sim.present.playback import playbacks
from gorilla_sim.present.words import Figures, counted, from_backticks, listed, named, number, rounded, situation, span
from gorilla_sim.runner import Progress
from gorilla_sim.serve.book import YEARS, Age, Book, Contents, check_can_head_a_column
from gorilla_sim.sheets import Game
from gorilla_sim.stats import Estimate
from gorilla_sim.strategy.loading import catalogue

Json = dict[str, Any]

MAX_GAMES = 1_000_000
KEPT = 32  # answers and fits
CURVE_STEP = 0.5  # seconds between the points that are shown
# The ends of each slider, or the words to pick from. The rules check what is chosen, and a number may be typed too.
OPTIONS: dict[str, Json] = {
    "min_path": {"low": 0, "high": 12},
    "gorilla_points": {"low": 0, "high": 30},
    "gorillas_to_end": {"low": 1, "high": MAX_GORILLAS},
    "deck.gorilla": {"low": 1, "high": MAX_GORILLAS},
    "faulty_gorilla": {"words": get_args(FaultyGorilla)},
    "floor": {"words": get_args(Floor)},
    "spacing": {"low": 2, "high": MAX_SPACING},
    "round_limit": {"low": 1, "high": 600},
    **{f"deck.{kind}": {"low": 0, "high": MAX_COPIES} for kind in Deck.model_fields if kind != "gorilla"},
}


class Sent(BaseModel):
    """What comes from the browser. It holds no key but these, and no long text."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_max_length=2000)


class Person(Sent):
    name: str
    age: Age = None


@cache
def choices() -> Json:
    """What the forms offer."""
    usual = {option.key: option for option in Rules().options()}
    return {
        "limits": {"people": MAX_PEOPLE, "players": MAX_PLAYERS, "ages": YEARS},
        "bonus_names": list(BONUS.types),
        "options": [
            {"key": key, "title": usual[key].words, "usual": usual[key].value} | own for key, own in OPTIONS.items()
        ],
        "tempos": list(BUILT_IN_TEMPOS),
        "strategies": [
            {"name": name, "about": from_backticks(made.summary), "parameters": dict(made.parameters)}
            for name, made in catalogue().items()
        ],
    }


# The score book


def shown_book(book: Book) -> Json:
    now = book.read()
    with_games = {name for game in now.games for name in game.scores}
    return {
        "name": now.name,
        "version": now.version,
        "problem": now.problem,
        "can_start": bool(now.sheet and now.problem),
        "is_example": now.is_example,
        "can_undo": book.can_undo(now),
        "people": [{"name": name, "age": age, "has_games": name in with_games} for name, age in now.ages.items()],
        "playing": list(now.games[-1].scores if now.games else now.ages)[:MAX_PLAYERS],
        "games": [_shown_game(number, game) for number, game in enumerate(now.games, 1)],
    }


def _shown_game(number: int, game: Game) -> Json:
    starts = game.head_starts
    entries = [{"name": name, "score": score, "head_start": starts.get(name, 0)} for name, score in game.scores.items()]
    return {"number": number, "date": game.label if re.search(r"\d\D+\d", game.label) else "", "entries": entries}


class Entry(Sent):
    """As it was typed."""

    name: str
    score: str
    head_start: str = ""


class Change(Sent):
    """One of the ACTIONS on the book, with the keys that it needs."""

    id: Annotated[str, Field(min_length=1, max_length=100)]  # the same for a second tap
    version: str  # of the book that the page showed
    number: int = 0  # of a game, from 1
    entries: Annotated[list[Entry], Field(max_length=MAX_PLAYERS)] = []
    people: Annotated[list[Person], Field(max_length=MAX_PEOPLE)] = []

    def old_game(self, now: Contents) -> Game:
        if not 1 <= self.number <= len(now.games):
            raise InputError(f"There is no game {self.number}. The book has {len(now.games)}.")
        return now.games[self.number - 1]

    def new_game(self, now: Contents) -> Game:
        mistakes, game = Mistakes(), Game("this game", {})
        for at, entry in enumerate(self.entries):
            with mistakes.under("entries", str(at)):
                if entry.name not in now.ages or entry.name in game.scores:
                    raise InputError(f"{quoted(entry.name)} is not in the book, or is in this game twice.")
                if not entry.score.strip():
                    raise InputError(f"type a score, or untick {entry.name}.")
                score = game.scores[entry.name] = parse_count(entry.score)
                with under("the head start"):
                    start = check_range(entry.head_start.strip() or 0, 0, MAX_HEAD_START, parse_count)
                game.head_starts[entry.name] = start
                if score > start + (most := deck_points(Rules())):
                    raise InputError(f"nobody can score that: all the cards together are worth {most}.")
        if not mistakes and (found := impossible(game, Rules())):
            player, why = found
            mistakes.append(Mistake(("entries", str([*game.scores].index(player))) if player else (), f"{why}."))
        mistakes.raise_any()
        return game


ACTIONS: dict[str, Callable[[Change, Book, Contents], None]] = {
    "people": lambda sent, book, now: book.note_people(now, _ages(sent.people, now)),
    "add": lambda sent, book, now: book.write(now, None, sent.new_game(now)),
    "correct": lambda sent, book, now: book.write(now, sent.old_game(now), sent.new_game(now)),
    "remove": lambda sent, book, now: book.write(now, sent.old_game(now), None),
    "undo": lambda _, book, now: book.undo(now),
    "start": lambda _, book, now: book.start_anew(now),
}


def _ages(people: Sequence[Person], now: Contents) -> dict[str, Age]:
    mistakes, ages = Mistakes(), dict[str, Age]()
    for at, person in enumerate(people):
        with mistakes.under("people", str(at)):
            name = " ".join(check_name(person.name).split())
            if fold_key(name) in map(fold_key, ages):
                raise InputError(f"two people are called {quoted(name)}. Tell them apart.")
            if name not in now.ages:
                check_can_head_a_column(name)
            ages[name] = person.age
    mistakes.raise_any()
    if len(ages) < MIN_PLAYERS:
        raise InputError("It takes two to play.")
    return ages


# Questions


class Question(Sent):
    usual_stages: ClassVar[tuple[int, ...]]  # the games of each answer. All but the last are rough.
    reads_book: ClassVar[bool] = False

    games: Annotated[int, Field(ge=1, le=MAX_GAMES)] | None = None  # of the sharp answer

    @property
    def sharp_games(self) -> int:
        return self.games or self.usual_stages[-1]

    def answers(self, now: Contents, new_progress: Callable[[], Progress]) -> Iterator[Json]:
        """From ever more games. A question that was asked lately gets its sharp answer at once."""
        if not (sharp := _kept(type(self), self.model_dump_json(), now.version if self.reads_book else "")):
            for games in self.usual_stages[:-1]:
                if games < self.sharp_games:
                    yield {"answer": self.answer(now, games, new_progress()), "rough": True}
            sharp.append(self.answer(now, self.sharp_games, new_progress()))
        yield {"answer": sharp[0], "rough": False}

    def answer(self, now: Contents, games: int, progress: Progress) -> Json:
        raise NotImplementedError


@lru_cache(maxsize=KEPT)
def _kept(*_: object) -> list[Any]:
    """A place for what is worked out from these, empty until it has been."""
    return []


class AboutTheTable(Question):
    reads_book = True

    people: Annotated[list[Person], Field(min_length=MIN_PLAYERS, max_length=MAX_PLAYERS)]  # who sit down
    any_totals: bool = False

    def table(self, now: Contents, progress: Progress) -> tuple[Json, gs.Results | None]:
        """The keys of an experiment of those who sit down, and the fit of the book's games if it has any."""
        if now.unreadable:
            raise InputError(now.unreadable)
        seated = _ages(self.people, now)
        if not (now.sheet and now.games):
            return {"players": [_player(name, age) for name, age in seated.items()]}, None
        if not (fits := _kept(now.version, *seated.items())):  # both screens and all their stages share it
            everyone = {name: now.ages[name] for name in now.sheet.names} | seated
            players = [_player(name, age) for name, age in everyone.items()]
            with progress.part(0.4):
                sheet = cast(Any, now.sheet)
                fits.append(gs.fit(sheet, players=players, playing=list(seated), any_totals=True, progress=progress))
        if (odd := fits[0].info["odd_totals"]) and not (self.any_totals or now.reading.any_totals):
            raise OddTotals(
                f"Over the last {counted(odd['games'], 'game')}, the scores add up to {odd['real']:.0f} points a game, "
                f"where this table would score about {odd['usual']:.0f}. Check them: each is for a whole game, with "
                "its head start in it and noted beside it. Other rules, or holding the gorilla, change them too."
            )
        return tomllib.loads(experiment_text(fits[0].info["fitted"])), fits[0]


def _player(name: str, age: Age) -> Json:
    return {"name": name, "strategy": "instant", "tempo": f"age{age}" if age else DEFAULT_TEMPO}


def _as_stated(player: Json) -> Json:
    """With no doubt, which would only add games that are not shown. An age has some unless it says otherwise."""
    sure = {key: value for key, value in player.items() if key != "doubt"}
    return sure | {"doubt": 0} if player["tempo"] in AGES else sure


class Tonight(AboutTheTable):
    usual_stages = (1000, 20_000)

    def answer(self, now: Contents, games: int, progress: Progress) -> Json:
        keys, fit = self.table(now, progress)
        keys["games"] = games
        results = gs.handicap(gs.Experiment(**keys), progress=progress)
        report, starts = report_of(results), advised_head_starts(results)
        # The first sentence says who starts with what, which the page shows in large.
        words = [report.alert, *report.answer[any(starts.values()) :]]
        read, *doubts = [*what_was_read(FitRequest.of(fit), fit.tables["check"]), *fit.notices] if fit else [""]
        whose = "the example" if now.is_example else "yours"
        return {
            "starts": [{"name": name, "head_start": points} for name, points in starts.items()],
            "words": list(filter(None, words + doubts)),
            "read": read,
            "form": _form(fit.tables["form"], list(starts)) if fit else {"games": [], "lines": []},
            "basis": f"From {counted(len(now.games), 'game')} of {whose}" if fit else "A first guess",
            "source": _source("handicap", {"tonight.toml": keys}),
        }


def _form(form: pd.DataFrame, names: Sequence[str]) -> Json:
    """A line for each of those players who has had a game."""
    games, lines = sorted(map(int, form["game"].unique())), []
    for name in names:
        if len(own := form[form["player"] == name].set_index("game")):
            ends = own.reindex(games)[["pace", "pace_low", "pace_high"]].astype(object)
            value, low, high = ends.where(ends.notna(), None).T.to_numpy().tolist()
            now = number(own["pace"].iloc[-1], places=2)
            lines.append({"name": name, "value": value, "low": low, "high": high, "now": now})
    return {"games": games, "lines": lines}


class Hold(AboutTheTable):
    usual_stages = (2000, 20_000, 200_000)

    player: str
    head_starts: Annotated[list[int], Field(max_length=MAX_PLAYERS)] = []

    def answer(self, now: Contents, games: int, progress: Progress) -> Json:
        keys, _ = self.table(now, progress)
        names = [player["name"] for player in keys["players"]]
        holder, starts = pick(self.player, names, "player"), dict(zip(names, self.head_starts, strict=False))
        players = [_as_stated(player) | {"head_start": starts.get(player["name"], 0)} for player in keys["players"]]
        keys = keys | {"games": games, "players": players, "risk": {"players": [holder], "games": games}}
        results = gs.run(gs.Experiment(**keys), keep="summary", progress=progress)
        given = [f"{named(name)} {points}" for name, points in starts.items() if points]
        return {
            "advice": holding_advice(results, holder),
            "table": f"At a table of {listed(map(named, names))}, where the others call at once. "
            + (f"Head starts: {listed(given)}." if given else "Nobody has a head start."),
            "situations": _situations(results),
            "examples": _examples(keys, holder) if games == self.sharp_games else [],
            "basis": f"From {counted(games, 'game')}",
            "source": _source("run", {"hold.toml": keys}),
        }


def _situations(results: gs.Results) -> list[Json]:
    """The curves by seconds and by cards, of each situation that arose."""
    expressions = Risk().situations
    curves = results.holding.dropna(subset="win_gain")
    shortest = curves["hold"][curves["hold"] > 0].min()
    shown: dict[str, Json] = {}
    for row in curves[(curves["hold"] == shortest) | (curves["hold"] % CURVE_STEP == 0)].to_dict("records"):
        name = row["situation"]
        words = f"When {situation(expressions[name])}" if name in expressions else "At any time"
        risk, gain = _figure(Estimate.of(row, "risk"), "percent"), _figure(Estimate.of(row, "win_gain"), "points")
        curve = shown.setdefault(name, {"name": name, "words": words, "seconds": [], "cards": []})[row["unit"]]
        curve.append({"hold": row["hold"], "risk": risk, "gain": gain})
    return list(shown.values())


def _examples(keys: Json, holder: str) -> list[Json]:
    players = [each | {"strategy": "hold_seconds:2"} if each["name"] == holder else each for each in keys["players"]]
    examples = [each for each in example_games(gs.Experiment(**keys | {"players": players})) if "hold" in each]
    examples.sort(key=lambda each: each["kind"] != "scooped")  # the likelier lesson first
    return [{"title": playback.title, "html": playback_html(playback)} for playback in playbacks([*examples])]


class Player(Sent):
    name: str
    tempo: str
    strategy: str  # a ready-made one, or "when"
    values: Annotated[dict[str, str], Field(max_length=10)] = {}  # of its parameters
    when: str = ""

    def keys(self) -> Json:
        """Put together from names that are known and from numbers, so that nothing typed can be taken for a path."""
        keys: Json = _as_stated({"name": self.name, "tempo": pick(self.tempo, BUILT_IN_TEMPOS, "tempo")})
        if self.strategy == "when":
            return keys | {"call_when": self.when}
        known = {each["name"]: each["parameters"] for each in choices()["strategies"]}
        name = pick(self.strategy, known, "strategy")
        values = {pick(key, known[name], "parameter"): value for key, value in self.values.items()}
        return keys | {"strategy": name} | values


class Rule(Question):
    usual_stages: ClassVar[tuple[int, ...]] = (2000, 20_000, 200_000)
    solve: ClassVar[bool] = False

    rules: Annotated[dict[str, str], Field(max_length=len(OPTIONS) + 1)]  # by dotted keys
    players: Annotated[list[Player], Field(min_length=MIN_PLAYERS, max_length=MAX_PLAYERS)]

    def answer(self, now: Contents, games: int, progress: Progress) -> Json:
        files = self._files(games)
        experiments = [gs.Experiment(**keys) for keys in files.values()]
        results = gs.run(experiments, keep="summary", solve=self.solve, progress=progress)
        report, changes = report_of(results), results.tables["changes_solved" if self.solve else "changes"]
        return {
            "words": list(filter(None, [report.alert, *report.answer])),
            "notes": [*report.basis, *results.notices],
            "tables": list(_tables(changes, [player.name for player in experiments[0].players])),
            "source": _source("run", files, *(["--solve"] if self.solve else [])),
        }

    def _files(self, games: int) -> dict[str, Json]:
        mistakes, players, rules = Mistakes(), [], dict[str, Any]()
        for at, player in enumerate(self.players):
            with mistakes.under("players", str(at)):
                gs.Player(**player.keys())
                players.append(player.keys())
        for key, value in self.rules.items():
            table, _, name = pick(key, [*OPTIONS, "bonus"], "rule option").rpartition(".")
            (rules.setdefault(table, {}) if table else rules)[name] = value
        with mistakes.under("rules"):
            rules = Rules(**rules).model_dump(exclude_unset=True, exclude_none=True)
        mistakes.raise_any()
        before = {"name": "before", "games": games, "risk": {"games": 0}, "players": players}
        return {"before.toml": before, "after.toml": before | {"name": "after", "rules": rules}}


class Verdicts(Rule):
    usual_stages = (100_000,)
    solve = True


def _tables(changes: pd.DataFrame, names: list[str]) -> Iterator[Json]:
    """Who wins, what holding gains, and the game as a whole. The players' other figures are folded."""
    own: dict[str, list[Json]] = {}
    for row in judged(changes).to_dict("records"):
        measure, player = MEASURES[row["measure"]], row["player"] if row["player"] in names else None
        of_value, of_change = measure.style, "points" if measure.style == "percent" else "change"
        places = 0 if of_value == "percent" and row["value"] >= 0.02 else 1
        own.setdefault(measure.heading if player else "The game", []).append(
            {
                "words": player or measure.heading,
                "player": names.index(player) if player else None,
                "before": _figure([row["value"] - row["change"]] * 3, of_value, places),
                "after": _figure(Estimate.of(row, "value"), of_value, places),
                "change": _figure(Estimate.of(row, "change"), of_change, 1),
                "sure": bool(row["verdict"]),
            }
        )
    wins, holding = MEASURES["win_rate"].heading, MEASURES["holding_gain"].heading
    for title, rows in own.items():
        yield {"title": title, "rows": rows, "bars": title == wins, "folded": title not in (wins, holding, "The game")}


def _figure(estimate: Figures, style: str, places: int | None = None) -> Json:
    value, low, high = map(float, estimate)
    interval = span(low, high, style, places) if low < high else ""
    text = rounded(value, style) if places is None else number(value, style, places)
    return {"value": value, "low": low, "high": high, "text": text, "interval": interval}


def _source(command: str, files: Mapping[str, Json], *flags: str) -> Json:
    """The very keys that were played, as files."""
    return {
        "command": command_line(["gorilla-sim", command, *files, *flags]),
        "files": {name: tomlkit.dumps(keys) for name, keys in files.items()},
    }


QUESTIONS: dict[str, type[Question]] = {"tonight": Tonight, "hold": Hold, "rule": Rule, "verdict": Verdicts}
