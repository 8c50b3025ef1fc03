"""What the pictures of a run share: its tables, and a key to its players."""

from collections.abc import Iterable

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from gorilla_sim.present.palette import colour, marker
from gorilla_sim.present.plots import style
from gorilla_sim.present.plots.panels import finished_table
from gorilla_sim.store.results import Results


def table(results: Results, name: str) -> pd.DataFrame:
    return finished_table(results, "run", name)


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
