"""A table's handicaps, said as one would at the table, and a sheet to note the next games on."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from gorilla_sim.commands.handicap.compute import (
    COUNTED,
    HEAD_START,
    NONE,
    START_DELAY,
    USUAL_DOUBT,
    HandicapRequest,
    Kind,
)
from gorilla_sim.inputs.typed import fold_key
from gorilla_sim.model.tempo import DEFAULT_TEMPO
from gorilla_sim.present import drawing
from gorilla_sim.present.document import Column, Picture, Prose, Report, Table, Topic
from gorilla_sim.present.drawing import INK, MUTED, PAPER, colour
from gorilla_sim.present.words import TEMPO_CAVEAT, brief, code, counted, listed, named, span
from gorilla_sim.sheets.sense import handicap_in
from gorilla_sim.stats import Estimate
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HEADINGS = {
    NONE: "No handicap",
    HEAD_START.name: "Head starts",
    COUNTED: "Whole counts",
    START_DELAY.name: "Exact delays",
}
ASK_AGAIN = 5  # real games
EMPTY_ROWS = 15
ABOUT_EVEN = 0.2  # the farthest that a likely win rate may be from an even share, if an answer is more than a guess


class Outcome(Enum):
    FAIR = auto()
    UNSURE = auto()  # for doubt about the speeds, or for too few games
    TOO_SHORT = auto()  # too few games searched for it
    NOT_ENOUGH = auto()  # even at the limit
    NONE_FOUND = auto()  # a full search found none that is fair, as when one point is too large a step


class Way(NamedTuple):
    """Head starts, or whole counts, as people could use them."""

    kind: Kind
    rows: pd.DataFrame
    gap: Estimate
    outcome: Outcome
    helps: bool

    @property
    def amounts(self) -> dict[str, int]:
        return dict(zip(self.rows["player"], map(int, self.rows[self.kind.name]), strict=True))


class Findings:
    """`rows` has the players' rows for each of `HEADINGS`. `gap` is that with no handicap."""

    def __init__(self, results: Results) -> None:
        self.request, tables, self.in_doubt = HandicapRequest.of(results), results.tables, results.info["in_doubt"]
        every_kind = {kind: rows for name in ("handicap", "comparison") for kind, rows in tables[name].groupby("kind")}
        self.rows = {kind: every_kind[kind] for kind in HEADINGS}
        self._fairness = tables["fairness"].set_index("kind").to_dict("index")
        self.gap = Estimate.of(self._fairness[NONE], "gap")
        self.points, self.counts = self._way(HEAD_START.name, HEAD_START), self._way(COUNTED, START_DELAY)

    @property
    def advised(self) -> Way | None:
        """Points are the easier, so they are advised unless they surely fall short and the counts may not."""
        ways = [way for way in (self.points, self.counts) if way.helps]
        return min(ways, key=lambda way: bool(way.gap.surely_above(HEAD_START.tolerance)), default=None)

    def _way(self, name: str, kind: Kind) -> Way:
        rows, measured = self.rows[name], self._fairness[name]
        gap, tolerance = Estimate.of(measured, "gap"), measured["tolerance"]
        outcome = _outcome(rows, kind, measured["fair"], self.request.experiment.games < kind.games_needed)
        if measured["fair"] == "no":  # it must then do much better than none
            helps = gap.value < self.gap.value - tolerance and gap.low < self.gap.low
        elif self.gap.high <= tolerance:  # nobody should count for the sake of luck
            helps = gap.surely_below(self.gap.low)
        else:
            helps = gap.value < self.gap.value
        return Way(kind, rows, gap, outcome, bool(helps and rows[kind.name].any()))


def _outcome(rows: pd.DataFrame, kind: Kind, fair: str, is_short: bool) -> Outcome:
    if fair == "yes":
        return Outcome.FAIR
    rates, even = Estimate.of(rows[rows[kind.name] == kind.limit], "win_rate").bonferroni(len(rows)), 1 / len(rows)
    still_off = rates.surely_below(even) if kind.helps > 0 else rates.surely_above(even)
    # With two players nothing is left to try beyond the limit, however short the search was.
    if fair == "no" and still_off.any() and (len(rows) == 2 or not is_short):
        return Outcome.NOT_ENOUGH
    return Outcome.TOO_SHORT if is_short else Outcome.NONE_FOUND if fair == "no" else Outcome.UNSURE


def advised_head_starts(results: Results) -> dict[str, int]:
    """By player. All are 0 unless head starts are what the answer advises."""
    found = Findings(results)
    return found.points.amounts if found.advised is found.points else dict.fromkeys(found.points.amounts, 0)


def report_of(results: Results) -> Report:
    found = Findings(results)
    advised, experiment = found.advised, found.request.experiment
    if advised is found.counts:
        shown, instead = COUNTED, Prose("Points in place of counting", _instead(found, found.points))
    else:
        shown, instead = HEAD_START.name, Prose("Counting in place of points", _instead(found, found.counts))
    return Report(
        "A fair table",
        _advice(found, advised) if advised else _no_advice(found),
        (instead, Topic("All the figures", tuple(_figures(found, results.tables["fairness"])))),
        (f'A count is one second: "one gorilla, two gorillas". {TEMPO_CAVEAT}', *_doubt_assumed(found)),
        picture=Picture(
            "Win rates with and without handicaps",
            lambda: handicap(results, kinds=[NONE, shown]),
            "The dashed line is an even share, and each whisker is the 95% range.",
            "Each player's win rate with no handicap, and with the one that was found.",
            "handicap.png",
        ),
        basis=tuple(_what_next(found)),
        to_print=_next_games(found),
        players=tuple(experiment.names),
    )


def _advice(found: Findings, way: Way) -> tuple[str, ...]:
    weakest = found.rows[NONE].sort_values("win_rate").iloc[0]
    without = f"Without it, {named(str(weakest['player']))} wins {brief(Estimate.of(weakest, 'win_rate'), 'percent')}."
    return _who_gets_what(way), f"{_verdict(found, way)}: {_each_wins(way.rows)}. {without}"


def _no_advice(found: Findings) -> tuple[str, ...]:
    rates, tolerance, players = _each_wins(found.rows[NONE]), HEAD_START.tolerance, found.request.experiment.players
    kinds = {(player.strategy, player.tempo, player.speed) for player in players}
    if found.request.assumed and kinds == {("instant", DEFAULT_TEMPO, 1)}:
        for_a_child = f"For a child, give the age, as in {code('-p Ann@age9')}."
        return "Everyone was taken for an equally quick adult, so no handicap is advised.", for_a_child
    if found.gap.high <= tolerance:
        setting = "As it is" if found.in_doubt else "At the assumed speeds"
        return "This table needs no handicap.", f"{setting}, {rates}."
    if found.gap.low <= tolerance or found.points.outcome is Outcome.TOO_SHORT:
        return ("Play with no handicap for now.", f"It is too early to tell whether that is fair: {rates}.")
    return ("No handicap was found that helps much.", f"Without one, {rates}.")


def _instead(found: Findings, way: Way) -> tuple[str, ...]:
    if way.helps:
        return f"{_who_gets_what(way)} Use one way or the other.", f"{_verdict(found, way)}: {_each_wins(way.rows)}."
    if way.outcome is Outcome.NOT_ENOUGH:
        return (f"No {way.kind.noun} is enough, up to {counted(way.kind.limit, way.kind.unit)}, or helps much.",)
    return (f"No {way.kind.noun} was found that does better than none.",)


def _who_gets_what(way: Way) -> str:
    """The largest first. Players with the same handicap are named together."""
    clauses: list[str] = []
    for amount in sorted(set(way.amounts.values()), reverse=True):
        names = [named(name) for name, theirs in way.amounts.items() if theirs == amount]
        s = "s" if len(names) == 1 else ""
        if way.kind is HEAD_START:
            gets = f"with {amount or 'none'}" if clauses else f"start{s} with {counted(amount, 'point')}"
        elif amount:
            gets = f"to {amount}" if clauses else f"count{s} to {amount} before each round"
        else:
            gets = f"start{s} at once"
        clauses.append(f"{listed(names)} {gets}")
    return f"{('; ' if any(', ' in clause for clause in clauses) else ', ').join(clauses)}."


def _verdict(found: Findings, way: Way) -> str:
    farthest = np.abs(np.array(Estimate.of(way.rows, "win_rate")) - 1 / len(way.rows)).max()
    match way.outcome:
        case Outcome.FAIR:
            return "That makes it fair" if found.in_doubt else "At the assumed speeds that makes it fair"
        case Outcome.TOO_SHORT:
            return "That is a rough guess, from a short search"
        case Outcome.NOT_ENOUGH:
            return f"That helps, but even {counted(way.kind.limit, way.kind.unit)} are not enough"
        case Outcome.NONE_FOUND:
            return f"That helps, though no whole {way.kind.unit}s were found that make it even"
        case _ if way.gap.value <= 2 * HEAD_START.tolerance and farthest <= ABOUT_EVEN:
            return "That should make it about even"
        case _:
            return "That is the best guess so far"


def _each_wins(rows: pd.DataFrame) -> str:
    return f"each wins {span(rows['win_rate_low'].min(), rows['win_rate_high'].max(), 'percent', 0)} of games"


def _what_next(found: Findings) -> Iterator[str]:
    way, experiment = found.advised or found.points, found.request.experiment
    if any(player.head_start or player.start_delay for player in experiment.players):
        yield "The handicaps that the players already had were set aside."
    if way.outcome is Outcome.TOO_SHORT:
        yield f"A full search takes {code(f'--games {way.kind.games_needed}')} or more."
    elif way.outcome is Outcome.UNSURE and not found.in_doubt:
        yield f"It takes more {code('--games')} to tell how even it is."
    note = f"the {way.kind.noun}s with the scores" if found.advised else "the scores"
    if found.request.fit:
        yield f"Note {note}, and ask again after {ASK_AGAIN} more games."
    else:
        yield f"Note {note}, and after {ASK_AGAIN} games ask again with that sheet: {code('init --scores')} shows one."


def _next_games(found: Findings) -> Table:
    """Empty rows in the book's own columns, but for those of players who are away. The handicaps are filled in."""
    way, fit, names = found.advised, found.request.fit_request, found.request.experiment.names
    sheet = fit.scores if fit else None
    playing = {fold_key(name) for name in names}
    away = {fold_key(name) for name in (sheet.names if sheet else ())} - playing
    headings = {_role(heading): heading for heading in (sheet.headings if sheet else ()) or ("Date",)}
    headings = {(name, what): heading for (name, what), heading in headings.items() if name not in away}
    what = "delay" if way is found.counts else "head start"
    amounts: Mapping[str, int] = {name: amount for name, amount in way.amounts.items() if amount} if way else {}
    for heading in (*names, *(f"{name} {what}" for name in amounts)):
        headings.setdefault(_role(heading), heading)
    filled = {_role(f"{name} {what}"): str(amount) for name, amount in amounts.items()}
    frame = pd.DataFrame({heading: [filled.get(role, "")] * EMPTY_ROWS for role, heading in headings.items()})
    note = "Write each score with its head start in it." if way is found.points else ""
    columns = tuple(Column(name, name) for name in headings.values())
    return Table("A sheet for the next games", frame, columns, note=note)


def _role(heading: str) -> tuple[str, str]:
    """Whose column it is, and which handicap it holds, if any."""
    whose, what = handicap_in(" ".join(heading.casefold().split())) or (heading, "score")
    return fold_key(whose), what or "head_start"


def _figures(found: Findings, fairness: pd.DataFrame) -> Iterator[Table]:
    kind = Column("kind", "Handicap")
    yield Table(
        "Each kind of handicap, used alone",
        pd.concat(_in_words(name, rows) for name, rows in found.rows.items()),
        (
            kind,
            Column("player", "Player"),
            Column("gets", "Gets", sort_by="amount"),
            Column("win_rate", "Win rate", "percent"),
            Column("range", "Could need"),
        ),
        note="The last column allows for doubt about the speeds. The exact delays need a timer.",
        names=2,
    )
    yield Table(
        "Is it fair?",
        fairness.assign(kind=fairness["kind"].map(HEADINGS)),
        (
            kind,
            Column("gap", "Largest gap", "percent", best="low"),
            Column("tolerance", "Aim", "percent", places=0),
            Column("fair", "Fair"),
        ),
        note="The gap is the farthest that anyone's win rate is from an even share.",
    )


def _in_words(name: str, rows: pd.DataFrame) -> pd.DataFrame:
    kind = HEAD_START if name == HEAD_START.name else START_DELAY
    gets = [counted(amount, "point") if kind is HEAD_START else f"{amount:g} s" for amount in rows[kind.name]]
    ends = rows.reindex(columns=[f"{name}_low", f"{name}_high"]).astype(float).itertuples(index=False)
    ranges = [f"{low:g} to {high:g}" if low < high else "" for low, high in ends]
    return rows.assign(kind=HEADINGS[name], amount=rows[kind.name], gets="" if name == NONE else gets, range=ranges)


def _doubt_assumed(found: Findings) -> Iterator[str]:
    if unstated := [named(player.name) for player in found.request.experiment.players if player.doubt is None]:
        yield (
            f"No {code('doubt')} was stated for {listed(unstated)}. The win rates take their speeds as known, and the "
            f"handicaps that could be needed take them to be off by about {USUAL_DOUBT:.0%}."
        )


def handicap(results: Results, ax: Axes | None = None, *, kinds: Collection[str] = tuple(HEADINGS)) -> Axes:
    """Each player's win rate with no handicap, head starts, whole counts and exact delays, with 95% intervals."""
    tolerances = drawing.finished_table(results, "handicap", "fairness").set_index("kind")["tolerance"]
    rows = {kind: frame for kind, frame in Findings(results).rows.items() if kind in kinds}
    names = list(dict.fromkeys(results.handicap["player"]))
    size = len(names)
    ax = drawing.axes(ax, height=1.2 + len(rows) * (0.25 + 0.24 * size), grid="x")
    for place, kind in enumerate(rows):
        frame, height = rows[kind], 0.82 / size
        y = [place + (seat + 0.5) * height - 0.41 for seat in range(size)]
        ax.barh(y, frame["win_rate"], 0.85 * height, color=[colour(seat) for seat in range(size)])
        ax.errorbar(frame["win_rate"], y, xerr=drawing.reach(frame, "win_rate"), fmt="none", ecolor=INK, elinewidth=1)
        edge = 1 / size + tolerances[kind]
        if kind != NONE:
            band = [place - 0.46, place + 0.46]
            ax.fill_betweenx(band, 2 / size - edge, edge, color=MUTED, alpha=0.2, lw=0, zorder=0.9)
        for at, text, high in zip(y, _notes(frame), frame["win_rate_high"], strict=True):
            anchor, backing = high if kind == NONE else max(high, edge), {"facecolor": PAPER, "lw": 0, "pad": 0.5}
            ax.annotate(text, (anchor, at), (6, 0), textcoords="offset points", va="center", color=INK, bbox=backing)
    ax.axvline(1 / size, **drawing.DASHED)
    widest = max(rows[kind]["win_rate_high"].max() * (1.15 if kind == NONE else 1.7) for kind in rows)
    ax.set_xlim(0, widest)
    ax.set_xticks([tick for tick in ax.get_xticks() if tick <= min(widest, 1)])
    drawing.name_rows(ax, [HEADINGS[kind] for kind in rows])
    ax.set_ylim(len(rows) - 0.5, -0.5)
    drawing.percent(ax.xaxis)
    drawing.title(ax, "Win rates with and without handicaps", x="Win rate, with 95% interval")
    drawing.legend(ax, drawing.swatches(names, bars=True))
    return ax


def _notes(frame: pd.DataFrame) -> list[str]:
    return [
        f"{rate:.0%}" + (f", with +{points}" if points else f", waiting {seconds:g} s" if seconds else "")
        for rate, points, seconds in zip(frame["win_rate"], frame["head_start"], frame["start_delay"], strict=True)
    ]
