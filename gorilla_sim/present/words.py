"""Names, stock phrases and numbers, as every report writes them."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from statistics import median_high
from typing import SupportsFloat

from gorilla_sim.experiment.experiment import DEFAULT_SITUATIONS
from gorilla_sim.inputs.typed import printable

Figures = Iterable[SupportsFloat]  # a value and the ends of its interval, as in an `Estimate`

TEMPO_CAVEAT = "Seconds rest on assumed tempos, not on measurements of people playing."

STALLING = 0.05  # under the printed rules 0.4% of games stall with two players, and 2% with eight

_SITUATIONS = {
    DEFAULT_SITUATIONS["goes_on"]: "a call need not end the game",
    DEFAULT_SITUATIONS["would_win"]: "a call would win the game",
    DEFAULT_SITUATIONS["would_not_win"]: "a call would end the game without a win",
}

# Unicode sets these two aside for a program's own use. They are not printable, so `code` escapes them in its text.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_MARKED = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")


def code(text: object) -> str:
    """Marks a strategy's name, an expression, a key or a flag, so that it stands out from the sentence around it."""
    return f"{_OPEN}{printable(str(text))}{_CLOSE}"


def named(name: str) -> str:
    """A player's or an experiment's name, for a sentence. One in lower case, such as `never`, would pass for a word."""
    return code(name) if name[:1].islower() else name


def split_code(text: str) -> list[tuple[str, bool]]:
    """The pieces of a text, each with whether it is marked as code."""
    return [(piece, at % 2 == 1) for at, piece in enumerate(_MARKED.split(text)) if piece]


def unmarked(text: str) -> str:
    return _MARKED.sub(r"\1", text)


def from_backticks(docstring: str) -> str:
    """Marks as code what a strategy's author put in backticks."""
    return re.sub("`+([^`]+)`+", lambda found: code(found[1]), docstring)


def stalling(uncalled: Figures, where: str = "") -> str:
    """The alert for a table whose share of games that end uncalled is surely far above the printed game's, or ""."""
    _, least, _ = uncalled = tuple(uncalled)
    if not float(least) > STALLING:
        return ""
    said = f"{brief(uncalled, 'percent')} of games stall and end with no call, which the printed game seldom does."
    return f"{where}, {said}" if where else said


def situation(expression: str) -> str:
    """Words to follow "when"."""
    return _SITUATIONS.get(expression) or code(expression)


def listed(words: Iterable[str], joiner: str = "and") -> str:
    """'Ann, Ben and Cy'."""
    *first, last = words
    return f"{', '.join(first)} {joiner} {last}" if first else last


# Numbers, with the digits that the reader needs and the interval supports. Styles are those of `Column`.

MISSING = "n/a"
MOST_DECIMALS = 4
# An interval could change the reader's mind if it reaches so many units, or this share of what is no rate.
WIDE, WIDE_SHARE = 1.5, 0.3
_SCALES = {"percent": 100, "points": 100}
_SIGNED = ("points", "change")


def brief(estimate: Figures, style: str = "number", places: int | None = None) -> str:
    """`41%`, or `41% (35 to 47%)` if the interval is wide. `places` is for a reader who needs further decimals."""
    value, interval = _brief(estimate, style, places)
    return f"{value} ({interval})" if interval else value


def size(estimate: Figures, style: str = "number") -> str:
    """As `brief`, for a change whose sign is sure and is said in words."""
    value, low, high = map(float, estimate)
    return brief((value, low, high) if value >= 0 else (-value, -high, -low), style).replace("+", "")


def rounded(value: SupportsFloat, style: str = "number") -> str:
    """As `brief`, for a value with no interval."""
    return brief((value, value, value), style)


def span(low: SupportsFloat, high: SupportsFloat, style: str = "number", places: int | None = None) -> str:
    """`15 to 35%`. It is rounded outwards, so that it never claims more than is known."""
    low, high = float(low), float(high)
    if math.isnan(low) or math.isnan(high):
        return MISSING
    if places is None:
        places = min(_decimals(low, high, style), _needed(max(abs(low), abs(high)), style))
    return f"{_end(low, math.floor, style, places).removesuffix('%')} to {_end(high, math.ceil, style, places)}"


def number(value: SupportsFloat, style: str = "number", places: int | None = None) -> str:
    """One number: `1,000,000`, `20.95`, `40.6%` or, in percentage points, `+0.12`."""
    scaled = float(value) * _SCALES.get(style, 1)
    if math.isnan(scaled):
        return MISSING
    if places is None:
        places = _own_decimals(scaled, style)
    sign = "+" if style in _SIGNED and round(scaled, places) else ""
    return f"{scaled:{sign}z,.{places}f}" + ("%" if style == "percent" else "")


def written(rows: Sequence[Sequence[float]], style: str, places: int | None, briefly: bool) -> list[tuple[str, str]]:
    """A column of values, or of values and their intervals. Gives the text of each, and of its interval or else "".

    In full, all have their intervals and the same decimals, which are one more than most readers need.
    """
    if all(len(row) == 1 for row in rows):
        is_rounded = briefly and style != "number" and places is None
        return [(rounded(value, style) if is_rounded else number(value, style, places), "") for (value,) in rows]
    if briefly:
        return [_brief(row, style, places) for row in rows]
    supported = [_decimals(low, high, style) for _, low, high in rows if low < high]
    largest = max((abs(value) for value, _, _ in rows if not math.isnan(value)), default=0)
    places = min(median_high(supported), places or _needed(largest, style) + 1) if supported else None
    # A row's difference from itself is exactly 0, and no estimate.
    return [
        (number(value, style, places), "" if math.isnan(value) or low == high else span(low, high, style, places))
        for value, low, high in rows
    ]


def at_most(value: float) -> str:
    """An upper bound, rounded up to two digits and never in scientific notation."""
    return _bound(value, math.ceil)


def at_least(value: float) -> str:
    """A lower bound, rounded down likewise."""
    return _bound(value, math.floor)


def one_more_win(gain: float) -> str:
    """A gain in win rate above 0, for those who do not think in percentage points."""
    return f"about one more win in {counted(round(float(f'{1 / gain:.2g}')), 'game')}"


def even_share(players: int) -> str:
    """`25%`, `33%`, `12.5%`."""
    return f"{100 / players:.{3 if players == 8 else 2}g}%"


def counted(count: int, noun: str) -> str:
    """`1 game`, `1,000 games`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    """`8 s`, `3 min 20 s`, `2 h 05 min`."""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60:,} h {minutes % 60:02} min"
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"


def _brief(estimate: Figures, style: str, places: int | None) -> tuple[str, str]:
    value, low, high = map(float, estimate)
    if math.isnan(value):
        return MISSING, ""
    reach = max(high - value, value - low) if low < high else 0
    if places is None:
        places = _needed(value if style == "percent" else max(abs(value), reach), style)
    if reach * _SCALES.get(style, 1) > WIDE or (style != "percent" and reach > WIDE_SHARE * abs(value)):
        places = min(places, _decimals(low, high, style))
        return number(value, style, places), span(low, high, style, places)
    if reach:  # with no interval to warn of it, the last digit may be out by 3 at most
        places = min(places, max(math.floor(math.log10(3 / reach / _SCALES.get(style, 1))), 0))
    step = 10**-places / 100
    if style == "percent" and 0 < min(value, 1 - value) < step / 2:  # neither never nor always
        return f"<{number(step, style, places)}" if value < step else f">{number(1 - step, style, places)}", ""
    return number(value, style, places), ""


def _decimals(low: SupportsFloat, high: SupportsFloat, style: str = "number") -> int:
    """The decimal places at which the interval reaches 3 to 30 of the last digit each way."""
    reach = (float(high) - float(low)) / 2 * _SCALES.get(style, 1)
    if not 0 < reach < math.inf:
        return 0
    return min(max(math.ceil(math.log10(3 / reach)), 0), MOST_DECIMALS)


def _needed(value: float, style: str) -> int:
    """Whole percentages, except near their ends, and two digits of anything else."""
    scaled = abs(value) * _SCALES.get(style, 1)
    if style == "percent":
        return int(0 < min(scaled, 100 - scaled) < 0.95)
    return 0 if style == "count" or not 0 < scaled < 9.95 else 1 if scaled >= 0.995 else 2


def _bound(value: float, outwards: Callable[[float], int]) -> str:
    places = max(1 - math.floor(math.log10(abs(value))), 0) if value else 0
    return _end(value, outwards, "number", places)


def _end(end: float, outwards: Callable[[float], int], style: str, places: int) -> str:
    """A gain or loss that is clear of zero gets the further digits that it takes to show so."""
    if not math.isfinite(end):
        return number(end, style, places)
    steps = _SCALES.get(style, 1) * 10**places
    whole = outwards(round(end * steps, 6))
    if style in _SIGNED and end and not whole and places < MOST_DECIMALS:
        return _end(end, outwards, style, places + 1)
    return number(whole / steps, style, places)


def _own_decimals(scaled: float, style: str) -> int:
    """For a number with no interval. A plain one is often a setting, and is shown as it would be typed."""
    if style != "number":
        return {"percent": 1, "points": 2, "change": 2}.get(style, 0)
    return next((places for places in range(3) if round(scaled, places) == round(scaled, 3)), 3)
