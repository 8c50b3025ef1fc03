"""`gorilla-sim handicap`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gorilla_sim.commands.base import options
from gorilla_sim.commands.base.cli import plays_games, with_folder

if TYPE_CHECKING:
    from gorilla_sim.store.results import Results

File = Annotated[Path | None, typer.Argument(metavar="FILE", help="An experiment file with the players.")]


@plays_games
def handicap(
    file: File = None,
    player: options.Players = None,
    games: options.Games = None,
    **shared: Any,
) -> "Results":
    """Find the head starts or start delays that make a table fair.

    Head starts aim to bring everyone within 3 percentage points of an even share of the wins, and start delays within
    1. Each answer is measured on --games fresh games.

    Examples:

        gorilla-sim handicap -p Mum=instant -p Ann=instant@expert -p Ben=instant@child
        gorilla-sim handicap family.toml
    """
    from gorilla_sim.commands.handicap.api import handicap

    return handicap(file, players=player, games=games, **with_folder(shared, "handicap"))
