"""What all pictures share: their colours, lettering, look, marks and panels, and their PNG files.

Matplotlib is slow to import, so that waits until something is drawn. A report may then share a file with its pictures.
"""

from __future__ import annotations

import math
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from io import BytesIO
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import option
from gorilla_sim.present.document import Picture
from gorilla_sim.present.words import unmarked
from gorilla_sim.stats import Estimate, Floats
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

# The colours of every picture and page. A player's colour and marker follow from their place in the line-up.

INK, MUTED, GRID, PAPER = "#1f2430", "#5b6372", "#e3e6eb", "#ffffff"
NEUTRAL = "#8a94a6"  # for what belongs to no player

# Okabe and Ito's colours for colour-blind readers. Their yellow is lost on white, so Tol's wine stands in for it.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#882255", "#1a1a1a")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<")  # one more than the colours, so that 72 pairs differ


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


# Users' text in a picture: shown as typed, short enough to fit, in a font that has its letters.

_USUAL_FONT = "DejaVu Sans"  # comes with matplotlib


def label(text: object, width: int = 24, lines: int = 3) -> str:
    """`text` with no dollar sign read as mathematics, in at most `lines` lines of `width` columns.

    What does not fit is cut from the middle, since names that start alike differ at the end.
    """
    rest, kept = unmarked(str(text)), list[str]()
    while _columns(rest) > width and len(kept) < lines - 1:
        head = _head(rest, width)
        cut = max(head.rfind(mark) for mark in " ,:;/-") + 1
        cut = cut if cut > len(head) // 3 else len(head)
        kept.append(rest[:cut].rstrip())
        rest = rest[cut:].lstrip()
    if _columns(rest) > width:
        start = _head(rest, (width - 1) // 2)
        rest = f"{start}…{_head(rest[::-1], width // 2)[::-1]}"
    return "\n".join([*kept, rest]).replace("$", r"\$")


def labels(texts: Iterable[object], width: int = 24, lines: int = 3) -> list[str]:
    """A `label` for each. Different texts that were cut to the same label are told apart by their place."""
    names = [str(text) for text in texts]
    short = {name: label(name, width, lines) for name in names}
    cuts = list(short.values())
    return [short[name] + (f" ({n})" if cuts.count(short[name]) > 1 else "") for n, name in enumerate(names, 1)]


def find_fonts(artist: Artist) -> set[str]:
    """Gives every text under `artist` fonts for the letters that the usual one lacks. Returns those that none has."""
    from matplotlib.text import Text

    undrawn = set()
    for text in artist.findobj(Text):
        found = {letter: _family_with(letter) for letter in text.get_text() if not letter.isascii()}
        undrawn |= {letter for letter, family in found.items() if not family and letter.isprintable()}
        if families := set(filter(None, found.values())) - {_USUAL_FONT}:
            text.set_fontfamily([_USUAL_FONT, *sorted(families)])
    return undrawn


def _columns(text: str) -> float:
    """Roughly how many average letters wide the text is."""
    return sum(map(_width, text))


def _width(letter: str) -> float:
    if unicodedata.combining(letter):
        return 0
    if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF":
        return 1.7
    return 0.6 if letter in " fijlrt.,:;-/" else 1.2 if letter.isupper() else 1


def _head(text: str, width: int) -> str:
    size = min(len(text), 2 * width)
    while size > 1 and _columns(text[:size]) > width:
        size -= 1
    return text[:size]


@cache
def _family_with(letter: str) -> str | None:
    from matplotlib.ft2font import FT2Font

    for family, path in (font for rescan in (False, True) for font in _fonts(rescan).items()):
        with suppress(OSError, RuntimeError):  # removed since matplotlib listed it, or a bitmap font
            if (font := FT2Font(path)).scalable and font.get_char_index(ord(letter)):
                return family
    return None


@cache
def _fonts(rescan: bool) -> dict[str, str]:
    """The file of each upright, regular font: the usual one first, then the others without serifs."""
    from matplotlib.font_manager import findSystemFonts, fontManager

    if rescan:  # matplotlib keeps its list on disk, and never notices a font that was installed since
        for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
            with suppress(OSError, RuntimeError):
                fontManager.addfont(path)
    plain = [font for font in fontManager.ttflist if font.style == "normal" and font.weight in (400, "normal")]
    plain.sort(key=lambda font: (font.name != _USUAL_FONT, "Sans" not in font.name, font.name, font.fname))
    return {font.name: font.fname for font in plain if "Last Resort" not in font.name}


# One look for every picture. Nothing here changes matplotlib's global settings.

WIDTH = 6.0  # inches; any wider and the text is too small on a phone
DPI = 200
TEXT = 11  # points
_OURS = "gorilla-sim"  # marks a figure that is not the user's

_is_for_file = ContextVar("is_for_file", default=False)


def figure(height: float = 4.0, width: float = WIDTH) -> Figure:
    """A new figure: pyplot's, so that a notebook or `plt.show()` shows it, unless it is `for_files`."""
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    layout = ConstrainedLayoutEngine(w_pad=0.09, h_pad=0.07)
    if _is_for_file.get():
        return Figure((width, height), dpi=DPI, facecolor=PAPER, layout=layout, gid=_OURS)
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), facecolor=PAPER, layout=layout, gid=_OURS)


def axes(ax: Axes | None = None, height: float = 4.0, width: float = WIDTH, grid: str = "y") -> Axes:
    """`ax`, or the axes of a new figure, in the house style. `grid` says where grid lines go: x, y, xy or nowhere."""
    from matplotlib.axes import Axes

    ax = figure(height, width).add_subplot() if ax is None else ax
    if not isinstance(ax, Axes):
        raise InputError(f"ax: expected one matplotlib Axes, such as axes[0], and not this {type(ax).__name__}.")
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set_color(MUTED)
    ax.spines[:].set_in_layout(False)  # they take no room, and are slow to measure
    ax.set_axisbelow(True)
    ax.tick_params(left=False, bottom=False, length=0, pad=5, labelsize=TEXT, labelcolor=INK)
    for name, axis in (("x", ax.xaxis), ("y", ax.yaxis)):
        axis.label.set(color=MUTED, fontsize=TEXT)
        if name in grid:
            axis.grid(True, color=GRID, linewidth=0.8)
    return ax


def figure_of(ax: Axes) -> Figure:
    return ax.figure.figure  # a subfigure's figure is the whole one, and so is a figure's


def title(ax: Axes, text: str, x: str = "", y: str = "") -> None:
    """The title, and the axes' labels."""
    # A fixed height spares matplotlib from measuring everything above the axes, each time that it looks at them.
    find_fonts(ax.set_title(text, loc="left", y=1.0, pad=10, fontsize=TEXT + 2, fontweight="bold", color=INK))
    ax.set(xlabel=x, ylabel=y)


def percent(axis: Axis) -> None:
    """Show fractions as percentages."""
    axis.set_major_formatter(lambda value, _: f"{round(100 * value, 8) + 0:g}%".replace("-", "\u2212"))


def percent_points(axis: Axis) -> None:
    """Show differences of rates as signed percentage points."""
    axis.set_major_formatter(lambda value, _: f"{100 * value:+g}".replace("-", "\u2212") if round(value, 10) else "0")


def name_rows(ax: Axes, names: Iterable[object], width: int = 20) -> None:
    """Name rows 0, 1, 2... from the top down."""
    texts = labels(names, width)
    ax.set_yticks(range(len(texts)), texts)
    ax.set_ylim(len(texts) - 0.4, -0.6)
    find_fonts(ax.yaxis)


def rows_height(names: Iterable[object], width: int = 20) -> float:
    """The inches that `name_rows` needs."""
    texts = labels(names, width)
    return len(texts) * (0.26 + 0.16 * _most_lines(texts))


def legend(ax: Axes, marks: Mapping[str, Artist], title: str | None = None) -> None:
    """Names the marks: under a figure of our own, which grows to make room, or else beside the user's axes."""
    whole = figure_of(ax)
    place: dict[str, Any]
    if whole.get_gid() == _OURS and not whole.legends:
        texts = labels(marks, width=34, lines=2)
        longest = max(_columns(line) for text in texts for line in text.split("\n"))
        rows = math.ceil(len(texts) / max(1, int(whole.get_figwidth() / (0.55 + 0.088 * longest))))
        height = rows * (0.07 + 0.17 * _most_lines(texts)) + (0.4 if title else 0.15)
        whole.set_figheight(whole.get_figheight() + height)
        add, place = whole.legend, {"loc": "outside lower center", "ncols": math.ceil(len(texts) / rows)}
    else:
        texts = labels(marks, width=18)
        add, place = ax.legend, {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
    look: dict[str, Any] = {"frameon": False, "fontsize": TEXT - 0.5, "handlelength": 1.4, "columnspacing": 1.3}
    # The names go in afterwards, since matplotlib leaves out one that starts with an underscore.
    box = add(list(marks.values()), ["name"] * len(texts), title=title, **look, **place)
    box.get_title().set(color=MUTED, fontsize=TEXT - 0.5)
    for entry, text in zip(box.get_texts(), texts, strict=True):
        entry.set(text=text, color=INK)
    find_fonts(box)


def swatches(names: Iterable[str], bars: bool = False) -> dict[str, Artist]:
    """For `legend`: the colour and marker that go with each name's place."""
    return {name: swatch(colour(at), "s" if bars else marker(at)) for at, name in enumerate(names)}


def swatch(ink: str, shape: str, alpha: float = 1) -> Artist:
    from matplotlib.lines import Line2D

    return Line2D([], [], color=ink, marker=shape, markersize=8, linestyle="", alpha=alpha)


def _most_lines(texts: Iterable[str]) -> int:
    return max(text.count("\n") + 1 for text in texts)


# How estimates are drawn. Each is a column `name` of a frame that has `NAME_low` and `NAME_high` too.
#
# No mark joins one estimate to the next with a slope, since nothing is known between them.

Columns = pd.DataFrame | Mapping[str, Floats]
DASHED: dict[str, Any] = {"color": INK, "linewidth": 0.9, "linestyle": (0, (4, 3)), "zorder": 1.5}  # a reference line


def points(
    ax: Axes, at: ArrayLike, frame: Columns, name: str, index: int = 0, *, across: bool = False, **look: Any
) -> Line2D:
    """A point with a whisker `at` each x, or `across` at each y. It looks like player `index`'s unless `look` says."""
    look = dict[str, Any](color=colour(index), marker=marker(index), markersize=5) | look
    value, low, high = Estimate.of(frame, name)
    (ax.hlines if across else ax.vlines)(at, low, high, color=look["color"], linewidth=1.3)
    return ax.plot(*((value, at) if across else (at, value)), linestyle="", **look)[0]


def steps(ax: Axes, x: ArrayLike, frame: Columns, name: str, index: int = 0, **look: Any) -> Line2D:
    """For a close grid of `x`: a level step for each estimate, with its interval as a band."""
    look = dict[str, Any](color=colour(index), linewidth=1.6) | look
    value, low, high = Estimate.of(frame, name)
    ax.fill_between(x, low, high, step="mid", color=look["color"], alpha=0.18, linewidth=0)
    return ax.plot(x, value, drawstyle="steps-mid", **look)[0]


def dots(
    ax: Axes, y: ArrayLike, frame: pd.DataFrame, name: str, colours: Sequence[str] | str, filled: ArrayLike, **look: Any
) -> None:
    """As `points` across, where each may have its own colour, and is solid only if `filled`."""
    (value, low, high), edges = Estimate.of(frame, name), np.broadcast_to(colours, len(frame)).tolist()
    ax.hlines(y, low, high, colors=edges, linewidth=1.5)
    faces = np.where(filled, edges, PAPER).tolist()
    ax.scatter(value, y, s=32, facecolors=faces, edgecolors=edges, linewidths=1.3, zorder=3, **look)


def forest(
    ax: Axes | None,
    frame: pd.DataFrame,
    name: str,
    rows: Sequence[object],
    *,
    reference: float = 0,
    colours: Sequence[str] | str = MUTED,
    filled: ArrayLike = True,
    width: int = 24,
) -> Axes:
    """A named row for each estimate, from the top down, with a dashed line at `reference`.

    `filled` says which points are solid, such as those surely off the line. `width` is that of the names, in letters.
    """
    ax = axes(ax, height=1.3 + 0.72 * rows_height(rows, width), grid="x")
    ax.axvline(reference, **DASHED)
    dots(ax, np.arange(len(frame)), frame, name, colours, filled)
    name_rows(ax, rows, width)
    return ax


def beside(ax: Axes, row: float, text: str) -> None:
    """A note to the right of a row of `forest`. Users' text in it must have been through `label`."""
    find_fonts(ax.text(1.015, row, text, transform=ax.get_yaxis_transform(), va="center", color=MUTED, size=9.5))


def reach(frame: pd.DataFrame, name: str) -> NDArray[np.float64]:
    """How far a column's intervals reach below and above it."""
    return np.array([frame[name] - frame[f"{name}_low"], frame[f"{name}_high"] - frame[name]]).clip(0)


# Small multiples: several panels under one title, or else the one `ax` that the user gave.

Drawn: TypeAlias = "Axes | NDArray[Any]"  # one panel, or an array of them


def finished_table(results: Results, kind: str, name: str) -> pd.DataFrame:
    wanted = f"This picture takes what gs.{kind} returned, or gs.load of its folder"
    if not isinstance(results, Results):
        raise InputError(f"{wanted}, not a {type(results).__name__}.")
    if results.runs and kind == "run":
        raise InputError(f"This picture shows one run of a batch: try results.runs[{next(iter(results.runs))!r}].")
    if results.kind != kind:
        raise InputError(f"{wanted}, not the results of `{results.kind}`.")
    if not results.tables:
        finish = f"Finish it with {option('resume', True)}."
        raise InputError(f"This `{kind}` is not finished, so there is nothing to draw. {finish}")
    return results.tables[name]


def panels(
    ax: Axes | None,
    titles: Sequence[str],
    heading: str,
    x: str = "",
    *,
    shared: bool = False,
    most_columns: int = 3,
    margin: int = 0,
) -> list[Axes]:
    """A panel under each of the `titles`, or one under the heading alone.

    `shared` gives them one scale of y. `margin` is the letters that the names of their rows will take on the left.
    """
    if ax is not None or len(titles) == 1:
        ax = axes(ax, height=3.8)
        title(ax, heading, x=x)
        return [ax]
    columns = min(2 if len(titles) in (2, 4) else 3, most_columns)
    rows = math.ceil(len(titles) / columns)
    whole = figure(0.8 + rows * (2.4 if columns == 2 else 2.0))
    main_title(whole, heading)
    made: list[Axes] = []
    for number, text in enumerate(titles):
        panel = axes(whole.add_subplot(rows, columns, number + 1, sharey=made[0] if shared and made else None))
        panel.tick_params(labelsize=TEXT - 1, labelleft=not shared or number % columns == 0)
        text = label(text, (30 if columns == 2 else 19) - margin // columns, lines=6)
        find_fonts(panel.set_title(text, loc="left", y=1.0, fontsize=TEXT - 1, color=INK))
        if number >= len(titles) - columns:
            panel.set_xlabel(x, color=MUTED, fontsize=TEXT - 1)
        made.append(panel)
    return made


def main_title(whole: Figure, text: str) -> None:
    """Over all the panels."""
    find_fonts(whole.suptitle(text, x=0.01, ha="left", fontsize=TEXT + 2, fontweight="bold", color=INK))


def drawn_on(axes: list[Axes]) -> Drawn:
    return axes[0] if len(axes) == 1 else np.array(axes, object)


# Pictures as PNG files. They are drawn without pyplot, and whatever the user's matplotlib settings.


@contextmanager
def for_files() -> Iterator[None]:
    """The block in which to call `png`."""
    from matplotlib import style

    token = _is_for_file.set(True)
    try:
        # At this resolution, hinting only takes time.
        with style.context(["default", {"text.hinting": "no_hinting"}]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            yield
    finally:
        _is_for_file.reset(token)


def png(picture: Picture) -> tuple[bytes, set[str]]:
    """The picture's file, and the letters in it that no font has."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    whole = figure_of(np.ravel(np.array(picture.draw()))[0])
    undrawn, canvas, file = find_fonts(whole), FigureCanvasAgg(whole), BytesIO()
    for axis in (axis for ax in whole.axes for axis in (ax.xaxis, ax.yaxis) if not axis.get_label_text()):
        axis.set_label_coords(0, 0)  # or matplotlib measures every tick, three times over, to place no words
    canvas.draw()  # type: ignore[no-untyped-call]
    pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
    image = Image.frombytes("RGB", (pixels.shape[1], pixels.shape[0]), pixels, "raw", "RGBX")
    image.save(file, "png", dpi=(DPI, DPI), compress_level=2)
    return file.getvalue(), undrawn
