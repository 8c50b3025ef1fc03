"""The list of strategies, and the outcome of a check, on standard output."""

import pandas as pd
from rich.padding import Padding

from gorilla_sim.present.numbers import counted, estimate, number
from gorilla_sim.present.terminal import plain, plain_console

HEADINGS = {"built-in": "Built in", "library": "From the library", "package": "From installed packages"}


def show_list(table: pd.DataFrame) -> None:
    """Each strategy as it would be typed with its defaults, and what it does."""
    console = plain_console()
    for origin, rows in table.groupby("origin", sort=False):
        console.print(plain(HEADINGS[str(origin)], "bold"))
        for row in rows.to_dict("records"):
            console.print(plain(f"  {row['strategy']}:{row['parameters']}".removesuffix(":"), "cyan"))
            console.print(Padding(plain(row["summary"]), (0, 0, 0, 6), expand=False))
        console.print()
    console.print('Your own: -p "when:path >= 3 or held_for > 2", or a Python file. `gorilla-sim init` writes one.')


def show_check(table: pd.DataFrame) -> None:
    row = table.iloc[0]

    def share(name: str) -> str:
        return estimate(row[name], row[f"{name}_low"], row[f"{name}_high"], "percent")

    verdict = "these games cannot tell it from instant"
    if not row.win_rate_low <= row.fair_rate <= row.win_rate_high:
        verdict = f"it does {'better' if row.win_rate > row.fair_rate else 'worse'} than instant"
    sentences = (
        f"{row.strategy} is valid: it compiles, and played {counted(row.reference_games, 'game')} "
        "the same in the kernel and the reference.",
        f"In {counted(row.games, 'game')} against three instant players:",
        f"  It made a faultless call in {share('called_share')} of its holds.",
        f"  It was scooped in {share('scooped_share')}.",
        f"  Its win rate is {share('win_rate')}, where instant's is {number(row.fair_rate, 'percent', 0)}: {verdict}.",
        "In brackets: 95% intervals.",
    )
    for sentence in sentences:
        plain_console().print(plain(sentence))
