"""Numbers, keys and text as people type and save them, and the limits on them."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from numbers import Integral, Real
from typing import NamedTuple

from gorilla_sim.errors import InputError

# Numbers and keys as people type them: "1M", "1,000,000", "2s", "0.1%", "Min-Path".

_LONGEST_NUMBER = 60
_NUMBER_AND_UNIT = re.compile(r"([+-]?)\s*([\d.,][\d.,_' ]*?)(e[+-]?\d{1,3})?\s*([a-z%]*)")
_GROUPED = re.compile(r"(?!0)\d{1,3}(?:([,' ])(?:\d{2,3}\1)*\d{3}(\.\d*)?|\.\d{3}(?:\.\d{3})+)")
_PLAIN = re.compile(r"\d+(_\d+)*([.,](\d+(_\d+)*)?)?|[.,]\d+")
_LOOKALIKES = str.maketrans({"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"})
_REORDERS_TEXT = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
# Python calls these unprintable: the joiners that Persian and emoji need, the tags of flags, and two common spaces.
_PART_OF_NAMES = re.compile(r"[\u200c\u200d\U000e0020-\U000e007f\xa0\u3000]")


def _units(sizes: Mapping[str, str]) -> dict[str, Decimal]:
    return {"": Decimal(1)} | {unit: Decimal(size) for names, size in sizes.items() for unit in names.split()}


_MULTIPLES = _units({"k thousand": "1e3", "m million": "1e6", "b bn g billion": "1e9"})
_SECONDS = _units({"s sec secs second seconds": "1", "ms": "0.001", "min mins minute minutes": "60"})
_PERCENT = _units({"%": "0.01"})


def parse_count(value: object) -> int:
    """A whole number: 1000000, "1_000_000", "1,000,000", "1e6" or "1M". Its range is the caller's to check."""
    wanted = "a whole number, such as 3, 1000 or 1M"
    number = _parse(value, _MULTIPLES, wanted, whole=True)
    if number != number.to_integral_value():
        raise InputError(f"{quoted(value)} is not {wanted}.")
    return int(number)


def parse_number(value: object) -> float:
    """A finite number: 1.5, "1.5" or "1,5"."""
    return float(_parse(value, _units({}), "a number, such as 1.5"))


def parse_seconds(value: object) -> float:
    """A time in seconds: 2, "2s", "300 ms" or "10 min"."""
    return float(_parse(value, _SECONDS, "a number of seconds, such as 1.5 or 2s"))


def parse_fraction(value: object) -> float:
    """A share: 0.001 or "0.1%"."""
    return float(_parse(value, _PERCENT, "a fraction, such as 0.01 or 1%"))


@lru_cache(maxsize=1024)  # reading an experiment folds the same few keys a hundred times
def fold_key(text: str) -> str:
    """One spelling for "Min-Path", "min path" and "min_path"."""
    return re.sub(r"[\s\-\u2010-\u2015]+", "_", unicodedata.normalize("NFKC", text).strip().casefold())


def quoted(value: object, longest: int = 60) -> str:
    """What the user gave, made short and printable for a message."""
    if isinstance(value, Mapping | list | tuple):
        return "a table" if isinstance(value, Mapping) else "a list"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and abs(value) >= 10**_LONGEST_NUMBER:
        return f"a number of over {_LONGEST_NUMBER} digits"
    text = str(value)
    text = printable(text[:longest]) + ("..." if len(text) > longest else "")
    return f'"{text}"' if isinstance(value, str) else text


def printable(text: str) -> str:
    """The text with escapes in place of whatever a terminal would obey or hide."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or _PART_OF_NAMES.match(c) else ascii(c)[1:-1] for c in text)


def is_control(character: str) -> bool:
    """Whether a terminal or a page would obey it and not show it, or a file could not hold it."""
    return (
        unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(character) in _REORDERS_TEXT
        or character in "\ufffe\uffff"
    )


def _parse(value: object, units: Mapping[str, Decimal], wanted: str, whole: bool = False) -> Decimal:
    number = None
    if isinstance(value, str):
        number = _parse_text(value, units, whole)
    elif isinstance(value, Integral):
        if not isinstance(value, bool) and abs(int(value)) < 10**_LONGEST_NUMBER:
            number = Decimal(int(value))
    elif isinstance(value, Real | Decimal):
        number = Decimal(float(value))
    if number is None or not math.isfinite(number):
        raise InputError(f"{quoted(value)} is not {wanted}.")
    return number or Decimal(0)  # never -0


def _parse_text(text: str, units: Mapping[str, Decimal], whole: bool) -> Decimal | None:
    if len(text) > _LONGEST_NUMBER:
        return None
    found = _NUMBER_AND_UNIT.fullmatch(unicodedata.normalize("NFKC", text).translate(_LOOKALIKES).strip().casefold())
    if not found or found[4] not in units:
        return None
    sign, digits, exponent, unit = found.groups("")
    # One mark before three digits may be a decimal point or a separator. Each kind of number has one safe reading.
    doubtful = "." if whole and not (unit or exponent) else "," if unit or not whole else None
    if doubtful and re.fullmatch(rf"[1-9]\d{{0,2}}[{doubtful}]\d{{3}}", digits):
        large, small = digits.replace(doubtful, ""), f"{float(digits.replace(',', '.')):g}"
        raise InputError(f"{quoted(text)} could be {large} or {small}. Write the one that you mean.")
    if grouped := _GROUPED.fullmatch(digits):
        digits = digits.replace(grouped[1] or ".", "")
    elif not _PLAIN.fullmatch(digits):
        return None
    return Decimal(sign + digits.replace(",", ".") + exponent) * units[unit]


# A file's bytes as text, however an editor saved them.

_MARKED = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")
UNICODE = (*_MARKED, "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
EXCELS_ENCODING = "cp1252"
# UTF-16 only with its byte order mark, since a short sheet in Excel's encoding can pass for UTF-16 without one.
SHEET_ENCODINGS = (*_MARKED, EXCELS_ENCODING)


class Decoded(NamedTuple):
    text: str  # with no byte order mark, and every line ended by \n
    encoding: str


def decode(content: bytes, encodings: Sequence[str] = UNICODE) -> Decoded | None:
    """The text, if it is in any of `encodings`. Valid UTF-8 is never taken for Windows-1252."""
    from chardet import detect

    found = detect(
        content, max_bytes=len(content) + 1, include_encodings=encodings, compat_names=False, no_match_encoding=None
    )["encoding"]
    if found is None:
        return None
    try:
        text = content.decode(found)
    except UnicodeDecodeError:  # the file is cut off in mid-letter
        return None
    return Decoded(text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), found)


# Limits that both the command line and the functions check. The standard library is all that they need.

MAX_GAMES = 100_000_000_000
MAX_SEED = 2**63 - 1
MAX_THREADS = 1024
MAX_POINTS = 1000  # in the grid of one sweep
KEEPS = ("summary", "games", "all")
PRECISIONS = (1e-6, 0.2)


def check_precision(precision: object) -> float:
    fraction, (low, high) = parse_fraction(precision), PRECISIONS
    if not low <= fraction <= high:
        raise InputError(f"{quoted(precision)} is out of range. Give {low:f} to {high}, such as 0.001 or 0.1%.")
    return fraction
