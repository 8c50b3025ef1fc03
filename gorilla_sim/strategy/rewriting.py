"""The compiler's front end: rewrites a function's syntax tree as the plainest Python, for stock numba.

Each step of the result calls one *operation*, as in `t3 = add(t1, t2)`, and every loop counts its turns. In machine
code an operation gives Python's answer or raises, and whatever raises is asked again in Python. So compiled code may
give up wherever it is unsure, and must only never be wrong. Syntax that is not listed here is an `Obstacle`.

Nothing here needs numba. The operations' machine code is in compiler.py.
"""

import ast
import builtins
import enum
import inspect
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce
from itertools import count
from pathlib import PurePath
from types import CodeType
from typing import Any

import numpy as np

from gorilla_sim.errors import InputError
from gorilla_sim.model.terms import COUNTED_FIELDS
from gorilla_sim.strategy import operations
from gorilla_sim.strategy.operations import MAX_TURNS, Array, choose, copy_array, part, require, turn
from gorilla_sim.strategy.snapshot import Path, Snapshot, is_named_tuple, shorten, take_snapshot

MAX_ITEMS = 1000  # numba's limit on a tuple
MAX_NUMBERS = 100_000  # in a constant array, which becomes a part of the machine code

Place = tuple[str, int]  # a file and a line
Term = str  # the name or number that stands for a value in the rewritten code

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Invert: operator.invert,
    ast.Not: operator.not_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
}
# The functions that fold a sequence: the operator of each, and what it starts from.
_FOLDS: dict[object, tuple[Callable[..., Any], Term]] = {
    sum: (operator.add, "0"),
    math.prod: (operator.mul, "1"),
    any: (operator.or_, "False"),
    all: (operator.and_, "True"),
    min: (min, "False"),
    max: (max, "False"),
}
_UNKNOWN = object()  # the value of what is no constant


class Obstacle(Exception):
    """What keeps a function from being compiled, and where it stands."""

    def __init__(self, what: str, place: Place) -> None:
        super().__init__(what, place)
        self.what, self.place = what, place

    def __str__(self) -> str:
        return f"{self.what} ({PurePath(self.place[0]).name}, line {self.place[1]})"


@dataclass(eq=False)
class Program:
    """A function and its helpers, rewritten. Each takes the turns that are left, and then its own parameters."""

    lines: list[str] = field(default_factory=list)
    origins: list[tuple[Place, ast.AST] | None] = field(default_factory=list)  # of each line; None within a formula
    operations: dict[str, tuple[Callable[..., Any], int]] = field(default_factory=dict)  # with their operands' count
    constants: dict[str, object] = field(default_factory=dict)
    functions: dict[object, str] = field(default_factory=dict)  # their names; the first is the function itself

    @cached_property
    def code(self) -> CodeType:
        return compile("\n".join(self.lines), "<rewritten>", "exec", dont_inherit=True)

    def uses(self, *wanted: object) -> bool:
        """Whether it has any of those operations."""
        return any(operation in wanted for operation, _ in self.operations.values())

    def load(self, make: Callable[..., object], wrap: Callable[[Any], object] = lambda function: function) -> Any:
        """The function, with `make(operation, count)` for each operation. It and each helper pass through `wrap`."""
        scope: dict[str, Any] = {name: make(*operation) for name, operation in self.operations.items()}
        exec(self.code, scope)
        scope |= self.constants | {name: wrap(scope[name]) for name in self.functions.values()}
        return scope["f0"]

    def origin(self, lines: Sequence[int]) -> tuple[Place, ast.AST]:
        """Of the last of those lines that stands for the user's own code, or else of the function itself."""
        return next(found for line in reversed((len(self.lines), *lines)) if (found := self.origins[line - 1]))

    @cached_property
    def limited(self) -> Any:
        """The function for Python, which raises OverLimit at a limit. None unless it could take for ever."""
        function = self.load(operations.within_limits) if self.uses(turn, pow, operator.lshift) else None
        return function and (lambda *arguments: function([MAX_TURNS], *arguments))


def rewrite(snapshot: Snapshot, gives_truth: bool = True) -> Program:
    """Raises Obstacle if it has anything of which the meaning in machine code is not certain."""
    program = Program()
    try:
        _Function(program, snapshot, gives_truth).write()
        _ = program.code
    except (SyntaxError, RecursionError, MemoryError):
        raise Obstacle("code nested so deep", (snapshot.code.co_filename, snapshot.code.co_firstlineno)) from None
    return program


def spelt(node: ast.AST) -> str:
    """The construct, for a message."""
    if isinstance(node, ast.FunctionDef):
        return f"the function {node.name}"
    return f"`{shorten(ast.unparse(node).partition(chr(10))[0], 50)}`"


def _as_constant(value: Any) -> object:
    """The value as machine code holds it. Raises TypeError if it cannot."""
    if isinstance(value, enum.IntEnum):
        value = int(value)
    if type(value) in (bool, float) or (type(value) is int and -(2**63) <= value < 2**63):
        return value
    if not (isinstance(value, np.ndarray) or type(value) in (tuple, list, range) or is_named_tuple(type(value))):
        raise TypeError
    is_long = len(value) > MAX_ITEMS
    if is_long or not (isinstance(value, tuple) or any(isinstance(item, tuple) for item in value)):
        with suppress(InputError):
            if len(value) <= MAX_NUMBERS and (array := copy_array(value)).size <= MAX_NUMBERS:
                return np.asarray(array)
    if is_long or isinstance(value, np.ndarray):
        raise TypeError
    return tuple.__new__(type(value) if isinstance(value, tuple) else tuple, map(_as_constant, value))


class _Function:
    """Writes one function of a program."""

    def __init__(self, program: Program, snapshot: Snapshot, gives_truth: bool = False) -> None:
        self.program, self.snapshot, self.gives_truth = program, snapshot, gives_truth
        self.lines: list[tuple[str, ast.AST]] = []
        self.node: Any = snapshot.tree  # that is being rewritten
        self.depth, self.numbers = 1, count()
        self.variables = {name: self.fresh() for name in snapshot.parameters}
        self.surely_set = set(self.variables.values())
        self.maybe_unset: set[Term] = set()  # where it is read

    def write(self) -> str:
        """Adds it to the program, and gives its name there."""
        tree, code, program = self.snapshot.tree, self.snapshot.code, self.program
        if tree is None:
            raise Obstacle("a function of which Python kept no source", (code.co_filename, code.co_firstlineno))
        if tree.args.vararg or tree.args.kwarg:
            raise self.obstacle("a function with starred parameters")
        name = program.functions[self.snapshot.fingerprint] = f"f{len(program.functions)}"
        head = [f"def {name}({', '.join(['turns', *self.variables.values()])}):"]
        self.block(tree.body if isinstance(tree.body, list) else [ast.copy_location(ast.Return(tree.body), tree.body)])
        self.emit("raise ValueError")  # in place of returning None
        head += [f"    {variable} = False; {variable}_set = False" for variable in sorted(self.maybe_unset)]
        is_formula = code.co_filename == operations.__file__
        for line, node in (*((line, tree) for line in head), *self.lines):
            program.lines.append(line)
            program.origins.append(None if is_formula else ((code.co_filename, getattr(node, "lineno", 0)), node))
        return name

    # Writing lines.

    def fresh(self) -> Term:
        return f"t{next(self.numbers)}"

    def emit(self, line: str) -> None:
        self.lines.append(("    " * self.depth + line, self.node))

    def let(self, value: str) -> Term:
        self.emit(f"{(term := self.fresh())} = {value}")
        return term

    def apply(self, operation: Callable[..., Any], *terms: Term) -> Term:
        name = f"{operation.__module__.rpartition('.')[2]}_{operation.__name__}{len(terms)}"
        self.program.operations[name] = operation, len(terms)
        return self.let(f"{name}({', '.join(terms)})")

    def pack(self, terms: Sequence[Term]) -> Term:
        return self.let(f"({''.join(f'{term}, ' for term in terms)})")

    @contextmanager
    def inside(self, header: str) -> Iterator[None]:
        """A block that may not run."""
        self.emit(f"{header}:")
        self.depth, surely_set = self.depth + 1, set(self.surely_set)
        self.emit("pass")
        yield
        self.depth, self.surely_set = self.depth - 1, surely_set

    @contextmanager
    def at(self, node: ast.AST) -> Iterator[None]:
        outer, self.node = self.node, node if hasattr(node, "lineno") else self.node
        yield
        self.node = outer

    def obstacle(self, what: str = "") -> Obstacle:
        return Obstacle(what or spelt(self.node), (self.snapshot.code.co_filename, self.node.lineno))

    # Statements.

    def block(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            with self.at(statement):
                self.statement(statement)
            if isinstance(statement, ast.Return):
                break

    def statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Pass() | ast.Global() | ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None):
                pass
            case ast.Break() | ast.Continue():
                self.emit(ast.unparse(node))
            case ast.Raise():
                self.emit("raise ValueError")
            case ast.Assert():
                self.apply(require, self.truth(node.test))
            case ast.Expr(value=ast.Attribute() as read):
                self.value(read)
            case ast.Return(value=ast.expr() as value):
                term = self.value(value)  # `is` compiles only for True or False
                self.emit(f"return {self.apply(operator.is_, term, 'True') if self.gives_truth else term}")
            case ast.Assign():
                term = self.value(node.value)
                for target in node.targets:
                    self.assign(target, term)
            case ast.AnnAssign(value=ast.expr() as value):
                self.assign(node.target, self.value(value))
            case ast.AugAssign(target=ast.Name() as name):
                self.assign(name, self.value(ast.BinOp(name, node.op, node.value)))
            case ast.AugAssign(target=ast.Subscript() as target) if type(node.op) in _OPERATORS:
                place = self.value(target.value), self.value(target.slice)
                operands = self.apply(operator.getitem, *place), self.value(node.value)
                self.apply(operator.setitem, *place, self.apply(_OPERATORS[type(node.op)], *operands))
            case ast.If() if (known := self.known(node.test)) is not _UNKNOWN:
                self.block(node.body if known else node.orelse)
            case ast.If():
                with self.inside(f"if {self.truth(node.test)}"):
                    self.block(node.body)
                self.otherwise(node.orelse, needs_else=not isinstance(node.body[-1], ast.Return))
            case ast.For():
                with self.each(node.iter) as item:
                    self.assign(node.target, item)
                    self.block(node.body)
                self.otherwise(node.orelse)
            case ast.While(orelse=[]):
                with self.inside("while True"):
                    self.apply(turn, "turns")
                    self.emit(f"if not {self.truth(node.test)}: break")
                    self.block(node.body)
            case ast.Match():
                subject, rest = ast.Name("<subject>"), list[ast.stmt]()
                for case in reversed(node.cases):
                    tests = [self.pattern(case.pattern, subject), *filter(None, [case.guard])]
                    rest = [ast.copy_location(ast.If(ast.BoolOp(ast.And(), tests), case.body, rest), case.pattern)]
                self.assign(subject, self.value(node.subject))
                self.block(rest)
            case _:
                raise self.obstacle()

    def otherwise(self, statements: Sequence[ast.stmt], needs_else: bool = True) -> None:
        with self.inside("else") if statements and needs_else else ExitStack():
            self.block(statements)

    def pattern(self, node: ast.pattern, subject: ast.expr) -> ast.expr:
        """The test that a case stands for."""
        match node:
            case ast.MatchValue():
                return ast.Compare(subject, [ast.Eq()], [node.value])
            case ast.MatchSingleton():
                return ast.Compare(subject, [ast.Is()], [ast.Constant(node.value)])
            case ast.MatchOr():
                return ast.BoolOp(ast.Or(), [self.pattern(each, subject) for each in node.patterns])
            case ast.MatchAs(pattern=None, name=None):
                return ast.Constant(True)
            case ast.MatchAs(pattern=None, name=str() as name):
                named = ast.Tuple([ast.NamedExpr(ast.Name(name), subject), ast.Constant(True)])
                return ast.Subscript(named, ast.Constant(1))
        with self.at(node):
            raise self.obstacle(f"the case {spelt(node)}")

    def assign(self, target: ast.expr, term: Term) -> None:
        match target:
            case ast.Name():
                variable = self.variables.setdefault(target.id, self.fresh())
                self.emit(f"{variable} = {term}; {variable}_set = True")
                self.surely_set.add(variable)
            case ast.Tuple() | ast.List():
                self.apply(require, self.apply(operator.eq, self.apply(len, term), str(len(target.elts))))
                items = [self.apply(operator.getitem, term, str(place)) for place in range(len(target.elts))]
                for each, item in zip(target.elts, items, strict=True):
                    self.assign(each, item)
            case ast.Subscript():
                self.apply(operator.setitem, self.value(target.value), self.value(target.slice), term)
            case _:
                raise self.obstacle()

    # Expressions.

    def known(self, node: ast.expr) -> Any:
        """The value of a constant, or of a comparison of two, such as `MODE == "fast"`."""
        match node:
            case ast.Constant():
                return node.value
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return -number
            case ast.Compare(left, [comparison], [right]) if type(comparison) in _OPERATORS:
                sides = self.known(left), self.known(right)
                if all(isinstance(side, int | float | str | None) for side in sides):
                    with suppress(TypeError):
                        return _OPERATORS[type(comparison)](*sides)
        return self.snapshot.outer.get(self.outer_path(node), _UNKNOWN)

    def builtin(self, node: ast.AST) -> str:
        """The name of the built-in function, if it is a call of one."""
        function = self.known(node.func) if isinstance(node, ast.Call) else None
        name = str(getattr(function, "__name__", ""))
        return name if vars(builtins).get(name) is function else ""

    def outer_path(self, node: Any) -> Path:
        """The dotted name, if it starts with none of the function's own variables."""
        path: Path = ()
        while isinstance(node, ast.Attribute):
            node, path = node.value, (node.attr, *path)
        return (node.id, *path) if isinstance(node, ast.Name) and node.id not in self.variables else ()

    def constant(self, value: object) -> Term:
        try:
            value = _as_constant(value)
        except TypeError:
            kind = {Snapshot: "function", Array: "ndarray", type(None): "value"}.get(type(value), type(value).__name__)
            raise self.obstacle(f"the {kind} {spelt(self.node)}") from None
        if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            return repr(value)
        self.program.constants[name := f"c{len(self.program.constants)}"] = value
        return name

    def truth(self, node: ast.expr) -> Term:
        term = self.value(node)
        with self.at(node):
            return term if isinstance(node, ast.Compare) else self.apply(bool, term)

    def whole(self, node: ast.expr) -> Term:
        return self.apply(operator.index, self.value(node))

    def value(self, node: ast.expr) -> Term:
        """Writes the steps that work it out, in Python's order."""
        with self.at(node):
            return self.expression(node) if (known := self.known(node)) is _UNKNOWN else self.constant(known)

    def expression(self, node: ast.expr) -> Term:
        match node:
            case ast.Name() if all(path[0] != node.id for path in self.snapshot.outer) or node.id in self.variables:
                if (variable := self.variables.setdefault(node.id, self.fresh())) not in self.surely_set:
                    self.maybe_unset.add(variable)
                    self.apply(require, f"{variable}_set")
                return self.let(variable)  # a copy, since it may be set anew before this is used
            case ast.NamedExpr():
                self.assign(node.target, term := self.value(node.value))
                return term
            case ast.Attribute(owner, name) if not name.startswith("_"):
                term = self.let(f"{self.value(owner)}.{name}")
                return self.apply(operator.pos, term) if name in COUNTED_FIELDS else term  # or numba may drop the read
            case ast.Subscript(slice=ast.Slice(start, stop, None)):
                items, first = self.value(node.value), self.value(start) if start else "0"
                return self.apply(part, items, first, self.value(stop) if stop else str(2**62))
            case ast.Subscript() if not (isinstance(node.slice, ast.Tuple) and type(self.known(node.value)) is list):
                return self.apply(operator.getitem, self.value(node.value), self.value(node.slice))
            case ast.Tuple():
                return self.pack([self.value(item) for item in node.elts])
            case ast.List(elts=[_, *_]):
                return self.let(f"[{', '.join([self.value(item) for item in node.elts])}]")
            case ast.ListComp():
                made = self.let("[]")
                with self.comprehension(node) as item:
                    self.emit(f"{made}.append({item})")
                return made
            case ast.BinOp(ast.List([filler]), ast.Mult(), times):
                item, made = self.value(filler), self.let("[]")
                with self.counting(self.whole(times)):
                    self.emit(f"{made}.append({item})")
                return made
            case ast.BinOp() if type(node.op) in _OPERATORS:
                return self.apply(_OPERATORS[type(node.op)], self.value(node.left), self.value(node.right))
            case ast.UnaryOp():
                return self.apply(_OPERATORS[type(node.op)], self.value(node.operand))
            case ast.IfExp() if (known := self.known(node.test)) is not _UNKNOWN:
                return self.value(node.body if known else node.orelse)
            case ast.IfExp():
                return self.choice(self.truth(node.test), node.body, node.orelse)
            case ast.BoolOp():
                term = self.value(node.values[0])
                for other in node.values[1:]:
                    sides = (other, term) if isinstance(node.op, ast.And) else (term, other)
                    term = self.choice(self.apply(bool, term), *sides)
                return term
            case ast.Compare():
                return self.chain(self.value(node.left), list(zip(node.ops, node.comparators, strict=True)))
            case ast.Call():
                return self.call(node)
        raise self.obstacle()

    def is_cheap(self, node: ast.AST | Term) -> bool:
        """Whether it may be worked out although Python would not: it is quick, is not counted, and will not raise."""
        match node:
            case str() | ast.Constant():
                return True
            case ast.Name():
                return self.variables.get(node.id) in self.surely_set or self.known(node) is not _UNKNOWN
            case ast.Attribute():
                return node.attr not in COUNTED_FIELDS and self.is_cheap(node.value)
            case ast.Call(args=[_, *more], keywords=[]):
                is_quick = self.builtin(node) in (("min", "max") if more else ("float", "abs"))
                return is_quick and all(map(self.is_cheap, node.args))
            case ast.Compare() if not all(type(comparison) in _OPERATORS for comparison in node.ops):
                return False
            case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult()) | ast.UnaryOp() | ast.BoolOp() | ast.Compare():
                return all(self.is_cheap(each) for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr))
        return False

    def choice(self, test: Term, yes: ast.expr | Term, no: ast.expr | Term) -> Term:
        """With no branch if both sides are cheap, since the CPU can seldom guess which way a game goes."""

        def value(side: ast.expr | Term) -> Term:
            return side if isinstance(side, str) else self.value(side)

        if self.is_cheap(yes) and self.is_cheap(no):
            return self.apply(choose, test, value(yes), value(no))
        chosen = self.fresh()
        for header, side in (f"if {test}", yes), ("else", no):
            with self.inside(header):
                self.emit(f"{chosen} = {value(side)}")
        return chosen

    def chain(self, left: Term, links: list[tuple[ast.cmpop, ast.expr]]) -> Term:
        (comparison, right), *rest = links
        if type(comparison) not in _OPERATORS:
            if rest:
                raise self.obstacle()
            found = self.contains(right, left)
            return found if isinstance(comparison, ast.In) else self.apply(operator.not_, found)
        holds = self.apply(_OPERATORS[type(comparison)], left, middle := self.value(right))
        if rest and all(self.is_cheap(side) and type(link) in _OPERATORS for link, side in rest):
            return self.apply(operator.and_, holds, self.chain(middle, rest))
        if rest:
            with self.inside(f"if {holds}"):
                self.emit(f"{holds} = {self.chain(middle, rest)}")
        return holds

    def contains(self, items: ast.expr, wanted: Term) -> Term:
        known = self.known(items)
        if isinstance(known, set | frozenset) or isinstance(items, ast.Set | ast.List):  # as a tuple, which is quicker
            items = ast.Tuple(getattr(items, "elts", None) or list(map(ast.Constant, sorted(known, key=repr))))
        found = self.let("False")
        with self.each(items, until=found) as item:
            self.emit(f"{found} = {self.apply(operator.eq, wanted, item)}")
        return found

    # Loops.

    @contextmanager
    def counting(self, length: Term, until: str = "") -> Iterator[Term]:
        with self.inside(f"for {(place := self.fresh())} in range({length})"):
            if until:
                self.emit(f"if {until}: break")
            self.apply(turn, "turns")
            yield place

    @contextmanager
    def each(self, node: ast.expr, until: str = "") -> Iterator[Term]:
        """A loop, and its item."""
        length, item = self.sequence(node)
        with self.counting(length, until) as place:
            yield item(place)

    @contextmanager
    def comprehension(self, node: ast.ListComp | ast.GeneratorExp, until: str = "") -> Iterator[Term]:
        """Its loops, and its item. Their variables hide others of the same names."""
        outer, own = dict(self.variables), dict[str, Term]()
        for loop in node.generators:
            own |= {each.id: self.fresh() for each in ast.walk(loop.target) if isinstance(each, ast.Name)}
        with ExitStack() as blocks:
            for loop in node.generators:
                item = blocks.enter_context(self.each(loop.iter, until))
                self.variables |= own
                self.assign(loop.target, item)
                for test in loop.ifs:
                    blocks.enter_context(self.inside(f"if {self.truth(test)}"))
            yield self.value(node.elt)
        self.variables = {name: each for name, each in self.variables.items() if name not in own} | outer

    def sequence(self, node: ast.expr) -> tuple[Term, Callable[[Term], Term]]:
        """Its length, and how to write the steps that get an item. No list changes its length once it is made."""
        match self.builtin(node), getattr(node, "args", ()), getattr(node, "keywords", ()):
            case "range", [stop], []:
                return self.whole(stop), lambda place: place
            case "range", [_, _] | [_, _, _] as bounds, []:
                start, stop, step = (*map(self.whole, bounds), "1")[:3]
                length = self.formula(operations.range_length, [start, stop, step], {})
                return length, lambda place: self.apply(operator.add, start, self.apply(operator.mul, place, step))
            case "reversed", [items], [] if self.builtin(items) not in ("zip", "enumerate", "reversed"):
                length, item = self.sequence(items)
                return length, lambda place: item(self.apply(operator.add, length, self.apply(operator.invert, place)))
            case "enumerate", [items], []:
                length, item = self.sequence(items)
                return length, lambda place: self.pack([place, item(place)])
            case ("enumerate", [items, first], []) | ("enumerate", [items], [ast.keyword("start", first)]):
                (length, item), start = self.sequence(items), self.whole(first)
                return length, lambda place: self.pack([self.apply(operator.add, start, place), item(place)])
            case "zip", [_, *_] as parts, [] | [ast.keyword("strict")] as named:
                lengths, getters = zip(*map(self.sequence, parts), strict=True)
                least, most = (reduce(partial(self.apply, pick), lengths) for pick in (min, max))
                for strict in named:
                    self.emit(f"if {self.truth(strict.value)} and {least} != {most}: raise ValueError")
                return least, lambda place: self.pack([getter(place) for getter in getters])
        term = self.value(node)
        return self.apply(len, term), lambda place: self.apply(operator.getitem, term, place)

    def fold(self, function: object, items: ast.expr) -> Term:
        operation, start = _FOLDS[function]
        result, begun = self.let(start), self.let("False")
        until = result if function is any else f"not {result}" if function is all else ""
        loop = self.comprehension(items, until) if isinstance(items, ast.GeneratorExp) else self.each(items, until)
        with loop as item:
            following = self.apply(operation, result, self.apply(bool, item) if until else item)
            if function in (min, max):
                following = self.apply(choose, begun, following, item)
            self.emit(f"{result} = {following}; {begun} = True")
        if function in (min, max):
            self.apply(require, begun)
        return result

    # Calls.

    def call(self, node: ast.Call) -> Term:
        function, path = self.known(node.func), self.outer_path(node.func)
        if path and not any(path[: len(known)] == known for known in self.snapshot.outer):
            self.apply(require, "False")  # Python saw that this can never run, and left it out
            return "False"
        is_plain = inspect.isbuiltin(function) or type(function) is type
        if is_plain and function in _FOLDS and len(node.args) == 1 and not node.keywords:
            return self.fold(function, node.args[0])
        if not isinstance(function, Snapshot) and not (is_plain and function in operations.CALLABLE):
            raise self.obstacle(spelt(node.func))
        terms = [self.value(argument) for argument in node.args]
        named = {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}
        if isinstance(function, Snapshot):
            return self.helper(function, terms, named)
        if function in operations.FORMULAS and (function is not round or len(terms) + len(named) > 1):
            return self.formula(operations.FORMULAS[function], terms, named)
        if named or not 1 <= len(terms) <= (MAX_ITEMS if function in (min, max) else 2):
            raise self.obstacle()
        return reduce(partial(self.apply, function), terms) if len(terms) > 2 else self.apply(function, *terms)

    def formula(self, function: Any, terms: Sequence[Term], named: dict[str, Term]) -> Term:
        return self.helper(take_snapshot(function, callers=(None,)), terms, named)

    def helper(self, helper: Snapshot, terms: Sequence[Term], named: dict[str, Term]) -> Term:
        name = self.program.functions.get(helper.fingerprint) or _Function(self.program, helper).write()
        try:
            given = inspect.signature(helper.function()).bind(*terms, **named).arguments
        except TypeError:
            raise self.obstacle() from None
        terms = [given.get(each) or self.constant(helper.defaults[each]) for each in helper.parameters]
        return self.let(f"{name}({', '.join(['turns', *terms])})")
