"""A comparison's answer in plain words. Each sentence claims no more than its table size's rows show."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from gorilla_sim.commands.compare.findings import edge_in_speed, every_reply_loses, switching, tied_for_best
from gorilla_sim.present.numbers import at_least, at_most, estimate, estimate_in, even_share, number
from gorilla_sim.present.wording import code, listed
from gorilla_sim.stats.intervals import Verdict

MOST_NAMED = 5


def the_best_by_size(ranking: pd.DataFrame) -> str:
    """One sentence for several sizes."""
    sizes: dict[str, list[str]] = {}
    for size, rows in ranking.groupby("table_size"):
        tied = tied_for_best(rows)
        sizes.setdefault(_names(tied) if len(tied) == 1 else f"a tie of {_names(tied)}", []).append(str(size))
    verdicts = (f"{best} with {listed(these, 'or')} players" for best, these in sizes.items())
    return f"The best at mixed tables is {'; '.join(verdicts)}."


def the_best(ranking: pd.DataFrame, size: int) -> str:
    best, second, tied = ranking.iloc[0], ranking.iloc[1], tied_for_best(ranking)
    wins = f"wins {estimate_in(best, 'win_rate', 'percent')} of its games, where an even share is {even_share(size)}"
    if len(tied) == len(ranking):
        return f"At mixed tables of {size}, these games cannot tell the best strategy from any other. More games might."
    if len(tied) > 1:
        return (
            f"At mixed tables of {size}, {_names(tied)} are tied for best: these games cannot tell them apart. "
            f"{code(best['strategy'])} {wins}."
        )
    lead = estimate(*(-100 * second[f"difference{end}"] for end in ("", "_high", "_low")))
    return (
        f"At mixed tables of {size}, {code(best['strategy'])} is the best. It {wins}, and leads "
        f"{code(second['strategy'])} by {lead} percentage points."
    )


def the_unbeaten(replies: pd.DataFrame) -> str:
    unbeaten = replies[~replies["beaten"]]
    if len(unbeaten):
        names = list(unbeaten["strategy"])
        table = "any of these strategies" if len(unbeaten) == len(replies) > 1 else _names(names, "or")
        if every_reply_loses(unbeaten):
            return f"Nobody here can beat a table of {table}: any other strategy does worse there."
        return (
            f"Nobody here was shown to beat a table of {table}: another strategy would gain at most "
            f"{at_most(100 * unbeaten['gain_ceiling'].max())} percentage points there."
        )
    hardest = replies.iloc[replies["gain"].argmin()]
    return (
        f"Every strategy can be beaten if all the others play it. The smallest gain found is at a table of "
        f"{code(hardest['strategy'])}, where {code(hardest['reply'])} gains {estimate_in(hardest, 'gain', 'points')} "
        "percentage points."
    )


def the_mix(mix: pd.DataFrame, regret: pd.DataFrame) -> str:
    played = mix[mix["share"] > 0].sort_values("share", ascending=False, kind="stable")
    shares = [
        f"{code(name)} {number(share, 'percent', 0 if 0.01 <= share <= 0.99 else 1)}"
        for name, share in zip(played["strategy"], played["share"], strict=True)
    ]
    habit = f"everyone plays {code(played['strategy'].iloc[0])}"
    if len(played) > 1:
        habit = f"each player picks {listed(shares)} of the time"
    left = regret.iloc[0]
    return {
        Verdict.BELOW: f"In the stable mix, {habit}. Anyone who switched would lose by it.",
        Verdict.UNSURE: f"In the stable mix, {habit}. Nobody would then gain more than "
        f"{at_most(100 * left['regret_high'])} percentage points by switching.",
        Verdict.ABOVE: f"In the most stable mix found, {habit}. It is not quite stable: a switch gains "
        f"{estimate_in(left, 'regret', 'points')} percentage points.",
    }[switching(regret)]


def the_worth(speeds: pd.DataFrame, order: Sequence[str], yardstick: str) -> str:
    """Speaks of the first and the last in the ranking's `order`, leaving out any that play as the yardstick does."""
    rows = speeds.set_index("strategy").loc[list(order)]
    rows = rows[(rows["speed"] != 1) & ((rows["speed_low"] > 0) | (rows["speed_high"] < math.inf))]
    if rows.empty:
        return ""
    ends = (f"{code(name)} is {worth(rows.loc[name], yardstick)}" for name in dict.fromkeys(rows.index[[0, -1]]))
    return f"At a table of {code(yardstick)}, {', and '.join(ends)}."


def worth(row: Any, yardstick: str) -> str:
    """`as good as instant playing 6.0% (5.7% to 6.3%) slower`."""
    speed, low, high = (row[f"speed{end}"] - 1 for end in ("", "_low", "_high"))
    playing = f"{code(yardstick)} playing"
    if low == -1 and high == math.inf:
        return "too uncertain to say"
    if math.isnan(low):
        return "not measurable in speed"
    if low == high == 0:
        return f"the same as {code(yardstick)}"
    if high == math.inf:
        return f"at least as good as {playing} {_pace(at_least(100 * low))}"
    if low == -1:
        return f"no better than {playing} {_pace(at_most(100 * high))}"
    if edge_in_speed(row) == Verdict.UNSURE:
        return f"as good as {playing} between {_pace(at_least(100 * low))} and {_pace(at_most(100 * high))}"
    least, most = sorted((abs(low), abs(high)))
    return f"as good as {playing} {estimate(abs(speed), least, most, 'percent')} {'faster' if low > 0 else 'slower'}"


def _pace(percent: str) -> str:
    """A change of speed, already rounded."""
    if percent == "0":
        return "at its usual speed"
    return f"{percent[1:]}% slower" if percent.startswith("-") else f"{percent}% faster"


def _names(names: Sequence[str], joiner: str = "and") -> str:
    marked = list(map(code, names))
    if len(names) > MOST_NAMED + 1:
        marked[MOST_NAMED:] = [f"{len(names) - MOST_NAMED} others"]
    return listed(marked, joiner)
