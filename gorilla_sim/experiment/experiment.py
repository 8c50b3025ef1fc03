"""What to play: players, rules, tempos, and how many games."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, islice
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field, PrivateAttr

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.player import (
    OWN_KEYS,
    Entrant,
    Lineup,
    Player,
    PlayerSettings,
    Seating,
    label_of,
    parameters_in,
    player_table,
    without_arguments,
    without_home,
)
from gorilla_sim.inputs.caller import either
from gorilla_sim.inputs.checking import (
    MAX_NAME_LENGTH,
    OMIT_DEFAULT,
    Checked,
    Mistake,
    Mistakes,
    Option,
    check_name,
    check_range,
    check_table,
    entries_of,
    fold_table,
    one_of,
    pick,
    table_of,
    within,
)
from gorilla_sim.inputs.typed import MAX_GAMES, MAX_SEED, fold_key, parse_count, parse_seconds, printable, quoted
from gorilla_sim.model.expressions import SITUATION
from gorilla_sim.model.rules import LONGEST_ROUND, Rules
from gorilla_sim.model.tempo import AGE_DOUBT, AGES, BUILT_IN_TEMPOS, DEFAULT_TEMPO, TEMPOS, Tempo, pick_tempo
from gorilla_sim.model.terms import MAX_PEOPLE, MAX_PLAYERS, MIN_PLAYERS, Action
from gorilla_sim.strategy.contract import Strategy, as_it_is_now, spell

# An experiment's tempos: the built-in ones, changed or not, and its own, each filled in from the one it is like.

MAX_TEMPOS = 100
SHORTEST_ACTION, LONGEST_ACTION = 0.02, 60.0


def resolve_tempos(given: object, mistakes: Mistakes) -> dict[str, Tempo]:
    """Every tempo by name. One that has a mistake keeps its place, so that its players are not blamed as well."""
    tables: dict[str, object] = {name: {} for name in TEMPOS}
    with mistakes.under("tempos"):
        tables |= _by_name(given, mistakes)
    tempos = {name: table for name, table in tables.items() if isinstance(table, Tempo)}

    def resolve(name: str, *waiting: str) -> Tempo:
        if name not in tempos:
            tempo = TEMPOS[DEFAULT_TEMPO]
            with mistakes.under("tempos", name):
                tempo = fill_in(name, (*waiting, name))
            tempos[name] = tempo
        return tempos[name]

    def fill_in(name: str, waiting: tuple[str, ...]) -> Tempo:
        fields = fold_table(tables[name], own := Mistakes())
        tempo = BUILT_IN_TEMPOS.get(name, TEMPOS[DEFAULT_TEMPO])
        if "like" in fields or name not in BUILT_IN_TEMPOS:
            with own.under("like"):
                like = pick_tempo(fields.pop("like", DEFAULT_TEMPO), tables)
                if like in waiting:
                    circle = " is like ".join([*waiting[waiting.index(like) :], like])
                    raise InputError(f"a tempo cannot be like itself ({circle}). Name another, or leave `like` out.")
                tempo = resolve(like, *waiting) if like in tables else AGES[like]
        with own.under():
            tempo = Tempo(**dict(tempo) | fields) if fields else Tempo.model_construct(**dict(tempo))
        own.raise_any()
        return tempo

    return {name: resolve(name) for name in tables}


def _by_name(given: object, mistakes: Mistakes) -> dict[str, object]:
    if not isinstance(given, Mapping):
        raise InputError(f"expected a table for each tempo, such as [tempos.grandpa], not {quoted(given)}.")
    if sum(fold_key(str(name)) not in BUILT_IN_TEMPOS for name in given) > MAX_TEMPOS:
        raise InputError(f"there are {len(given):,} tempos. The most is {MAX_TEMPOS}, besides the built-in ones.")
    tables: dict[str, object] = {}
    for typed, table in given.items():
        with mistakes.under("tempos", str(typed)):
            if (folded := fold_key(name := check_name(typed))) in map(fold_key, tables):
                raise InputError("two tempos have this name, letter case aside. Rename one.")
            tables[folded if folded in BUILT_IN_TEMPOS else name] = table
    return tables


def check_pace(name: str, tempo: Tempo, speed: float = 1.0, player: tuple[str, ...] = ()) -> list[Mistake]:
    """The mistakes, if an action at this speed is too quick or too slow to model."""
    means = {action.name.lower(): getattr(tempo, action.name.lower()) for action in Action}
    wrong = [key for key, mean in means.items() if not SHORTEST_ACTION <= round(mean / speed, 9) <= LONGEST_ACTION]
    span = f"{SHORTEST_ACTION:g} to {LONGEST_ACTION:g} seconds"
    slowest, fastest = max(means.values()) / LONGEST_ACTION, min(means.values()) / SHORTEST_ACTION
    if wrong and speed != 1 and slowest <= fastest:
        cause = f"{speed:g} makes `{wrong[0]}` last {means[wrong[0]] / speed:.3g} s, outside {span}."
        advice = f"With the tempo {name}, choose from {slowest:.3g} to {fastest:.3g}."
        return [Mistake((*player, "speed"), f"{cause} {advice}")]
    advice = f"Divided by a player's speed, it must be {span}."
    return [Mistake(("tempos", name, key), f"{means[key]:g} is out of range. {advice}") for key in wrong]


# The players of one table together: how many, what they are called, and at which tempo each plays.

_SIZES = f"a table has {MIN_PLAYERS} to {MAX_PLAYERS} players"


def player_tables(players: object, mistakes: Mistakes, most: int = MAX_PEOPLE) -> list[dict[str, Any] | None]:
    """Each player as a table of keys, or None for one who cannot be read."""
    if players is None:
        otherwise = either("a --player flag", "a place in players=[...]")
        raise InputError(f"missing: {_SIZES}. Give each a [[players]] table or {otherwise}.")
    if isinstance(players, int | str) and str(players).isdecimal():
        raise InputError('expected a list such as ["instant", "never"]. To change how many play, set table_size.')
    if isinstance(players, str | Mapping | Player) or not isinstance(players, Iterable):
        raise InputError(
            f'expected a list such as ["instant", "never"], or a [[players]] table for each, not {quoted(players)}.'
        )
    listed = list(islice(players, most + 1))
    if len(listed) > most:
        is_a_table = most == MAX_PLAYERS
        raise InputError(f"{_SIZES}, and this one has more." if is_a_table else f"a book has at most {most} people.")
    tables: list[dict[str, Any] | None] = [None] * len(listed)
    for index, player in enumerate(listed):
        with mistakes.under("players", str(index + 1)):
            tables[index] = player_table(player, own := Mistakes())
            own.raise_any()
    return tables


def names_of(tables: Sequence[Mapping[str, Any] | None]) -> list[str]:
    """What each player is called. Those without a name are called after what was typed, and repeats are numbered."""
    names = [_given_name(table or {}) for table in tables]
    for index, table in enumerate(tables):
        names[index] = names[index] or free_name(_typed_name(table or {}), names)
    return names


def _typed_name(table: Mapping[str, Any]) -> str:
    name, tempo = label_of(table) or "player", table.get("tempo")
    if arguments := [f"{key}={_as_typed(table[key])}" for key in parameters_in(table)]:
        name = f"{without_arguments(name)}:{','.join(arguments)}"
    return printable(f"{name}@{tempo.strip()}" if isinstance(tempo, str) else name)


def free_name(name: str, taken: Iterable[str]) -> str:
    """The name, cut to the limit, and with the next number if it is taken."""
    folded = {fold_key(other) for other in taken}
    if len(name) > (room := MAX_NAME_LENGTH - 10):
        name = f"{name[: room // 2]}...{name[-room // 2 :]}"
    stem = re.sub(r" #\d+$", "", name)
    return next(new for new in chain([name], (f"{stem} #{n}" for n in count(2))) if fold_key(new) not in folded)


def _seat_players(players: object, most: int, tempos: dict[str, Tempo], mistakes: Mistakes) -> dict[str, Player | None]:
    """The players by name; None for one with a mistake. A tempo given with a player is added to `tempos`."""
    tables = player_tables(players, mistakes, most)
    if len(tables) < MIN_PLAYERS:
        mistakes.add("players", f"{_SIZES}, and this one has {len(tables)}.")
    seated: dict[str, Player | None] = {}
    for number, (name, table) in enumerate(zip(names_of(tables), tables, strict=True), 1):
        key = ("players", _given_name(table or {}) or str(number))
        if fold_key(name) in map(fold_key, seated):
            twice = f"two players are called {quoted(name)}. Names must differ in more than letter case."
            mistakes.append(Mistake(("players", str(number), "name"), twice))
        seated[name] = None if table is None else _build_player({"name": name} | table, tempos, key, mistakes)
    return seated


def _build_player(
    table: dict[str, Any], tempos: dict[str, Tempo], key: tuple[str, ...], mistakes: Mistakes
) -> Player | None:
    """The player, with a tempo that is named as it is in `tempos`."""
    player = name = None
    with mistakes.under(*key):
        player = Player(**table)
    tempo = player.tempo if player else table.get("tempo", DEFAULT_TEMPO)
    if isinstance(tempo, Tempo):
        name = next((name for name, known in tempos.items() if known == tempo), None) or free_name("custom", tempos)
        tempos[name] = tempo
    elif isinstance(tempo, str):
        with mistakes.under(*key, "tempo"):
            name = pick_tempo(tempo, tempos)
            tempos[name] = tempos.get(name) or AGES[name]
    if player is None or name is None:
        return None
    mistakes.extend(check_pace(name, tempos[name], player.speed, key))
    guessed = {"doubt": AGE_DOUBT} if player.doubt is None and tempos[name].is_by_age else {}
    return player.model_copy(update={"tempo": name, **guessed})


def _as_typed(value: object) -> str:
    if isinstance(value, Path):
        return value.name
    if isinstance(value, str):
        return without_home(value)
    return spell(value) if getattr(value, "ndim", 0) else quoted(value)


def _given_name(table: Mapping[str, Any]) -> str:
    try:
        return check_name(table.get("name"))
    except InputError:
        return ""  # Player reports it


# Which forced curves a run measures.

MAX_HOLD_TIMES = 100
MAX_SITUATIONS = 20
DEFAULT_SITUATIONS = {
    "goes_on": "not ends_game",
    "would_win": "ends_game and lead_if_called > 0",
    "would_not_win": "ends_game and lead_if_called <= 0",
}


def _hold_times(value: object) -> tuple[float, ...]:
    if isinstance(value, str):
        value = value.strip("[] ")
    entries = entries_of(value, MAX_HOLD_TIMES, "hold times")
    times = {0.0, *(check_range(entry, 0, LONGEST_ROUND, parse_seconds, " seconds") for entry in entries)}
    if len(times) > MAX_HOLD_TIMES:
        raise InputError(f"too many hold times. The most is {MAX_HOLD_TIMES}, with the 0 that is always among them.")
    return tuple(sorted(times))


def _names(value: object) -> tuple[str, ...]:
    if not (names := tuple(map(check_name, entries_of(value, MAX_PEOPLE, "players")))):
        raise InputError("the list is empty. Leave it out to mean everyone, or set risk.games to 0 for no curves.")
    return names


def _situations(value: object) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise InputError(f'expected a table such as {{ long = "path >= 5" }}, not {quoted(value)}.')
    if len(value) > MAX_SITUATIONS:
        raise InputError(f"there are {len(value):,} situations. The most is {MAX_SITUATIONS}.")
    situations, mistakes = dict[str, str](), Mistakes()
    for name, text in value.items():
        with mistakes.under(str(name)):
            if fold_key(check_name(name)) in ("all", *map(fold_key, situations)):
                raise InputError('this name is taken, letter case aside. Each needs its own, and "all" is every hold.')
            situations[check_name(name)] = SITUATION.check(" ".join(str(text).split()))
    mistakes.raise_any()
    return situations


class Risk(Checked):
    """The holds of `players` in the run's first `games` games are replayed for each of `hold_seconds`."""

    hold_seconds: Annotated[tuple[float, ...], BeforeValidator(_hold_times)] = (0.0, 1.0, 2.0, 4.0, 8.0)
    players: Annotated[tuple[str, ...], BeforeValidator(_names)] = ()  # an Experiment fills in everyone
    games: Annotated[int, within(0, MAX_GAMES, parse_count)] = 100_000
    situations: Annotated[dict[str, str], BeforeValidator(_situations), OMIT_DEFAULT] = DEFAULT_SITUATIONS


def _risk_of(given: object, names: list[str]) -> Risk:
    """The settings, with their players spelt and ordered as they are in `names`."""
    mistakes, chosen = Mistakes(), set()
    with mistakes.under():
        risk = check_table(Risk, given)
    table = fold_table(given, Mistakes())
    with mistakes.under("players"):
        for typed in _names(table["players"]) if names and "players" in table else ():
            with mistakes.under("players"):
                chosen.add(pick(typed, names, "player"))
    mistakes.raise_any()
    players = tuple(name for name in names if name in chosen or not chosen)
    return Risk.model_construct(risk.model_fields_set, **dict(risk) | {"players": players})


# An experiment as a run's folder holds it. Reading one loads no strategy, so it runs no Python.


class ExperimentSettings(Checked):
    """The keys of an experiment, but for its players."""

    name: Annotated[str, BeforeValidator(check_name)] = "experiment"
    games: Annotated[int, within(1, MAX_GAMES, parse_count)] = 1_000_000
    seed: Annotated[int, within(0, MAX_SEED, parse_count)] = Field(default=1, title="Seed")
    seating: Annotated[Seating, one_of(Seating)] = Field(default="shuffled", title="Seating")
    rules: Annotated[Rules, table_of(Rules)] = Field(default_factory=Rules)
    risk: Annotated[Risk, table_of(Risk)] = Field(default_factory=Risk)
    tempos: dict[str, Annotated[Tempo, table_of(Tempo)]]


class StoredPlayer(PlayerSettings):
    strategy: str  # its spec
    tempo: str = Field(title="Tempo")


class StoredExperiment(ExperimentSettings):
    """`StoredExperiment(**data)` reads what `to_dict` wrote. A key that is missing has its default."""

    players: tuple[Annotated[StoredPlayer, table_of(StoredPlayer)], ...]

    @property
    def names(self) -> list[str]:
        return [player.name for player in self.players]

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = _stored_form(self)
        # Read as an experiment file, a tempo takes what it lacks from the adult's. So all of them list the same keys.
        keys = {key for table in data["tempos"].values() for key in table}
        return data | {"tempos": {name: tempo.model_dump(include=keys) for name, tempo in self.tempos.items()}}

    def options(self) -> Iterator[Option]:
        """All that decides the games, under dotted keys. A player's words start with their name."""
        yield from super().options()
        for player in self.players:
            for key, words, value in (*player.options(), *self.tempos[player.tempo].options()):
                yield Option(f"players.{player.name}.{key}", f"{player.name}: {words[0].lower()}{words[1:]}", value)


def _stored_form(value: Any) -> Any:
    if isinstance(value, Checked):
        usual = {key: each.default for key, each in type(value).model_fields.items() if OMIT_DEFAULT in each.metadata}
        value = {key: entry for key, entry in value if (key, entry) not in usual.items()}
    if isinstance(value, dict):
        return {key: _stored_form(entry) for key, entry in value.items()}
    return [_stored_form(entry) for entry in value] if isinstance(value, tuple) else value


# What to play: players, rules, tempos, and how many games. It is checked once, when it is made.

AnyPlayer = str | Strategy | Player | Mapping[str, Any]


class Experiment(ExperimentSettings):
    """An experiment, such as `Experiment(players=["instant", "hold_seconds:2@child"], rules=Rules(min_path=2))`.

    It takes the top-level keys of an experiment file, with a dict for a table. All but `players` are optional.
    """

    players: tuple[Player, ...]

    misplaced: ClassVar[dict[str, str]] = {
        **{key: f"It is a rule option: put it under [rules], or set rules.{key}." for key in Rules.model_fields},
        "hold_seconds": "It belongs under [risk].",
        "strategy": "It belongs under [[players]].",
    }
    most_players: ClassVar[int] = MAX_PLAYERS
    _tempos_given: dict[str, Any] = PrivateAttr()

    def __init__(self, /, players: Iterable[AnyPlayer] | None = None, **keys: Any) -> None:
        keys["players"] = players
        super().__init__(**keys)
        # `like` is remembered, so that a change to one tempo reaches those that are like it.
        given = fold_table(keys, Mistakes()).get("tempos", {})
        self._tempos_given = {fold_key(str(name)): fold_table(dict(own), Mistakes()) for name, own in given.items()}

    @classmethod
    def _resolve(cls, given: dict[str, Any], mistakes: Mistakes) -> Iterable[str]:
        tempos = given["tempos"] = resolve_tempos(given.get("tempos", {}), mistakes)
        seated: dict[str, Player | None] = {}
        with mistakes.under("players"):
            seated = _seat_players(given.get("players"), cls.most_players, tempos, mistakes)
        players = given["players"] = tuple(filter(None, seated.values()))
        for name, tempo in tempos.items():
            if all(player.tempo != name for player in players):
                mistakes.extend(check_pace(name, tempo))
        risk = given.pop("risk", {})
        with mistakes.under("risk"):
            given["risk"] = _risk_of(risk, list(seated))
        return ()

    def lineup(self) -> Lineup:
        """The table as the engine takes it."""
        return Lineup(tuple(_entrant(p, self.tempos) for p in self.players), self.rules, self.seed, self.seating)

    def entrant(self, spec: AnyPlayer) -> Entrant:
        """One more player, under this experiment's tempos."""
        mistakes, tempos = Mistakes(), dict(self.tempos)
        player = _build_player(player_table(spec, mistakes), tempos, (), mistakes)
        mistakes.raise_any()
        assert player is not None
        return _entrant(player, tempos)

    def to_dict(self, *, defaults: bool = True) -> dict[str, Any]:
        """Plain JSON data, from which `Experiment(**data)` makes this experiment again.

        With `defaults=False` the keys left out stay out, so that a later change of the deck or a tempo reaches them.
        """
        data = self.stored().to_dict()
        if defaults:
            return data
        given = self.model_dump(mode="json", exclude={"players", "tempos"}, exclude_unset=True)
        return given | {"tempos": self._tempos_as_given(), "players": data["players"]}

    def stored(self) -> StoredExperiment:
        """The same keys with each strategy as its spec, which is all that tables and reports need."""
        players = [StoredPlayer.model_construct(None, **dict(p) | {"strategy": p.strategy.spec}) for p in self.players]
        return StoredExperiment.model_construct(None, **dict(self) | {"players": tuple(players)})

    def _tempos_as_given(self) -> dict[str, Any]:
        tables = {}
        for name, tempo in self.tempos.items():
            if (table := self._tempos_given.get(fold_key(name))) is not None:
                tables[name] = {key: getattr(tempo, key) if key != "like" else str(table[key]) for key in table}
            elif name not in BUILT_IN_TEMPOS:
                tables[name] = dict(tempo)
        return tables

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Experiment) and self.to_dict() == other.to_dict() and self.lineup() == other.lineup()

    def __hash__(self) -> int:
        return hash(self.lineup())


class Book(Experiment):
    """Everyone in a score book. They may be more than a table seats, so it is played only a few at a time."""

    most_players: ClassVar[int] = MAX_PEOPLE


def _entrant(player: Player, tempos: Mapping[str, Tempo]) -> Entrant:
    own = {key: getattr(player, key) for key in OWN_KEYS}
    return Entrant(as_it_is_now(player.strategy), tempos[str(player.tempo)], **own)
