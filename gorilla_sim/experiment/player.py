"""One player: a strategy, a tempo and handicaps, as typed and as the engine takes them."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.checking import (
    OMIT_DEFAULT,
    Checked,
    Mistakes,
    above_zero,
    check_name,
    check_table,
    fold_table,
    within,
)
from gorilla_sim.inputs.typed import (
    fold_key,
    parse_count,
    parse_fraction,
    parse_number,
    parse_seconds,
    printable,
    quoted,
)
from gorilla_sim.model.rules import Rules
from gorilla_sim.model.tempo import DEFAULT_TEMPO, TEMPOS, Tempo
from gorilla_sim.strategy.contract import BUILT_INS, Strategy
from gorilla_sim.strategy.loading import (
    MAX_SPEC_LENGTH,
    from_expressions,
    join_expressions,
    load_strategy,
    split_expressions,
)

# The one-line form of a player: [NAME=]STRATEGY[:ARG,ARG...][@TEMPO].

FORM = "[NAME=]STRATEGY[:ARG,...][@TEMPO], such as Ann=hold_seconds:2@child"


@dataclass(frozen=True)
class Written:
    """A spec, and the folder that a path in it starts from."""

    text: str
    folder: Path | None = None
    is_split: bool = False  # only STRATEGY[:ARGS] is left, so an = or @ in it is its own


def split_spec(text: str) -> tuple[str | None, str, str | None]:
    """Its name, its strategy with any arguments, and its tempo."""
    if len(text) > MAX_SPEC_LENGTH:
        raise InputError(f"a player is written in at most {MAX_SPEC_LENGTH:,} characters, and this has {len(text):,}.")
    named = re.match(r"([^=:/\\]*)=", text)
    name, rest = (named[1].strip(), text[named.end() :]) if named else (None, text)
    before, at, after = rest.rpartition("@")
    strategy, tempo = (before.strip(), after.strip()) if at and not names_a_file(after) else (rest.strip(), None)
    if name == "":
        raise InputError(
            f"{quoted(text)} has no name before the =. A name that holds =, :, / or \\ needs the name key."
        )
    if name and re.fullmatch(r"=.*|[-+]?[\d.]+s?(\s.*)?", strategy, re.DOTALL) and not names_a_file(text):
        meant = f"{name}:{strategy}" if fold_key(name) in BUILT_INS else f"when:{text.strip()}"
        raise InputError(f"in {quoted(text)}, all before the = is read as a name. Did you mean {quoted(meant)}?")
    if tempo == "":
        raise InputError(f"{quoted(text)} has no tempo after the @. Write {FORM}.")
    if strategy == "":
        raise InputError(f"{quoted(text)} names no strategy. Write {FORM}.")
    return name, strategy, tempo


def names_a_file(text: str) -> bool:
    """Whether it holds the path of a strategy or of an array, in which @, = and .. mean nothing special."""
    return bool(re.search(r"\.n?py", text, re.IGNORECASE))


def without_home(text: str) -> str:
    """With each absolute path cut to its file's name. Results are passed on, and should not tell where files lay."""
    root, name = r"(?:[/\\~]|[a-z]:[/\\])", r"(?=[^/\\]*\.n?py)"
    script, arguments = (found[1], found[2]) if (found := re.fullmatch(r"(?is)(.*\.py)(.*)", text)) else ("", text)
    script = re.sub(rf"(?is)^{root}(?:.*[/\\])?{name}", "", script)
    return script + re.sub(rf"(?i)(?:^|(?<=[:=,]))\s*{root}(?:[^,]*[/\\])?{name}", "", arguments)


def without_arguments(strategy: str) -> str:
    """The name or path in STRATEGY[:ARGS]."""
    path = re.match(r".*\.py", strategy, re.IGNORECASE | re.DOTALL)
    return path[0] if path else strategy.partition(":")[0].strip()


# One player: a strategy, a tempo and handicaps.

MAX_HEAD_START, MAX_START_DELAY = 100, 60
EXPRESSIONS = ("call_when", "lay_when", "draw_when")


def _tempo(value: object) -> object:
    return check_table(Tempo, value) if isinstance(value, Tempo | Mapping) else check_name(value)


class PlayerSettings(Checked):
    """The keys that a player has both when they play and when they are stored."""

    name: Annotated[str, BeforeValidator(check_name)] = ""  # an Experiment names those who have none
    strategy: Any
    label: str = Field(default="", title="Strategy")  # as it was typed, which is how results show it
    tempo: Any
    speed: Annotated[float, above_zero(parse_number)] = Field(default=1.0, title="Speed")
    head_start: Annotated[int, within(0, MAX_HEAD_START, parse_count, " points")] = Field(
        default=0, title="Head start, in points"
    )
    start_delay: Annotated[float, within(0, MAX_START_DELAY, parse_seconds, " seconds")] = Field(
        default=0.0, title="Start delay, in seconds"
    )
    doubt: Annotated[float | None, within(0, 1, parse_fraction), OMIT_DEFAULT] = Field(
        default=None, title="Doubt about the speed"
    )


OWN_KEYS = tuple(PlayerSettings.model_fields)[4:]  # those after `tempo`, which no spec can say


class Player(PlayerSettings):
    """A player, such as `Player("Ann=hold_seconds:2@child")` or `Player(patient(seconds=1), name="Ann", speed=1.1)`.

    `strategy` is a spec or a Strategy; `call_when`, with any `lay_when` and `draw_when`, can stand in its place.
    `tempo` is a name or a Tempo. `head_start` is in points, `start_delay` in seconds.
    `doubt` says how unsure `speed` is, as the standard deviation of its logarithm.
    """

    strategy: Strategy
    tempo: Annotated[str | Tempo, BeforeValidator(_tempo)] = DEFAULT_TEMPO
    call_when: str | None = None
    draw_when: str | None = None
    lay_when: str | None = None

    misplaced: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("games", "seed", "seating"), "It belongs at the top of the file, above every [table]."),
        **dict.fromkeys(Tempo.model_fields, "It belongs to a tempo: put it under [tempos.NAME]."),
    }

    def __init__(self, /, strategy: str | Strategy | None = None, **keys: Any) -> None:
        keys["strategy"] = strategy
        super().__init__(**keys)

    @classmethod
    def _resolve(cls, given: dict[str, Any], mistakes: Mistakes) -> Iterable[str]:
        strategy = None
        with mistakes.under("strategy"):
            _take_spec_apart(given, mistakes)
            given["label"] = label_of(given)
            strategy = _load(given, mistakes)
        if strategy is None:
            given.pop("strategy", None)
            return ()
        parameters = {fold_key(name): name for name in strategy.parameters}
        for key in parameters_in(given):
            if key in parameters:
                with mistakes.under(key):
                    strategy = strategy(**{parameters[key]: given.pop(key)})
                    given["label"] = _with_arguments(without_arguments(given["label"]), strategy)
        given["strategy"] = strategy
        return parameters


def player_table(player: object, mistakes: Mistakes) -> dict[str, Any]:
    """Any form of a player as a table of keys, with a spec's name and tempo under their own. It loads nothing."""
    if isinstance(player, Player | Mapping):
        table = fold_table(player, mistakes)
        if isinstance(player, Player) and player.call_when:
            del table["strategy"]
    else:
        table = {"strategy": player}
    _take_spec_apart(table, mistakes)
    return table


def parameters_in(table: Mapping[str, Any]) -> list[str]:
    """The keys of a player's table that are meant for their strategy."""
    return [key for key in table if key not in Player.model_fields]


def keys_in_spec(spec: object) -> dict[str, object]:
    """The keys that a one-line player gives besides the strategy: a name, a tempo, expressions or parameters."""
    keys: dict[str, object] = {}
    if isinstance(spec, str):
        with suppress(InputError):  # reported when the player is made
            name, text, tempo = split_spec(spec)
            keys = {"name": name, "tempo": tempo, **(expressions := split_expressions(text) or {})}
            if not expressions and (arguments := text.removeprefix(without_arguments(text)).strip(": ")):
                named = [argument.rpartition("=") for argument in arguments.split(",")]
                in_order = iter(() if all(key for key, _, _ in named) else load_strategy(text).parameters)
                keys |= {fold_key(key or next(in_order, "")): value.strip() for key, _, value in named}
    return {key: value for key, value in keys.items() if value is not None}


def label_of(table: Mapping[str, Any]) -> str:
    """The strategy as it was typed, on one line."""
    strategy = table.get("strategy")
    if isinstance(table.get("label"), str):
        label = table["label"]
    elif isinstance(strategy, Written):
        label = without_home(strategy.text)
    elif isinstance(strategy, Strategy):
        label = strategy.spec if strategy.origin == "expression" else _with_arguments(strategy.name, strategy)
    else:
        label = join_expressions({key: _expression(table.get(key)) for key in EXPRESSIONS})
    return printable(" ".join(label.split()))


def _with_arguments(name: str, strategy: Strategy) -> str:
    return f"{name}:{strategy.arguments}" if strategy.parameters else name


def _expression(value: object) -> str | None:
    return quoted(value) if isinstance(value, bool) else value.strip() if isinstance(value, str) else None


def _take_spec_apart(table: dict[str, Any], mistakes: Mistakes) -> None:
    written = table.get("strategy")
    if isinstance(written, str):
        written = Written(written)
    if not isinstance(written, Written) or written.is_split:
        return
    name, strategy, tempo = split_spec(written.text)
    table["strategy"] = Written(strategy, written.folder, is_split=True)
    for key, part in (("name", name), ("tempo", tempo)):
        if part and fold_key(str(table.setdefault(key, part))) != fold_key(part):
            mistakes.add(key, f"this is {quoted(table[key])}, but the strategy says {quoted(part)}. Keep one.")


def _load(given: dict[str, Any], mistakes: Mistakes) -> Strategy | None:
    strategy = given.get("strategy")
    if strategy is None:
        return _from_expressions(given, mistakes)
    if isinstance(strategy, Written):
        strategy = load_strategy(strategy.text, strategy.folder)
    if not isinstance(strategy, Strategy):
        if callable(strategy):
            raise InputError("this function is not a strategy yet. Put @strategy above its definition.")
        raise InputError(f"expected {FORM}, not {quoted(strategy)}.")
    if clashing := given.keys() & {"doubt", "lay_when"} & {*map(fold_key, strategy.parameters)}:
        del given[key := min(clashing)]  # whichever it was meant as, it gets no second message
        raise InputError(
            f"{key} is both a key of the player and a parameter of {strategy.name}. Rename the parameter, or give "
            f"its value with the strategy, as in {without_arguments(label_of(given))}:{key}=2."
        )
    if given.keys() & EXPRESSIONS:
        raise InputError(
            "call_when, lay_when and draw_when stand in place of a strategy. Give one or the other: "
            'to call at once, call_when is "true".'
        )
    return strategy


def _from_expressions(given: dict[str, Any], mistakes: Mistakes) -> Strategy | None:
    if "call_when" not in given:
        raise InputError('missing. Give strategy = "instant", say, or call_when = "path >= 3".')
    found, texts = len(mistakes), {}
    for key in [key for key in EXPRESSIONS if key in given]:  # one by one, so that a mistake names its own key
        with mistakes.under(key):
            if (text := _expression(value := given.pop(key))) is None:
                raise InputError(f'expected an expression in quotes, such as "path >= 3", not {quoted(value)}.')
            from_expressions(**{"call_when": "true", key: text})
            texts[key] = given[key] = text
    return from_expressions(**texts) if len(mistakes) == found else None


# A table as the engine takes it: checked, with every name resolved.

Seating = Literal["shuffled", "fixed"]


@dataclass(frozen=True)
class Entrant:
    """Everything about a player that can change a game."""

    strategy: Strategy
    tempo: Tempo = TEMPOS["adult"]
    speed: float = 1.0
    head_start: int = 0
    start_delay: float = 0.0
    doubt: float | None = field(default=None, compare=False)  # about `speed`; by itself it changes no game


@dataclass(frozen=True)
class Lineup:
    """A line-up and a game's number decide that game. Line-ups of one size and seed share decks, seats and luck."""

    players: tuple[Entrant, ...]
    rules: Rules
    seed: int
    seating: Seating = "shuffled"
    on_right: tuple[int, int] | None = None  # a player, and who changes seats so as to sit on their right

    def playing(self, strategy: Strategy, *players: int) -> "Lineup":
        """The line-up with those players on that strategy. They keep their tempos and handicaps."""
        changed = (replace(each, strategy=strategy) if at in players else each for at, each in enumerate(self.players))
        return replace(self, players=tuple(changed))
