"""Advice for text that is not TOML. `tomllib` alone reads files: a correction is only ever shown, never used."""

import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any

from gorilla_sim.errors import InputError
from gorilla_sim.model.checking import is_control
from gorilla_sim.model.mistakes import Mistakes
from gorilla_sim.model.typed import fold_key, printable

_MOST_LINES = 10  # each one reported costs a parse of the file
_MOST_PARSED = 300_000
_LONGEST_CORRECTED = 500
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:[\w-]++|{_STRING})[ \t]*+){{20}}")  # tomllib's cost is the square of its parts
_ASSIGNMENT = re.compile(r"(\s*[^=:#\[]+?\s*)[=:]\s*(.*)")
_CURLY = str.maketrans(dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb\u2018\u2019\u201a", '"'))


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
    shown = printable(line.strip()[:100])
    if len(line) <= _LONGEST_CORRECTED and not _is_toml(line):
        corrected, causes = line, []
        for cause, correction in _CORRECTIONS:
            if (better := correction(corrected)) != corrected:
                corrected = better
                causes.append(cause)
            if causes and _is_toml(corrected):
                advice = f"Write: {printable(corrected.strip())}" if corrected.strip() else "Leave the line empty."
                mistakes.add(f"line {number}", f"{'; '.join(causes)}. {advice}")
                lines[number - 1] = corrected
                return True
    if re.search(r"twice|overwrite|immutable|redefine", reason):
        players = fold_key(line).startswith("[players]")
        advice = "Write [[players]], in double brackets, above each player." if players else "Keep one."
        mistakes.add(f"line {number}", f"`{shown}` repeats a key or table that is given above. {advice}")
    else:
        advice = 'A line is a [table], a # comment, or key = value with text in "quotes".'
        mistakes.add(f"line {number}", f"`{shown}` is not TOML ({printable(reason[:100]).lower()}). {advice}")
    return False


def _is_toml(line: str) -> bool:
    """Whether the line is right alone, as the start of a list, or as a part of one."""
    for text in (line, f"{line}\n]", f"list = [\n{line}\n]", f"list = [\n{line}"):
        try:
            tomllib.loads(text)
        except (ValueError, RecursionError):
            continue
        return True
    return False


def _check_backslashes(data: dict[str, Any], lines: list[str], mistakes: Mistakes) -> None:
    r"""In "ideas\new.py" TOML reads \n as a line break, which no name or path is meant to hold."""
    suspects = set(_texts_with_controls(data))
    for number, line in enumerate(lines if suspects else (), 1):
        if "\\" in line and len(line) <= _LONGEST_CORRECTED and len(mistakes) < _MOST_LINES:
            strings = [text for text in re.findall(_STRING, line) if re.search(r"\\[btnfr]", text) and _is_toml(text)]
            if any(tomllib.loads(f"text = {text}")["text"] in suspects for text in strings):
                corrected = printable(_single_quotes(line).strip())
                mistakes.add(f"line {number}", f"a backslash became a control character. Write: {corrected}")


def _texts_with_controls(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [entry for key, entry in value.items() if not fold_key(key).endswith("_when")]
    if isinstance(value, list):
        for entry in value:
            yield from _texts_with_controls(entry)
    elif isinstance(value, str) and any(map(is_control, value)) and not re.search(r"(?i)(^|=)\s*when\s*:", value):
        yield value


def _outside_quotes(pattern: str, new: Callable[[re.Match[str]], str]) -> Callable[[str], str]:
    return lambda line: re.sub(rf"(?P<kept>{_STRING}|#.*)|{pattern}", lambda m: m["kept"] or new(m), line)


def _plain_spaces(line: str) -> str:
    return re.sub(r"[^\S \t]", " ", re.sub(r"[\u200b\ufeff]", "", line))


def _straight_quotes(line: str) -> str:
    return re.sub(r'(?<!\w)[^\w"]|[^\w"](?!\w)', lambda mark: mark[0].translate(_CURLY), line)


def _single_quotes(line: str) -> str:
    def requoted(string: re.Match[str]) -> str:
        inner = string[0][1:-1].replace("\\\\", "\\")
        if "\\" not in inner:
            return string[0]
        return '"' + inner.replace("\\", "/") + '"' if "'" in inner else f"'{inner}'"

    return re.sub(r'"[^"]*"', requoted, line)


def _plain_key(line: str) -> str:
    def plain(key: str) -> str:
        parts = [re.sub(r"\s+", "_", part.strip()) for part in key.split(".")]
        return ".".join(part if part.isascii() else f'"{part}"' for part in parts)

    key = r"[^\W\d][\w .-]*?"
    line = re.sub(rf"^(\s*\[+\s*)({key})(?=\s*\])", lambda m: m[1] + plain(m[2]), line)
    return _outside_quotes(rf"(?P<lead>(?:^|[{{,])\s*)(?P<key>{key})(?=\s*=)", lambda m: m["lead"] + plain(m["key"]))(
        line
    )


def _decimal_point(line: str) -> str:
    return re.sub(r"(=\s*-?(?:\d+(?=,(?!\d{3}\b))|0)),(\d+)(?![\d.]|,\d)", r"\1.\2", line)


def _thousands(line: str) -> str:
    return re.sub(
        r"(?<==)(\s*)([1-9]\d{0,2}(?:(?:[, ']\d{3})+|(?:\.\d{3}){2,}))\b",
        lambda m: m[1] + re.sub(r"\D", "_", m[2]),
        line,
    )


def _closed(line: str) -> str:
    line = line.rstrip()
    if line.count('"') % 2:
        line = line.removesuffix("'") + '"'
    return line + "]" * (line.count("[") - line.count("]")) + "}" * (line.count("{") - line.count("}"))


def _quoted_value(line: str) -> str:
    if not (found := _ASSIGNMENT.fullmatch(line)) or not (value := found[2].partition(" #")[0].strip()):
        return line
    if value[0] in "[{":
        word = r"(?P<lead>[\[,=]\s*)(?P<word>[^\s\[\]{},=\"'][^\[\]{},=\"']*?)(?=\s*[,\]}])"
        value = _outside_quotes(word, lambda m: m[0] if _is_toml(m["word"]) else f'{m["lead"]}"{m["word"]}"')(value)
    elif value[0] not in "\"'":
        value = _single_quotes(f'"{value}"')
    return f"{found[1].rstrip()} = {value}"


# Tried in this order, each on top of the last, until the line is TOML.
_CORRECTIONS: list[tuple[str, Callable[[str], str]]] = [
    ("it holds an invisible character or a special space", _plain_spaces),
    ("quotes must be straight", _straight_quotes),
    ("a comment starts with #", lambda line: re.sub(r"(^\s*|\s)(//|;)(?=[^\"]*$)", r"\1#", line, count=1)),
    ("a key is followed by =", lambda line: re.sub(r"^(\s*[\w -]+?)\s*(:=?|==)\s*", r"\1 = ", line)),
    ("a key has no spaces, and needs quotes for other letters than a to z", _plain_key),
    ("a backslash needs single quotes", _single_quotes),
    ("a line ends with its value", lambda line: re.sub(r"^([^\[{]*=.*?)\s*[,;]\s*$", r"\1", line)),
    ("a decimal is written with a point", _decimal_point),
    ("thousands are separated by _", _thousands),
    ("a decimal needs a digit before its point", _outside_quotes(r"(?<![\w.])\.(?=\d)", lambda _: "0.")),
    ("a number has no leading zero", _outside_quotes(r"(?<![\w.:])0+(?=\d)", lambda _: "")),
    ("true and false are in lower case", _outside_quotes(r"\b(?:True|False|TRUE|FALSE)\b", lambda m: m[0].lower())),
    (
        "a list goes in brackets",
        lambda line: re.sub(r'=\s*((?:[\d.]+|"[^"]*")(?:\s*,\s*(?:[\d.]+|"[^"]*"))+)\s*$', r"= [\1]", line),
    ),
    ("a quote or bracket is not closed", _closed),
    ("text, and a number with a unit, go in quotes", _quoted_value),
]
