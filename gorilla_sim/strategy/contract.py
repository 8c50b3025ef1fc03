"""What a strategy is: a call question, perhaps lay and draw questions, and parameters. Last are the built-ins."""

import copy
import inspect
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from types import FunctionType, MappingProxyType
from typing import Any, Literal, cast

from gorilla_sim.errors import InputError, suggest
from gorilla_sim.model.terms import View
from gorilla_sim.strategy.parameters import Array, Parameter, Value, bind, declare, spell
from gorilla_sim.strategy.question import Question
from gorilla_sim.strategy.snapshot import Snapshot, fault, take_snapshot

Origin = Literal["built-in", "library", "package", "file", "expression", "python"]


class Strategy:
    """A way to play, made by `@strategy`. Call it with values for its parameters to get a copy that uses them.

    One that was made in a notebook or a script follows its helpers and constants as they are redefined.
    One that was loaded by name or path stays as it was when it was loaded.
    """

    def __init__(self, function: Callable[..., object]) -> None:
        defaults = _declared(cast(FunctionType, function))
        self.name: str = function.__name__
        self.summary: str = (inspect.getdoc(function) or "").partition("\n\n")[0].replace("\n", " ")
        self.origin: Origin = "python"
        self.path: Path | None = None
        self._address = self.name
        self._text: str | None = None
        self._declared = {parameter.name: parameter for parameter in defaults}
        self._values = {parameter.name: value for parameter, value in defaults.items()}
        self._given: dict[str, Value] = {}
        self._functions: dict[str, FunctionType | Snapshot] = {"call": cast(FunctionType, function)}
        self._questions: dict[str, Question] = {}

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
        return MappingProxyType({name: v.numbers if isinstance(v, Array) else v for name, v in self._values.items()})

    @property
    def stored_parameters(self) -> dict[str, float | int | bool | str]:
        """The parameters as JSON can hold them, with each array as the name of its file."""
        return {name: v.file_name if isinstance(v, Array) else v for name, v in self._values.items()}

    @property
    def spec(self) -> str:
        """The text that names this strategy and its parameters' values to `--player`."""
        arguments = ",".join(f"{name}={spell(value)}" for name, value in self._values.items())
        return f"{self._address}:{arguments}" if arguments else self._address

    @property
    def call_question(self) -> Question:
        return self._question("call")

    @property
    def lay_question(self) -> Question | None:
        return self._question("lay") if "lay" in self._functions else None

    @property
    def draw_question(self) -> Question | None:
        return self._question("draw") if "draw" in self._functions else None

    @property
    def questions(self) -> dict[str, Question]:
        """Those that it defines, of "call", "lay" and "draw"."""
        return {kind: self._question(kind) for kind in ("call", "lay", "draw") if kind in self._functions}

    @property
    def compiled(self) -> bool:
        """False if any of its questions runs as plain Python."""
        return not any(question.obstacle for question in self.questions.values())

    @property
    def may_count(self) -> bool:
        """Whether any of its code reads a field that must be counted, so that it may be charged `think`."""
        return any(question.may_count for question in self.questions.values())

    @property
    def source(self) -> str | None:
        """Its file or expression, or else the text of its functions. None where Python kept none."""
        sources = [each.source for snapshot in self._snapshots().values() for each in snapshot.family()]
        return self._text or "\n\n".join(dict.fromkeys(filter(None, sources))) or None

    @property
    def source_hash(self) -> str:
        """Changes when the source, a helper or a constant does."""
        # Stored runs hold hashes in which only the place tells call from draw.
        snapshots = self._snapshots().items()
        hashes = [
            each.source_hash if kind in ("call", "draw") else (kind, each.source_hash) for kind, each in snapshots
        ]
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
        return copy.copy(self)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_functions": self._settled(), "_questions": {}}

    def _define(self, kind: str, function: Callable[..., object]) -> "Strategy":
        if self.origin != "python":
            raise InputError(f"{self.name} cannot be given another {kind} question. Define a strategy of your own.")
        for parameter in _after_view(function):
            if parameter.name not in self._values:
                hint = suggest(parameter.name, self._values) if self._values else "Add it there, with a default."
                code = function.__code__
                raise fault(
                    code.co_filename, code.co_firstlineno, f"{self.name} has no parameter {parameter.name}. {hint}"
                )
        self._functions = self._functions | {kind: cast(FunctionType, function)}
        return self

    def _with(self, **changes: object) -> "Strategy":
        changed = object.__new__(Strategy)
        vars(changed).update(vars(self), _questions={}, **changes)
        return changed

    def _identity(self) -> tuple[object, ...]:
        return self.spec, *((kind, question.fingerprint) for kind, question in self.questions.items())

    def _snapshots(self) -> dict[str, Snapshot]:
        return {kind: question.snapshot for kind, question in self.questions.items()}

    def _settled(self) -> dict[str, Snapshot]:
        """The functions with their source read, so that they no longer depend on any file."""
        return {kind: snapshot.settled() for kind, snapshot in self._snapshots().items()}

    def _question(self, kind: str) -> Question:
        function = self._functions[kind]
        snapshot = function if isinstance(function, Snapshot) else take_snapshot(function)
        known = self._questions.get(kind)
        if known is None or known.snapshot.code != snapshot.code or known.fingerprint != snapshot.fingerprint:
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
    parameters = list(inspect.signature(function, follow_wrapped=False).parameters.values())
    if not code.co_argcount or code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
        reason = "a strategy takes the view, then parameters by name, as in: def patient(view, seconds=2.0)"
        raise fault(code.co_filename, code.co_firstlineno, reason)
    return parameters[1:]


def _declared(function: FunctionType) -> dict[Parameter, Value]:
    """Each parameter with its default."""
    parameters = _after_view(function)
    try:
        given = ((each, None if each.default is each.empty else each.default) for each in parameters)
        return dict(declare(each.name, each.annotation, default) for each, default in given)
    except InputError as error:
        raise fault(function.__code__.co_filename, function.__code__.co_firstlineno, str(error)) from None


def with_values(
    made: Strategy, by_name: Mapping[str, object], base: Path | None = None, by_position: Sequence[object] = ()
) -> Strategy:
    """A copy with these values for its parameters. The path of a .npy file starts at `base`."""
    try:
        values = {
            # An array that it has already needs no file.
            name: made._values[name]
            if isinstance(given, str) and given == made.stored_parameters[name]
            else made._declared[name].check(given, base)
            for name, given in bind(list(made._declared), by_position, by_name).items()
        }
    except InputError as error:
        raise InputError(f"{made.name}: {error}") from None
    return made._with(_values=made._values | values, _given=made._given | values)


def array_files(strategies: Iterable[Strategy]) -> dict[str, bytes]:
    """Their array parameters as .npy files, under the names that their specs give."""
    values = (value for made in strategies for value in made._values.values())
    arrays = {value.file_name: value for value in values if isinstance(value, Array)}
    return {name: array.file_content() for name, array in arrays.items()}


def publish(
    made: Strategy, origin: Origin, name: str, *, address: str = "", path: Path | None = None, text: str | None = None
) -> Strategy:
    """A copy that is checked, no longer follows its module, and is loaded again by `address` (or else `name`)."""
    return made._with(
        origin=origin, name=name, path=path, _address=address or name, _text=text, _functions=made._settled()
    )


def as_it_is_now(made: Strategy) -> Strategy:
    """A copy that no longer follows its helpers and constants, and so need not hash them again for every batch."""
    return made if made.origin != "python" else made._with(_functions=made._snapshots())


def bounded(made: Strategy, low: float, high: float) -> Strategy:
    """A copy whose parameters are refused outside a range."""
    return made._with(_declared={name: replace(each, low=low, high=high) for name, each in made._declared.items()})


# The nine strategies that the model fixes.

BUILT_INS: dict[str, Strategy] = {}


def _built_in(draw: Callable[..., bool] | None = None, most: float = math.inf) -> Callable[[Strategy], Strategy]:
    def register(made: Strategy) -> Strategy:
        BUILT_INS[made.name] = publish(bounded(made.draw(draw) if draw else made, 0, most), "built-in", made.name)
        return BUILT_INS[made.name]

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
