"""A comparison's answer in plain words. Each sentence claims no more than its table size's rows show."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from gorilla_sim.present.numbers import decimals, estimate, number
from gorilla_sim.present.wording import listed

MOST_NAMED = 5


def the_best_by_size(ranking: pd.DataFrame) -> str:
    """One sentence for several sizes."""
    sizes: dict[str, list[str]] = {}
    for size, rows in ranking.groupby("table_size"):
        level = _level_with_the_first(rows)
        sizes.setdefault(level[0] if len(level) == 1 else f"a tie of {_names(level)}", []).append(str(size))
    verdicts = (f"{best} with {listed(these, 'or')} players" for best, these in sizes.items())
    return f"The best at mixed tables is {'; '.join(verdicts)}."


def the_best(ranking: pd.DataFrame, size: int) -> str:
    best, second = ranking.iloc[0], ranking.iloc[1]
    level = _level_with_the_first(ranking)
    even = f"where an even share is {number(1 / size, 'percent').replace('.0%', '%')}"
    if len(level) == len(ranking):
        return f"At mixed tables of {size}, these games cannot tell the best strategy from any other. More games might."
    if len(level) > 1:
        return (
            f"At mixed tables of {size}, {_names(level)} are tied for best: these games cannot tell them apart. "
            f"{best['strategy']} wins {_estimate(best, 'win_rate', 'percent')} of its games, {even}."
        )
    lead = estimate(*(-100 * second[f"difference{end}"] for end in ("", "_high", "_low")))
    return (
        f"At mixed tables of {size}, {best['strategy']} is the best. It wins {_estimate(best, 'win_rate', 'percent')} "
        f"of its games, {even}, and leads {second['strategy']} by {lead} percentage points."
    )


def the_unbeaten(replies: pd.DataFrame) -> str:
    unbeaten = replies[~replies["beaten"]]
    if len(unbeaten):
        names = list(unbeaten["strategy"])
        table = "any of these strategies" if len(unbeaten) == len(replies) > 1 else _names(names, "or")
        if unbeaten["gain_ceiling"].max() <= 0:
            return f"Nobody here can beat a table of {table}: any other strategy does worse there."
        return (
            f"Nobody here was shown to beat a table of {table}: another strategy would gain at most "
            f"{_at_most(unbeaten['gain_ceiling'].max())} percentage points there."
        )
    hardest = replies.iloc[replies["gain"].argmin()]
    return (
        f"Every strategy can be beaten if all the others play it. The hardest to beat is {hardest['strategy']}, "
        f"at whose table {hardest['reply']} gains {_estimate(hardest, 'gain', 'points')} percentage points."
    )


def the_mix(mix: pd.DataFrame, regret: pd.DataFrame) -> str:
    played = mix[mix["share"] > 0].sort_values("share", ascending=False, kind="stable")
    shares = [
        f"{name} {number(share, 'percent', 0 if 0.01 <= share <= 0.99 else 1)}"
        for name, share in zip(played["strategy"], played["share"], strict=True)
    ]
    habit = f"everyone plays {played['strategy'].iloc[0]}"
    if len(played) > 1:
        habit = f"each player picks {listed(shares)} of the time"
    left = regret.iloc[0]
    if left["regret_high"] == 0:
        return f"In the stable mix, {habit}. Anyone who switched would lose by it."
    if left["regret_low"] > 0:
        gain = _estimate(left, "regret", "points")
        return (
            f"In the most stable mix found, {habit}. It is not quite stable: a switch gains {gain} percentage points."
        )
    return (
        f"In the stable mix, {habit}. Nobody would then gain more than {_at_most(left['regret_high'])} percentage "
        "points by switching."
    )


def the_worth(speeds: pd.DataFrame, order: Sequence[str], yardstick: str) -> str:
    """Speaks of the first and the last in the ranking's `order`, leaving out any that play as the yardstick does."""
    rows = speeds.set_index("strategy").loc[list(order)]
    rows = rows[(rows["speed"] != 1) & ((rows["speed_low"] > 0) | (rows["speed_high"] < math.inf))]
    if rows.empty:
        return ""
    ends = dict.fromkeys((rows.index[0], rows.index[-1]))
    return f"At a table of {yardstick}, " + ", and ".join(f"{n} is {worth(rows.loc[n], yardstick)}" for n in ends) + "."


def worth(row: Any, yardstick: str) -> str:
    """`as good as instant playing 6.0% (5.7% to 6.3%) slower`."""
    speed, low, high = (row[f"speed{end}"] - 1 for end in ("", "_low", "_high"))
    if low == -1 and high == math.inf:
        return "too uncertain to say"
    if math.isnan(low):
        return "not measurable in speed"
    if low == high == 0:
        return f"the same as {yardstick}"
    if high == math.inf:
        return f"at least as good as {yardstick} playing {_pace(low)}"
    if low == -1:
        return f"no better than {yardstick} playing {_pace(high)}"
    if low <= 0 <= high:
        places = decimals(low, high, "percent")
        return f"as good as {yardstick} playing between {_pace(low, places)} and {_pace(high, places)}"
    least, most = sorted((abs(low), abs(high)))
    return f"as good as {yardstick} playing {estimate(abs(speed), least, most, 'percent')} {_way(speed)}"


def _level_with_the_first(ranking: pd.DataFrame) -> list[str]:
    return list(ranking["strategy"][ranking["difference_high"] >= 0])


def _pace(change: float, places: int = 0) -> str:
    return f"{number(abs(change), 'percent', places)} {_way(change)}"


def _way(change: float) -> str:
    return "faster" if change > 0 else "slower"


def _at_most(gain: float) -> str:
    """In percentage points, rounded up."""
    places = 2 if gain < 0.01 else 1
    return f"{math.ceil(round(gain * 100 * 10**places, 6)) / 10**places:g}"


def _estimate(row: Any, name: str, style: str) -> str:
    return estimate(row[name], row[f"{name}_low"], row[f"{name}_high"], style)


def _names(names: Sequence[str], joiner: str = "and") -> str:
    if len(names) > MOST_NAMED + 1:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} others"]
    return listed(names, joiner)
