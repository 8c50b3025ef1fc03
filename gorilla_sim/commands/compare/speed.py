"""What each strategy is worth in hand speed: the speed at which `instant` would win as often in its seat."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

from gorilla_sim.commands.compare.schedule import LOG_SPEEDS, SPEED
from gorilla_sim.commands.compare.tournament import Tournament
from gorilla_sim.experiment.lineup import Entrant
from gorilla_sim.experiment.tempos import check_pace
from gorilla_sim.runner.jobs import Job
from gorilla_sim.stats.intervals import Estimate, Floats
from gorilla_sim.stats.paired import paired_difference, paired_win_rates

STEPS = 400  # into which the span between two measured speeds is cut


def speeds_table(tournament: Tournament, yardstick: Entrant) -> pd.DataFrame:
    """Every strategy, and the yardstick at each speed, takes the same seat at a table of the yardstick."""
    count, schedule = len(tournament.names), tournament.schedule
    logs = np.array([log for log in LOG_SPEEDS if not check_pace("", yardstick.tempo, float(np.exp(log)))])
    hurried = [replace(yardstick, speed=round(float(np.exp(log)), 9)) for log in logs]
    task = tournament.task([*tournament.entrants, *hurried], [yardstick] * schedule.rivals, "speeds")
    [tally] = tournament.play([Job(f"speeds/{schedule.table_size}", task, SPEED * schedule.games)], "hand speeds")
    at_speeds = count + np.arange(len(logs))
    speeds = np.array([equal_speed(logs, paired_difference(tally, at_speeds, strategy)) for strategy in range(count)])
    speeds[[entrant == yardstick for entrant in tournament.entrants]] = 1
    win_rates = paired_win_rates(tally).at(np.s_[:count])
    return pd.DataFrame(
        {"strategy": tournament.names, "games": SPEED * schedule.games}
        | win_rates.columns("win_rate")
        | Estimate(*speeds.T).columns("speed")
    )


def equal_speed(logs: Floats, lead: Estimate) -> tuple[float, float, float]:
    """The speed at which the yardstick's lead over a strategy is 0, and the span of speeds at which it might be.

    `lead` was measured at the speeds whose logarithms are `logs`. A span that runs off their end is open: 0 or
    infinity. The speed is NaN if it lies off the end, and all three are where speed is no measure of strength.
    """
    behind, ahead = np.flatnonzero(lead.high < 0), np.flatnonzero(lead.low > 0)
    if len(logs) < 2 or ahead.min(initial=len(logs)) < behind.max(initial=-1) or lead.value[-1] <= lead.value[0]:
        return np.nan, np.nan, np.nan
    fine = np.interp(np.arange((len(logs) - 1) * STEPS + 1) / STEPS, np.arange(len(logs)), logs)
    value = PchipInterpolator(logs, lead.value)(fine)
    # The error of a blend of two estimates is at most the same blend of their errors.
    reach = np.interp(fine, logs, (lead.high - lead.low) / 2)
    slower, faster = fine[value - reach <= 0], fine[value + reach >= 0]
    low = fine[-1] if not len(faster) else -np.inf if faster[0] == fine[0] else fine[fine < faster[0]][-1]
    high = fine[0] if not len(slower) else np.inf if slower[-1] == fine[-1] else fine[fine > slower[-1]][0]
    best = fine[np.abs(value).argmin()] if value.min() <= 0 <= value.max() else np.nan
    return float(np.exp(best)), float(np.exp(low)), float(np.exp(high))
