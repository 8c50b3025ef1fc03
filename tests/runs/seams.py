"""All that these tests know of the package's insides: where to cut a short run as a long one is cut, and to look on.

Each function takes `patch`, which is `monkeypatch.setattr`, or plain `setattr` in a process of its own.
"""

from gorilla_sim import runner
from gorilla_sim.runner import cluster
from gorilla_sim.store import info, tables


def cut_batches(patch, most):
    issue = runner.Cursor.issue

    def fewer(cursor, *limits):
        games = issue(cursor, *limits)[:most]
        cursor.issued = games.stop
        return games

    patch(runner.Cursor, "issue", fewer)


def before_playing(patch, hook):
    """`hook(games)` is called for each batch, by the thread that is to play it."""
    perform = runner.perform
    patch(runner, "perform", lambda task, games: hook(games) or perform(task, games))


def before_counting(patch, hook):
    """`hook(job, games)` is called for each batch that has been played, in order."""
    receive = runner.Cursor.receive

    def watched(cursor):
        for games, batch in receive(cursor):
            hook(cursor.job.key, games)
            yield games, batch

    patch(runner.Cursor, "receive", watched)


def save_always(patch):
    patch(runner, "SAVE_SECONDS", 0)
    patch(runner, "SAVE_SHARE", 1e9)


def be_impatient(patch):
    """With a file that is open, and with a worker that is silent."""
    patch(info, "PATIENCE_SECONDS", 0.05)
    patch(cluster, "SILENT_SECONDS", 1.5)


def limit_memory(patch, size):
    patch(tables, "MEMORY_LIMIT", size)


def find_no_examples(patch):
    """The reference engine replays those, which is most of a short run's cost."""
    patch("gorilla_sim.commands.run.compute.example_games", lambda *_: [])


def draw_nothing(patch):
    """Pictures are still made from their tables, but not turned into pixels, which is most of a report's cost."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg

    patch(FigureCanvasAgg, "draw", lambda canvas: setattr(canvas, "renderer", RendererAgg(1, 1, 1)))


def find_card(patch, cases=(("true", "call"),)):
    """The search of `solve` comes up with these rows of a `card` table, and with no rule."""
    import pandas as pd

    from gorilla_sim.solver.card import CALL_AT_ONCE, Card
    from gorilla_sim.solver.search import Reply

    card = Card.of(pd.DataFrame(cases, columns=["when", "choice"]))
    patch("gorilla_sim.commands.solve.compute.best_reply", lambda *_: Reply(card, CALL_AT_ONCE, CALL_AT_ONCE))


def find_rule(patch, when):
    """The search of `advise` comes up with the rule that holds `when` that is so."""
    from gorilla_sim.solver.card import Card, Case

    patch("gorilla_sim.commands.advise.compute.best_rule", lambda *_: Card.holding(*Case.read(when, "hold").conditions))


def adapt_badly(patch):
    """Practice leaves two players never calling, and they have one round to put that right."""
    from gorilla_sim.solver import search

    patch(search, "_practise", lambda *_: [search.NEVER_CALL] * 2)
    patch(search, "ROUNDS", (1,))


def before_each_job(patch, hook):
    """`hook(key, seed)` is called for each job that has games to play."""
    drive = runner.Runner._drive

    def watched(self, cursors, label):
        for job in (cursor.job for cursor in cursors if not cursor.done):
            hook(job.key, job.task.lineups[0].seed)
        drive(self, cursors, label)

    patch(runner.Runner, "_drive", watched)


def forbid_playing(patch):
    """By either engine."""
    patch("gorilla_sim.engine.play.Workspace.__init__", None)
    patch("gorilla_sim.engine.reference.play", None)


def play_slowly(patch, seconds):
    """As far as progress can tell, each game takes so long and nothing else takes any time."""
    played = []
    before_counting(patch, lambda _, games: played.extend(games))
    for module in "runner", "present.terminal":
        patch(f"gorilla_sim.{module}.monotonic", lambda: seconds * len(played))


def watch_progress(patch):
    """Gives a list that gets the label and the share done, at every move of a bar that nobody is shown."""
    moves = []
    patch(runner.Progress, "moved", lambda progress: moves.append((progress.label, progress.done)))
    return moves


def fit_nothing(patch):
    """A fit then only reads and checks its sheets, which `info["request"]` has. The rest costs ten times as much."""
    patch("gorilla_sim.commands.fit.compute.FitRequest.play", lambda *_: ({}, {"odd_totals": None}))


def check_few_sheets(patch):
    """A fit's check of the model changes no speed, and is most of the cost of a long sheet."""
    patch("gorilla_sim.commands.fit.checks.BUNDLE", 5)


def served_routes():
    """Every address of `serve`, with a method that it takes."""
    from gorilla_sim.serve.server import _application

    return [(route.path, min(route.methods)) for route in _application(None).routes]


def served_names(host):
    """The names that `serve --host` prints, without listening there."""
    from gorilla_sim.serve.server import _names_for

    return _names_for(host, host)


def before_playing_tables(patch, hook):
    """`hook(games)` is called for each batch with the number of its games, over all its line-ups."""
    perform = runner.perform
    patch(runner, "perform", lambda task, games: hook(len(games) * len(task.lineups)) or perform(task, games))


def make_up_games(patch, sums):
    """For paired games, `sums(tables, seed, games)` gives the first player's wins at each table, and their products."""

    def tally(job):
        lineups = job.task.lineups
        wins, products = sums([lineup.players for lineup in lineups], lineups[0].seed, job.games)
        return {"games": job.games, "wins": 840 * wins, "products": 840**2 * products}

    patch(runner.Runner, "play", lambda _, jobs, label: list(map(tally, jobs)))


def once_read(patch, hook):
    """`hook(experiment)` must raise. It is called as soon as a command has read its experiment."""
    patch("gorilla_sim.commands.base.request.TableRequest.about", lambda experiment, **_: hook(experiment))


def as_for_a_page():
    """A context in which input is read as `serve` reads it."""
    from gorilla_sim.inputs.caller import no_files

    return no_files()


def be_impatient_with_strategies(patch):
    """With an answer or a file that goes on, with checks that they repeat, and with a table that Python answers."""
    from gorilla_sim.strategy import loading, question, rewriting

    patch(question, "ANSWER_SECONDS", 1)
    patch(rewriting, "MAX_TURNS", 20_000)
    patch(loading, "LOADING_SECONDS", 0.1)
    patch(question, "CHECKING_SHARE", 1)
    patch("gorilla_sim.commands.strategies.compute.COMPILING_SECONDS", 0)


def watch_stages(patch):
    """Gives a list that gets, for each stage of the progress bar, the games that it lacks and those since played."""
    stages = []
    patch(runner.Progress, "start", lambda _, label, total, done: stages.append((total - done, 0)))
    patch(runner.Progress, "advance", lambda _, games: stages.append((stages[-1][0], stages.pop()[1] + games)))
    return stages


def spoiling_a_worker(fault):
    """Python that gives a worker another "engine" or "python", or no "package", until `sys.patch.undo()`."""
    change = {
        "engine": f"setattr('gorilla_sim.runner.cluster.VERSIONS', {(cluster.VERSIONS[0], 0)})",
        "python": f"setattr('gorilla_sim.runner.cluster.VERSIONS', {('3.9.1', cluster.VERSIONS[1])})",
        "package": "setitem(sys.modules, 'gorilla_sim.runner.cluster', None)",
    }
    return f"import pytest, sys; sys.patch = pytest.MonkeyPatch(); sys.patch.{change[fault]}"


def printed_on_windows(words):
    """The command as it would be printed there. No whole call can be made so, since pathlib goes by the same name."""
    from unittest import mock

    from gorilla_sim.inputs.caller import command_line

    with mock.patch("os.name", "nt"):
        return command_line(words)
