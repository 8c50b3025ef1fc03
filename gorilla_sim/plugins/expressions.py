"""Strategies from one-line expressions.

The text is parsed and never run. A function is written from its tree, out of pieces that are all in this file.
"""

import ast
import math
import re
import warnings
from collections.abc import Callable
from dataclasses import fields
from typing import Any, NamedTuple

from gorilla_sim.errors import InputError, suggest
from gorilla_sim.model.view import View
from gorilla_sim.plugins import arithmetic
from gorilla_sim.plugins.contract import Strategy, publish, strategy

MAX_LENGTH = 2000
MAX_DEPTH = 50

_FIELDS = {field.name: field.type is bool for field in fields(View)}  # whether each is a truth value
_FUNCTIONS = ("min", "max", "abs")
_COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_OPERATORS = {
    ast.Add: "{} + {}",
    ast.Sub: "{} - {}",
    ast.Mult: "{} * {}",
    ast.Div: "arithmetic.divide({}, {})",
    ast.FloorDiv: "arithmetic.floor_divide({}, {})",
    ast.Mod: "arithmetic.remainder({}, {})",
    ast.Pow: "arithmetic.power({}, {})",
}
_GRAMMAR = "Use view fields, numbers, true, false, arithmetic, comparisons, and, or, not, if/else, min, max and abs."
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
    r"(?i)\bdraw ?:": "the draw part follows a semicolon, as in: when:path > 2; draw:hand < 4",
    r"(?i)%(?= *(?:$|[),<>=!]|(?:and|or|if|else)\b))": "write a fraction, such as 0.5 for 50%.",
    r"(?i)\b(?:always|yes)\b": "write the word 'true'.",
    r"(?i)\b(?:never|no)\b": "write the word 'false', or 'not' before a condition.",
    r"(?i)\bbetween\b": "write a chain, as in: 2 <= path <= 4",
    **{
        rf"(?i)\b(?!{name}){name.replace('_', '[ _-]')}\b": f"write {name}, with underscores."
        for name in _FIELDS
        if "_" in name
    },
    r"[^ A-Za-z0-9_.,()<>=!+*/%-]": f"this character has no meaning here. {_GRAMMAR}",
}


def from_expressions(call_when: str, draw_when: str | None = None) -> Strategy:
    """The strategy that calls, and draws, when these are true. Raises InputError, showing the place of a mistake."""
    made = strategy(_Writer(call_when).function())
    name = f"when:{' '.join(call_when.split())}"
    if draw_when is not None:
        made.draw(_Writer(draw_when).function())
        name += f"; draw:{' '.join(draw_when.split())}"
    return publish(made, "expression", name, text=name)


class _Term(NamedTuple):
    variable: str
    is_truth: bool


class _Writer:
    """Writes one assignment for each node, with no branches. All numbers are floats, so none can grow without end."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"an expression has at most {MAX_LENGTH:,} characters, and this one has {len(text):,}.")
        self.text = re.sub(r"\s", " ", text).strip()
        self.lines: list[str] = []

    def function(self) -> Callable[..., object]:
        answer = self.truth(self.parse(), 0)
        source = "\n    ".join(["def when(view):", *self.lines, f"return {answer}"])
        scope: dict[str, Any] = {"arithmetic": arithmetic}
        exec(compile(source, "<expression>", "exec"), scope)
        function: Callable[..., object] = scope["when"]
        return function

    def parse(self) -> ast.expr:
        if not self.text:
            raise InputError("the expression is empty. Write a condition, such as: path >= 3 or held_for > 2")
        for pattern, advice in _SLIPS.items():
            if slip := re.search(pattern, self.text):
                raise self.mistake(slip.start(), advice)
        plain = re.sub(r"(?<![\w.])([\d.]+ ?)s\b", r"\1 ", self.text.lower())  # 2s, with every column left in its place
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(plain, mode="eval").body
        except SyntaxError as error:
            if "too many nested" in error.msg:
                raise self.too_deep(0) from None
            column = error.offset - 1 if error.offset else len(plain)
            reason = "something is missing or out of place here" if "invalid syntax" in error.msg else error.msg
            raise self.mistake(column, f"{reason}.") from None
        except (RecursionError, MemoryError):
            raise self.too_deep(0) from None

    def truth(self, node: ast.expr, depth: int) -> str:
        term = self.term(node, depth)
        if not term.is_truth:
            raise self.mistake(
                node.col_offset, "this is a number where true or false is needed. Compare it, as in: path > 0"
            )
        return term.variable

    def number(self, node: ast.expr, depth: int) -> str:
        return self.as_number(self.term(node, depth))

    def as_number(self, term: _Term) -> str:
        return self.assign(f"float({term.variable})").variable if term.is_truth else term.variable

    def term(self, node: ast.expr, depth: int) -> _Term:
        if depth > MAX_DEPTH:
            raise self.too_deep(node.col_offset)
        depth += 1
        match node:
            case ast.Constant(value=int() | float() as value):
                if value > 1e308 or math.isinf(value):
                    raise self.mistake(node.col_offset, "this number is too large.")
                return self.assign(repr(float(value)))
            case ast.Name(id="true" | "false" as word):
                return self.assign(word.title(), is_truth=True)
            case ast.Name(id=name) if name in _FIELDS:
                return self.assign(f"view.{name}" if _FIELDS[name] else f"float(view.{name})", _FIELDS[name])
            case ast.Name(id=name):
                raise self.mistake(
                    node.col_offset, f"there is no view field {name[:60]}. {suggest(name, [*_FIELDS, 'true', 'false'])}"
                )
            case ast.UnaryOp(op=ast.Not()):
                return self.assign(f"not {self.truth(node.operand, depth)}", is_truth=True)
            case ast.UnaryOp(op=ast.USub()):
                return self.assign(f"-{self.number(node.operand, depth)}")
            case ast.UnaryOp(op=ast.UAdd()):
                return _Term(self.number(node.operand, depth), is_truth=False)
            case ast.BinOp() if type(node.op) in _OPERATORS:
                operands = self.number(node.left, depth), self.number(node.right, depth)
                return self.assign(_OPERATORS[type(node.op)].format(*operands))
            case ast.BoolOp():
                joint = " & " if isinstance(node.op, ast.And) else " | "
                return self.assign(joint.join(self.truth(value, depth) for value in node.values), is_truth=True)
            case ast.Compare() if all(type(op) in _COMPARISONS for op in node.ops):
                sides = [self.number(side, depth) for side in (node.left, *node.comparators)]
                links = (f"({sides[i]} {_COMPARISONS[type(op)]} {sides[i + 1]})" for i, op in enumerate(node.ops))
                return self.assign(" & ".join(links), is_truth=True)
            case ast.IfExp():
                return self.choice(node, depth)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self.call(node, name, depth)
            case ast.Tuple(elts=[_, *_]):
                raise self.mistake(
                    node.col_offset,
                    "a comma is only for min and max. Write 1.5 with a point, and join conditions with 'and' or 'or'.",
                )
        raise self.mistake(node.col_offset, f"this is not allowed. {_GRAMMAR}")

    def choice(self, node: ast.IfExp, depth: int) -> _Term:
        test, yes, no = self.truth(node.test, depth), self.term(node.body, depth), self.term(node.orelse, depth)
        if yes.is_truth and no.is_truth:
            return self.assign(f"({test} & {yes.variable}) | ((not {test}) & {no.variable})", is_truth=True)
        return self.assign(f"arithmetic.choose({test}, {self.as_number(yes)}, {self.as_number(no)})")

    def call(self, node: ast.Call, name: str, depth: int) -> _Term:
        if name not in _FUNCTIONS:
            raise self.mistake(node.col_offset, "the only functions are min, max and abs.")
        if (len(node.args) != 1) if name == "abs" else (len(node.args) < 2):
            raise self.mistake(
                node.col_offset, f"{name} takes {'one number' if name == 'abs' else 'two numbers or more'}."
            )
        return self.assign(f"{name}({', '.join(self.number(argument, depth) for argument in node.args)})")

    def assign(self, value: str, is_truth: bool = False) -> _Term:
        variable = f"v{len(self.lines)}"
        self.lines.append(f"{variable} = {value}")
        return _Term(variable, is_truth)

    def too_deep(self, column: int) -> InputError:
        return self.mistake(column, f"an expression is nested at most {MAX_DEPTH} deep.")

    def mistake(self, column: int, reason: str) -> InputError:
        start = max(0, column - 40)
        excerpt = "".join(letter if letter.isprintable() else "?" for letter in self.text[start : column + 30])
        return InputError(
            f"in the expression, at column {column + 1}: {reason}\n    {excerpt}\n    {' ' * (column - start)}^"
        )
