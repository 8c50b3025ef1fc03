"""The story of a comparison: which strategy is best, against whom, and by how much."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from itertools import combinations
from typing import TYPE_CHECKING

import pandas as pd

from gorilla_sim.commands.compare.answer import (
    the_best,
    the_best_by_size,
    the_mix,
    the_unbeaten,
    the_worth,
    worth,
)
from gorilla_sim.present.document import Column, Picture, Report, Table
from gorilla_sim.present.numbers import number
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Tables = Mapping[str, pd.DataFrame]

TITLE = "Which strategy is best, and against whom?"
STRATEGY, WIN_RATE = Column("strategy", "Strategy"), Column("win_rate", "Win rate", "percent")
GAIN = Column("gain", "Gain", "points")


def report_of(results: Results) -> Report:
    if not results.tables:
        return Report(TITLE, ("This comparison is not finished. Finish it with --resume.",), ())
    sizes = results.tables["ranking"]["table_size"].unique().tolist()
    answer = [the_best_by_size(results.tables["ranking"])] if len(sizes) > 1 else []
    sections: list[Picture | Table] = []
    for size in sizes:
        tables = {name: frame[frame["table_size"] == size] for name, frame in results.tables.items()}
        sentences = [
            the_best(tables["ranking"], size),
            the_unbeaten(tables["replies"]),
            the_mix(tables["mix"], tables["regret"]),
            the_worth(tables["speeds"], list(tables["ranking"]["strategy"]), results.info["yardstick"]),
        ]
        answer += filter(None, sentences) if len(sizes) == 1 else [" ".join(sentences).strip()]
        sections += _Sections(results, tables, size, alone=len(sizes) == 1)
    return Report(TITLE, tuple(answer), tuple(sections), assumptions=tuple(_assumptions(results)))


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

    def __init__(self, results: Results, tables: Tables, size: int, alone: bool) -> None:
        self.results, self.tables, self.size = results, tables, size
        self.where, self.suffix = ("", "") if alone else (f", {size} players", f"-{size}")

    def __iter__(self) -> Iterator[Picture | Table]:
        for part in (self._ranking, self._matrix, self._replies, self._mix, self._speeds):
            yield from part()

    def _picture(self, name: str, title: str, how_to_read: str, alt: str) -> Picture:
        def draw() -> "Figure":
            plot = getattr(import_module("gorilla_sim.commands.compare.plots"), name)
            whole: Figure = plot(self.results, table_size=self.size).figure
            return whole

        return Picture(title + self.where, draw, how_to_read, alt, f"{name}{self.suffix}.png")

    def _ranking(self) -> Iterator[Picture | Table]:
        ranking, pairs = self.tables["ranking"], self.tables["differences"]
        rates = (f"{name} {number(rate, 'percent')}" for name, rate in ranking[["strategy", "win_rate"]].to_numpy())
        yield self._picture(
            "ranking",
            "The ranking",
            "Further right wins more often against rivals picked at random, and the dashed line is an even share. "
            "Strategies in one band are tied. All play the same deals, so two can differ even if whiskers overlap.",
            f"Win rates at mixed tables, the best first: {'; '.join(rates)}.",
        )
        shared = ranking["rank"].duplicated(keep=False).map({True: "=", False: ""})
        yield Table(
            f"Win rates at mixed tables of {self.size}",
            ranking.assign(rank=ranking["rank"].astype(str) + shared),
            (
                Column("rank", "Rank"),
                STRATEGY,
                WIN_RATE,
                Column("difference", "Against the first", "points"),
            ),
            headline=True,
            note="= marks a tie. The differences, in percentage points, allow for the number of comparisons.",
        )
        in_order = list(combinations(ranking["strategy"], 2))
        ahead = pairs.set_index(["strategy", "rival"]).loc[in_order].reset_index()
        yield Table(
            f"Every pair{self.where}",
            ahead.assign(tied=ahead["tied"].map({True: "tied", False: "better"})),
            (STRATEGY, Column("rival", "Rival"), Column("difference", "Lead", "points"), Column("tied", "Verdict")),
            note="Leads are in percentage points at the same mixed tables. All the intervals hold together.",
        )

    def _matrix(self) -> Iterator[Picture | Table]:
        cells = self.tables["matrix"]
        ends = (cells.iloc[cells["win_rate"].argmax()], cells.iloc[cells["win_rate"].argmin()])
        most, least = (f"{c['strategy']} at a table of {c['field']}, {number(c['win_rate'], 'percent')}" for c in ends)
        yield self._picture(
            "matrix",
            "Who beats whom",
            "One player uses the row's strategy and all the others use the column's. Blue wins more than an even share "
            "and red less. A figure is bold if its gain or loss is clear of chance.",
            f"Heat map of win rates. The highest is {most}. The lowest is {least}.",
        )
        yield Table(
            f"Each strategy at a table of each other{self.where}",
            cells,
            (STRATEGY, Column("field", "At a table of"), WIN_RATE, GAIN),
            note="The gain, in percentage points, is over playing as the table does, in the same seat and games.",
        )

    def _replies(self) -> Iterator[Picture | Table]:
        replies = self.tables["replies"].sort_values("gain", kind="stable")
        yield self._picture(
            "replies",
            "Who can be beaten",
            "Everyone else plays the strategy on the left, and you play the one on the right. Further right, you gain "
            "more. A blue diamond marks a table that nobody here was shown to beat.",
            f"What the best reply gains at a table of each strategy. {the_unbeaten(replies)}",
        )
        yield Table(
            f"The best reply to each{self.where}",
            replies.assign(beaten=replies["beaten"].map({True: "yes", False: "no"})),
            (Column("strategy", "At a table of"), Column("reply", "Play"), WIN_RATE, GAIN, Column("beaten", "Beaten")),
            note="Each reply was picked in some games and measured in others. Gains are in percentage points.",
        )

    def _mix(self) -> Iterator[Table]:
        yield Table(
            f"The stable mix{self.where}",
            self.tables["mix"].sort_values(["share", "gain"], ascending=False, kind="stable"),
            (STRATEGY, Column("share", "Share", "percent"), Column("gain", "Gain by switching to it", "points")),
            note="If every player picks a strategy with these chances, no gain should be clearly above 0.",
        )

    def _speeds(self) -> Iterator[Picture | Table]:
        speeds = self.tables["speeds"].sort_values("win_rate", ascending=False, kind="stable")
        yardstick = self.results.info["yardstick"]
        yield self._picture(
            "speeds",
            "Strategy against speed",
            f"At a table of {yardstick}, each strategy wins as often as {yardstick} would with hands this much faster "
            "or slower. A blue diamond marks a sure edge.",
            f"Each strategy's worth in hand speed. {the_worth(speeds, list(speeds['strategy']), yardstick)}".strip(),
        )
        yield Table(
            f"Worth in hand speed{self.where}",
            speeds.assign(worth=[worth(row, yardstick) for _, row in speeds.iterrows()]),
            (STRATEGY, Column("win_rate", f"Win rate at a table of {yardstick}", "percent"), Column("worth", "Worth")),
        )
