"""What `vary=` takes, in any of its forms: the flag's own text, or a dict."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.keys import split_key
from gorilla_sim.experiment.settings import MAX_STEPS, Bounds, parse_vary
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.typed import fold_key, printable, quoted

Vary = str | Iterable[str] | Mapping[str, Any] | None
Varied = dict[str, list[Any] | Bounds]


def read_vary(vary: Vary, *, pairs_are_bounds: bool = False) -> Varied:
    """Each key with its values or its bounds. A `range` in steps of 1 gives bounds, and so may a tuple of two."""
    if isinstance(vary, Mapping):
        entries = [(str(key).strip(), _values(str(key), given, pairs_are_bounds)) for key, given in vary.items()]
    else:
        texts = list(vary) if isinstance(vary, Iterable) and not isinstance(vary, str) else [vary] * (vary is not None)
        if not all(isinstance(text, str) for text in texts):
            raise InputError(f'vary: expected text such as "KEY=1,2,4", or a dict of lists, not {quoted(vary)}.')
        entries = [parse_vary(str(text)) for text in texts]
    seen = set()
    for key, _ in entries:
        if (path := tuple(map(fold_key, split_key(key)))) in seen:
            raise InputError(f"{option('vary')} {printable(key)} is given twice. Give all its values at once.")
        seen.add(path)
    return dict(entries)


def _values(key: str, given: object, pairs_are_bounds: bool) -> list[Any] | Bounds:
    if isinstance(given, range) and given.step == 1 and given:
        return Bounds(given[0], given[-1])
    if pairs_are_bounds and isinstance(given, tuple) and len(given) == 2:
        given = f"{given[0]}..{given[1]}"
    if isinstance(given, str):
        return parse_vary(f"{key}={given}")[1]
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise InputError(f'vary: {printable(key)} needs a list of values or text such as "0..8", not {quoted(given)}.')
    values = [_plain(key, value) for value in islice(given, MAX_STEPS + 1)]
    if not 0 < len(values) <= MAX_STEPS or any(value is None for value in values):
        raise InputError(f"vary: {printable(key)} needs 1 to {MAX_STEPS:,} values, and None is not one.")
    return values


def _plain(key: str, value: Any) -> Any:
    """numpy's numbers as Python's, and no bonus as it is typed."""
    if value is None and split_key(key) == ("rules", "bonus"):
        return "none"
    return value.item() if getattr(value, "ndim", None) == 0 else value
