"""`advise`: what each player at a real table should change."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gorilla_sim.commands.base import FamilyOptions, takes

if TYPE_CHECKING:
    from gorilla_sim.store.results import Results


@dataclass(frozen=True)
class AdviseOptions(FamilyOptions):
    """Find what each player should change.

    It ranks drawing, laying or calling a tenth faster, slipping half as often, calling at once, following the best
    short rule, and sitting beside someone else. A player given by a name alone calls at once.

    Examples:

        gorilla-sim advise -p Mum -p Dad=hold_seconds:3 -p Ann@child
        gorilla-sim advise family.toml
        gorilla-sim advise scores.csv
    """

    command = "advise"


@takes(AdviseOptions)
def advise(options: AdviseOptions) -> "Results":
    """Ranks what each player could change: a quicker action, fewer slips, another way to call, or another seat.

    `results.advice` has a row for each player and change, with what it adds to their win rate.

    Args:
        experiment: an Experiment or the path of an experiment file. Or a score sheet, as `fit` takes it: the speeds
            are then fitted first.
        players: the table, in place of the experiment's. A name alone, as in "Ann@child", calls at once.
        playing, columns, any_totals: for a score sheet, as in `fit`.
        games: the most games on which a change is measured. The search for each short rule grows in proportion.

    The other options are those of `run`.
    """
    from gorilla_sim.commands.base.execute import execute

    return execute(options)
