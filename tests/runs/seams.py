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
