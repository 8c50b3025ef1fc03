"""What a strategy is: a call question, perhaps lay and draw questions, and parameters. Last are the built-ins."""

import inspect
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from types import FunctionType, MappingProxyType
from typing import Any, Literal

import numpy as np

from gorilla_sim.errors import InputError, suggest
from gorilla_sim.inputs.caller import check_files_allowed
from gorilla_sim.inputs.typed import fold_key, parse_count, parse_seconds, quoted
from gorilla_sim.model.terms import View
from gorilla_sim.strategy.operations import Array, Value, copy_array, plain
from gorilla_sim.strategy.question import Question
from gorilla_sim.strategy.snapshot import Snapshot, fault_in, take_snapshot

Origin = Literal["built-in", "library", "package", "file", "expression", "python"]

_UNBOUNDED = -math.inf, math.inf
_KINDS: dict[str, type] = {"bool": bool, "int": int, "float": float}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Strategy:
    """A way to play, made by `@strategy`. Call it with values for its parameters to get a copy that uses them.

    One that was made in a notebook or a script follows its helpers and constants as they are redefined.
    One that was loaded by name or path stays as it was when it was loaded.
    """

    def __init__(self, function: Callable[..., object]) -> None:
        parameters = _after_view(function)
        try:
            self._values = {each.name: _default_of(each) for each in parameters}
        except InputError as error:
            raise fault_in(function.__code__, str(error)) from None
        self.name: str = function.__name__
        self.summary: str = (inspect.getdoc(function) or "").partition("\n\n")[0].replace("\n", " ")
        self.origin: Origin = "python"
        self.path: Path | None = None  # of a user's file
        self._text: str | None = None  # of its file or expression
        self._bounds = _UNBOUNDED  # of its numbers
        self._given: dict[str, Value] = {}  # those of the values that are no defaults
        self._functions: dict[str, Any] = {"call": function}  # each is a Snapshot once it is no longer followed
        self._questions: dict[str, Question] = {}  # as they last were

    def __call__(self, /, *by_position: object, **by_name: object) -> "Strategy":
        return with_values(self, by_name, by_position=by_position)

    def lay(self, function: Callable[..., object]) -> "Strategy":
        """Decorates the lay question, which takes the view and any of the strategy's parameters."""
        return self._define("lay", function)

    def draw(self, function: Callable[..., object]) -> "Strategy":
        """Decorates the draw question, which takes the view and any of the strategy's parameters."""
        return self._define("draw", function)

    @property
    def parameters(self) -> Mapping[str, Any]:
        """Numbers, booleans and read-only numpy arrays."""
        return MappingProxyType({name: plain(value) for name, value in self._values.items()})

    @property
    def stored_parameters(self) -> dict[str, float | int | bool | str]:
        """The parameters as JSON can hold them, with each array as the name of its file."""
        return {name: v.file_name if isinstance(v, Array) else v for name, v in self._values.items()}

    @property
    def arguments(self) -> str:
        """The parameters as they are typed after its name and a colon."""
        return ",".join(f"{name}={spell(value)}" for name, value in self._values.items())

    @property
    def spec(self) -> str:
        """The text that names this strategy and its parameters' values to `--player`."""
        return f"{self.path or self.name}:{self.arguments}".removesuffix(":")

    @property
    def questions(self) -> dict[str, Question]:
        """Those that it defines, of "call", "lay" and "draw"."""
        return {kind: self._question(kind) for kind in ("call", "lay", "draw") if kind in self._functions}

    @property
    def compiled(self) -> bool:
        """False if any of its questions runs as plain Python."""
        return all(question.compiles for question in self.questions.values())

    @property
    def may_count(self) -> bool:
        """Whether any of its code reads a field that must be counted, so that it may be charged `think`."""
        return any(question.may_count for question in self.questions.values())

    @property
    def source(self) -> str | None:
        """Its file or expression, or else the text of its functions. None where Python kept none."""
        sources = (each.source for snapshot in self._snapshots().values() for each in snapshot.family())
        return self._text or "\n\n".join(dict.fromkeys(filter(None, sources))) or None

    @property
    def source_hash(self) -> str:
        """Changes when the source, a helper or a constant does. Runs store it, so its recipe must never change."""
        hashes = [(kind, s.source_hash) if kind == "lay" else s.source_hash for kind, s in self._snapshots().items()]
        return sha256(repr((self._text, hashes)).encode()).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Strategy) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return f"<Strategy {self.spec}>"

    def __copy__(self) -> "Strategy":
        return self._with()

    def __deepcopy__(self, memo: object) -> "Strategy":
        return self._with()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self._with(_functions=self._snapshots()))

    def _define(self, kind: str, function: Callable[..., object]) -> "Strategy":
        if self.origin != "python":
            raise InputError(f"{self.name} cannot be given another {kind} question. Define a strategy of your own.")
        for parameter in _after_view(function):
            if parameter.name not in self._values:
                hint = suggest(parameter.name, self._values) if self._values else "Add it there, with a default."
                raise fault_in(function.__code__, f"{self.name} has no parameter {parameter.name}. {hint}")
        self._functions = self._functions | {kind: function}
        return self

    def _with(self, **changes: object) -> "Strategy":
        changed = object.__new__(Strategy)
        vars(changed).update(vars(self), _questions={}, **changes)
        return changed

    def _identity(self) -> tuple[object, ...]:
        return self.spec, *((kind, snapshot.fingerprint) for kind, snapshot in self._snapshots().items())

    def _snapshots(self) -> dict[str, Snapshot]:
        return {kind: question.snapshot for kind, question in self.questions.items()}

    def _question(self, kind: str) -> Question:
        function, known = self._functions[kind], self._questions.get(kind)
        snapshot = function if isinstance(function, Snapshot) else take_snapshot(function)
        if known is None or (known.snapshot.code, known.snapshot.fingerprint) != (snapshot.code, snapshot.fingerprint):
            values = tuple(self._values[name] for name in snapshot.parameters[1:])
            known = self._questions[kind] = Question(snapshot, values)
        return known


def strategy(function: Callable[..., object]) -> Strategy:
    """Makes a strategy of a function that takes a `View` and parameters, and says whether to call.

    >>> @strategy
    ... def patient(view, seconds=2.0):
    ...     return view.lead > 0 or view.held_for >= seconds
    """
    return Strategy(function)


def _after_view(function: object) -> list[inspect.Parameter]:
    """The parameters that follow the view in a question's signature."""
    if not isinstance(function, FunctionType):
        raise InputError(
            f"a strategy is made from a plain function, with no other decorator, not from {function!r}. "
            "Call it from one, as in: def mine(view): return model(view)"
        )
    code = function.__code__
    if not code.co_argcount or code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
        example = "def patient(view, seconds=2.0)"
        raise fault_in(code, f"a strategy takes the view, then parameters by name, as in: {example}")
    return list(inspect.signature(function, follow_wrapped=False).parameters.values())[1:]


def as_it_is_now(made: Strategy) -> Strategy:
    """A copy that no longer follows its helpers and constants, and so need not hash them again for every batch."""
    return made if made.origin != "python" else made._with(_functions=made._snapshots())


def publish(made: Strategy, origin: Origin, name: str, path: Path | None = None, text: str | None = None) -> Strategy:
    """A copy that is checked, no longer follows its module, and is loaded again by its `path`, or else its `name`."""
    settled = {kind: snapshot.settled() for kind, snapshot in made._snapshots().items()}
    return made._with(origin=origin, name=name, path=path, _text=text, _functions=settled)


# Parameters: numbers, booleans and arrays. Each keeps the type of its default.


def with_values(
    made: Strategy, by_name: Mapping[str, object], base: Path | None = None, by_position: Sequence[object] = ()
) -> Strategy:
    """A copy with these values for its parameters. The path of a .npy file starts at `base`."""
    values = {}
    try:
        for name, given in _bind(list(made._values), by_position, by_name).items():
            value = made._values[name]
            is_held = isinstance(given, str) and given == spell(value)  # so an array needs no file
            values[name] = value if is_held else _check(name, type(value), given, made._bounds, base)
    except InputError as error:
        raise InputError(f"{made.name}: {error}") from None
    return made._with(_values=made._values | values, _given=made._given | values)


def array_files(strategies: Iterable[Strategy]) -> dict[str, bytes]:
    """Their array parameters as .npy files, under the names that their specs give."""
    arrays = {v.file_name: v for made in strategies for v in made._values.values() if isinstance(v, Array)}
    return {name: array.file_content() for name, array in arrays.items()}


def spell(value: object) -> str:
    """A value as it is typed after a strategy's name."""
    if isinstance(value, np.ndarray):
        return (value if isinstance(value, Array) else copy_array(value)).file_name
    return str(value).lower().removesuffix(".0")


def _default_of(parameter: inspect.Parameter) -> Value:
    """Its type is the annotation's, or else its own."""
    name, default = parameter.name, _scalar(parameter.default)
    annotated = getattr(parameter.annotation, "__name__", str(parameter.annotation))
    kind = Array if isinstance(default, np.ndarray | tuple | list) else _KINDS.get(annotated, type(default))
    if default is parameter.empty or isinstance(default, str | None) or kind not in (Array, *_KINDS.values()):
        raise InputError(
            f"{name} needs a default that is a float, an integer, True, False or an array. "
            "Anything else, such as a model, can stand outside the function."
        )
    return _check(name, kind, default, _UNBOUNDED)


def _bind(names: Sequence[str], by_position: Sequence[Any], by_name: Mapping[str, Any]) -> dict[str, Any]:
    """What was given, under the names of the parameters."""
    if not names and (by_position or by_name):
        raise InputError("it takes no parameters.")
    if len(by_position) > len(names):
        raise InputError(f"{len(by_position)} values were given, but it takes only {', '.join(names)}.")
    given = dict(zip(names, by_position, strict=False))
    for key, value in by_name.items():
        name = key if key in names else next((name for name in names if fold_key(name) == fold_key(key)), None)
        if name is None:
            raise InputError(f"it has no parameter {quoted(key)}. {suggest(key, names)}")
        if name in given:
            raise InputError(f"{name} is given twice.")
        given[name] = value
    return given


def _check(name: str, kind: type, given: Any, bounds: tuple[float, float], base: Path | None = None) -> Value:
    """The value, or the text of one, as exactly that type. The path of an array starts at `base`."""
    try:
        if kind is Array and isinstance(given, str | os.PathLike):
            return _read_array(locate(os.fspath(given), base))
        return copy_array(given) if kind is Array else _number(kind, given, *bounds)
    except InputError as error:
        raise InputError(f"{name} {error}") from None


def _number(kind: type, given: Any, low: float, high: float) -> Value:
    value = _parsed(kind, given) if isinstance(given, str) else _scalar(given)
    fits = isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high
    if kind is bool and isinstance(value, int) and value in (0, 1):
        return bool(value)
    if kind is int and fits and -(2**63) <= value < 2**63 and value == int(value):
        return int(value)
    if kind is float and fits and abs(value) <= 1e308:
        return float(value)
    wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
    if low > -math.inf:
        wanted += f" from {low:g} to {high:g}" if high < math.inf else f", {low:g} or more"
    elif kind is int:
        wanted += " of up to 64 bits (a default such as 2.0 allows fractions)"
    raise InputError(f"must be {wanted}, not {'an array' if getattr(given, 'shape', ()) else quoted(given)}.")


def _parsed(kind: type, text: str) -> Any:
    if kind is bool:
        return _TRUTHS.get(text.strip().casefold())
    for parse in (int, parse_count, parse_seconds) if kind is int else (float, parse_seconds):
        with suppress(ValueError):
            return parse(text)
    return None


def _scalar(value: Any) -> Any:
    """numpy's scalars as Python's."""
    return value.item() if getattr(value, "shape", None) == () else value


def _read_array(path: Path) -> Array:
    """The array in a .npy file, which is never unpickled."""
    if not os.path.isfile(path):  # noqa: PTH113, as Path's own raises for a name that is too long
        raise InputError(f"must be an array or a .npy file, and there is no file {quoted(str(path), 200)}.")
    try:
        mapped = np.lib.format.open_memmap(path, mode="r")  # so that its size is known before it is read
    except OSError as error:
        raise InputError(f"is {path}, which cannot be read: {error.strerror}.") from None
    except Exception:  # numpy parses the header as Python, and lets several kinds of error through
        raise InputError(f"is {path}, which is no whole .npy file of numbers. Write it with numpy.save.") from None
    return copy_array(mapped)


def locate(typed: str, base: Path | None) -> Path:
    """The file's absolute path. One written on Windows, with backslashes, is found on any system."""
    check_files_allowed(typed)
    try:
        spellings = [(base or Path()) / Path(text).expanduser() for text in (typed, typed.replace("\\", "/"))]
        return next((path for path in spellings if path.exists()), spellings[0]).resolve()
    except (OSError, ValueError, RuntimeError):
        raise InputError(f"{quoted(typed)} is not a path that this system can open.") from None


# The nine strategies that the model fixes.

BUILT_INS: dict[str, Strategy] = {}


def _built_in(draw: Callable[..., bool] | None = None, most: float = math.inf) -> Callable[[Strategy], Strategy]:
    def register(made: Strategy) -> Strategy:
        made._bounds = 0, most
        return BUILT_INS.setdefault(made.name, publish(made.draw(draw) if draw else made, "built-in", made.name))

    return register


@_built_in()
@strategy
def instant(view: View) -> bool:
    """Call as soon as the rules allow."""
    return True


@_built_in()
@strategy
def hold_seconds(view: View, seconds: float = 2.0) -> bool:
    """Hold the gorilla for `seconds`, then call."""
    return view.held_for >= seconds


@_built_in()
@strategy
def hold_cards(view: View, cards: int = 1) -> bool:
    """Hold the gorilla while laying `cards` more cards, then call."""
    return view.laid_since_ready >= cards


@_built_in()
@strategy
def path_target(view: View, length: int = 3) -> bool:
    """Call once the path is `length` cards long."""
    return view.path >= length


@_built_in()
@strategy
def deadline(view: View, seconds: float = 5.0) -> bool:
    """Call once the round is `seconds` old."""
    return view.time >= seconds


@_built_in(most=1)
@strategy
def coin(view: View, p: float = 0.5) -> bool:
    """Call with probability `p` at each decision."""
    return view.chance < p


@_built_in()
@strategy
def closer(view: View) -> bool:
    """Call at once, unless that would end the game without winning it."""
    return not view.ends_game or view.lead_if_called > 0


def _has_room(view: View, cards: int) -> bool:
    return view.hand < cards


@_built_in(draw=_has_room)
@strategy
def cautious(view: View, cards: int = 3) -> bool:
    """Call at once, and stop drawing with `cards` cards in hand."""
    return True


@_built_in()
@strategy
def never(view: View) -> bool:
    """Hold until there is nothing left to lay or draw."""
    return False
