"""`gorilla-sim replay`."""

from pathlib import Path
from typing import Annotated

import typer

from gorilla_sim.commands.base import options


def replay(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a run.")],
    game: Annotated[int, options.count("--game", least=0, metavar="G", help="The game's number. The first is 0.")],
    html: Annotated[
        bool, typer.Option("--html", help="Also write DIR/game-G.html, which plays the game back.")
    ] = False,
    player: options.Players = None,
    trust: options.Trust = False,
) -> None:
    """Tell one game of a run, event by event.

    The game is played again from its number, so the run need not have kept it. If the run used strategy files, name
    its players again with --player, or pass --trust.

    Example:

        gorilla-sim replay runs/family --game 17 --html
    """
    from gorilla_sim.commands.replay.api import replay
    from gorilla_sim.present.terminal import plain, plain_console

    told = replay(folder, game=game, html=html, players=player or (), trust=trust)
    page = f"\n\nTo watch it, open {told.path}" if told.path else ""
    plain_console().print(plain(f"{told}{page}"), soft_wrap=True)
