"""`gorilla-sim advise`."""

from gorilla_sim.commands.base import options
from gorilla_sim.commands.base.cli import plays_games


@plays_games
def advise(
    experiment: options.FileOrSheet = None,
    players: options.Players = None,
    games: options.Games = None,
) -> None:
    """Find what each player should change.

    It ranks drawing, laying or calling a tenth faster, slipping half as often, calling at once, following the best
    short rule, and sitting beside someone else. A player given by a name alone calls at once.

    Examples:

        gorilla-sim advise -p Mum -p Dad=hold_seconds:3 -p Ann@child
        gorilla-sim advise family.toml
        gorilla-sim advise scores.csv
    """
