"""What each change is worth to each player."""

import pandas as pd
from matplotlib.axes import Axes

from gorilla_sim.commands.advise.report import Worth, to_do, worths
from gorilla_sim.present import drawing
from gorilla_sim.present.document import colour, unmarked
from gorilla_sim.present.drawing import finished_table
from gorilla_sim.store.results import Results

ROW = 0.23  # inches
NAME = 30  # letters to a line


def advice(results: Results, ax: Axes | None = None, *, most: int | None = None) -> Axes:
    """Each player's changes, the best first, from the results of `advise`: all, or the `most` best."""
    table = finished_table(results, "advise", "advice")
    table = table.groupby("player").head(most or len(table))
    table = table.assign(
        words=table["change"].map(to_do).map(unmarked),
        sure=[worth not in (Worth.NOTHING, Worth.UNSURE) for worth in worths(table)],
    )
    # Each player's rows follow an empty one that bears their name.
    frame = pd.concat(
        pd.concat([pd.DataFrame({"words": [name], "sure": False}), rows]).assign(colour=colour(number))
        for number, (name, rows) in enumerate(table.groupby("player", sort=False))
    )
    words = list(frame["words"])
    lines = drawing.rows_height(words, NAME) / drawing.rows_height(["one line"])
    ax = drawing.axes(ax, height=1.2 + ROW * lines, grid="x")
    drawing.forest(ax, frame, "gain", words, colours=list(frame["colour"]), filled=frame["sure"], width=NAME)
    for text, is_name, own in zip(ax.get_yticklabels(), frame["gain"].isna(), frame["colour"], strict=True):
        if is_name:
            text.set(fontweight="bold", color=own)
    drawing.percent_points(ax.xaxis)
    drawing.title(ax, "What each change is worth", x="More wins in 100 games")
    return ax
