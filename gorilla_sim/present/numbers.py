"""Numbers as text, with no more digits than their intervals support. The styles are those of `Column`."""

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, SupportsFloat

if TYPE_CHECKING:
    from gorilla_sim.present.document import Column, Table

MISSING = "n/a"
MOST_DECIMALS = 4
_SCALES = {"percent": 100, "points": 100}
_SIGNED = ("points", "change")


def decimals(low: SupportsFloat, high: SupportsFloat, style: str = "number") -> int:
    """The decimal places at which the interval reaches 3 to 30 of the last digit each way."""
    reach = (float(high) - float(low)) / 2 * _SCALES.get(style, 1)
    if not 0 < reach < math.inf:
        return 0
    return min(max(math.ceil(math.log10(3 / reach)), 0), MOST_DECIMALS)


def number(value: SupportsFloat, style: str = "number", places: int | None = None) -> str:
    """One number: `1,000,000`, `20.95`, `40.6%` or, in percentage points, `+0.12`."""
    scaled = float(value) * _SCALES.get(style, 1)
    if math.isnan(scaled):
        return MISSING
    if places is None:
        places = _own_decimals(scaled, style)
    sign = "+" if style in _SIGNED and round(scaled, places) else ""
    return f"{scaled:{sign}z,.{places}f}" + ("%" if style == "percent" else "")


def interval(low: SupportsFloat, high: SupportsFloat, style: str = "number", places: int | None = None) -> str:
    """`40.5% to 40.7%`. It is rounded outwards, so that it never claims more than is known."""
    if math.isnan(low) or math.isnan(high):
        return MISSING
    if places is None:
        places = decimals(low, high, style)
    lower = _end(float(low), math.floor, style, places)
    return f"{lower} to {_end(float(high), math.ceil, style, places)}"


def estimate(value: SupportsFloat, low: SupportsFloat, high: SupportsFloat, style: str = "number") -> str:
    """For a sentence: `40.62% (40.52% to 40.72%)`."""
    if math.isnan(value):
        return MISSING
    places = _shared_decimals([float(low)], [float(high)], style)
    return f"{number(value, style, places)} ({interval(low, high, style, places)})"


def cells(table: "Table", column: "Column", short: bool = False) -> list[tuple[str, str]]:
    """A column's values, each with its interval or else "". All have the same decimal places, so that they line up.

    With `short`, an interval reads `±0.07` if every one in the column reaches about as far each way.
    """
    frame, name, style = table.frame, column.name, column.style
    if column.is_text:
        return [
            ("" if missing else str(text), "") for text, missing in zip(frame[name], frame[name].isna(), strict=True)
        ]
    values = frame[name].astype(float).tolist()
    if f"{name}_low" not in frame:
        return [(number(value, style), "") for value in values]
    lows, highs = frame[f"{name}_low"].astype(float).tolist(), frame[f"{name}_high"].astype(float).tolist()
    places = _shared_decimals(lows, highs, style)
    rows = list(zip(values, lows, highs, strict=True))
    # A row's difference from itself is exactly 0, and no estimate.
    intervals = [
        "" if math.isnan(value) or low == high == 0 else interval(low, high, style, places) for value, low, high in rows
    ]
    if short and places is not None:
        reaches = [_reach(*row, style, places) if full else "" for row, full in zip(rows, intervals, strict=True)]
        if None not in reaches:
            intervals = list(map(str, reaches))
    return [(number(value, style, places), text) for value, text in zip(values, intervals, strict=True)]


def estimate_in(row: Any, name: str, style: str = "number") -> str:
    """The `estimate` in a row's columns `name`, `name_low` and `name_high`."""
    return estimate(row[name], row[f"{name}_low"], row[f"{name}_high"], style)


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
    """`25%`, `33.3%`."""
    return f"{100 / players:.3g}%"


def counted(count: int, noun: str) -> str:
    """`1 game`, `1,000 games`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    """`8 s`, `3 min 20 s`, `2 h 05 min`."""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60:,} h {minutes % 60:02} min"
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"


def _bound(value: float, outwards: Callable[[float], int]) -> str:
    places = max(1 - math.floor(math.log10(abs(value))), 0) if value else 0
    return _end(value, outwards, "number", places)


def _end(end: float, outwards: Callable[[float], int], style: str, places: int) -> str:
    """A gain or loss that is clear of zero gets the further digits that it takes to show so."""
    if not math.isfinite(end):
        return number(end, style, places)
    steps = _SCALES.get(style, 1) * 10**places
    rounded = outwards(round(end * steps, 6))
    if style in _SIGNED and end and not rounded and places < MOST_DECIMALS:
        return _end(end, outwards, style, places + 1)
    return number(rounded / steps, style, places)


def _reach(value: float, low: float, high: float, style: str, places: int) -> str | None:
    """The farther end's distance, rounded up. None if the nearer end is more than a last digit nearer."""
    near, far = sorted(round(abs(end - value) * _SCALES.get(style, 1) * 10**places, 6) for end in (low, high))
    return f"±{math.ceil(far) / 10**places:,.{places}f}" if far - near <= 1 else None


def _shared_decimals(lows: Iterable[float], highs: Iterable[float], style: str) -> int | None:
    """Those of the median interval, leaving out values that are exact or missing."""
    places = sorted(decimals(low, high, style) for low, high in zip(lows, highs, strict=True) if low < high)
    return places[len(places) // 2] if places else None


def _own_decimals(scaled: float, style: str) -> int:
    """For a number with no interval. A plain one is often a setting, and is shown as it would be typed."""
    if style != "number":
        return {"percent": 1, "points": 2, "change": 2}.get(style, 0)
    return next((places for places in range(3) if round(scaled, places) == round(scaled, 3)), 3)
