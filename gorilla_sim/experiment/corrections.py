"""What a line that is not TOML was probably meant to be. A correction is only ever shown, never used."""

import re
import tomllib
from collections.abc import Callable

STRING = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_ASSIGNMENT = re.compile(r"(\s*[^=:#\[]+?\s*)[=:]\s*(.*)")
_CURLY = str.maketrans(dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb\u2018\u2019\u201a", '"'))


def correct(line: str) -> tuple[str, str] | None:
    """The causes and the corrected line, if the line is wrong and the usual slips explain it."""
    causes = []
    for cause, correction in () if is_toml(line) else _CORRECTIONS:
        if (better := correction(line)) != line:
            line = better
            causes.append(cause)
            if is_toml(line):
                return "; ".join(causes), line
    return None


def is_toml(line: str) -> bool:
    """Whether the line is right alone, as the start of a list, or as a part of one."""
    for text in (line, f"{line}\n]", f"list = [\n{line}\n]", f"list = [\n{line}"):
        try:
            tomllib.loads(text)
        except (ValueError, RecursionError):
            continue
        return True
    return False


def _outside_quotes(pattern: str, new: Callable[[re.Match[str]], str]) -> Callable[[str], str]:
    return lambda line: re.sub(rf"(?P<kept>{STRING}|#.*)|{pattern}", lambda m: m["kept"] or new(m), line)


def _plain_spaces(line: str) -> str:
    return re.sub(r"[^\S \t]", " ", re.sub(r"[\u200b\ufeff]", "", line))


def _straight_quotes(line: str) -> str:
    return re.sub(r'(?<!\w)[^\w"]|[^\w"](?!\w)', lambda mark: mark[0].translate(_CURLY), line)


def single_quotes(line: str) -> str:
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
    if re.match(r"(?i)[\s\w.]*(games|seed)\s*=", line):  # the only keys that run to thousands
        return line
    return re.sub(r"(=\s*-?\d+),(\d+)(?![\d.]|,\d)", r"\1.\2", line)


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
    if not (found := _ASSIGNMENT.fullmatch(line)):
        return re.sub(r"^(\s*)([\w.]+),\s*$", r'\1"\2",', line)  # an entry of a list over several lines
    if not (value := found[2].partition(" #")[0].strip()):
        return line
    if value[0] in "[{":
        word = r"(?P<lead>[\[,=]\s*)(?P<word>[^\s\[\]{},=\"'][^\[\]{},=\"']*?)(?=\s*[,\]}])"
        value = _outside_quotes(word, lambda m: m[0] if is_toml(m["word"]) else f'{m["lead"]}"{m["word"]}"')(value)
    elif value[0] not in "\"'":
        value = single_quotes(f'"{value}"')
    return f"{found[1].rstrip()} = {value}"


# Tried in this order, each on top of the last, until the line is TOML.
_CORRECTIONS: list[tuple[str, Callable[[str], str]]] = [
    ("it holds an invisible character or a special space", _plain_spaces),
    ("this is a Markdown fence, copied with the text", lambda line: re.sub(r"^\s*(```|~~~)\w*\s*$", "", line)),
    ("quotes must be straight", _straight_quotes),
    ("a comment starts with #", lambda line: re.sub(r"(^\s*|\s)(//|;)(?=[^\"]*$)", r"\1#", line, count=1)),
    ("a key is followed by =", lambda line: re.sub(r"^(\s*[\w -]+?)\s*(:=?|==)\s*", r"\1 = ", line)),
    ("a key in braces is followed by =", _outside_quotes(r"(?P<key>[{,]\s*\w+)\s*:(?=.*})", lambda m: m["key"] + " =")),
    ("no comma comes before }", _outside_quotes(r",(?=\s*})", lambda _: "")),
    ("a key has no spaces, and needs quotes for other letters than a to z", _plain_key),
    ("a backslash needs single quotes", single_quotes),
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
