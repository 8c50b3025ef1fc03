"""How near `fit` comes to speeds that are known, and how often its intervals hold them."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

import gorilla_sim as gs
from reports import charts
from reports.estimates import Estimate, listed, rows
from reports.families import NAMES, UNEVEN, Row, growing, in_processes, mean, noted
from reports.lab import TABLE_SIZES, Lab
from reports.page import Page

PROMISED = 0.95
ADULTS, HEAD_STARTS = (1, 1, 1), {"head_start": (0, 2, 6, 11)}


class Case(NamedTuple):
    name: str
    families: int
    speeds: Sequence[Sequence[float]]  # in each game
    spread: float = 0  # of a factor on each player's speeds, drawn for each family
    sizes: Sequence[int] = (4,)  # the families take turns to keep so many of the players
    handicaps: Mapping[str, Sequence[float]] = {}  # from the sixth game on


TYPICAL = Case("10 games, speeds differ by 30%", 80, [[1] * 4] * 10, 0.3)
CHILD = Case("0.5 to 1 in 40 games", 30, growing(ADULTS, 0.5, 1, 40))
NOTED = Case("20 games, 15 with head starts", 30, [UNEVEN] * 20, handicaps=HEAD_STARTS)
STEADY = [Case(f"{n} game{'s' if n > 1 else ''}", 24, [[1] * 5] * n, 0.4, TABLE_SIZES) for n in (1, 3, 30, 100)]
CASES = [
    TYPICAL,
    *STEADY,
    NOTED,
    Case("20 games, 15 with delays", 30, [UNEVEN] * 20, handicaps={"start_delay": (5, 4, 3, 0)}),
    *(Case(f"one at {speed:.2g}, 10 games", 80, [[*ADULTS, speed]] * 10) for speed in (0.2, 1 / 3, 3)),
    CHILD,
    Case("0.2 to 0.3 in 20, head starts", 40, growing(ADULTS, 0.2, 0.3, 20), handicaps={"head_start": (0, 0, 0, 14)}),
    Case("2 to 3 in 20, head starts", 40, growing(ADULTS, 2, 3, 20), handicaps={"head_start": (15, 15, 15, 0)}),
]


def study(lab: Lab) -> Page:
    families = [case for case in CASES for _ in range(max(2, round(case.families * lab.scale)))]
    fits = in_processes(lab, "fits", _fitted, families)
    groups = {case.name: rows(fits, case=case.name) for case in CASES}
    held, error = coverage(fits["held"]), _error(groups[TYPICAL.name])
    short = [name for name, group in groups.items() if (coverage(group["held"], len(groups)) - PROMISED).sign < 0]
    page = Page(
        "Can a score sheet tell how quick each player is?",
        f"Ten games of four players give each speed to about {100 * error.value:.0f}%, and the intervals are "
        + (held - PROMISED).verdict("a little wider than they need be.", "too narrow.", "right as often as they say."),
        f"""That is a root mean square error of {error.plain} in ln(speed). Twenty games, fifteen of them with noted
        head starts, give {_error(groups[NOTED.name]).plain}. A child who goes from 0.5 to 1 in 40 games is behind by
        {(mean(groups[CHILD.name]["last_error"]) * -1).plain} at the end. Over all {len(fits)} simulated families, the
        95% intervals hold the true speed {held.percent} of the time.""",
    )
    page.picture("fit", _picture(groups), "How often the intervals hold the truth, and the error, by kind of family")
    page.table(
        ["sheets", "families", "intervals that hold", "the last player's", "error of ln(speed)"],
        (
            [name, len(each), coverage(each["held"]).percent, coverage(each["last_held"]).percent, _error(each).plain]
            for name, each in groups.items()
        ),
    )
    fall_short = f"these fall short of 95%: {listed(short)}" if short else "no kind of sheet falls short of 95%"
    page.say(f"""Allowing for how many are compared, {fall_short}. By luck alone, their totals would have stopped the
        answer for {fits["stopped"].sum()} of the {len(fits)} families.""")
    page.heading("How it was measured")
    page.say(f"""Each sheet was simulated at known speeds. [`fit`](../docs/fit.md) then saw only the scores and the
        handicaps, and ran {"at its defaults" if lab.scale >= 1 else "on the fewest games that it takes"} with other
        luck. In the rows that name only a number of games, two to five play, and their speeds differ by 40%. Where one
        speed is named it is the last player's, among three at 1. Handicaps begin with the sixth game. Errors are in
        the speeds at the latest game, scaled to a geometric mean of 1. The players of one family err together, so
        every interval here takes the family as its unit.""")
    page.say("""These families play as the model does, so this tests the method and not the model. At a real table,
        time spent thinking or holding is found as a lower speed. [Another study](book.md) follows families who act
        on the answer.""")
    return page


def _fitted(number: int, case: Case, is_tiny: bool) -> list[Row]:
    size = case.sizes[number % len(case.sizes)]
    speeds = np.array(case.speeds)[:, :size] * np.random.default_rng(number).lognormal(0, case.spread, size)
    tables = [(now, case.handicaps if game >= 5 else {}) for game, now in enumerate(speeds.tolist())]
    sheet: list[Row] = []
    for (now, handicaps), games in groupby(tables):
        sheet += noted(now, handicaps, 1000 * number + len(sheet), len(list(games)))
    fit = gs.fit(
        pd.DataFrame(sheet), games=1 if is_tiny else None, seed=1000 * number + 999, any_totals=True, threads=1
    )
    found = fit.speeds.set_index("player").loc[[*NAMES[:size]], ["speed", "speed_low", "speed_high"]]
    (value, low, high), logs = np.log(found.to_numpy()).T, np.log(speeds[-1]) - np.log(speeds[-1]).mean()
    held, errors = (low <= logs) & (logs <= high), value - logs
    of_all = {"held": held.mean(), "square": np.mean(errors**2), "stopped": bool(fit.info["odd_totals"])}
    return [{"case": case.name, **of_all, "last_held": float(held[-1]), "last_error": errors[-1]}]


def coverage(shares: pd.Series, comparisons: int = 1) -> Estimate:
    """Wilson's interval for the mean of the families' shares, at as many trials as would scatter as these do."""
    share, scatter = shares.mean(), shares.var()
    trials = len(shares) * (share * (1 - share) / scatter if scatter else 1)
    z = stats.t.isf(0.025 / comparisons, len(shares) - 1)
    middle, reach = share + z**2 / (2 * trials), z * np.sqrt(share * (1 - share) / trials + (z / (2 * trials)) ** 2)
    return Estimate(float(share), *(float(end / (1 + z**2 / trials)) for end in (middle - reach, middle + reach)))


def _error(fits: pd.DataFrame) -> Estimate:
    """Squares are skewed, so the interval is made for the logarithm of their mean."""
    square = fits["square"].mean()
    factor = np.exp(stats.t.isf(0.025, len(fits) - 1) * stats.sem(fits["square"]) / square)
    return Estimate(*np.sqrt([square, square / factor, square * factor]).tolist())


def _picture(groups: dict[str, pd.DataFrame]) -> Figure:
    figure, (left, right) = charts.panels(1, 2, 4.4)
    charts.forest(left, {name: coverage(group["held"]) for name, group in groups.items()}, mark=PROMISED)
    charts.label(left, "Intervals that hold", "%")
    charts.forest(right, {name: _error(group) for name, group in groups.items()})
    charts.label(right, "Error of a speed", "root mean square error\nof ln(speed), times 100")
    return figure
