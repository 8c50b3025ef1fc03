"""Plays one game of a stored run again, and holds it against the stored rows."""

from html import escape
from pathlib import Path

import pandas as pd

from gorilla_sim.analysis.replay import Record, disagreement, events_table, record_game, scores_table
from gorilla_sim.commands.base.request import count_for
from gorilla_sim.commands.base.stored import open_run, run_folder, stored_experiment
from gorilla_sim.commands.replay import ReplayOptions
from gorilla_sim.errors import InputError, RunError
from gorilla_sim.inputs.caller import option
from gorilla_sim.present.document import unmarked
from gorilla_sim.present.pages import replay_page
from gorilla_sim.present.playback import game_report, timeline
from gorilla_sim.present.terminal import plain, plain_console, show_answer
from gorilla_sim.store import add_files
from gorilla_sim.store.folder import Folder
from gorilla_sim.store.results import Results


class Replay:
    """One game. Printed, it is a timeline; in a notebook, it plays back.

    Attributes:
        events: a row for each thing that happened, in order.
        scores: a row for each player, as in the run's `games` table.
        path: the page that `html=True` wrote, or None.
    """

    def __init__(self, record: Record, path: Path | None) -> None:
        self.events = events_table(record)
        self.scores = scores_table(record)
        self.path = path
        self._record = record

    def __str__(self) -> str:
        return unmarked("\n".join(timeline(self._record)))

    def __repr__(self) -> str:
        return f"<Replay of game {self._record['game']}, with {len(self.events):,} events>"

    def _repr_html_(self) -> str:
        page = escape(replay_page(self._record))
        return f'<iframe srcdoc="{page}" title="Playback" width="100%" height="860" style="border: 0"></iframe>'


def replay_game(options: ReplayOptions, printed: bool = False) -> Replay:
    path, html, details = run_folder(options.folder), options.html, options.details
    results = open_run(path)
    number = _game_number(results, path, options.game)
    record = record_game(stored_experiment(path, options.players, options.trust), number)
    told = Replay(record, path / f"game-{number}.html" if html else None)
    if "games" in results.info["raw_tables"]:
        _check(told.scores, results, number)
    if told.path:
        add_files(path, {told.path.name: replay_page(record).encode()})
    if printed or details:
        report = game_report(record)
        more = told.path or f"{option('details', True)} tells every event, and {option('html', True)} plays them back."
        show_answer(report, report.sections if details else ())
        plain_console().print(plain(f"More: {more}"), soft_wrap=True)
    return told


def _game_number(results: Results, path: Path, game: object) -> int:
    if results.runs:
        first = next(iter(results.runs.values())).path
        raise InputError(f"{path} is a batch. Name the folder of one of its runs, such as {first}.")
    if results.kind != "run":
        raise InputError(f"{path} was written by `{results.kind}`. Only a game of a `run` can be replayed.")
    if not results.info["games"]:
        raise InputError(f"{path} holds no games yet. {Folder(path, results.info).how_to_finish()}")
    return count_for("game", game, 0, results.info["games"] - 1)


def _check(scores: pd.DataFrame, results: Results, number: int) -> None:
    if difference := disagreement(scores, results.read("games", games=range(number, number + 1))):
        raise RunError(
            f"The replay of game {number} is not the game stored in {results.path}: {difference}. "
            "Either the folder was changed after the run, or gorilla-sim has a fault."
        )
