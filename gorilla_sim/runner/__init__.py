"""Plays every command's games: in batches, on threads or a cluster, saving as it goes."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib import import_module
from queue import Empty, SimpleQueue
from time import monotonic, perf_counter
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from gorilla_sim.engine.play import prepare, slowdown
from gorilla_sim.engine.records import Records, Tally
from gorilla_sim.errors import StrategyError
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.inputs.caller import notice
from gorilla_sim.model.rules import Rules
from gorilla_sim.runner.aside import aside
from gorilla_sim.runner.bonus import check_bonuses
from gorilla_sim.store import Store
from gorilla_sim.store.info import FileInUse
from gorilla_sim.store.results import Later
from gorilla_sim.store.tables import NewPart
from gorilla_sim.strategy.contract import Strategy
from gorilla_sim.strategy.rewriting import Obstacle

# What the runner plays. A task says how to play a game, a job is so many games of a task, and a batch is a few.


@dataclass(frozen=True)
class Batch:
    """What a batch of games came to. Every batch of one task has the same names and shapes in its tally."""

    tally: Tally
    tables: dict[str, Later[pa.Table]] = field(default_factory=dict)  # raw rows, with a `game` column, in game order
    rows: Records | None = None  # for `Runner.sample`


class Task(Protocol):
    """Plays numbered games and sums them up. It is called from many threads, and pickled for a cluster.

    A subclass gives its `lineups` and `__call__`, and the rest where it differs.
    """

    if TYPE_CHECKING:  # or a subclass could not have it as a field

        @property
        def lineups(self) -> Sequence[Lineup]:
            """Compiled before any game is played."""

    @property
    def stand_ins(self) -> Sequence[Strategy]:
        """The strategies of its replays, compiled likewise."""
        return ()

    @property
    def needs_views(self) -> bool:
        """Whether it keeps views, whose recorder is compiled likewise."""
        return False

    @property
    def max_batch(self) -> int:
        """The most games to hold in memory at once."""
        return 2**13

    def __call__(self, games: range) -> Batch: ...


@dataclass(frozen=True)
class Job:
    """Games 0 to `games` - 1 of a task. In one folder, a key always means the same task, and a raw table one job."""

    key: str
    task: Task
    games: int


@dataclass(frozen=True)
class PlayedBatch:
    """A batch as it comes back from a thread or a worker."""

    tally: Tally
    parts: dict[str, NewPart]
    seconds: float
    rows: Records | None = None


def perform(task: Task, games: range) -> PlayedBatch:
    """Plays a batch, and times it."""
    _keep_freed_memory()
    start = perf_counter()
    batch = task(games)
    parts = {name: NewPart(table) for name, table in batch.tables.items()}
    return PlayedBatch(batch.tally, parts, perf_counter() - start, batch.rows)


@cache
def _keep_freed_memory() -> None:
    """glibc keeps twice the largest block that was ever freed, up to 32 MB, and gives the rest back to the system.

    So after one such block a batch reuses the last one's memory, and need not have every page of it cleared again.
    """
    np.empty(31 * 2**20, np.uint8)


# How a command tells what it is doing.

PACE_SECONDS = 0.3  # of play, before the time left is guessed


@dataclass
class _Part:
    width: float  # as shares of the whole command
    end: float
    stages: int  # still expected


class Progress:
    """How far a whole command has got. It tells nobody: a subclass does, in `say` and `moved`.

    Attributes:
        done: the share of the command that is behind it. It never goes back.
        label: what is going on, in a few words.
    """

    def __init__(self) -> None:
        self.done, self.label = 0.0, ""
        self._parts = [_Part(1, 1, 1)]
        self._each_game = 0.0  # of the present stage, as a share of the whole
        # The pace leaves out compiling, and games that were played before a resume.
        self._timed_share = self._timed_seconds = 0.0
        self._clock: float | None = None

    def say(self, text: str) -> None:
        """A message that the user must not miss."""

    def moved(self) -> None:
        """Called whenever `done` or `label` has changed. An exception from it stops the command."""

    def close(self) -> None:
        """The games are over, and the answer or an error comes next."""

    @contextmanager
    def part(self, share: float, stages: int = 1) -> Iterator[None]:
        """The block is about this share of the part around it, and has about so many stages or else parts."""
        outer = self._parts[-1]
        self._parts.append(_Part(share * outer.width, min(self.done + share * outer.width, outer.end), stages))
        try:
            yield
        finally:
            end = self._parts.pop().end
        self.done = max(self.done, end)

    def preparing(self, label: str) -> None:
        """Something is compiled, for nobody knows how long."""
        self.label, self._clock = label, None
        self.moved()

    def start(self, label: str, total: int, done: int) -> None:
        """A stage of `total` games begins, of which `done` were played before."""
        part = self._parts[-1]
        self._each_game = max(part.end - self.done, 0) / max(part.stages, 1) / total
        part.stages -= 1
        self.label, self.done = label, self.done + done * self._each_game
        self._clock = monotonic() if self._clock is None else self._clock
        self.moved()

    def advance(self, games: int) -> None:
        """So many more games have been played."""
        before, self._clock = self._clock, monotonic()
        self.done += games * self._each_game
        self._timed_share += games * self._each_game
        self._timed_seconds += 0 if before is None else self._clock - before
        self.moved()

    def seconds_left(self) -> float | None:
        """At the pace so far, once there is one."""
        if self._timed_seconds < PACE_SECONDS or not self._timed_share:
            return None
        return max(1 - self.done, 0) * self._timed_seconds / self._timed_share


# Plays batches on this machine's cores.
#
# The threads are daemons, which `concurrent.futures` cannot give: machine code cannot be interrupted, and a strategy
# that never returns must not keep the process alive after Ctrl-C.

THREAD_NAME = "gorilla-sim"
GRACE_SECONDS = 0.4  # for batches under way to end, when the pool closes
POLL_SECONDS = 0.1  # Windows sees Ctrl-C only between waits

T = TypeVar("T")


class Pool(Protocol):
    """Somewhere to play batches."""

    batch_seconds: float  # how long a batch should take

    def width(self) -> int:
        """How many batches it plays at once."""

    def submit(self, task: Task, games: range) -> Future[PlayedBatch]: ...

    def cancel(self) -> None:
        """Drops the batches that have not begun."""

    def close(self) -> None: ...


class Threads:
    batch_seconds = 0.15

    def __init__(self, count: int) -> None:
        self._queue: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._count = count
        self._threads: list[threading.Thread] = []

    def width(self) -> int:
        return self._count

    def submit(self, task: Task, games: range) -> Future[PlayedBatch]:
        future: Future[PlayedBatch] = Future()
        self._queue.put(partial(_fulfil, future, partial(perform, task, games)))
        if len(self._threads) < self._count:  # one at a time, since a short run is over sooner than many can start
            self._threads.append(_start(self._serve))
        return future

    def cancel(self) -> None:
        with suppress(Empty):
            while True:
                self._queue.get_nowait()

    def close(self) -> None:
        self.cancel()
        for _ in self._threads:
            self._queue.put(None)
        deadline = monotonic() + GRACE_SECONDS
        for thread in self._threads:
            thread.join(max(0.0, deadline - monotonic()))

    def _serve(self) -> None:
        while work := self._queue.get():
            work()


def interruptibly(function: Callable[[], T]) -> T:
    """Calls `function` in a thread and waits, so that Ctrl-C is heard even while it is inside a compiler."""
    future: Future[T] = Future()
    thread = _start(partial(_fulfil, future, function))
    while not wait([future], POLL_SECONDS).done:
        pass
    thread.join()
    return future.result()


def _fulfil(future: Future[T], function: Callable[[], T]) -> None:
    try:
        future.set_result(function())
    except BaseException as error:
        future.set_exception(error)


def left_running() -> bool:
    """Whether a thread is still in machine code. If so, a program should end by `os._exit`, which unloads nothing."""
    return any(thread.name == THREAD_NAME for thread in threading.enumerate())


def usable_cores() -> int:
    """The cores that this process may use: its affinity, within its container's quota, where the system has those."""
    from loky import cpu_count

    return int(cpu_count())


def _start(target: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=target, name=THREAD_NAME, daemon=True)
    thread.start()
    return thread


# One job on its way: cuts its games into batches, and adds them up again in order.

FIRST_BATCH = 1000  # timed to size the next ones: one table's games can take a thousand times as long as another's
FIRST_IN_PYTHON = 1  # where a model may take a second over one game's questions
OVERHEAD_SHARE = 0.2  # of a batch's time, at most, is what even a batch of one game takes
SMALLEST_SHARE = 0.1  # of a full batch; below it, cutting the tail finer costs more than it saves
LEFTOVER = 0.25  # of a batch: so few last games of a job join it, and are spared a batch of their own
FIRST_LOOK = 1000


def next_look(games: int) -> int:
    """The first game count above `games` at which a run may stop early: 1,000, then about a tenth more each time.

    The counts are fixed, so where a run stops depends on its results alone, and not on threads or interruptions.
    """
    look = FIRST_LOOK
    while look <= games:
        unit = 10 ** (len(str(look)) - 2)
        look += look // (10 * unit) * unit
    return look


def _added(before: Tally, batch: Tally) -> Tally:
    """A sum that the checkpoint lacks is left out, since it would count only some of the games."""
    return {name: before[name] + sums for name, sums in batch.items() if name in before} if before else batch


@dataclass(eq=False)
class Cursor:
    job: Job
    reached: tuple[int, Tally]  # games and their tally: replaced in one step, so that Ctrl-C never finds half a batch
    enough: Callable[[Tally], bool] | None = None
    is_saved: bool = True  # its tally is that of all the job's games so far, and so is a checkpoint

    def __post_init__(self) -> None:
        self.lineups = len(self.job.task.lineups) or 1  # each plays every game, and progress counts them all
        self.issued, self.goal = self.reached[0], self.job.games
        self.sent: deque[tuple[range, Future[PlayedBatch]]] = deque()  # the batches not yet added up, in order
        self.rows: list[Records] = []
        self.first_batch = FIRST_BATCH
        self._rate = 0.0  # games a second on one thread
        self._overhead = 0.0  # seconds, if a batch of one game has shown it
        self._look()

    @property
    def done(self) -> bool:
        return self.reached[0] >= self.goal

    @property
    def can_issue(self) -> bool:
        """Not while the first batch is being timed."""
        return self.issued < self.goal and bool(self._rate or not self.sent)

    def issue(self, seconds: float, fair_share: int) -> range:
        """The next batch: about `seconds` of play, but at most `fair_share` games, so that threads end together."""
        full = self._rate * max(seconds, self._overhead / OVERHEAD_SHARE)
        size = int(max(min(full, fair_share), full * SMALLEST_SHARE, 1)) if self._rate else self.first_batch
        if self.goal - self.issued <= size * (1 + LEFTOVER):
            size = self.goal - self.issued
        stop = min(self.issued + min(size, self.job.task.max_batch), self.goal)
        if self.enough:
            stop = min(stop, next_look(self.issued))
        games, self.issued = range(self.issued, stop), stop
        return games

    def receive(self) -> Iterator[tuple[range, PlayedBatch]]:
        """Yields each batch that is next in order and played, and counts it once the caller has stored its tables."""
        while not self.done and self.sent and self.sent[0][1].done():
            games, future = self.sent.popleft()
            batch = future.result()  # a failure is raised in its turn, so the same game is blamed whatever the threads
            yield games, batch
            if batch.rows is not None:
                self.rows.append(batch.rows)
            self._rate = len(games) / max(batch.seconds, 1e-6)
            self._overhead = batch.seconds if len(games) == 1 else self._overhead
            self.reached = games.stop, _added(self.reached[1], batch.tally)
            self._look()

    def _look(self) -> None:
        games, tally = self.reached
        if self.enough and next_look(games - 1) == games and self.enough(tally):
            self.goal = games


SAVE_SECONDS = 1.0
SAVE_SHARE = 0.1  # very many checkpoints are saved less often, so that saving takes no more than this of the time
LONG_BATCH_SECONDS = 0.04
TRIAL_GAMES = 10
QUEUED, UNCOUNTED = 2, 4  # for each thread, the most batches sent off, and the most not yet added up


_slower: dict[str, str] = {}  # by a strategy's hash, so that each part of a command gives the same notice


def _runs_as_python(strategy: Strategy, obstacle: Obstacle, lineup: Lineup) -> str:
    if (key := strategy.source_hash) not in _slower:
        with suppress(StrategyError):  # it may never meet this table. If it does, the run will say so.
            _slower[key] = f"about {max(float(f'{slowdown(lineup, strategy):.1g}'), 2):,.0f} times slower"
    return f"{strategy.name} runs as Python, {_slower.get(key, 'more slowly')}, since {obstacle} cannot be compiled."


class Runner:
    """`needed_later` names slow modules, which it imports one by one while it only has long batches to wait for."""

    def __init__(
        self, pool: Pool, store: Store | None = None, progress: Progress | None = None, needed_later: Iterable[str] = ()
    ) -> None:
        self._pool = pool
        self._needed_later = deque(needed_later)
        self._store = store or Store()
        self._progress = progress or Progress()
        self.say, self.part = self._progress.say, self._progress.part  # a stage of a part is a call of `play`
        self._next_save = monotonic() + SAVE_SECONDS
        self._has_games = self._store.checkpoints.total() > 0  # whose rules have to stand
        self._tried: set[tuple[Rules, int]] = set()
        self._in_python: set[str] = set()  # the names of the strategies that run so

    def meanwhile(self, compile: Callable[[], object]) -> AbstractContextManager[object]:
        """While the block compiles and plays, an idle core may fill the cache with what will be needed after it."""
        return aside(compile, min(self._pool.width() - 1, 1))

    def try_out(self, tasks: Sequence[Task]) -> None:
        """Compiles the tasks and plays a few games of each, keeping nothing, to find a faulty strategy early."""
        self._prepare(tasks)
        interruptibly(lambda: [task(range(TRIAL_GAMES)) for task in tasks])

    def _prepare(self, tasks: Sequence[Task]) -> None:
        lineups = [lineup for task in tasks for lineup in task.lineups]
        stand_ins = [strategy for task in tasks for strategy in task.stand_ins]
        views = any(task.needs_views for task in tasks)
        for strategy, obstacle in interruptibly(
            partial(prepare, lineups, stand_ins, lambda name: self._progress.preparing(f"Compiling {name}"), views)
        ):
            if strategy.name not in self._in_python:
                self._in_python.add(strategy.name)
                notice(interruptibly(partial(_runs_as_python, strategy, obstacle, lineups[0])))
        # Only the first tables under any rules: the later ones seat what a search has made up.
        if new := [each for each in lineups if each.rules.bonus and (each.rules, len(each.players)) not in self._tried]:
            self._tried |= {(each.rules, len(each.players)) for each in new}
            if not self._has_games and (rare := interruptibly(partial(check_bonuses, new))):
                notice(rare)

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

    def sample(self, job: Job, label: str, enough: Callable[[Tally], bool]) -> Records:
        """The rows of the job's games, in order and in memory. It stops as `play_until` does, and saves nothing."""
        cursor = Cursor(job, (0, {}), enough, is_saved=False)
        self._drive([cursor], label)
        return np.concatenate(cursor.rows)

    def remembered(self, key: str, learn: Callable[[], Tally]) -> Tally:
        """What was learnt from samples, which is saved in their place so that a resumed run need not play them."""
        if not self._store.checkpoints.played(key):
            self._store.checkpoints.note(key, 1, learn(), final=True)
        return self._store.checkpoints.latest(key)

    def _cursor(self, job: Job, enough: Callable[[Tally], bool] | None = None) -> Cursor:
        """Where the job stands, once any parts that its raw tables have lost are played again."""
        if lost := self._store.make_room(
            job.key, job.games, lambda games: interruptibly(partial(job.task, games)).tables
        ):
            self.say(f"Playing {sum(map(len, lost)):,} games again, whose raw tables are damaged or missing.")
            again = [Cursor(replace(job, games=games.stop), (games.start, {}), is_saved=False) for games in lost]
            self._drive(again, "Mending")
        return Cursor(job, self._store.checkpoints.nearest(job.key, job.games), enough)

    def _drive(self, cursors: list[Cursor], label: str) -> None:
        waiting = [cursor for cursor in cursors if not cursor.done]
        if not waiting:
            return
        self._prepare([cursor.job.task for cursor in waiting])
        for cursor in waiting if self._in_python else ():
            cursor.first_batch = FIRST_IN_PYTHON
        total = sum(cursor.goal * cursor.lineups for cursor in cursors)
        self._progress.start(label, total, sum(cursor.reached[0] * cursor.lineups for cursor in cursors))
        under_way: list[Cursor] = []
        try:
            self._pump(deque(waiting), under_way)
        finally:
            self._note(under_way)
            self._pool.cancel()

    def _pump(self, waiting: deque[Cursor], under_way: list[Cursor]) -> None:
        """Keeps the pool fed and adds up what comes back. Batches in flight are bounded, and so is memory."""
        unissued, has_time = sum(cursor.goal - cursor.issued for cursor in waiting), False
        while waiting or under_way:
            width, sent = self._pool.width(), [future for cursor in under_way for _, future in cursor.sent]
            queued = {future for future in sent if not future.done()}
            for _ in range(min(QUEUED * width - len(queued), UNCOUNTED * width - len(sent))):
                cursor = next((cursor for cursor in under_way if cursor.can_issue), None)
                if cursor is None:
                    if not waiting:
                        break
                    under_way.append(cursor := waiting.popleft())
                games = cursor.issue(self._pool.batch_seconds, unissued // width)
                cursor.sent.append((games, future := self._pool.submit(cursor.job.task, games)))
                queued.add(future)
                unissued -= len(games)
            self._save_if_due(under_way)
            if has_time and self._needed_later:
                import_module(self._needed_later.popleft())
            wait(queued | {cursor.sent[0][1] for cursor in under_way if cursor.sent}, POLL_SECONDS, FIRST_COMPLETED)
            for cursor in list(under_way):
                for games, batch in cursor.receive():
                    self._store.add(cursor.job.key, games, batch.parts)
                    self._progress.advance(len(games) * cursor.lineups)
                    has_time = batch.seconds > LONG_BATCH_SECONDS
                if cursor.done:
                    self._note([cursor])
                    under_way.remove(cursor)

    def _note(self, cursors: list[Cursor]) -> None:
        for cursor in cursors:
            if cursor.is_saved:
                self._store.checkpoints.note(cursor.job.key, *cursor.reached, final=cursor.done)

    def _save_if_due(self, under_way: list[Cursor]) -> None:
        if (start := monotonic()) >= self._next_save:
            self._note(under_way)
            with suppress(FileInUse):  # the next save makes up for it
                self._store.save()
            self._next_save = start + max(SAVE_SECONDS, (monotonic() - start) / SAVE_SHARE)
