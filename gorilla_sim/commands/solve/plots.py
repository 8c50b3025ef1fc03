"""The hold-or-play card, the size of a postcard. It stands upright to suit a phone, and reads in black and white."""

from collections.abc import Sequence
from itertools import groupby, product
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from gorilla_sim.commands.solve import report
from gorilla_sim.commands.solve.card import MOMENTS, STACK, Band, Case, band_of, moment_words, setting_words, span
from gorilla_sim.commands.solve.compute import SolveRequest
from gorilla_sim.model.rules import Rules
from gorilla_sim.present import drawing
from gorilla_sim.present.document import GRID, INK, MUTED, PAPER
from gorilla_sim.present.drawing import find_fonts, finished_table, label
from gorilla_sim.store.results import Results

SIZE = 4.1, 5.8  # inches: A6. All other lengths are in points.
WIDTH, HEIGHT, TOP, ROW, HEADING, COLUMN = 282, 407, 80, 13.2, 14.2, 22.0
_STAGES = {True: ("Your call ends the game", 36), False: ("It may go on", 215.5)}  # with where their columns start
# By the choice, and whether it was too close to be sure.
_FILLS = {("hold", False): "#7dbbe0", ("hold", True): "#d3e7f4", ("call", False): PAPER, ("call", True): GRID}
_FOOT = (
    "Hold: lay a card, or else draw, then look again.\n"
    "Columns: how you would stand if you called now.\n"
    "Rows: cards left to draw, for each hidden gorilla."
)


def card(results: Results, ax: Axes | None = None) -> Axes:
    """When to hold and when to call, from the results of `solve`."""
    table = finished_table(results, "solve", "card")
    cases, disputed = table.to_dict("records"), report.disputed(table)
    ax = drawing.axes(ax, SIZE[1], SIZE[0], grid="")
    ax.set_axis_off()
    ax.set(xlim=(0, WIDTH), ylim=(HEIGHT, 0))

    moments, standings = cases[:MOMENTS], cases[::MOMENTS]
    headings = list(dict.fromkeys(map(_heading, moments)))
    ys = [TOP + row * ROW + (headings.index(_heading(case)) + 1) * HEADING for row, case in enumerate(moments)]
    stages = groupby(standings, key=lambda case: case["ends_game"])
    xs = [_STAGES[last][1] + column * COLUMN for last, stage in stages for column, _ in enumerate(stage)]
    for (x, y), case, is_disputed in zip(product(xs, ys), cases, disputed, strict=True):
        _cell(ax, x, y, _FILLS[case["choice"], case["too_close"]])
        if is_disputed:
            _text(ax, x + COLUMN - 2.5, y + 5, "*", weight="bold")
    for row, y in enumerate(ys):
        _bars(ax, cases[row::MOMENTS], xs, y)
    _name_rows(ax, moments, ys)
    _name_columns(ax, standings, xs)

    _text(ax, 0, 7, "Hold the gorilla, or call?", ha="left", size=13, weight="bold")
    _text(ax, 0, 28, label(f"For {_setting(results)}.", 49, 2), ha="left", color=MUTED)
    for x, choice in enumerate(("hold", "call")):
        _cell(ax, x * COLUMN, ys[-1] + ROW + 5, _FILLS[choice, True])
    _text(ax, 2 * COLUMN + 4, ys[-1] + 1.5 * ROW + 5.5, "Not sure which is better.", ha="left", color=MUTED)
    starred = "\n* The other choice gains here: see the report." * bool(disputed.any())
    _text(ax, 0, ys[-1] + 2 * ROW + 8, _FOOT + starred, ha="left", va="top", color=MUTED, linespacing=1.1)
    find_fonts(ax)
    return ax


def _bars(ax: Axes, cases: Sequence[Case], xs: list[float], y: float) -> None:
    """Neighbours in a row that say the same share one frame and one word."""
    runs = groupby(zip(cases, xs, strict=True), key=lambda cell: (cell[0]["ends_game"], cell[0]["choice"]))
    for (_, choice), run in runs:
        lefts = [x for _, x in run]
        width = len(lefts) * COLUMN
        ax.add_patch(Rectangle((lefts[0], y), width, ROW, fill=False, edgecolor=MUTED, linewidth=0.6))
        _text(ax, lefts[0] + width / 2, y + 0.57 * ROW, choice)


def _heading(case: Case) -> str:
    return "A rival is calling" if case["rival_calling"] else moment_words(case)


def _name_rows(ax: Axes, moments: Sequence[Case], ys: list[float]) -> None:
    for heading, rows in groupby(zip(moments, ys, strict=True), key=lambda row: _heading(row[0])):
        _text(ax, 0, next(rows)[1] - 0.42 * HEADING, heading, ha="left", weight="bold")
    for case, y in zip(moments, ys, strict=True):
        calling = "can lay" if case["can_lay"] else "cannot"
        _text(ax, 0, y + 0.55 * ROW, calling if case["rival_calling"] else span(band_of(case, STACK)), ha="left")
    _text(ax, 0, TOP - 5, "Points", ha="left")


def _name_columns(ax: Axes, standings: Sequence[Case], xs: list[float]) -> None:
    sides: dict[tuple[bool, str], list[float]] = {}
    for case, x in zip(standings, xs, strict=True):
        side, points = _side(band_of(case, "lead_if_called"))
        middle = x + COLUMN / 2
        sides.setdefault((case["ends_game"], side), []).append(middle)
        _text(ax, middle, TOP - 5, span(points))
    for (last, side), middles in sides.items():
        if side:
            crowded = 0 if last else 6 if side == "behind" else 3
            _text(ax, (middles[0] + middles[-1]) / 2 - crowded, TOP - 19, side)
            ax.plot([middles[0] - 8, middles[-1] + 8], [TOP - 13] * 2, color=MUTED, linewidth=0.6)
    for last, (heading, start) in _STAGES.items():
        columns = sum(case["ends_game"] == last for case in standings)
        _text(ax, start + columns * COLUMN / 2, TOP - 32, heading, weight="bold")


def _side(band: Band) -> tuple[str, Band]:
    """Behind or ahead, and by how many points. No band has both in it."""
    low, below = band
    if below is None or below > 1:
        return "ahead", band
    return "" if low == 0 else "behind", (1 - below, None if low is None else 1 - low)


def _setting(results: Results) -> str:
    request = SolveRequest.of(results)
    rules = "the printed rules" if request.experiment.rules == Rules() else "house rules"
    return f"{setting_words(request.experiment, request.self_play)}, under {rules}"


def _cell(ax: Axes, x: float, y: float, fill: str) -> None:
    ax.add_patch(Rectangle((x, y), COLUMN, ROW, facecolor=fill, edgecolor=GRID, linewidth=0.3))


def _text(ax: Axes, x: float, y: float, text: str, **look: Any) -> None:
    ax.text(x, y, text, ha="center", va="center", size=9.5, color=INK, in_layout=False).set(**look)
