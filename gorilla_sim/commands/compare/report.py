"""The report of a comparison, and its pictures: which strategy is best, against whom, and by how much."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.typed import quoted
from gorilla_sim.present import drawing
from gorilla_sim.present.assumptions import counting_for_free, experiment_of, free_counting, under_rules
from gorilla_sim.present.document import STRATEGY, WIN_RATE, Column, Part, Picture, Report, Table, Topic
from gorilla_sim.present.drawing import INK, MUTED, PAPER, colour
from gorilla_sim.present.words import at_most, brief, code, even_share, listed, size
from gorilla_sim.stats import Estimate
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GAIN, BEHIND = Column("gain", "Gain", "points"), Column("difference", "Against the best", "points")
MOST_NAMED, MOST_RANKED = 3, 6  # strategies in a sentence, and in the answer's table


def report_of(results: Results) -> Report:
    sizes = [AtSize(results, players) for players in results.ranking["table_size"].unique().tolist()]
    first, *others = sizes
    if others:
        answer, table = _best_by_size(sizes), _table_by_size(sizes)
        sections = (first.whole(), *(each.whole(each.ranking_picture()) for each in others))
    else:
        answer, table, sections = tuple(first.answer()), first.top(), tuple(first.topics())
    rules = under_rules(experiment_of(results).rules)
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


class AtSize:
    """What a comparison shows at one table size. Where there are several, titles and files name theirs."""

    def __init__(self, results: Results, players: int | None) -> None:
        sizes = drawing.finished_table(results, "compare", "ranking")["table_size"].unique().tolist()
        if players not in (None, *sizes):
            raise InputError(f"table_size: {quoted(players)} was not played. Give {listed(map(str, sizes), 'or')}.")
        self.results, self.players = results, players or sizes[0]
        self.tables = {name: rows[rows["table_size"] == self.players] for name, rows in results.tables.items()}
        self.ranking = self.tables["ranking"].reset_index(drop=True)
        # The first, and all who are not surely behind it.
        self.best = list(self.ranking["strategy"][~Estimate.of(self.ranking, "difference").surely_below()])
        self.where, self.suffix = (f", {players} players", f"-{players}") if sizes[1:] else ("", "")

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
        row = self.tables["replies"].query("strategy == @name").iloc[0]
        if row["beaten"]:
            gain = size(Estimate.of(row, "gain"), "points")
            return f"If everyone plays {code(name)}, switching to {code(row['reply'])} gains {gain} percentage points."
        if row["gain_ceiling"] <= 0:
            return f"If everyone plays {code(name)}, any switch loses."
        most = at_most(100 * row["gain_ceiling"])
        return f"If everyone plays {code(name)}, no switch gains more than {most} percentage points."

    def top(self) -> Table:
        left_out, columns = len(self.ranking) - MOST_RANKED, (STRATEGY, replace(WIN_RATE, places=1), BEHIND)
        more = f"And {left_out} more. " if left_out > 0 else ""
        note = f"{more}Differences are in percentage points."
        return Table("The ranking", self.ranking.head(MOST_RANKED), columns, note=note)

    def topics(self) -> Iterator[Topic]:
        yield Topic("The whole ranking", tuple(self._ranking()))
        yield Topic("Who beats whom", tuple(self._matrix()))
        yield Topic("If everyone plays alike", tuple(self._replies()))
        yield Topic("Strategy against hand speed", tuple(self._speeds()))

    def whole(self, *first: Part) -> Topic:
        return Topic(f"Tables of {self.players}", (*first, *(part for topic in self.topics() for part in topic.parts)))

    def ranking_picture(self) -> Picture:
        how = "A solid point may be the best. All play the same deals, so two can differ although their whiskers meet."
        return self._picture(ranking, "The ranking", how, "Each strategy's win rate at mixed tables, the best first.")

    def _picture(self, plot: Callable[..., Axes], title: str, how_to_read: str, alt: str) -> Picture:
        draw, file = partial(plot, self.results, table_size=self.players), f"{plot.__name__}{self.suffix}.png"
        return Picture(f"{title}{self.where}", draw, how_to_read, f"{alt} The table has the numbers.", file)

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
        yield self._picture(
            matrix,
            "Who beats whom",
            "One player uses the row's strategy and all the others use the column's. Blue wins more than an even share "
            "and red less. A bold figure is clear of chance.",
            "Heat map of each strategy's win rate at a table of each other.",
        )
        yield Table(
            f"Each strategy at a table of each other{self.where}",
            self.tables["matrix"],
            (STRATEGY, Column("field", "At a table of", "code"), WIN_RATE, GAIN),
            note="The gain, in percentage points, is over playing as the table does.",
            names=2,
        )

    def _replies(self) -> Iterator[Part]:
        rows = self.tables["replies"].sort_values("gain", kind="stable")
        yield self._picture(
            replies,
            "Who can be beaten",
            "Everyone else plays the strategy on the left, and you play the one on the right. A solid blue point marks "
            "a table that nobody here was shown to beat.",
            "What the best reply gains at a table of each strategy.",
        )
        host, reply = Column("strategy", "At a table of", "code"), Column("reply", "Play", "code")
        yield Table(
            f"The best reply to each{self.where}",
            rows.assign(beaten=rows["beaten"].map({True: "yes", False: "no"})),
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
        rows = self.tables["speeds"].sort_values("win_rate", ascending=False, kind="stable")
        yardstick = code(self.results.info["yardstick"])
        how = f"Each strategy wins as often as {yardstick} would with hands this much faster or slower."
        yield self._picture(speeds, "Strategy against speed", how, "Each strategy's worth in hand speed.")
        yield Table(
            f"Worth in hand speed{self.where}",
            rows.assign(**(_on_the_scale(rows) - 1)),
            (STRATEGY, Column("speed", "As good as this change of speed, in %", "points"), WIN_RATE),
            note=f"At a table of {yardstick}.",
        )


def _on_the_scale(rows: pd.DataFrame) -> pd.DataFrame:
    """The three columns of speed, empty where its interval is open."""
    is_off = rows["speed"].isna() | (rows["speed_low"] == 0) | (rows["speed_high"] == np.inf)
    return rows.filter(like="speed").mask(is_off)


def _best_by_size(sizes: Sequence[AtSize]) -> tuple[str, ...]:
    """Without a name if the table says it better."""
    always = [name for name in sizes[0].best if all(name in each.best for each in sizes)]
    tables = f"tables of {listed(str(each.players) for each in sizes)}"
    if not always:
        return ("The best strategy depends on the number of players.",)
    if len(always) == len(sizes[0].ranking):
        return (f"No strategy is surely best at {tables}. More {code('--games')} might tell them apart.",)
    if all(len(each.best) == 1 for each in sizes):
        return (f"{_names(always)} is best at {tables}.",)
    return (f"{_names(always)} {'is' if len(always) == 1 else 'are'} best, or tied for it, at {tables}.",)


def _table_by_size(sizes: Sequence[AtSize]) -> Table:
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


# Pictures. Each shows one table size: `table_size`, or else the smallest that was played.

MOST_NUMBERED = 20  # strategies; beyond this a cell is too small for its figure
NAME_WIDTH = 20


def matrix(results: Results, ax: Axes | None = None, *, table_size: int | None = None) -> Axes:
    """The win rate of each strategy alone at a table of each other one, as a heat map centred on an even share."""
    found = AtSize(results, table_size)
    names, even, count = list(found.ranking["strategy"]), 1 / found.players, len(found.ranking)
    cells = found.tables["matrix"].set_index(["strategy", "field"]).loc[pd.MultiIndex.from_product([names, names])]
    rates = cells["win_rate"].to_numpy().reshape(count, count)
    sure = Estimate.of(cells, "gain").surely_differs().reshape(count, count)
    ax = drawing.axes(ax, height=2.6 + min(0.55 * count, 4.4), grid="")
    noise = (cells["win_rate_high"] - cells["win_rate_low"]).max()  # which must not get the strongest colours
    widest = max(np.abs(rates - even).max(), 2 * noise)
    image = ax.imshow(rates, cmap="RdBu", vmin=even - widest, vmax=even + widest, aspect="auto")
    decimals, points = (1, 85 / count) if count <= 8 else (0, 125 / count)
    for (row, column), rate in np.ndenumerate(rates) if count <= MOST_NUMBERED else ():
        ink = PAPER if abs(rate - even) > 0.6 * widest else INK if sure[row, column] else MUTED
        look = {"color": ink, "size": min(drawing.TEXT, points), "weight": 700 if sure[row, column] else 400}
        ax.text(column, row, f"{100 * rate:.{decimals}f}", look, ha="center", va="center", in_layout=False)
    shown = drawing.labels(names, NAME_WIDTH, lines=1 if count > 8 else 2)
    ax.set_yticks(range(count), shown)
    ax.set_xticks(range(count), shown, rotation=45, ha="right", rotation_mode="anchor")
    ax.tick_params(labelsize=min(drawing.TEXT, 170 / count))
    ax.spines["bottom"].set_visible(False)
    bar = ax.figure.colorbar(image, ax=ax, fraction=0.03, pad=0.015, aspect=35).ax
    bar.set_ylim(max(0, even - widest), min(1, even + widest))
    bar.axhline(even, color=INK, linewidth=1)
    bar.tick_params(length=0, labelsize=drawing.TEXT - 2, labelcolor=INK)
    bar.spines[:].set_visible(False)
    drawing.percent(bar.yaxis)
    drawing.title(ax, f"Win rate in %, {found.players} players", x="…at a table of", y="One player of…")
    drawing.find_fonts(ax)
    return ax


def ranking(results: Results, ax: Axes | None = None, *, table_size: int | None = None) -> Axes:
    """Each strategy's win rate over mixed tables, with its 95% interval. Those that may be the best are solid."""
    found = AtSize(results, table_size)
    ax = _forest(ax, found.ranking, "win_rate", found.ranking["strategy"].isin(found.best), 1 / found.players)
    for place, tied in found.ranking.groupby("rank"):
        top, bottom = tied.index[0] - 0.42, tied.index[-1] + 0.42
        ax.axhspan(top, bottom, color=MUTED, alpha=0.07, linewidth=0)
        drawing.beside(ax, (top + bottom) / 2, f"{place} (tied)" if len(tied) > 1 else str(place))
    drawing.percent(ax.xaxis)
    drawing.title(ax, f"Ranking at mixed tables of {found.players}", x="Win rate, with 95% interval")
    return ax


def replies(results: Results, ax: Axes | None = None, *, table_size: int | None = None) -> Axes:
    """What the best reply gains at a table of each strategy, in fresh games, with its 95% interval."""
    found = AtSize(results, table_size)
    rows = found.tables["replies"].sort_values("gain", kind="stable")
    ax = _forest(ax, rows, "gain", ~rows["beaten"], reference=0)
    for row, reply in enumerate(rows["reply"]):
        drawing.beside(ax, row, drawing.label(reply, NAME_WIDTH - 4, lines=1))
    ax.text(1.015, 1, "Best reply", transform=ax.transAxes, va="bottom", color=INK, size=9.5)
    drawing.percent_points(ax.xaxis)
    drawing.title(ax, f"Who can be beaten, {found.players} players", x="Gain, in percentage points", y="At a table of")
    return ax


def speeds(results: Results, ax: Axes | None = None, *, table_size: int | None = None) -> Axes:
    """How much faster or slower `instant` would have to play to match each strategy, with its 95% interval."""
    found = AtSize(results, table_size)
    rows = found.tables["speeds"].sort_values("speed", ascending=False, kind="stable")
    rows = rows.assign(**_on_the_scale(rows))
    ax = _forest(ax, rows, "speed", Estimate.of(rows, "speed").surely_above(1), reference=1)
    for row in np.flatnonzero(rows["speed"].isna()).tolist():
        drawing.beside(ax, row, "off the scale")
    ax.xaxis.set_major_formatter(
        lambda speed, _: f"{round(100 * (speed - 1), 6):+g}%".replace("-", "\u2212").replace("+0%", "0")
    )
    yardstick = drawing.label(results.info["yardstick"], lines=1)
    drawing.title(ax, f"Worth in hand speed, {found.players} players", x=f"As good as {yardstick} this much faster")
    drawing.find_fonts(ax)
    return ax


def _forest(ax: Axes | None, rows: pd.DataFrame, name: str, marked: ArrayLike, reference: float) -> Axes:
    """A row for each strategy. Those `marked` stand out."""
    colours, names = np.where(marked, colour(0), MUTED).tolist(), list(rows["strategy"])
    return drawing.forest(ax, rows, name, names, reference=reference, colours=colours, filled=marked, width=NAME_WIDTH)
