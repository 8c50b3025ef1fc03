"""The report of a comparison: which strategy is best, against whom, and by how much."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.commands.base.registry import plots_of
from gorilla_sim.present.document import Column, Picture, Report, Section, Table, code, listed
from gorilla_sim.present.numbers import at_least, at_most, estimate, estimate_in, even_share, number
from gorilla_sim.present.pages import free_counting
from gorilla_sim.stats import Estimate, Verdict
from gorilla_sim.store.results import Results

# What a comparison shows for sure. Each function takes the rows of one table size.


def tied_for_best(ranking: pd.DataFrame) -> list[str]:
    """The first, and all who are not surely behind it."""
    return list(ranking["strategy"][~Estimate.of(ranking, "difference").surely_below()])


def sure_cells(matrix: pd.DataFrame) -> NDArray[np.bool_]:
    return Estimate.of(matrix, "gain").surely_differs()


def every_reply_loses(replies: pd.DataFrame) -> bool:
    return bool(replies["gain_ceiling"].max() <= 0)


def switching(regret: pd.DataFrame) -> Verdict:
    """Whether the best switch from the stable mix gains. Staying gains 0, so a ceiling of 0 means that all lose."""
    gain = Estimate.of(regret.iloc[0], "regret")
    return Verdict.BELOW if gain.high == 0 else gain.verdict()


def edge_in_speed(row: Any) -> Verdict:
    """Whether a strategy is worth more than the yardstick at its own speed."""
    return Estimate.of(row, "speed").verdict(1)


def off_the_scale(speeds: pd.DataFrame) -> "pd.Series[bool]":
    return speeds["speed"].isna() | (speeds["speed_low"] == 0) | (speeds["speed_high"] == math.inf)


def favoured(ranking: pd.DataFrame, replies: pd.DataFrame, mix: pd.DataFrame) -> set[str]:
    """The strategies that the answer speaks well of."""
    return {*tied_for_best(ranking), *replies["strategy"][~replies["beaten"]], *mix["strategy"][mix["share"] > 0]}


# A comparison's answer in plain words. Each sentence claims no more than its table size's rows show.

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


TITLE = "Which strategy is best, and against whom?"
STRATEGY, WIN_RATE = Column("strategy", "Strategy", "code"), Column("win_rate", "Win rate", "percent")
GAIN = Column("gain", "Gain", "points")


def report_of(results: Results) -> Report:
    if not results.tables:
        return Report(TITLE, ("This comparison is not finished.",), ())
    sizes = results.tables["ranking"]["table_size"].unique().tolist()
    answer = [the_best_by_size(results.tables["ranking"])] if len(sizes) > 1 else []
    sections: list[Section] = []
    praised: list[str] = []
    for size in sizes:
        tables = {name: frame[frame["table_size"] == size] for name, frame in results.tables.items()}
        sentences = [
            the_best(tables["ranking"], size),
            the_unbeaten(tables["replies"]),
            the_mix(tables["mix"], tables["regret"]),
            the_worth(tables["speeds"], list(tables["ranking"]["strategy"]), results.info["yardstick"]),
        ]
        answer += filter(None, sentences) if len(sizes) == 1 else [" ".join(sentences).strip()]
        praised += favoured(tables["ranking"], tables["replies"], tables["mix"])
        sections += _Sections(results, tables, size, alone=len(sizes) == 1)
    return Report(TITLE, (*answer, *free_counting(results, praised)), tuple(sections), tuple(_assumptions(results)))


def _assumptions(results: Results) -> Iterator[str]:
    yield "At a mixed table each rival is any one of the strategies compared, all equally likely."
    yield "Best, unbeaten and stable all mean among these strategies. One that is not here may beat them all."
    for mixed in results.info["mixed_tables"]:
        if mixed["played"] < mixed["possible"]:
            yield (
                f"Tables of {mixed['table_size']} allow {mixed['possible']:,} sets of rivals. The ranking is from "
                f"{mixed['played']:,} drawn at random, and its intervals allow for that."
            )


class _Sections:
    """The pictures and tables of one table size. Where there are several sizes, titles and files name theirs."""

    def __init__(self, results: Results, tables: Mapping[str, pd.DataFrame], size: int, alone: bool) -> None:
        self.results, self.tables, self.size = results, tables, size
        self.where, self.suffix = ("", "") if alone else (f", {size} players", f"-{size}")

    def __iter__(self) -> Iterator[Section]:
        for part in (self._ranking, self._matrix, self._replies, self._mix, self._speeds):
            yield from part()

    def _ranking(self) -> Iterator[Section]:
        ranking, pairs = self.tables["ranking"], self.tables["differences"]
        rates = (f"{name} {number(rate, 'percent')}" for name, rate in ranking[["strategy", "win_rate"]].to_numpy())
        yield Picture(
            f"The ranking{self.where}",
            lambda: plots_of(self.results).ranking(self.results, table_size=self.size),
            "Further right wins more often against rivals picked at random, and the dashed line is an even share. "
            "Strategies in one band are tied, and one with a solid blue point may be the best. All play the same "
            "deals, so two can differ even if whiskers overlap.",
            f"Win rates at mixed tables, the best first: {'; '.join(rates)}.",
            f"ranking{self.suffix}.png",
        )
        shared = ranking["rank"].duplicated(keep=False).map({True: "=", False: ""})
        yield Table(
            f"Win rates at mixed tables of {self.size}",
            ranking.assign(rank=ranking["rank"].astype(str) + shared),
            (STRATEGY, WIN_RATE, Column("difference", "Against the first", "points"), Column("rank", "Rank")),
            headline=True,
            note="= marks a tie, though two of different ranks can be too close to call as well. The differences, in "
            "percentage points, allow for the number of comparisons.",
        )
        in_order = list(combinations(ranking["strategy"], 2))
        ahead = pairs.set_index(["strategy", "rival"]).loc[in_order].reset_index()
        yield Table(
            f"Every pair{self.where}",
            ahead.assign(tied=ahead["tied"].map({True: "tied", False: "better"})),
            (
                STRATEGY,
                Column("rival", "Rival", "code"),
                Column("difference", "Lead", "points"),
                Column("tied", "Verdict"),
            ),
            note="Leads are in percentage points at the same mixed tables. All the intervals hold together.",
            names=2,
        )

    def _matrix(self) -> Iterator[Section]:
        cells = self.tables["matrix"]
        ends = (cells.iloc[cells["win_rate"].argmax()], cells.iloc[cells["win_rate"].argmin()])
        most, least = (f"{c['strategy']} at a table of {c['field']}, {number(c['win_rate'], 'percent')}" for c in ends)
        yield Picture(
            f"Who beats whom{self.where}",
            lambda: plots_of(self.results).matrix(self.results, table_size=self.size),
            "One player uses the row's strategy and all the others use the column's. Blue wins more than an even share "
            "and red less. A figure is bold if its gain or loss is clear of chance.",
            f"Heat map of win rates. The highest is {most}. The lowest is {least}.",
            f"matrix{self.suffix}.png",
        )
        yield Table(
            f"Each strategy at a table of each other{self.where}",
            cells,
            (STRATEGY, Column("field", "At a table of", "code"), WIN_RATE, GAIN),
            note="The gain, in percentage points, is over playing as the table does, in the same seat and games.",
            names=2,
        )

    def _replies(self) -> Iterator[Section]:
        replies = self.tables["replies"].sort_values("gain", kind="stable")
        yield Picture(
            f"Who can be beaten{self.where}",
            lambda: plots_of(self.results).replies(self.results, table_size=self.size),
            "Everyone else plays the strategy on the left, and you play the one on the right. Further right, you gain "
            "more. A solid blue point marks a table that nobody here was shown to beat.",
            f"What the best reply gains at a table of each strategy. {the_unbeaten(replies)}",
            f"replies{self.suffix}.png",
        )
        yield Table(
            f"The best reply to each{self.where}",
            replies.assign(beaten=replies["beaten"].map({True: "yes", False: "no"})),
            (
                Column("strategy", "At a table of", "code"),
                Column("reply", "Play", "code"),
                GAIN,
                WIN_RATE,
                Column("beaten", "Beaten"),
            ),
            note="Each reply was picked in some games and measured in others. Gains are in percentage points.",
            names=2,
        )

    def _mix(self) -> Iterator[Table]:
        yield Table(
            f"The stable mix{self.where}",
            self.tables["mix"].sort_values(["share", "gain"], ascending=False, kind="stable"),
            (STRATEGY, Column("share", "Share", "percent"), Column("gain", "Gain by switching to it", "points")),
            note="If every player picks a strategy with these chances, no gain should be clearly above 0.",
        )

    def _speeds(self) -> Iterator[Section]:
        speeds = self.tables["speeds"].sort_values("win_rate", ascending=False, kind="stable")
        yardstick = self.results.info["yardstick"]
        yield Picture(
            f"Strategy against speed{self.where}",
            lambda: plots_of(self.results).speeds(self.results, table_size=self.size),
            f"At a table of {code(yardstick)}, each strategy wins as often as {code(yardstick)} would with hands this "
            "much faster or slower. A solid blue point marks a sure edge.",
            f"Each strategy's worth in hand speed. {the_worth(speeds, list(speeds['strategy']), yardstick)}".strip(),
            f"speeds{self.suffix}.png",
        )
        yield Table(
            f"Worth in hand speed{self.where}",
            speeds.assign(worth=[worth(row, yardstick) for _, row in speeds.iterrows()]),
            (
                STRATEGY,
                Column("worth", "Worth", sort_by="win_rate"),  # which every strategy has, even off the scale of speeds
                Column("win_rate", f"Win rate at a table of {code(yardstick)}", "percent"),
            ),
        )
