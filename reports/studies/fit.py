"""How near `fit` comes to speeds that are known, and how often its intervals hold them."""

from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

import gorilla_sim as gs
from reports import charts
from reports.estimates import Estimate, listed, rows
from reports.lab import TABLE_SIZES, Lab, engine_version
from reports.page import Page

SHEETS = (1, 3, 10, 30, 100)  # games on a family's sheet
PRIOR, TYPICAL = 0.4, 0.3  # standard deviations of ln(speed): what `fit` assumes, and that of the typical families
EACH, TYPICAL_FAMILIES = 15, 100  # families for each length of sheet and table size, and with ten games of four
PROMISED = 0.95


class Family(NamedTuple):
    games: int
    players: int
    spread: float


def study(lab: Lab) -> Page:
    grid = [Family(*cell, PRIOR) for cell in product(SHEETS, TABLE_SIZES)] * max(1, round(EACH * lab.scale))
    families = grid + [Family(10, 4, TYPICAL)] * max(4, round(TYPICAL_FAMILIES * lab.scale))
    fits = _fits(lab, families)
    drawn, typical = rows(fits, spread=PRIOR), rows(fits, spread=TYPICAL)
    groups = {f"{n} game{'s' * (n > 1)}": rows(drawn, games=n) for n in SHEETS}
    groups |= {f"{n} players": rows(drawn, players=n) for n in TABLE_SIZES}

    held, error = coverage(drawn), _error(typical)
    apart = [name for name, group in groups.items() if (coverage(group, len(groups)) - PROMISED).sign]
    page = Page(
        "Can a score sheet tell how quick each player is?",
        f"Ten games of four players give each speed to about {100 * error.value:.0f}%, and the intervals are "
        + (held - PROMISED).verdict("wider than they need be.", "too narrow.", "right about as often as they say."),
        f"""For {len(typical)} simulated families whose speeds differ by about {TYPICAL:.0%}, the root mean square error
        of ln(speed) is {error.plain}. Over {len(drawn)} more, with {SHEETS[0]} to {SHEETS[-1]} games and
        {TABLE_SIZES[0]} to {TABLE_SIZES[-1]} players, the 95% intervals hold the true speed {held.percent} of the
        time.""",
    )
    page.picture("fit", _picture(groups, drawn), "How often the intervals hold the truth, and the error by games")
    groups[f"10 games, 4 players, speeds differ by {TYPICAL:.0%}"] = typical
    page.table(
        ["sheets", "families", "intervals that hold the truth", "error of ln(speed)"],
        ([name, len(group), coverage(group).percent, _error(group).plain] for name, group in groups.items()),
    )
    page.say(
        "Allowing for how many are compared, "
        + (
            f"these differ from 95%: {listed(apart)}."
            if apart
            else "no length of sheet or size of table differs from 95%."
        )
    )
    page.heading("How it was measured")
    page.say(f"""Each family's ln(speeds) were drawn from a normal distribution, and its sheet was simulated at those
        speeds. [`fit`](../docs/fit.md) then saw only the scores, and ran
        {"at its defaults" if lab.scale >= 1 else "on the fewest games that it takes"} with other luck. The standard
        deviation was {PRIOR}, as in its prior, and in the last row {TYPICAL}. Errors are in speeds scaled to a
        geometric mean of 1. The players of one family err together, so every interval here takes the family as its
        unit.""")
    page.say("""These families play as the model does, so this tests the method and not the model. They call at once
        and count nothing. At a real table, time spent thinking or holding is found as a lower speed.""")
    return page


def _fits(lab: Lab, families: list[Family]) -> pd.DataFrame:
    """A row for each family. They are fitted in processes, since much of a small fit is Python."""
    file = lab.runs / f"fits-{lab.scale:g}-{len(families)}-{engine_version()}.csv"
    if not (lab.resume and file.exists()):
        effort = [None if lab.scale >= 1 else 1] * len(families)
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            fits = pd.DataFrame(pool.map(_fitted, range(len(families)), families, effort))
        lab.runs.mkdir(parents=True, exist_ok=True)
        fits.to_csv(file, index=False)
    return pd.read_csv(file)


def _fitted(number: int, family: Family, effort: int | None) -> dict[str, float]:
    """The family, the share of its intervals that hold the truth, and its mean squared error."""
    logs = np.random.default_rng(number).normal(0, family.spread, family.players)
    logs -= logs.mean()
    players = [gs.Player("instant", name=name, speed=speed) for name, speed in zip("ABCDE", np.exp(logs), strict=False)]
    played = gs.run(players=players, games=family.games, seed=2 * number, risk_games=0, threads=1).games
    found = gs.fit(played[["game", "player", "score"]], games=effort, seed=2 * number + 1, threads=1).speeds
    speeds = found.set_index("player").loc[[*"ABCDE"[: family.players]], ["speed", "speed_low", "speed_high"]]
    value, low, high = np.log(speeds.to_numpy()).T
    return family._asdict() | {"held": np.mean((low <= logs) & (logs <= high)), "square": np.mean((value - logs) ** 2)}


def coverage(fits: pd.DataFrame, comparisons: int = 1) -> Estimate:
    """Wilson's interval for the mean of the families' shares, at as many trials as would scatter as these do."""
    share, scatter = fits["held"].mean(), fits["held"].var()
    trials = len(fits) * (share * (1 - share) / scatter if scatter else 1)
    z = stats.t.isf(0.025 / comparisons, len(fits) - 1)
    middle, reach = share + z**2 / (2 * trials), z * np.sqrt(share * (1 - share) / trials + (z / (2 * trials)) ** 2)
    return Estimate(float(share), *(float(end / (1 + z**2 / trials)) for end in (middle - reach, middle + reach)))


def _error(fits: pd.DataFrame) -> Estimate:
    """Squares are skewed, so the interval is made for the logarithm of their mean."""
    mean = fits["square"].mean()
    factor = np.exp(stats.t.isf(0.025, len(fits) - 1) * stats.sem(fits["square"]) / mean)
    return Estimate(*np.sqrt([mean, mean / factor, mean * factor]).tolist())


def _picture(groups: dict[str, pd.DataFrame], drawn: pd.DataFrame) -> Figure:
    figure, (left, right) = charts.panels(1, 2, 3.6, shared=False)
    charts.forest(left, {name: coverage(group) for name, group in groups.items()}, mark=PROMISED)
    charts.label(left, "Intervals that hold the truth", "%")
    charts.forest(right, {name: _error(rows(drawn, games=n)) for name, n in zip(groups, SHEETS, strict=False)})
    charts.label(right, "Error of a speed", "root mean square error\nof ln(speed), times 100")
    return figure
