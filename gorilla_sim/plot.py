"""The pictures. Each takes results and an optional matplotlib `ax`, and returns the axes that it drew on."""

from gorilla_sim.present.plots.compare import matrix, ranking, replies, speeds
from gorilla_sim.present.plots.games import comebacks, lengths, margins
from gorilla_sim.present.plots.handicap import handicap
from gorilla_sim.present.plots.holds import fates, risk, win_gain
from gorilla_sim.present.plots.run import neighbours, points, win_rates
from gorilla_sim.present.plots.solve import card
from gorilla_sim.present.plots.sweep import sweep, sweep_games
from gorilla_sim.present.plots.tune import tune

__all__ = [
    "card",
    "comebacks",
    "fates",
    "handicap",
    "lengths",
    "margins",
    "matrix",
    "neighbours",
    "points",
    "ranking",
    "replies",
    "risk",
    "speeds",
    "sweep",
    "sweep_games",
    "tune",
    "win_gain",
    "win_rates",
]
