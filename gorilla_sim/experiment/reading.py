"""The experiment that a command was given: a file or an object, with flags on top."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import tomli

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment
from gorilla_sim.experiment.keys import changed, changes_of, data_of
from gorilla_sim.experiment.player import Written
from gorilla_sim.inputs.caller import check_files_allowed, either
from gorilla_sim.inputs.checking import BadKeys, Mistake, Mistakes, check_name, fold_table
from gorilla_sim.inputs.typed import decode, fold_key, printable, quoted
from gorilla_sim.strategy.contract import BUILT_INS, locate
from gorilla_sim.strategy.loading import library, reloaded

DEFAULT_LINEUP = ("instant", "hold_seconds:2", "hold_cards:1", "hold_cards:3")

Source = Experiment | str | os.PathLike[str] | None


def read_experiment(
    source: Source = None,
    *,
    players: Iterable[AnyPlayer] | None = (),
    games: int | str | None = None,
    seed: int | str | None = None,
    set: Mapping[str, object] | None = None,
    default_players: Sequence[AnyPlayer] | None = None,
    kind: type[Experiment] = Experiment,
) -> Experiment:
    """Flags override the file, and `players` replace its players. Each mistake names its file or flag.

    `default_players` sit down when neither gives any. Without them a file must have players, and no file at all
    means DEFAULT_LINEUP.
    """
    if not isinstance(set, Mapping | None):
        raise InputError(f'set: expected a dict such as {{"rules.min_path": 2}}, not {quoted(set)}.')
    data = _data_in(source, mistakes := Mistakes())
    flagged = [players] if isinstance(players, str) else list(() if players is None else players)
    if "players" not in data and (default_players or source is None):
        data["players"] = default_players or DEFAULT_LINEUP
    changes = changes_of(set or {}, games=games, seed=seed, players=flagged or None)
    return changed(data, changes, mistakes, kind, "" if isinstance(source, Experiment | None) else os.fspath(source))


def _data_in(source: Source, mistakes: Mistakes) -> dict[str, Any]:
    if source is None:
        return {}
    if isinstance(source, Experiment):
        players = [player.model_copy(update={"strategy": reloaded(player.strategy)}) for player in source.players]
        return data_of(source) | {"players": players}
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected an Experiment or the path of an experiment file, not {quoted(source)}.")
    path = Path(os.path.expanduser(source))  # noqa: PTH111, as Path's own raises for an unknown user
    data = fold_table(read_toml(path), mistakes)
    with suppress(InputError):
        data.setdefault("name", check_name(path.stem))
    if isinstance(data.get("players"), list):
        data["players"] = [_written_in(path.parent, player) for player in data["players"]]
    return data


def _written_in(folder: Path, player: object) -> object:
    if isinstance(player, dict):
        return {key: _value_in(folder, fold_key(key), value) for key, value in player.items()}
    return _value_in(folder, "strategy", player)


def _value_in(folder: Path, key: str, value: object) -> object:
    """The path of a strategy, or of a parameter's array, starts at the folder of the file that names it."""
    if not isinstance(value, str):
        return value
    if key == "strategy":
        return Written(value, folder)
    return locate(value, folder) if value.lower().endswith(".npy") and key not in ("name", "label", "tempo") else value


# An experiment file's bytes, however an editor saved them, as TOML data.

MAX_FILE_BYTES = 250_000

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:[\w-]++|{_STRING})[ \t]*+){{20}}")  # parsing one costs the square of its parts
_BACKSLASHES = r"Put text that holds a backslash in single quotes, as in 'ideas\new.py'."


def read_toml(path: Path) -> dict[str, Any]:
    check_files_allowed(path.name)
    try:
        return _parse(_text(_read(path)))
    except InputError as error:
        raise BadKeys([Mistake((), str(error), str(path))]) from None


def _read(path: Path) -> bytes:
    if os.path.isdir(path):  # noqa: PTH112, as Path's own can raise
        raise InputError("this is a folder. Name an experiment file, or the run.json of a stored run.")
    if path.suffix.lower() == ".py":
        raise InputError("this is Python, not an experiment file. Give a strategy file as one of the players.")
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        raise InputError("this is a score sheet, not an experiment file. Give it to fit, handicap, advise or run.")
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        if fold_key(re.sub(r"^[^=:]*=|[:@].*", "", path.name)) in (*BUILT_INS, *library(), "when"):
            advice = either("Put --player before each player.", "Pass the players as players=[...].")
            raise InputError(f"this is a player, not an experiment file. {advice}") from None
        near = get_close_matches(path.name, [other.name for other in path.parent.glob("*.toml*")], n=1)
        advice = f"Did you mean {path.with_name(near[0])}?" if near else "`gorilla-sim init` writes one to start from."
        raise InputError(f"there is no such experiment file. {advice}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', error)}.") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"this file is too large. An experiment file has at most {MAX_FILE_BYTES:,} bytes.")
    return content


def _text(content: bytes) -> str:
    decoded = decode(content)
    if decoded is None or (decoded.encoding.startswith("utf-16-") and "=" not in decoded.text):
        # An old code page, which may pass for UTF-16, could be any of dozens. A guess would misspell someone's name.
        line = content.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise InputError(f"line {line}: this is not UTF-8 text. Save the file as plain text in UTF-8.")
    return decoded.text.rstrip("\0\x1a")


def _parse(text: str) -> dict[str, Any]:
    if deep := _DEEP_KEY.search(text):
        raise _at(text, deep.start(), "a key has too many parts", "The longest has three, such as rules.deck.gorilla.")
    try:
        data = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise _at(text, min(error.pos, len(text.rstrip())), error.msg[0].lower() + error.msg[1:100]) from None
    except RecursionError:
        raise InputError("its brackets or keys are nested too deeply. An experiment needs three levels.") from None
    except ValueError:
        raise InputError("a number in it has thousands of digits. The largest that any key takes has 19.") from None
    _check_backslashes(text)
    return data


def _check_backslashes(text: str) -> None:
    r"""In "ideas\new.py" TOML reads \n as a line break, which only an expression is ever meant to hold."""
    for found in re.finditer(rf"#.*|(?i:(?:when|bonus)['\"]?\s*=\s*(?:\"\")?)?(?:{_STRING})", text):
        if re.match(r'(?i)(?!.*when\s*:)"(?:[^\\]|\\.)*?\\(?-i:[btnfre])', found[0]):
            raise _at(text, found.start(), "a backslash became a control character")


def _at(text: str, position: int, reason: str, hint: str = "") -> InputError:
    """The line, with escapes for what cannot be seen in it, the reason, and one hint."""
    number = text.count("\n", 0, position)
    line = text.split("\n")[number].strip(" \t")
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line[:100])
    if "\\" in line:
        usual = _BACKSLASHES
    elif re.search(r"[^\S \t]", line):
        usual = "It holds an unusual space, shown below as an escape. Type a plain one in its place."
    elif re.search("twice|overwrite|immutable|redefine", reason):
        usual = "Give each key and [table] once, and write [[players]], in double brackets, above each player."
    else:
        usual = 'Write key = value, with a point in decimals, and "straight quotes" around text or a unit, as in "1M".'
    return InputError(f"line {number + 1}: {printable(reason)}. {hint or usual}\n    {shown}")
