"""The report of a comparison: which strategy is best, against whom, and by how much."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import pandas as pd

from gorilla_sim.commands import plots_of
from gorilla_sim.experiment.experiment import StoredExperiment
from gorilla_sim.present.assumptions import counting_for_free, free_counting, under_rules
from gorilla_sim.present.document import Column, Part, Picture, Report, Table, Topic, code, listed
from gorilla_sim.present.numbers import at_most, brief, even_share, size
from gorilla_sim.stats import Estimate
from gorilla_sim.store.results import Results

STRATEGY, WIN_RATE = Column("strategy", "Strategy", "code"), Column("win_rate", "Wins", "percent")
GAIN, BEHIND = Column("gain", "Gain", "points"), Column("difference", "Against the best", "points")
MOST_NAMED, MOST_RANKED = 3, 6  # strategies in a sentence, and in the answer's table


def report_of(results: Results) -> Report:
    sizes = [_Size(results, players) for players in results.ranking["table_size"].unique().tolist()]
    first, *others = sizes
    if others:
        answer, table = _best_by_size(sizes), _table_by_size(sizes)
        parts = {each: [part for topic in each.topics() for part in topic.parts] for each in sizes}
        for each in others:
            parts[each].insert(0, each.ranking_picture())
        sections = tuple(Topic(f"Tables of {each.players}", tuple(parts[each])) for each in sizes)
    else:
        answer, table, sections = tuple(first.answer()), first.top(), tuple(first.topics())
    rules = under_rules(StoredExperiment(**results.info["experiment"]).rules)
    return Report(
        "Which strategy is best?",
        answer,
        sections,
        tuple(_assumptions(results)),
        table=table,
        picture=first.ranking_picture(),
        basis=(
            f"Rivals are picked at random from the {len(first.ranking)} strategies compared, {rules}.",
            *free_counting(results, [name for each in sizes for name in each.best[:MOST_NAMED]]),
        ),
    )


def tied_for_best(ranking: pd.DataFrame) -> list[str]:
    """The first, and all who are not surely behind it."""
    return list(ranking["strategy"][~Estimate.of(ranking, "difference").surely_below()])


def off_the_scale(speeds: pd.DataFrame) -> "pd.Series[bool]":
    return speeds["speed"].isna() | (speeds["speed_low"] == 0) | (speeds["speed_high"] == math.inf)


class _Size:
    """What a comparison shows at one table size. Where there are several, titles and files name theirs."""

    def __init__(self, results: Results, players: int) -> None:
        self.results, self.players = results, players
        self.tables = {name: frame[frame["table_size"] == players] for name, frame in results.tables.items()}
        self.ranking = self.tables["ranking"]
        self.best = tied_for_best(self.ranking)
        alone = len(self.ranking) == len(results.ranking)
        self.where, self.suffix = ("", "") if alone else (f", {players} players", f"-{players}")

    def answer(self) -> Iterator[str]:
        wins, even = brief(Estimate.of(self.ranking.iloc[0], "win_rate"), "percent"), even_share(self.players)
        free = {player.name for player in counting_for_free(self.results)}
        at = f"at tables of {self.players}"
        if len(self.best) == len(self.ranking):
            yield f"No strategy is surely best {at}. More {code('--games')} might tell them apart."
            return
        if free.issuperset(self.best):
            at += ", if counting takes no time"
        if len(self.best) > 1:
            yield f"{_names(self.best)} are tied for best {at}: they win about {wins} of games."
        else:
            yield f"{_names(self.best)} is best {at}: it wins {wins} of games, against an even {even}."
        plain = [name for name in self.ranking["strategy"] if name not in free]
        if free.issuperset(self.best) and len(plain) > 1:
            yield f"Of those that count nothing, {code(plain[0])} ranks highest."
        yield self._reply_to(self.best[0])

    def _reply_to(self, name: str) -> str:
        replies = self.tables["replies"]
        row = replies[replies["strategy"] == name].iloc[0]
        if row["beaten"]:
            gain = size(Estimate.of(row, "gain"), "points")
            return f"If everyone plays {code(name)}, switching to {code(row['reply'])} gains {gain} percentage points."
        if row["gain_ceiling"] <= 0:
            return f"If everyone plays {code(name)}, any switch loses."
        most = at_most(100 * row["gain_ceiling"])
        return f"If everyone plays {code(name)}, no switch gains more than {most} percentage points."

    def top(self) -> Table:
        left_out = len(self.ranking) - MOST_RANKED
        note = "Differences are in percentage points."
        if left_out > 0:
            note = f"And {left_out} more. {note}"
        return Table(
            "The ranking", self.ranking.head(MOST_RANKED), (STRATEGY, replace(WIN_RATE, places=1), BEHIND), note=note
        )

    def ranking_picture(self) -> Picture:
        return Picture(
            f"The ranking{self.where}",
            lambda: plots_of(self.results).ranking(self.results, table_size=self.players),
            "A solid point may be the best. All play the same deals, so two can differ although their whiskers meet.",
            "Each strategy's win rate at mixed tables, the best first. The table has the numbers.",
            f"ranking{self.suffix}.png",
        )

    def topics(self) -> Iterator[Topic]:
        yield Topic("The whole ranking", tuple(self._ranking()))
        yield Topic("Who beats whom", tuple(self._matrix()))
        yield Topic("If everyone plays alike", tuple(self._replies()))
        yield Topic("Strategy against hand speed", tuple(self._speeds()))

    def _ranking(self) -> Iterator[Part]:
        shared = self.ranking["rank"].duplicated(keep=False).map({True: "=", False: ""})
        yield Table(
            f"Win rates at mixed tables of {self.players}",
            self.ranking.assign(rank=self.ranking["rank"].astype(str) + shared),
            (STRATEGY, WIN_RATE, BEHIND, Column("rank", "Rank")),
            note="= marks a tie. Differences are in percentage points, and all their intervals hold together.",
        )
        pairs = self.tables["differences"].set_index(["strategy", "rival"])
        ahead = pairs.loc[list(combinations(self.ranking["strategy"], 2))].reset_index()
        rival, lead = Column("rival", "Rival", "code"), Column("difference", "Lead", "points")
        yield Table(
            f"Every pair{self.where}",
            ahead.assign(tied=ahead["tied"].map({True: "tied", False: "better"})),
            (STRATEGY, rival, lead, Column("tied", "Verdict")),
            names=2,
        )

    def _matrix(self) -> Iterator[Part]:
        yield Picture(
            f"Who beats whom{self.where}",
            lambda: plots_of(self.results).matrix(self.results, table_size=self.players),
            "One player uses the row's strategy and all the others use the column's. Blue wins more than an even share "
            "and red less. A bold figure is clear of chance.",
            "Heat map of each strategy's win rate at a table of each other. The table has the numbers.",
            f"matrix{self.suffix}.png",
        )
        yield Table(
            f"Each strategy at a table of each other{self.where}",
            self.tables["matrix"],
            (STRATEGY, Column("field", "At a table of", "code"), WIN_RATE, GAIN),
            note="The gain, in percentage points, is over playing as the table does.",
            names=2,
        )

    def _replies(self) -> Iterator[Part]:
        replies = self.tables["replies"].sort_values("gain", kind="stable")
        yield Picture(
            f"Who can be beaten{self.where}",
            lambda: plots_of(self.results).replies(self.results, table_size=self.players),
            "Everyone else plays the strategy on the left, and you play the one on the right. A solid blue point marks "
            "a table that nobody here was shown to beat.",
            "What the best reply gains at a table of each strategy. The table has the numbers.",
            f"replies{self.suffix}.png",
        )
        host, reply = Column("strategy", "At a table of", "code"), Column("reply", "Play", "code")
        yield Table(
            f"The best reply to each{self.where}",
            replies.assign(beaten=replies["beaten"].map({True: "yes", False: "no"})),
            (host, reply, GAIN, WIN_RATE, Column("beaten", "Beaten")),
            note="Each reply was picked in some games and measured in others. Gains are in percentage points.",
            names=2,
        )
        most = at_most(100 * self.tables["regret"]["regret_high"].iloc[0])
        yield Table(
            f"The most stable mix{self.where}",
            self.tables["mix"].sort_values(["share", "gain"], ascending=False, kind="stable"),
            (STRATEGY, Column("share", "Share", "percent"), Column("gain", "Gain by switching to it", "points")),
            note=f"If everyone picks a strategy with these chances, a switch gains at most {most} percentage points.",
        )

    def _speeds(self) -> Iterator[Part]:
        speeds = self.tables["speeds"].sort_values("win_rate", ascending=False, kind="stable")
        yardstick = code(self.results.info["yardstick"])
        yield Picture(
            f"Strategy against speed{self.where}",
            lambda: plots_of(self.results).speeds(self.results, table_size=self.players),
            f"Each strategy wins as often as {yardstick} would with hands this much faster or slower.",
            "Each strategy's worth in hand speed. The table has the numbers.",
            f"speeds{self.suffix}.png",
        )
        yield Table(
            f"Worth in hand speed{self.where}",
            speeds.assign(**(speeds.filter(like="speed") - 1).mask(off_the_scale(speeds))),
            (STRATEGY, Column("speed", "As good as this change of speed, in %", "points"), WIN_RATE),
            note=f"At a table of {yardstick}.",
        )


def _best_by_size(sizes: Sequence[_Size]) -> tuple[str, ...]:
    """Without a name if the table says it better."""
    always = [name for name in sizes[0].best if all(name in each.best for each in sizes)]
    tables = f"tables of {listed((str(each.players) for each in sizes), 'and')}"
    if not always:
        return ("The best strategy depends on the number of players.",)
    if len(always) == len(sizes[0].ranking):
        return (f"No strategy is surely best at {tables}. More {code('--games')} might tell them apart.",)
    if all(len(each.best) == 1 for each in sizes):
        return (f"{_names(always)} is best at {tables}.",)
    return (f"{_names(always)} {'is' if len(always) == 1 else 'are'} best, or tied for it, at {tables}.",)


def _table_by_size(sizes: Sequence[_Size]) -> Table:
    rows = pd.concat(
        each.ranking.head(1).assign(best=_names(each.best), even=even_share(each.players)) for each in sizes
    )
    columns = (Column("table_size", "Players", "count"), Column("best", "Best"), WIN_RATE, Column("even", "Even share"))
    return Table("The best at each size", rows, columns)


def _names(names: Sequence[str]) -> str:
    marked = list(map(code, names))
    if len(names) > MOST_NAMED:
        marked[MOST_NAMED - 1 :] = [f"{len(names) - MOST_NAMED + 1} others"]
    return listed(marked)


def _assumptions(results: Results) -> Iterator[str]:
    yield "Best, unbeaten and stable all mean among these strategies. One that is not here may beat them all."
    for mixed in results.info["mixed_tables"]:
        if mixed["played"] < mixed["possible"]:
            yield (
                f"Tables of {mixed['table_size']} allow {mixed['possible']:,} sets of rivals. The ranking is from "
                f"{mixed['played']:,} drawn at random, and its intervals allow for that."
            )
