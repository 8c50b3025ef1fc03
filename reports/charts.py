"""The pictures that set several runs side by side. No line joins figures between which nothing was measured."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reports.estimates import Estimate

# Blue, vermilion, green and purple stay apart for colour-blind readers, and the markers do in print.
LOOKS = (("#0072b2", "o"), ("#d55e00", "s"), ("#009e73", "^"), ("#cc79a7", "D"))
GREY = "#5b6372"
GAIN = "percentage points of win rate"


def panels(down: int, across: int, height: float, width: float = 8, shared: bool = True) -> tuple[Figure, list[Axes]]:
    """If `shared`, the panels of a row have one y axis."""
    figure = Figure((width, height), layout="constrained")
    axes = list(figure.subplots(down, across, sharey="row" if shared else "none", squeeze=False).flat)
    for ax in axes:
        ax.spines[["top", "right", "left"]].set_visible(False)
        ax.tick_params(length=0)
        ax.grid(color="#e3e6eb")
        ax.set_axisbelow(True)
    return figure, axes


def label(ax: Axes, title: str, x: str = "", y: str = "") -> None:
    ax.set_title(title, loc="left", fontsize=11, fontweight="bold")
    ax.set_xlabel(x, color=GREY)
    ax.set_ylabel(y, color=GREY)


def key_below(ax: Axes, title: str) -> None:
    ax.figure.legend(*ax.get_legend_handles_labels(), title=title, loc="outside lower center", ncols=4, frameon=False)


def points(ax: Axes, x: Sequence[float], series: Mapping[str, Sequence[Estimate]]) -> None:
    """Rates times 100, with their intervals as bars."""
    for (name, figures), (colour, marker) in zip(series.items(), LOOKS, strict=False):
        values, lows, highs = _hundredfold(figures)
        ax.vlines(x, lows, highs, color=colour)
        ax.plot(x, values, marker, color=colour, markersize=5, label=name)
    ax.set_xticks(x, [f"{place:g}" for place in x])
    ax.axhline(0, color=GREY, linewidth=0.8)


def whole_curves(ax: Axes, seconds: Sequence[float], lines: Mapping[str, Sequence[Estimate]]) -> None:
    """Rates times 100, as steps in bands. Calling at once stands apart, since a jump follows it."""
    for (name, line), (colour, marker) in zip(lines.items(), LOOKS, strict=False):
        values, lows, highs = _hundredfold(line)
        ax.plot(seconds[0], values[0], marker, color=colour, markersize=5)
        ax.fill_between(seconds[1:], lows[1:], highs[1:], step="mid", color=colour, alpha=0.2, linewidth=0)
        ax.step(seconds[1:], values[1:], where="mid", color=colour, marker=marker, markevery=(40, 40), ms=4, label=name)
    ax.axhline(0, color=GREY, linewidth=0.8)


def forest(ax: Axes, found: Mapping[str, Estimate], marked: Sequence[str] = (), mark: float = 0) -> None:
    """A row for each rate, times 100, from the top down. The marked ones get the second look, and `mark` a line."""
    for row, (name, value, low, high) in enumerate(zip(found, *_hundredfold(list(found.values())), strict=True)):
        colour, marker = LOOKS[name in marked]
        ax.plot([low, high], [row, row], color=colour, linewidth=2)
        ax.plot(value, row, color=colour, marker=marker, markersize=5)
    ax.set_yticks(range(len(found)), list(found))
    ax.set_ylim(len(found) - 0.4, -0.6)
    ax.axvline(100 * mark, color=GREY, linewidth=0.8)


def _hundredfold(line: Sequence[Estimate]) -> tuple[list[float], list[float], list[float]]:
    return [100 * e.value for e in line], [100 * e.low for e in line], [100 * e.high for e in line]
