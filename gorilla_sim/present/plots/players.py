"""What the pictures of a run share: its tables, and a key to its players."""

from collections.abc import Iterable

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from gorilla_sim.errors import InputError
from gorilla_sim.present.palette import colour, marker
from gorilla_sim.present.plots import style
from gorilla_sim.store.results import Results


def table(results: Results, name: str) -> pd.DataFrame:
    if not isinstance(results, Results):
        raise InputError(f"This picture takes what gs.run or gs.load returned, not a {type(results).__name__}.")
    if results.kind != "run":
        raise InputError(f"This picture shows the results of one run, and these are of the kind {results.kind!r}.")
    if not results.tables:
        raise InputError("This run has played no games yet, so there is nothing to draw. Finish it with --resume.")
    return results.tables[name]


def places(results: Results) -> dict[str, int]:
    """Each player's place in the line-up, which gives their colour."""
    return {name: place for place, name in enumerate(table(results, "summary")["player"])}


def key(
    ax: Axes, results: Results, shown: Iterable[str], below: bool, bars: bool = False, title: str | None = None
) -> None:
    """Names the players `shown`: `below` a figure of our own, or else beside the user's axes."""
    wanted = set(shown)
    players = {name: place for name, place in places(results).items() if name in wanted}
    handles = [
        Line2D([], [], color=colour(place), marker="s" if bars else marker(place), markersize=9 if bars else 7, ls="")
        for place in players.values()
    ]
    if below:
        style.legend_below(style.figure_of(ax), handles, players, title)
    else:
        style.legend(ax, handles, players, title=title)
