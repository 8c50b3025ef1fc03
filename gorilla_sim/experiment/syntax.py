"""Reads TOML with `tomllib`, and says which lines are not TOML and why."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.corrections import STRING, correct, is_toml, single_quotes
from gorilla_sim.inputs.checking import is_control
from gorilla_sim.inputs.mistakes import Mistakes
from gorilla_sim.inputs.typed import fold_key, printable

_MOST_LINES = 10  # each one reported costs a parse of the file
_MOST_PARSED = 300_000
_LONGEST_CORRECTED = 500
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:[\w-]++|{STRING})[ \t]*+){{20}}")  # tomllib's cost is the square of its parts


def parse_toml(text: str) -> dict[str, Any]:
    if deep := _DEEP_KEY.search(text):
        line = text.count("\n", 0, deep.start()) + 1
        raise InputError(f"line {line}: a key has too many parts. The longest has three, such as rules.deck.gorilla.")
    lines, mistakes = text.split("\n"), Mistakes()
    while len(mistakes) < _MOST_LINES and len(mistakes) * len(text) < _MOST_PARSED:
        try:
            data = tomllib.loads("\n".join(lines))
            _check_backslashes(data, lines, mistakes)
        except tomllib.TOMLDecodeError as error:
            if _correct(lines, str(error), mistakes):
                continue
        except RecursionError:
            raise InputError("its brackets or keys are nested too deeply. An experiment needs three levels.") from None
        except ValueError:
            raise InputError("a number in it has thousands of digits. The largest that any key takes has 19.") from None
        break
    mistakes.raise_any()
    return data


def _correct(lines: list[str], error: str, mistakes: Mistakes) -> bool:
    """Notes the mistake. Returns whether it found a correction, which it puts in place to look for more mistakes."""
    reason, _, place = error.rpartition(" (at ")
    found = re.match(r"line (\d+)", place)
    number = int(found[1]) if found else len("\n".join(lines).rstrip().split("\n"))
    line = lines[number - 1]
    if reason == "Unclosed array" and is_toml(line):  # the mistake is where the list began
        number = next((n for n in range(number, 0, -1) if lines[n - 1].count("[") > lines[n - 1].count("]")), number)
        mistakes.add(f"line {number}", "the list that starts here lacks its closing ], or a comma between two entries.")
        return False
    if len(line) <= _LONGEST_CORRECTED and (correction := correct(line)):
        causes, lines[number - 1] = correction
        corrected = printable(lines[number - 1].strip())
        mistakes.add(
            f"line {number}", f"{causes}. " + (f"Write: {corrected}" if corrected else "Leave the line empty.")
        )
        return True
    shown = printable(line.strip()[:100])
    if re.search(r"twice|overwrite|immutable|redefine", reason):
        players = fold_key(line).startswith("[players]")
        advice = "Write [[players]], in double brackets, above each player." if players else "Keep one."
        mistakes.add(f"line {number}", f"`{shown}` repeats a key or table that is given above. {advice}")
    else:
        advice = 'A line is a [table], a # comment, or key = value with text in "quotes".'
        mistakes.add(f"line {number}", f"`{shown}` is not TOML ({printable(reason[:100]).lower()}). {advice}")
    return False


def _check_backslashes(data: dict[str, Any], lines: list[str], mistakes: Mistakes) -> None:
    r"""In "ideas\new.py" TOML reads \n as a line break, which no name or path is meant to hold."""
    suspects = set(_texts_with_controls(data))
    for number, line in enumerate(lines if suspects else (), 1):
        if "\\" in line and len(line) <= _LONGEST_CORRECTED and len(mistakes) < _MOST_LINES:
            strings = [text for text in re.findall(STRING, line) if re.search(r"\\[btnfr]", text) and is_toml(text)]
            if any(tomllib.loads(f"text = {text}")["text"] in suspects for text in strings):
                corrected = printable(single_quotes(line).strip())
                mistakes.add(f"line {number}", f"a backslash became a control character. Write: {corrected}")


def _texts_with_controls(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [entry for key, entry in value.items() if not fold_key(key).endswith("_when")]
    if isinstance(value, list):
        for entry in value:
            yield from _texts_with_controls(entry)
    elif isinstance(value, str) and any(map(is_control, value)) and not re.search(r"(?i)(^|=)\s*when\s*:", value):
        yield value
