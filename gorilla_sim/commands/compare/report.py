"""The report of a comparison: which strategy is best, against whom, and by how much."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import pandas as pd

from gorilla_sim.commands.base.registry import plots_of
from gorilla_sim.commands.compare.answer import the_best, the_best_by_size, the_mix, the_unbeaten, the_worth, worth
from gorilla_sim.commands.compare.findings import favoured
from gorilla_sim.present.assumptions import free_counting
from gorilla_sim.present.document import Column, Picture, Report, Section, Table
from gorilla_sim.present.numbers import number
from gorilla_sim.present.wording import code
from gorilla_sim.store.results import Results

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
