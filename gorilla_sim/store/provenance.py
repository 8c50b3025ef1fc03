"""What is recorded of a run's strategies and libraries, and how one run differs from another."""

import json
import platform
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.store.info import Info

LIBRARIES = ("gorilla-sim", "numba", "llvmlite", "numpy", "pandas", "pyarrow", "scipy")
OWN_CODE = ("file", "python")  # the origins of strategies that only their user can vouch for
_ABSENT = "absent"


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):
            found[name] = getattr(sys.modules.get(name), "__version__", None) or version(name)
    return found


def record_of(strategy: Strategy) -> dict[str, Any]:
    """The source is for people to read. Nothing ever runs it."""
    return {
        "name": strategy.name,
        "spec": strategy.spec,
        "summary": strategy.summary,
        "origin": strategy.origin,
        "parameters": strategy.stored_parameters,
        "may_count": strategy.may_count,
        "hash": strategy.source_hash,
        "source": None if strategy.origin == "built-in" else strategy.source,
    }


def same_code(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """The engine version answers for the built-ins, so that rewording one does not strand every stored run.

    An expression is its text. Its hash is of bytecode, which differs from one version of Python to the next.
    """
    is_given_by_text = old["origin"] == new["origin"] in ("built-in", "expression") and old["source"] == new["source"]
    return bool(is_given_by_text or old["hash"] == new["hash"])


def differences(old: Info, new: Info, changeable: Sequence[str] = ()) -> list[str]:
    """Why `new` cannot go on from `old`, but for the request's dotted keys that match a pattern in `changeable`."""
    if old["kind"] != new["kind"]:
        return [f"it was made by `{old['kind']}`, and this is `{new['kind']}`"]
    if old["engine_version"] != new["engine_version"]:
        return [f"the engine version was {old['engine_version']}, and is now {new['engine_version']}"]
    found = [
        f"{key.removeprefix('experiment.')} was {before}, and is now {after}"
        for key, before, after in _changes(_comparable(old), _comparable(new), "")
        if not any(fnmatchcase(key, pattern) for pattern in (*changeable, "*.label"))
    ]
    pairs = zip(old["strategies"], new["strategies"], strict=False)
    edited = (f"the source of {after['spec']} has changed" for before, after in pairs if not same_code(before, after))
    return found or list(dict.fromkeys(edited))


def _comparable(info: Info) -> object:
    """The request, with each strategy file by name and not by path: one that has only moved is still the same."""
    moved = {r["spec"]: f"{r['name']}{r['parameters'] or ''}" for r in info["strategies"] if r["origin"] == "file"}

    def convert(value: object) -> object:
        if isinstance(value, dict):
            return {key: convert(item) for key, item in value.items()}
        if isinstance(value, list):
            return [convert(item) for item in value]
        return moved.get(value, value) if isinstance(value, str) else value

    return convert(info["request"])


def _changes(old: object, new: object, key: str) -> Iterator[tuple[str, str, str]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from _changes(old.get(name, _ABSENT), new.get(name, _ABSENT), f"{key}.{name}" if key else name)
    elif isinstance(old, list) and isinstance(new, list) and all(isinstance(item, dict) for item in old + new):
        if len(old) != len(new):
            yield key, f"a list of {len(old)}", f"a list of {len(new)}"
        else:
            for number, (before, after) in enumerate(zip(old, new, strict=True), 1):
                yield from _changes(before, after, f"{key}.{number}")
    elif old != new:
        yield key, _shown(old), _shown(new)


def _shown(value: object) -> str:
    text = _ABSENT if value is _ABSENT else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 80 else f"{text[:77]}..."
