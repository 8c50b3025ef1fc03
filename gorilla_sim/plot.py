"""The pictures. Each takes results and an optional matplotlib `ax`, and returns the axes that it drew on."""

from gorilla_sim.commands.advise.report import advice
from gorilla_sim.commands.compare.report import matrix, ranking, replies, speeds
from gorilla_sim.commands.fit.report import fitted_scores, fitted_speeds, form
from gorilla_sim.commands.handicap.report import handicap
from gorilla_sim.commands.run.batch_report import changes
from gorilla_sim.commands.run.holding import fates, risk, situations, win_gain
from gorilla_sim.commands.run.report import comebacks, doubt, lengths, margins, neighbours, points, win_rates
from gorilla_sim.commands.solve.report import card
from gorilla_sim.commands.sweep.report import sweep, sweep_games, trade_off
from gorilla_sim.commands.tune.report import tune

__all__ = [
    "advice",
    "card",
    "changes",
    "comebacks",
    "doubt",
    "fates",
    "fitted_scores",
    "fitted_speeds",
    "form",
    "handicap",
    "lengths",
    "margins",
    "matrix",
    "neighbours",
    "points",
    "ranking",
    "replies",
    "risk",
    "situations",
    "speeds",
    "sweep",
    "sweep_games",
    "trade_off",
    "tune",
    "win_gain",
    "win_rates",
]
