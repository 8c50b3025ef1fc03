"""The pictures of a run, and of a batch."""

from gorilla_sim.commands.run.plots.batch import changes
from gorilla_sim.commands.run.plots.games import comebacks, lengths, margins
from gorilla_sim.commands.run.plots.holds import all_fates, fates, risk, risk_and_gain, situations, win_gain
from gorilla_sim.commands.run.plots.wins import doubt, neighbours, points, win_rates

__all__ = [
    "all_fates",
    "changes",
    "comebacks",
    "doubt",
    "fates",
    "lengths",
    "margins",
    "neighbours",
    "points",
    "risk",
    "risk_and_gain",
    "situations",
    "win_gain",
    "win_rates",
]
