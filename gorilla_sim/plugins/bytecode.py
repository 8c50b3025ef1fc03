"""Reads what a function takes from outside itself. It reads bytecode, since the REPL keeps no source."""

import dis
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from types import CodeType

from gorilla_sim.errors import suggest
from gorilla_sim.model.round_end import RoundEnd
from gorilla_sim.model.view import View
from gorilla_sim.plugins.arrays import ATTRIBUTES
from gorilla_sim.plugins.faults import fault

_FIELDS = View.__slots__
_STATE = "a strategy cannot change anything outside itself, since its answers must depend on the view alone."
_REFUSED = {
    **dict.fromkeys(("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR"), _STATE),
    **dict.fromkeys(("STORE_SUBSCR", "DELETE_SUBSCR", "STORE_SLICE"), _STATE),
    **dict.fromkeys(
        ("BUILD_MAP", "BUILD_CONST_KEY_MAP", "BUILD_SET"), "dicts and sets cannot be compiled. Use a tuple."
    ),
    **dict.fromkeys(
        ("BUILD_LIST", "RETURN_GENERATOR"), "lists and generators cannot be compiled. Use a tuple or a loop."
    ),
    "IMPORT_NAME": "move the import to the top of the file. The only randomness allowed is view.chance.",
    "CHECK_EXC_MATCH": "try and except cannot be compiled. Test for the case with if.",
    "PUSH_EXC_INFO": "try and with cannot be compiled. Test for the case with if.",
}


@dataclass(frozen=True)
class Use:
    """An outer name with the attributes read from it, such as ("math", "exp")."""

    path: tuple[str, ...]
    line: int


@dataclass(frozen=True)
class Reading:
    uses: tuple[Use, ...]
    loops: bool
    digest: str  # of what the code does, and not of where it stands


@lru_cache(maxsize=1024)
def read(code: CodeType) -> Reading:
    """Raises StrategyError for what no strategy may do, whatever its names stand for."""
    uses: list[Use] = []
    loops = False
    for part, outer in _parts(code, frozenset(code.co_freevars)):
        line = part.co_firstlineno
        in_path = False
        for step in dis.get_instructions(part):
            line = (step.positions and step.positions.lineno) or line
            name = step.opname
            if name in _REFUSED or (name in ("STORE_DEREF", "DELETE_DEREF") and step.argval in outer):
                raise fault(code.co_filename, line, _REFUSED.get(name, _STATE))
            loops |= "BACKWARD" in name
            if name == "LOAD_GLOBAL" or (name == "LOAD_DEREF" and step.argval in outer):
                uses.append(Use((step.argval,), line))
                in_path = True
            elif name in ("LOAD_ATTR", "LOAD_METHOD"):
                if in_path:
                    uses[-1] = Use((*uses[-1].path, step.argval), uses[-1].line)
                elif step.argval not in (*_FIELDS, *RoundEnd.__slots__, *ATTRIBUTES):
                    reason = f"the view has no field {step.argval}. {suggest(step.argval, _FIELDS)}"
                    raise fault(code.co_filename, line, reason)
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
