"""Plays every command's games: in batches, on threads or a cluster, saving as it goes."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from queue import Empty, SimpleQueue
from time import monotonic

from gorilla_sim.engine.play import prepare
from gorilla_sim.engine.records import Tally
from gorilla_sim.runner.cursor import Cursor
from gorilla_sim.runner.jobs import Job, Task
from gorilla_sim.runner.progress import Progress, Silent
from gorilla_sim.runner.threads import POLL_SECONDS, Outcome, Pool, interruptibly
from gorilla_sim.store.in_use import FileInUse
from gorilla_sim.store.store import Store

SAVE_SECONDS = 1.0
SAVE_SHARE = 0.1  # very many checkpoints are saved less often, so that saving takes no more than this of the time
TRIAL_GAMES = 10
QUEUED, UNCOUNTED = 2, 4  # for each thread, the most batches sent off, and the most not yet added up


class Runner:
    def __init__(self, pool: Pool, store: Store | None = None, progress: Progress | None = None) -> None:
        self._pool = pool
        self._store = store or Store()
        self._progress = progress or Silent()
        self._next_save = monotonic() + SAVE_SECONDS

    def say(self, text: str) -> None:
        self._progress.say(text)

    def try_out(self, tasks: Sequence[Task]) -> None:
        """Compiles the tasks and plays a few games of each, keeping nothing, to find a faulty strategy early."""
        self._prepare(tasks)
        interruptibly(lambda: [task(range(TRIAL_GAMES)) for task in tasks])

    def _prepare(self, tasks: Sequence[Task]) -> None:
        lineups = list(chain.from_iterable(task.lineups for task in tasks))
        stand_ins = list(chain.from_iterable(task.stand_ins for task in tasks))
        views = any(task.needs_views for task in tasks)
        interruptibly(partial(prepare, lineups, stand_ins, lambda name: self.say(f"Compiling {name}..."), views))

    def play(self, jobs: Sequence[Job], label: str) -> list[Tally]:
        """Each job's tally, empty for a job of no games. Only games that the store lacks are played."""
        cursors = {(job.key, job.games): self._cursor(job) for job in jobs}
        self._drive(list(cursors.values()), label)
        return [cursors[job.key, job.games].reached[1] for job in jobs]

    def play_until(self, job: Job, label: str, enough: Callable[[Tally], bool]) -> tuple[int, Tally]:
        """Plays until the tally is `enough` at one of the fixed looks, or the job ends. Gives its games and tally."""
        cursor = self._cursor(job, enough)
        self._drive([cursor], label)
        return cursor.reached

    def _cursor(self, job: Job, enough: Callable[[Tally], bool] | None = None) -> Cursor:
        """Where the job stands, once any parts that its raw tables have lost are played again."""
        if lost := self._store.make_room(job.key, job.games):
            self.say(f"Playing {sum(map(len, lost)):,} games again, whose raw tables are damaged or missing.")
            self._drive([Cursor.again(job, games) for games in lost], "Mending")
        return Cursor(job, *self._store.checkpoints.nearest(job.key, job.games), enough)

    def _drive(self, cursors: list[Cursor], label: str) -> None:
        waiting = [cursor for cursor in cursors if not cursor.done]
        if not waiting:
            return
        self._prepare([cursor.job.task for cursor in waiting])
        total = sum(cursor.goal * cursor.lineups for cursor in cursors)
        self._progress.start(label, total, sum(cursor.reached[0] * cursor.lineups for cursor in cursors))
        under_way: list[Cursor] = []
        try:
            self._pump(deque(waiting), under_way)
        finally:
            self._note(under_way)
            self._pool.cancel()
            self._progress.finish()

    def _pump(self, waiting: deque[Cursor], under_way: list[Cursor]) -> None:
        """Keeps the pool fed and adds up what comes back. Batches in flight are bounded, and so is memory."""
        inbox: SimpleQueue[tuple[Cursor, range, Outcome]] = SimpleQueue()
        unissued = sum(cursor.goal - cursor.issued for cursor in waiting)
        queued = uncounted = 0

        def deliver(cursor: Cursor, games: range, outcome: Outcome) -> None:
            inbox.put((cursor, games, outcome))

        while waiting or under_way:
            width = self._pool.width()
            while queued < QUEUED * width and uncounted < UNCOUNTED * width:
                cursor = next((cursor for cursor in under_way if cursor.can_issue), None)
                if cursor is None:
                    if not waiting:
                        break
                    under_way.append(cursor := waiting.popleft())
                games = cursor.issue(self._pool.batch_seconds, unissued // width)
                self._pool.submit(cursor.job.task, games, partial(deliver, cursor, games))
                unissued, queued, uncounted = unissued - len(games), queued + 1, uncounted + 1
            self._save_if_due(under_way)
            try:
                cursor, games, outcome = inbox.get(timeout=POLL_SECONDS)
            except Empty:
                continue
            queued -= 1
            for counted, batch in cursor.receive(games, outcome):
                self._store.add(cursor.job.key, counted, batch.parts)
                self._progress.advance(len(counted) * cursor.lineups)
                uncounted -= 1
            if cursor.done:
                self._note([cursor])
                under_way.remove(cursor)

    def _note(self, cursors: list[Cursor]) -> None:
        for cursor in cursors:
            if cursor.counts:
                self._store.checkpoints.note(cursor.job.key, *cursor.reached, final=cursor.done)

    def _save_if_due(self, under_way: list[Cursor]) -> None:
        if (start := monotonic()) >= self._next_save:
            self._note(under_way)
            with suppress(FileInUse):  # the next save makes up for it
                self._store.save()
            self._next_save = start + max(SAVE_SECONDS, (monotonic() - start) / SAVE_SHARE)
