"""`gorilla-sim handicap`."""

from gorilla_sim.commands.base import options
from gorilla_sim.commands.base.cli import plays_games


@plays_games
def handicap(
    experiment: options.FileOrSheet = None,
    players: options.Players = None,
    games: options.Games = None,
) -> None:
    """Find the head starts or start delays that make a table fair.

    Head starts aim to bring everyone within 3 percentage points of an even share of the wins, and start delays within
    1. Each answer is measured on --games fresh games. A player given by a name alone calls at once.

    Examples:

        gorilla-sim handicap -p Mum -p Dad=hold_seconds:2 -p Ann@child
        gorilla-sim handicap family.toml
        gorilla-sim handicap scores.csv
    """
