"""Finds when to hold the gorilla and when to call."""

from collections.abc import Iterable
from typing import cast

from gorilla_sim.commands.base.execute import execute
from gorilla_sim.commands.base.request import Count, Keys, Place
from gorilla_sim.commands.solve.compute import SolveRequest, SolveResults
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.reading import Source
from gorilla_sim.model.tempo import Tempo


def solve(
    *,
    table_size: Count = None,
    against: AnyPlayer | Iterable[AnyPlayer] | None = None,
    tempo: str | Tempo | None = None,
    experiment: Source = None,
    games: Count = None,
    seed: Count = None,
    set: Keys = None,
    out: Place | None = None,
    overwrite: bool = False,
    resume: bool = False,
    trust: bool = False,
    threads: int | None = None,
    cluster: object = None,
    plots: bool = True,
    progress: bool = False,
) -> SolveResults:
    """Finds when to hold the gorilla and when to call: as a rule of one sentence, and as a card for every case.

    `results.rule` has the short rules, `results.card` a row for each case, and `results.gains` what the card is worth.
    `results.strategy` plays the card. `out` also gets it as a picture to print, and as a `strategy.py`.

    Args:
        table_size: 2 to 8 players. The default is 4, or a seat for each rival if there are several.
        against: who sits in the other seats: one player, or several, repeated in a cycle. Without it the rivals take
            up each answer in turn, until no reply to it shows a gain.
        tempo: that of the player who follows the card, and without `against` everyone's. The default is "adult".
        experiment: an Experiment or the path of an experiment file, for its rules, tempos, seating and seed.
        games: the fresh games behind each figure; 2,000,000 by default. The search grows in proportion.

    The other options are those of `run`.
    """
    return cast(SolveResults, execute(SolveRequest, locals()))
