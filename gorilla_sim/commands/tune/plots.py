"""Win rate against each tuned parameter."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gorilla_sim.commands.tune.report import as_typed
from gorilla_sim.errors import InputError, suggest
from gorilla_sim.present import drawing
from gorilla_sim.present.document import INK, PAPER, colour
from gorilla_sim.present.drawing import Drawn, drawn_on, finished_table, label, panels
from gorilla_sim.store.results import Results


def tune(results: Results, ax: Axes | None = None, *, parameter: str | None = None) -> Drawn:
    """A panel for each parameter, with the best value starred and the range that is as good shaded.

    `parameter` picks one. On your own `ax` it is the first unless you say.
    """
    ranges = {row["parameter"]: row for row in finished_table(results, "tune", "ranges").to_dict("records")}
    if parameter is not None and parameter not in ranges:
        raise InputError(f"No parameter {parameter!r} was tuned. {suggest(str(parameter), ranges)}")
    names = [parameter] if parameter else list(ranges)[: 1 if ax else None]
    bests, curves = [as_typed(results, name, ranges[name]["best"]) for name in names], results.curves
    axes = panels(ax, [f"Best: {best}" for best in bests], "Win rate on fresh games, with 95% interval", shared=True)
    for panel, name, best in zip(axes, names, bests, strict=True):
        curve, row = curves[curves["parameter"] == name], ranges[name]
        drawing.points(panel, curve["value"], curve, "win_rate")
        panel.axvspan(row["as_good_from"], row["as_good_to"], color=colour(2), alpha=0.15, linewidth=1.5)
        panel.plot(row["best"], curve["win_rate"][curve["best"]], "*", markersize=15, color=INK, markeredgecolor=PAPER)
        panel.set_xlabel(label(name if len(axes) > 1 else f"{name} (best: {best})", 60 if len(axes) == 1 else 24, 1))
        _mark_x(panel, type(results.info["parameters"][name]), len(axes))
        drawing.percent(panel.yaxis)
    even = 1 / len(results.info["experiment"]["players"])
    for panel in axes:
        if panel.get_ylim()[0] <= even <= panel.get_ylim()[1]:
            panel.axhline(even, **drawing.DASHED)
    return drawn_on(axes)


def _mark_x(ax: Axes, kind: type, count: int) -> None:
    if kind is bool:
        ax.set_xticks([0, 1], ["false", "true"])
    else:
        ax.xaxis.set_major_locator(MaxNLocator(9 if count == 1 else 5, integer=kind is int, steps=[1, 2, 5, 10]))
