"""Win rates with and without handicaps."""

from collections.abc import Collection

import pandas as pd
from matplotlib.axes import Axes

from gorilla_sim.commands.handicap.report import HEADINGS, Findings
from gorilla_sim.commands.handicap.search import NONE
from gorilla_sim.present import drawing
from gorilla_sim.present.document import INK, MUTED, PAPER, colour
from gorilla_sim.present.drawing import DASHED, finished_table, reach
from gorilla_sim.store.results import Results


def handicap(results: Results, ax: Axes | None = None, *, kinds: Collection[str] = tuple(HEADINGS)) -> Axes:
    """Each player's win rate with no handicap, head starts, whole counts and exact delays, with 95% intervals."""
    tolerances = finished_table(results, "handicap", "fairness").set_index("kind")["tolerance"]
    rows = {kind: frame for kind, frame in Findings(results).rows.items() if kind in kinds}
    names = list(dict.fromkeys(results.handicap["player"]))
    size = len(names)
    ax = drawing.axes(ax, height=1.2 + len(rows) * (0.25 + 0.24 * size), grid="x")
    for place, kind in enumerate(rows):
        frame, height = rows[kind], 0.82 / size
        y = [place + (seat + 0.5) * height - 0.41 for seat in range(size)]
        ax.barh(y, frame["win_rate"], 0.85 * height, color=[colour(seat) for seat in range(size)])
        ax.errorbar(frame["win_rate"], y, xerr=reach(frame, "win_rate"), fmt="none", ecolor=INK, elinewidth=1)
        edge = 1 / size + tolerances[kind]
        if kind != NONE:
            ax.fill_betweenx(
                [place - 0.46, place + 0.46], 2 / size - edge, edge, color=MUTED, alpha=0.2, lw=0, zorder=0.9
            )
        for at, text, high in zip(y, _notes(frame), frame["win_rate_high"], strict=True):
            anchor, backing = high if kind == NONE else max(high, edge), {"facecolor": PAPER, "lw": 0, "pad": 0.5}
            ax.annotate(text, (anchor, at), (6, 0), textcoords="offset points", va="center", color=INK, bbox=backing)
    ax.axvline(1 / size, **DASHED)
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
