"""Reads what a function takes from outside itself. It reads bytecode, since the REPL keeps no source."""

import dis
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from types import CodeType

from gorilla_sim.strategy.faults import fault

NO_CHANGES = "a strategy cannot change anything outside itself, since its answers must depend on the view alone."
_REFUSED = {
    **dict.fromkeys(("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR"), NO_CHANGES),
    **dict.fromkeys(
        ("BUILD_MAP", "BUILD_CONST_KEY_MAP", "BUILD_SET"), "dicts and sets cannot be compiled. Use a tuple or a list."
    ),
    **dict.fromkeys(
        ("MATCH_CLASS", "MATCH_MAPPING"), "a case can be compiled with values and tuples, but not a class or a dict."
    ),
    "DELETE_SUBSCR": "del cannot be compiled. Use pop.",
    "UNPACK_EX": "a starred name cannot be compiled. Use an index or a slice.",
    "LOAD_BUILD_CLASS": "move the class to the top of the file.",
    "IMPORT_NAME": "move the import to the top of the file. The only randomness allowed is view.chance.",
    "CHECK_EXC_MATCH": "try and except cannot be compiled. Test for the case with if.",
    "PUSH_EXC_INFO": "try and with cannot be compiled. Test for the case with if.",
}
_PAUSES = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


@dataclass(frozen=True)
class Use:
    """An outer name with the attributes read from it, such as ("math", "exp")."""

    path: tuple[str, ...]
    line: int


@dataclass(frozen=True)
class Reading:
    uses: tuple[Use, ...]
    loops: bool  # or could, through `range` or a function inside it
    digest: str  # of what the code does, and not of where it stands


@lru_cache(maxsize=1024)
def read(code: CodeType) -> Reading:
    """Raises StrategyError for what no strategy may do, whatever its names stand for."""
    uses: list[Use] = []
    loops = False
    for part, outer in _parts(code, frozenset(code.co_freevars)):
        line = part.co_firstlineno
        in_path = False
        if part.co_flags & _PAUSES and part.co_name != "<genexpr>":
            raise fault(code.co_filename, line, "yield and async cannot be compiled. Return a number or a list.")
        for step in dis.get_instructions(part):
            line = (step.positions and step.positions.lineno) or line
            name = step.opname
            if name in _REFUSED or (name in ("STORE_DEREF", "DELETE_DEREF") and step.argval in outer):
                raise fault(code.co_filename, line, _REFUSED.get(name, NO_CHANGES))
            loops |= "BACKWARD" in name or name == "MAKE_FUNCTION" or step.argval == "range"
            if name == "LOAD_GLOBAL" or (name == "LOAD_DEREF" and step.argval in outer):
                uses.append(Use((step.argval,), line))
                in_path = True
            elif in_path and name in ("LOAD_ATTR", "LOAD_METHOD"):
                uses[-1] = Use((*uses[-1].path, step.argval), uses[-1].line)
            elif name != "EXTENDED_ARG":
                in_path = False
    return Reading(tuple(uses), loops, sha256(repr(_essence(code)).encode()).hexdigest())


def _parts(code: CodeType, outer: frozenset[str]) -> Iterator[tuple[CodeType, frozenset[str]]]:
    """The code and the functions defined inside it, each with the closure variables that come from outside them all."""
    yield code, outer
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _parts(constant, outer.intersection(constant.co_freevars))


def _essence(constant: object) -> object:
    if isinstance(constant, frozenset):
        return sorted(map(repr, constant))
    if isinstance(constant, CodeType):
        code = constant
        arguments = (code.co_argcount, code.co_kwonlyargcount, code.co_flags)
        names = (code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars)
        return code.co_code, arguments, names, [_essence(inner) for inner in code.co_consts]
    return constant
