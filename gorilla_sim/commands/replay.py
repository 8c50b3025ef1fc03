"""`replay`: one game of a run, told event by event."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gorilla_sim.commands.base import Details, Flag, Options, Place, Players, Trust, count, takes
from gorilla_sim.errors import InputError, RunError
from gorilla_sim.inputs.caller import option

if TYPE_CHECKING:
    import pandas as pd

    from gorilla_sim.present.pages import Replay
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
    return _replay(options, printed=options.details)


def main(options: ReplayOptions) -> None:
    _replay(options, printed=True)


def _replay(options: ReplayOptions, printed: bool) -> "Replay":
    from gorilla_sim.commands.base.stored import StoredRun, open_run, run_folder
    from gorilla_sim.present.pages import Replay, replay_page
    from gorilla_sim.present.playback import game_report, record_game
    from gorilla_sim.present.terminal import show_answer, show_more
    from gorilla_sim.store import add_files

    path = run_folder(options.folder)
    results = open_run(path)
    number = _game_number(results, path, options.game)
    record = record_game(StoredRun(path, options.players, options.trust, "players").to_replay(), number)
    told, report = Replay(record, path / f"game-{number}.html" if options.html else None), game_report(record)
    if "games" in results.info["raw_tables"]:
        _check(told.scores, results, number)
    if told.path:
        add_files(path, {told.path.name: replay_page(record).encode()})
    if printed:
        show_answer(report, report.sections if options.details else ())
        ways = f"{option('details', True)} tells every event, and {option('html', True)} plays them back."
        show_more(told.path or ways)
    return told


def _game_number(results: "Results", path: Path, game: object) -> int:
    from gorilla_sim.commands.base.request import count_for
    from gorilla_sim.store.folder import Folder

    if results.runs:
        first = next(iter(results.runs.values())).path
        raise InputError(f"{path} is a batch. Name the folder of one of its runs, such as {first}.")
    if results.kind != "run":
        raise InputError(f"{path} was written by `{results.kind}`. Only a game of a `run` can be replayed.")
    if not results.info["games"]:
        raise InputError(f"{path} holds no games yet. {Folder(path, results.info).how_to_finish()}")
    return count_for("game", game, 0, results.info["games"] - 1)


def _check(scores: "pd.DataFrame", results: "Results", number: int) -> None:
    """Holds the game against its stored rows."""
    stored = results.read("games", games=range(number, number + 1))
    for ours, theirs in zip(scores.to_dict("records"), stored.to_dict("records"), strict=True):
        for column, value in ours.items():
            other = theirs[column]
            # Fractions may be stored in single precision.
            if abs(value - other) > 1e-6 * abs(value) if isinstance(value, float) else value != other:
                raise RunError(
                    f"The replay of game {number} is not the game stored in {results.path}: {ours['player']}'s "
                    f"{column} is {value} in the replay and {other} in the stored row. "
                    "Either the folder was changed after the run, or gorilla-sim has a fault."
                )
