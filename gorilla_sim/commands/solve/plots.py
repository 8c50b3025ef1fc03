"""The hold-or-play card, the size of a postcard. It stands upright to suit a phone, and reads in black and white."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from gorilla_sim.commands.solve.card import MOMENTS, STACK, Band, band_of
from gorilla_sim.commands.solve.card_text import Case, moment_words, setting_words, span
from gorilla_sim.commands.solve.request import SolveRequest
from gorilla_sim.model.rules import Rules
from gorilla_sim.present.palette import GRID, INK, MUTED, NEUTRAL, PAPER, colour
from gorilla_sim.present.plots import style
from gorilla_sim.present.plots.lettering import find_fonts, label
from gorilla_sim.present.plots.panels import finished_table
from gorilla_sim.store.results import Results

SIZE = 4.1, 5.8  # inches: A6. All other lengths are in points.
WIDTH, HEIGHT, TOP, ROW, HEADING = 282, 407, 84, 13.4, 14.6
# For each stage of the game: its heading, where its columns start, and how wide they are.
_STAGES = {True: ("Your call ends the game", 55, 18.6), False: ("It may go on", 208, 24.6)}
# For each mark: the cell's colour, and its text's colour and weight.
_LOOKS = {
    "H": (colour(0), PAPER, "bold"),
    "h?": ("#c3dcec", INK, "normal"),
    "C": (PAPER, INK, "normal"),
    "c?": (GRID, INK, "normal"),
    "\u00b7": (PAPER, MUTED, "normal"),
}
_KEY = (("H", "hold", 0), ("C", "call", 48), ("h?", "", 92), ("c?", "not sure", 111), ("\u00b7", "never came up", 180))
_FOOT = (
    "Hold: lay a card, or else draw, then look again.\n"
    "Columns: how you would stand if you called now.\n"
    "Stack: cards left to draw for each hidden gorilla."
)


def card(results: Results, ax: Axes | None = None) -> Axes:
    """When to hold and when to call, from the results of `solve`."""
    cases = finished_table(results, "solve", "card").to_dict("records")
    ax = style.axes(ax, SIZE[1], SIZE[0], grid="")
    ax.set_axis_off()
    ax.set(xlim=(0, WIDTH), ylim=(HEIGHT, 0))

    moments, standings = cases[:MOMENTS], cases[::MOMENTS]
    headings = list(dict.fromkeys(map(_heading, moments)))
    ys = [TOP + row * ROW + (headings.index(_heading(case)) + 1) * HEADING for row, case in enumerate(moments)]
    xs = [
        _STAGES[last][1] + column * _STAGES[last][2]
        for last, stage in groupby(standings, key=lambda case: case["ends_game"])
        for column, _ in enumerate(stage)
    ]
    for number, case in enumerate(cases):
        _cell(ax, xs[number // MOMENTS], ys[number % MOMENTS], _STAGES[case["ends_game"]][2], _mark(case))
    _name_rows(ax, moments, ys)
    _name_columns(ax, standings, xs)

    _text(ax, 0, 7, "Hold the gorilla, or call?", ha="left", size=13, weight="bold")
    _text(ax, 0, 29, label(f"For {_setting(results)}.", 49, 2), ha="left", size=9.5, color=MUTED)
    for sign, meaning, x in _KEY:
        _cell(ax, x, ys[-1] + ROW + 7, 19, sign)
        _text(ax, x + 22, ys[-1] + 1.5 * ROW + 7.5, meaning, ha="left")
    _text(ax, 0, HEIGHT, _FOOT, ha="left", va="bottom", color=MUTED)
    find_fonts(ax)
    return ax


def _mark(case: Case) -> str:
    letter: str = case["choice"][0]
    return "\u00b7" if not case["decisions"] else f"{letter}?" if case["too_close"] else letter.upper()


def _heading(case: Case) -> str:
    return "A rival is calling" if case["rival_calling"] else moment_words(case)


def _name_rows(ax: Axes, moments: Sequence[Case], ys: list[float]) -> None:
    for heading, rows in groupby(zip(moments, ys, strict=True), key=lambda row: _heading(row[0])):
        _text(ax, 0, next(rows)[1] - 0.42 * HEADING, heading, ha="left", weight="bold")
    for case, y in zip(moments, ys, strict=True):
        calling = "can lay" if case["can_lay"] else "cannot"
        words = calling if case["rival_calling"] else f"stack {span(band_of(case, STACK))}"
        _text(ax, 0, y + 0.55 * ROW, words, ha="left", size=9.5)


def _name_columns(ax: Axes, standings: Sequence[Case], xs: list[float]) -> None:
    sides: dict[tuple[bool, str], list[float]] = {}
    for case, x in zip(standings, xs, strict=True):
        side, points = _side(band_of(case, "lead_if_called"))
        middle = x + _STAGES[case["ends_game"]][2] / 2
        sides.setdefault((case["ends_game"], side), []).append(middle)
        _text(ax, middle, TOP - 5, span(points), size=9.5)
    for (_, side), middles in sides.items():
        if side:
            _text(ax, (middles[0] + middles[-1]) / 2, TOP - 19, side, size=9.5)
            ax.plot([middles[0] - 8, middles[-1] + 8], [TOP - 13] * 2, color=MUTED, linewidth=0.6)
    for last, (heading, start, width) in _STAGES.items():
        columns = sum(case["ends_game"] == last for case in standings)
        _text(ax, start + columns * width / 2, TOP - 32, heading, weight="bold")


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


def _cell(ax: Axes, x: float, y: float, width: float, sign: str) -> None:
    fill, ink, weight = _LOOKS[sign]
    ax.add_patch(Rectangle((x, y), width, ROW, facecolor=fill, edgecolor=NEUTRAL, linewidth=0.4))
    _text(ax, x + width / 2, y + 0.57 * ROW, sign, color=ink, weight=weight)


def _text(ax: Axes, x: float, y: float, text: str, **look: Any) -> None:
    ax.text(x, y, text, ha="center", va="center", size=10, color=INK, in_layout=False).set(**look)
