"""The pictures. Each takes results and an optional matplotlib `ax`, and returns the axes that it drew on."""

from gorilla_sim.present.plots.games import comebacks, lengths, margins
from gorilla_sim.present.plots.holds import fates, risk, win_gain
from gorilla_sim.present.plots.run import neighbours, points, win_rates

__all__ = ["comebacks", "fates", "lengths", "margins", "neighbours", "points", "risk", "win_gain", "win_rates"]
