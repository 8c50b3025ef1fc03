"""`handicap`: what makes a table fair."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gorilla_sim.commands.base import FamilyOptions, takes

if TYPE_CHECKING:
    from gorilla_sim.store.results import Results


@dataclass(frozen=True)
class HandicapOptions(FamilyOptions):
    """Find the head starts or start delays that make a table fair.

    Head starts aim to bring everyone within 3 percentage points of an even share of the wins, and start delays within
    1. Each answer is measured on --games fresh games. A player given by a name alone calls at once.

    Examples:

        gorilla-sim handicap -p Mum -p Dad=hold_seconds:2 -p Ann@child
        gorilla-sim handicap family.toml
        gorilla-sim handicap scores.csv
    """

    command = "handicap"


@takes(HandicapOptions)
def handicap(options: HandicapOptions) -> "Results":
    """Finds the head starts, and the start delays, that bring everyone closest to an even share of the wins.

    `results.handicap` has a row for each player and kind of handicap, with its range as the speeds vary within their
    `doubt`. `results.comparison` has the delays in whole counts. `results.fairness` says whether each kind is enough:
    within 3 percentage points of an even share for head starts and whole counts, and within 1 for exact delays.

    Args:
        experiment: an Experiment or the path of an experiment file. Any handicaps in it are set aside.
            Or a score sheet, as `fit` takes it: the speeds are then fitted first.
        players: the table, in place of the experiment's. A name alone, as in "Ann@child", plays `instant`.
        playing, columns, any_totals: for a score sheet, as in `fit`.
        games: the fresh games on which each answer is measured.

    The other options are those of `run`.
    """
    from gorilla_sim.commands.base.execute import execute

    return execute(options)
