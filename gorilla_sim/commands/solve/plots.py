"""The hold-or-play card, the size of a postcard. It still reads when printed in black and white."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from gorilla_sim.commands.solve.card_text import mark, place, setting_words
from gorilla_sim.model.rules import Rules
from gorilla_sim.present.palette import GRID, INK, MUTED, NEUTRAL, PAPER, colour
from gorilla_sim.present.plots import style
from gorilla_sim.present.plots.lettering import find_fonts, label
from gorilla_sim.present.plots.panels import finished_table
from gorilla_sim.store.results import Results

WIDTH, HEIGHT = 5.8, 4.1  # inches: A6
GAP = 0.25  # of a cell, between groups of rows or columns
LEFT, TOP, BOTTOM = 3.5, 5.6, 3.2  # the margins, in cells
# For each mark: the cell's colour, and its text with that text's colour and weight.
_LOOKS = {
    "H": (colour(0), "H", PAPER, "bold"),
    "h?": ("#c3dcec", "h?", INK, "normal"),
    "C": (PAPER, "C", INK, "normal"),
    "c?": (GRID, "c?", INK, "normal"),
    ".": (PAPER, "\u00b7", MUTED, "normal"),
}
_KEY = (
    ("H", "hold", 0.0),
    ("C", "call", 2.2),
    ("h?", "", 4.3),
    ("c?", "too close to tell", 5.3),
    (".", "never came up", 10.0),
)
_FOOT = (
    "Hold: lay a card, or else draw one, then look again. On your right: the cards in that neighbour's hand.\n"
    "Count the score as if you called now, with each card in a rival's hand as 1 point."
)


def card(results: Results, ax: Axes | None = None) -> Axes:
    """When to hold and when to call, from the results of `solve`."""
    cases = finished_table(results, "solve", "card").to_dict("records")
    places = list(map(place, cases))
    ys = _spread([(each.stage, each.lead) for each in places])
    xs = _spread([(each.moment, each.detail) for each in places])
    width, height = max(xs.values()) + 1, max(ys.values()) + 1

    ax = style.axes(ax, HEIGHT, WIDTH, grid="")
    ax.set_axis_off()
    ax.set(xlim=(-LEFT, width + 0.1), ylim=(height + BOTTOM, -TOP))
    for case, at in zip(cases, places, strict=True):
        _cell(ax, xs[at.moment, at.detail], ys[at.stage, at.lead], mark(case))
    for (_, lead), y in ys.items():
        _text(ax, -0.15, y + 0.5, lead, ha="right")
    for stage, start, end in _groups(ys):
        _text(
            ax, 0.5 - LEFT, (start + end) / 2, label(stage, 22 if end - start > 4 else 10), rotation=90, weight="bold"
        )
        ax.plot([1.05 - LEFT] * 2, [start + 0.1, end - 0.1], color=MUTED, linewidth=0.6)
    for (_, detail), x in xs.items():
        _text(ax, x + 0.5, -0.5, detail.replace("can lay", "can\nlay").replace("cannot", "can\nnot"), size=6)
    for moment, start, end in _groups(xs):
        heading = moment.replace(", ", ",\n") if "," in moment else label(moment, round(5 * (end - start)))
        _text(
            ax,
            (start + end) / 2,
            -1.3,
            heading,
            va="bottom",
            weight="bold",
            size=6.5,
        )
        ax.plot([start + 0.1, end - 0.1], [-1.15] * 2, color=MUTED, linewidth=0.6)
    _text(ax, -0.15, -0.6, "Stack cards per\nunseen gorilla", ha="right", size=6, color=MUTED)

    _text(ax, -LEFT, 0.6 - TOP, "Hold the gorilla, or call?", ha="left", size=11, weight="bold")
    _text(ax, -LEFT, 1.8 - TOP, label(f"For {_setting(results)}.", 105, 2), ha="left", size=6.5, color=MUTED)
    for sign, meaning, x in _KEY:
        _cell(ax, x, height + 0.4, sign)
        _text(ax, x + 1.15, height + 0.9, meaning, ha="left", size=6.5)
    _text(ax, -LEFT, height + 2.4, _FOOT, ha="left", size=6.5, color=MUTED)
    find_fonts(ax)
    return ax


def _setting(results: Results) -> str:
    printed = results.info["experiment"]["rules"] == Rules().model_dump(mode="json")
    return f"{setting_words(results.info)}, under {'the printed rules' if printed else 'house rules'}"


def _spread(headings: Sequence[tuple[str, str]]) -> dict[tuple[str, str], float]:
    """Where each row or column starts, with a gap wherever the first of its two headings changes."""
    unique = list(dict.fromkeys(headings))
    groups = list(dict.fromkeys(group for group, _ in unique))
    return {heading: at + GAP * groups.index(heading[0]) for at, heading in enumerate(unique)}


def _groups(starts: dict[tuple[str, str], float]) -> Iterator[tuple[str, float, float]]:
    for group, headings in groupby(starts, key=lambda heading: heading[0]):
        members = [starts[heading] for heading in headings]
        yield group, members[0], members[-1] + 1


def _cell(ax: Axes, x: float, y: float, sign: str) -> None:
    fill, text, ink, weight = _LOOKS[sign]
    ax.add_patch(Rectangle((x, y), 1, 1, facecolor=fill, edgecolor=NEUTRAL, linewidth=0.4))
    _text(ax, x + 0.5, y + 0.55, text, color=ink, weight=weight)


def _text(ax: Axes, x: float, y: float, text: str, **look: Any) -> None:
    ax.text(x, y, text, ha="center", va="center", size=7, color=INK, in_layout=False).set(**look)
