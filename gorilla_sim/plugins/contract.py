"""What a strategy is: a call question, perhaps a draw question, and parameters."""

import copy
import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from types import FunctionType, MappingProxyType
from typing import Any, Literal, cast

from gorilla_sim.errors import InputError, suggest
from gorilla_sim.plugins.faults import fault
from gorilla_sim.plugins.parameters import Value, after_view, bind, declared, spell
from gorilla_sim.plugins.question import Question
from gorilla_sim.plugins.snapshot import Frozen, freeze

__all__ = ["Origin", "Question", "Strategy", "Value", "strategy"]

Origin = Literal["built-in", "library", "package", "file", "expression", "python"]


class Strategy:
    """A way to play, made by `@strategy`. Call it with values for its parameters to get a copy that uses them.

    One that was made in a notebook or a script follows its helpers and constants as they are redefined.
    One that was loaded by name or path stays as it was when it was loaded.
    """

    def __init__(self, function: Callable[..., object]) -> None:
        defaults = declared(cast(FunctionType, function))
        self.name: str = function.__name__
        self.summary: str = (inspect.getdoc(function) or "").partition("\n\n")[0].replace("\n", " ")
        self.origin: Origin = "python"
        self.path: Path | None = None
        self._address = self.name
        self._text: str | None = None
        self._declared = tuple(defaults)
        self._values = {parameter.name: value for parameter, value in defaults.items()}
        self._given: dict[str, Value] = {}
        self._functions: dict[str, FunctionType | Frozen] = {"call": cast(FunctionType, function)}
        self._questions: dict[str, Question] = {}

    def __call__(self, /, *by_position: Value | str, **by_name: Value | str) -> "Strategy":
        try:
            values = bind(self._declared, by_position, by_name)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        return self._with(_values=self._values | values, _given=self._given | values)

    def draw(self, function: Callable[..., object]) -> "Strategy":
        """Decorates the draw question, which takes the view and any of the strategy's parameters."""
        if self.origin != "python":
            raise InputError(f"{self.name} cannot be given another draw question. Define a strategy of your own.")
        for parameter in after_view(function):
            if parameter.name not in self._values:
                hint = suggest(parameter.name, self._values) if self._values else "Add it there, with a default."
                code = function.__code__
                raise fault(
                    code.co_filename, code.co_firstlineno, f"{self.name} has no parameter {parameter.name}. {hint}"
                )
        self._functions = self._functions | {"draw": cast(FunctionType, function)}
        return self

    @property
    def parameters(self) -> Mapping[str, Value]:
        return MappingProxyType(self._values)

    @property
    def spec(self) -> str:
        """The text that names this strategy and its parameters' values to `--player`."""
        arguments = ",".join(f"{name}={spell(value)}" for name, value in self._values.items())
        return f"{self._address}:{arguments}" if arguments else self._address

    @property
    def call_question(self) -> Question:
        return self._question("call")

    @property
    def draw_question(self) -> Question | None:
        return self._question("draw") if "draw" in self._functions else None

    @property
    def source(self) -> str | None:
        """Its file or expression, or else the text of its functions. None where Python kept none."""
        sources = [each.source for frozen in self._frozen().values() for each in frozen.family()]
        return self._text or "\n\n".join(dict.fromkeys(filter(None, sources))) or None

    @property
    def source_hash(self) -> str:
        """Changes when the source, a helper or a constant does."""
        hashes = [frozen.source_hash for frozen in self._frozen().values()]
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

    def _with(self, **changes: object) -> "Strategy":
        changed = object.__new__(Strategy)
        vars(changed).update(vars(self), _questions={}, **changes)
        return changed

    def _identity(self) -> tuple[object, ...]:
        return self.spec, *(frozen.fingerprint for frozen in self._frozen().values())

    def _frozen(self) -> dict[str, Frozen]:
        return {kind: self._question(kind).frozen for kind in self._functions}

    def _settled(self) -> dict[str, Frozen]:
        """The functions with their source read, so that they no longer depend on any file."""
        frozen = self._frozen()
        for each in frozen.values():
            _ = each.source_hash
        return frozen

    def _question(self, kind: str) -> Question:
        function = self._functions[kind]
        frozen = function if isinstance(function, Frozen) else freeze(function)
        known = self._questions.get(kind)
        if known is None or known.frozen.code != frozen.code or known.fingerprint != frozen.fingerprint:
            names = frozen.code.co_varnames[1 : frozen.code.co_argcount]
            known = self._questions[kind] = Question(frozen, tuple(self._values[name] for name in names))
        return known


def strategy(function: Callable[..., object]) -> Strategy:
    """Makes a strategy of a function that takes a `View` and parameters, and says whether to call.

    >>> @strategy
    ... def patient(view, seconds=2.0):
    ...     return view.lead > 0 or view.held_for >= seconds
    """
    return Strategy(function)


def publish(
    made: Strategy, origin: Origin, name: str, *, address: str = "", path: Path | None = None, text: str | None = None
) -> Strategy:
    """A copy that is checked, no longer follows its module, and is loaded again by `address` (or else `name`)."""
    return made._with(
        origin=origin, name=name, path=path, _address=address or name, _text=text, _functions=made._settled()
    )


def bounded(made: Strategy, low: float, high: float) -> Strategy:
    """A copy whose parameters are refused outside a range."""
    return made._with(_declared=tuple(replace(parameter, low=low, high=high) for parameter in made._declared))
