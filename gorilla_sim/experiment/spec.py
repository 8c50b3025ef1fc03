"""The one-line form of a player: [NAME=]STRATEGY[:ARG,ARG...][@TEMPO]."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.plugins.builtins import BUILT_INS
from gorilla_sim.plugins.loading import MAX_SPEC_LENGTH

FORM = "[NAME=]STRATEGY[:ARG,...][@TEMPO], such as Ann=hold_seconds:2@child"


class Spec(NamedTuple):
    name: str | None
    strategy: str
    tempo: str | None


@dataclass(frozen=True)
class Written:
    """A spec, and the folder that a path in it starts from."""

    text: str
    folder: Path | None = None
    is_split: bool = False  # only STRATEGY[:ARGS] is left, so an = or @ in it is its own


def split_spec(text: str) -> Spec:
    if len(text) > MAX_SPEC_LENGTH:
        raise InputError(f"a player is written in at most {MAX_SPEC_LENGTH:,} characters, and this has {len(text):,}.")
    name = tempo = None
    strategy = text
    if named := re.match(r"([^=:/\\]*)=", text):
        name, strategy = named[1].strip(), text[named.end() :]
    before, at, after = strategy.rpartition("@")
    if at and not names_a_file(after):
        strategy, tempo = before, after.strip()
    spec = Spec(name, strategy.strip(), tempo)
    if spec.name == "":
        raise InputError(
            f"{quoted(text)} has no name before the =. A name that holds =, :, / or \\ needs the name key."
        )
    if spec.name and re.fullmatch(r"=.*|[-+]?[\d.]+s?(\s.*)?", spec.strategy, re.DOTALL) and not names_a_file(text):
        meant = f"{spec.name}:{spec.strategy}" if fold_key(spec.name) in BUILT_INS else f"when:{text.strip()}"
        raise InputError(f"in {quoted(text)}, all before the = is read as a name. Did you mean {quoted(meant)}?")
    if spec.tempo == "":
        raise InputError(f"{quoted(text)} has no tempo after the @. Write {FORM}.")
    if spec.strategy == "":
        raise InputError(f"{quoted(text)} names no strategy. Write {FORM}.")
    return spec


def names_a_file(text: str) -> bool:
    """Whether it holds the path of a strategy or of an array, in which @, = and .. mean nothing special."""
    return bool(re.search(r"\.n?py", text, re.IGNORECASE))


def without_arguments(strategy: str) -> str:
    """The name or path in STRATEGY[:ARGS]."""
    path = re.match(r".*\.py", strategy, re.IGNORECASE | re.DOTALL)
    return path[0] if path else strategy.partition(":")[0].strip()
