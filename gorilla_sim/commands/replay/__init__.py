"""`replay`: one game of a run, told event by event."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gorilla_sim.commands.base import Details, Flag, Options, Place, Players, Trust, count, takes

if TYPE_CHECKING:
    from gorilla_sim.commands.replay.compute import Replay
    from gorilla_sim.store.results import Results


@dataclass(frozen=True)
class ReplayOptions(Options):
    """Tell one game of a run: who won, and with --details every event.

    The game is played again from its number, so the run need not have kept it. If the run used strategy files, name
    its players again with --player, or pass --trust.

    Example:

        gorilla-sim replay runs/family --game 17 --html
    """

    command = "replay"

    folder: Annotated["Place | Results", Flag("DIR", "The folder of a run.", parse=Path)]
    _: KW_ONLY
    game: Annotated[int | str, count("--game G", "The game's number. The first is 0.", least=0)]
    html: Annotated[bool, Flag("--html", "Also write DIR/game-G.html, which plays the game back.")] = False
    details: Details = False
    players: Players = None
    trust: Trust = False


@takes(ReplayOptions)
def replay(options: ReplayOptions) -> "Replay":
    """Plays one game of the run in `folder` again with the reference engine, and tells it.

    The run need not have kept the game. Where it did, the replay is checked against the stored rows.

    Args:
        game: the game's number. The first is 0.
        html: whether to write `game-G.html` in the folder, a page that plays the game back.
        details: whether to print the whole game.
        players, trust: for a run with strategies from files or from Python, name them again, or trust the stored paths.
    """
    from gorilla_sim.commands.replay.compute import replay_game

    return replay_game(options)


def main(options: ReplayOptions) -> None:
    from gorilla_sim.commands.replay.compute import replay_game

    replay_game(options, printed=True)
