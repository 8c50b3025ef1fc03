"""The language of one-line expressions, for strategies' questions, situations and the bonus.

The text is parsed and never run. A function is written from its tree, out of pieces that are all in this file.
"""

import ast
import math
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from types import FunctionType
from typing import NamedTuple, cast

from gorilla_sim.errors import InputError, suggest
from gorilla_sim.model.terms import FIELD_TYPES, MAX_BONUS, RoundEnd

MAX_LENGTH = 2000
MAX_DEPTH = 50


@dataclass(frozen=True)
class Vocabulary:
    """What one kind of expression may read, and what it gives."""

    types: Mapping[str, object]  # by name
    gives_truth: bool  # or else points
    unknown: str  # what is said of any other name
    example: str

    def check(self, text: str) -> str:
        """The text, if it is such an expression. Raises InputError, showing the place of a mistake."""
        Expression(text, self)
        return text


QUESTION = Vocabulary(FIELD_TYPES, True, "there is no view field {}", "a condition, such as: path >= 3 or held_for > 2")
SITUATION = Vocabulary(
    {name: kind for name, kind in FIELD_TYPES.items() if name != "chance"},
    True,
    "a situation cannot read {}",
    "a condition, such as: path >= 5",
)
BONUS = Vocabulary(
    {field.name: field.type for field in fields(RoundEnd)},
    False,
    "a bonus cannot read {}",
    "the points, such as: called * path",
)

_SOURCE = "def when(view): return {}"
_FUNCTIONS = ("min", "max", "abs")
_COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_OPERATORS = {
    ast.Add: "({} + {})",
    ast.Sub: "({} - {})",
    ast.Mult: "({} * {})",
    ast.Div: "_divide({}, {})",
    ast.FloorDiv: "_floor_divide({}, {})",
    ast.Mod: "_remainder({}, {})",
    ast.Pow: "_power({}, {})",
}
_GRAMMAR = "Use fields, numbers, true, false, arithmetic, comparisons, and, or, not, if/else, min, max and abs."
_TOO_DEEP = f"an expression is nested at most {MAX_DEPTH} deep."
_SLIPS = {
    r"=>|\u2265": "write >= for 'at least'.",
    r"=<|\u2264": "write <= for 'at most'.",
    r"<>|\u2260": "write != for 'is not'.",
    r"(?<![<>=!])=(?!=)": "write == to compare.",
    r"&": "write the word 'and'.",
    r"\|": "write the word 'or'.",
    r"!(?!=)": "write the word 'not'.",
    r"\^": "write ** for a power.",
    r"(?i)\bview\.": "write the field's name alone, without 'view.'.",
    r"(?i)\b(?:lay|draw) ?:": "each further part follows a semicolon, as in: when:path > 2; draw:hand < 4",
    r"(?i)%(?= *(?:$|[),<>=!]|(?:and|or|if|else)\b))": "write a fraction, such as 0.5 for 50%.",
    r"(?i)\b(?:always|yes)\b": "write the word 'true'.",
    r"(?i)\b(?:never|no)\b": "write the word 'false', or 'not' before a condition.",
    r"(?i)\bbetween\b": "write a chain, as in: 2 <= path <= 4",
    **{
        rf"(?i)\b(?!{name}){name.replace('_', '[ _-]')}\b": f"write {name}, with underscores."
        for name in (*QUESTION.types, *BONUS.types)
        if "_" in name
    },
    r"[^ A-Za-z0-9_.,()<>=!+*/%-]": f"this character has no meaning here. {_GRAMMAR}",
}


def _function(source: str) -> FunctionType:
    scope = {each.__name__: each for each in (_divide, _floor_divide, _remainder, _power, _points)}
    exec(compile(source, "<expression>", "exec"), scope)
    return cast(FunctionType, scope["when"])


class _Term(NamedTuple):
    python: str
    is_truth: bool = False

    def as_number(self) -> str:
        return f"float({self.python})" if self.is_truth else self.python


class Expression:
    """A checked expression, written out as a Python function. All numbers are floats, so none can grow without end."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"an expression has at most {MAX_LENGTH:,} characters, and this one has {len(text):,}.")
        self.text, self.vocabulary = re.sub(r"\s", " ", text).strip(), vocabulary
        self.names: set[str] = set()  # that it reads
        tree = self.parse()
        self.value = self.truth(tree, 0) if vocabulary.gives_truth else self.number(tree, 0)
        self.source = _SOURCE.format(self.value if vocabulary.gives_truth else f"_points({self.value})")

    def function(self) -> FunctionType:
        return _function(self.source)

    def unrounded(self) -> Callable[[RoundEnd], float]:
        """A bonus as it was written, before it is made into points."""
        return _function(_SOURCE.format(self.value))

    def parse(self) -> ast.expr:
        if not self.text:
            raise InputError(f"the expression is empty. Write {self.vocabulary.example}")
        for pattern, advice in _SLIPS.items():
            if slip := re.search(pattern, self.text):
                raise self.mistake(slip.start(), advice)
        plain = re.sub(r"(?<![\w.])([\d.]+ ?)s\b", r"\1 ", self.text.lower())  # 2s, with every column left in its place
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(plain, mode="eval").body
        except SyntaxError as error:
            if "too many nested" in error.msg:
                raise self.mistake(0, _TOO_DEEP) from None
            column = error.offset - 1 if error.offset else len(plain)
            reason = "something is missing or out of place here" if "invalid syntax" in error.msg else error.msg
            raise self.mistake(column, f"{reason}.") from None
        except (RecursionError, MemoryError):
            raise self.mistake(0, _TOO_DEEP) from None

    def truth(self, node: ast.expr, depth: int) -> str:
        term = self.term(node, depth)
        if not term.is_truth:
            raise self.mistake(node, "this is a number where true or false is needed. Compare it, as in: path > 0")
        return term.python

    def number(self, node: ast.expr, depth: int) -> str:
        return self.term(node, depth).as_number()

    def term(self, node: ast.expr, depth: int) -> _Term:
        if depth > MAX_DEPTH:
            raise self.mistake(node, _TOO_DEEP)
        depth += 1
        match node:
            case ast.Constant(value=int() | float() as value):
                if value > 1e308 or math.isinf(value):
                    raise self.mistake(node, "this number is too large.")
                return _Term(repr(float(value)))
            case ast.Name(id="true" | "false" as word):
                return _Term(word.title(), is_truth=True)
            case ast.Name():
                return self.read(node)
            case ast.UnaryOp(op=ast.Not()):
                return _Term(f"(not {self.truth(node.operand, depth)})", is_truth=True)
            case ast.UnaryOp(op=ast.USub()):
                return _Term(f"(-{self.number(node.operand, depth)})")
            case ast.UnaryOp(op=ast.UAdd()):
                return _Term(self.number(node.operand, depth))
            case ast.BinOp() if type(node.op) in _OPERATORS:
                operands = self.number(node.left, depth), self.number(node.right, depth)
                return _Term(_OPERATORS[type(node.op)].format(*operands))
            case ast.BoolOp():
                joint = " and " if isinstance(node.op, ast.And) else " or "
                return _Term(f"({joint.join(self.truth(value, depth) for value in node.values)})", is_truth=True)
            case ast.Compare() if all(type(op) in _COMPARISONS for op in node.ops):
                return self.chain(node, depth)
            case ast.IfExp():
                return self.choice(node, depth)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self.call(node, name, depth)
            case ast.Tuple(elts=[_, *_]):
                advice = "Write 1.5 with a point, and join conditions with 'and' or 'or'."
                raise self.mistake(node, f"a comma is only for min and max. {advice}")
        raise self.mistake(node, f"this is not allowed. {_GRAMMAR}")

    def read(self, node: ast.Name) -> _Term:
        name, types = node.id, self.vocabulary.types
        if name not in types:
            choices = f"Choose from: {', '.join(types)}."
            hint = choices if name in FIELD_TYPES else suggest(name, [*types, "true", "false"])
            raise self.mistake(node, f"{self.vocabulary.unknown.format(name[:60])}. {hint}")
        self.names.add(name)
        return _Term(f"view.{name}", is_truth=True) if types[name] is bool else _Term(f"float(view.{name})")

    def chain(self, node: ast.Compare, depth: int) -> _Term:
        parts = [self.number(node.left, depth)]
        for op, side in zip(node.ops, node.comparators, strict=True):
            parts += _COMPARISONS[type(op)], self.number(side, depth)
        return _Term(f"({' '.join(parts)})", is_truth=True)

    def choice(self, node: ast.IfExp, depth: int) -> _Term:
        test, yes, no = self.truth(node.test, depth), self.term(node.body, depth), self.term(node.orelse, depth)
        if yes.is_truth and no.is_truth:
            return _Term(f"({yes.python} if {test} else {no.python})", is_truth=True)
        return _Term(f"({yes.as_number()} if {test} else {no.as_number()})")

    def call(self, node: ast.Call, name: str, depth: int) -> _Term:
        if name not in _FUNCTIONS:
            raise self.mistake(node, "the only functions are min, max and abs.")
        if (len(node.args) != 1) if name == "abs" else (len(node.args) < 2):
            raise self.mistake(node, f"{name} takes {'one number' if name == 'abs' else 'two numbers or more'}.")
        return _Term(f"{name}({', '.join(self.number(argument, depth) for argument in node.args)})")

    def mistake(self, at: ast.expr | int, reason: str) -> InputError:
        column = at if isinstance(at, int) else at.col_offset
        start = max(0, column - 40)
        excerpt = "".join(letter if letter.isprintable() else "?" for letter in self.text[start : column + 30])
        return InputError(
            f"in the expression, at column {column + 1}: {reason}\n    {excerpt}\n    {' ' * (column - start)}^"
        )


# The operators that could fail in Python. These have an answer for all numbers.


def _divide(a: float, b: float) -> float:
    return a / b if b != 0 else 0.0


def _floor_divide(a: float, b: float) -> float:
    return a // b if b != 0 else 0.0


def _remainder(a: float, b: float) -> float:
    return a % b if b != 0 else 0.0


def _power(base: float, exponent: float) -> float:
    if not (math.isfinite(base) and math.isfinite(exponent)):
        return math.nan
    if base == 0:
        return 1.0 if exponent == 0 else 0.0
    if base < 0 and exponent % 1 != 0:
        return 0.0
    if exponent * math.log(abs(base)) > 709:  # e ** 709 is about the largest float
        return -math.inf if base < 0 and exponent % 2 != 0 else math.inf
    return math.pow(base, exponent)


def _points(bonus: float) -> int:
    """What a bank gets for a bonus of this value."""
    return 0 if math.isnan(bonus) else math.floor(min(max(bonus, -MAX_BONUS), MAX_BONUS) + 0.5)
