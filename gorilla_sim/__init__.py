"""A Monte Carlo strategy simulator for the card game Thataway!

Only the names in `__all__` are public. Each is imported on first use, so that `gorilla-sim --help` stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gorilla_sim import plot
    from gorilla_sim.commands.compare.api import compare
    from gorilla_sim.commands.handicap.api import handicap
    from gorilla_sim.commands.init.api import init
    from gorilla_sim.commands.load.api import load
    from gorilla_sim.commands.replay.api import replay
    from gorilla_sim.commands.report.api import report
    from gorilla_sim.commands.run.api import run
    from gorilla_sim.commands.solve.api import solve
    from gorilla_sim.commands.strategies.api import strategies
    from gorilla_sim.commands.sweep.api import sweep
    from gorilla_sim.commands.tune.api import tune
    from gorilla_sim.errors import InputError
    from gorilla_sim.experiment.experiment import Experiment
    from gorilla_sim.experiment.player import Player
    from gorilla_sim.model.rules import Rules
    from gorilla_sim.model.tempo import Tempo
    from gorilla_sim.model.view import View
    from gorilla_sim.plugins.contract import Strategy, strategy
    from gorilla_sim.store.results import Results

__all__ = [
    "Experiment",
    "InputError",
    "Player",
    "Results",
    "Rules",
    "Strategy",
    "Tempo",
    "View",
    "compare",
    "handicap",
    "init",
    "load",
    "plot",
    "replay",
    "report",
    "run",
    "solve",
    "strategies",
    "strategy",
    "sweep",
    "tune",
]

# Every other name is a command, defined in the `api` of its own folder under `commands`.
_HOMES = {
    "Experiment": "experiment.experiment",
    "InputError": "errors",
    "Player": "experiment.player",
    "Results": "store.results",
    "Rules": "model.rules",
    "Strategy": "plugins.contract",
    "Tempo": "model.tempo",
    "View": "model.view",
    "strategy": "plugins.contract",
}

if not TYPE_CHECKING:  # so that type checkers still catch a misspelt name

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name == "plot":
            return import_module(f"{__name__}.plot")
        return getattr(import_module(f"{__name__}.{_HOMES.get(name, f'commands.{name}.api')}"), name)

    def __dir__() -> list[str]:
        return __all__
