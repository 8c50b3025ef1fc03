"""One job on its way: cuts its games into batches, and adds them up again in order."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from gorilla_sim.engine.records import Tally
from gorilla_sim.runner.jobs import Job, PlayedBatch
from gorilla_sim.runner.threads import Outcome

FIRST_BATCH = 1000  # timed to size the next ones: one table's games can take a thousand times as long as another's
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
    """A sum that an earlier release did not keep is left out, since it would count only some of the games."""
    return {name: before[name] + sums for name, sums in batch.items() if name in before} if before else batch


class Cursor:
    def __init__(self, job: Job, games: int, tally: Tally, enough: Callable[[Tally], bool] | None = None) -> None:
        self.job = job
        self.reached = (games, tally)  # replaced in one step, so that Ctrl-C never finds half a batch added
        self.lineups = len(job.task.lineups) or 1  # each plays every game, and progress counts them all
        self.issued = games
        self.goal = job.games
        self.counts = True  # whether its tally is that of all the job's games so far
        self._enough = enough
        self._rate = 0.0  # games a second on one thread
        self._early: dict[int, tuple[range, Outcome]] = {}  # batches that overtook an earlier one
        self._look()

    @classmethod
    def again(cls, job: Job, games: range) -> "Cursor":
        """For games that are counted already, and are played for their raw tables alone."""
        cursor = cls(replace(job, games=games.stop), games.start, {})
        cursor.counts = False
        return cursor

    @property
    def done(self) -> bool:
        return self.reached[0] >= self.goal

    @property
    def can_issue(self) -> bool:
        timing = not self._rate and self.issued > self.reached[0]
        return self.issued < self.goal and not timing

    def issue(self, seconds: float, fair_share: int) -> range:
        """The next batch: about `seconds` of play, but at most `fair_share` games, so that threads end together."""
        full = self._rate * seconds
        size = int(max(min(full, fair_share), full * SMALLEST_SHARE, 1)) if self._rate else FIRST_BATCH
        if self.goal - self.issued <= size * (1 + LEFTOVER):
            size = self.goal - self.issued
        stop = min(self.issued + min(size, self.job.task.max_batch), self.goal)
        if self._enough:
            stop = min(stop, next_look(self.issued))
        games, self.issued = range(self.issued, stop), stop
        return games

    def receive(self, games: range, outcome: Outcome) -> Iterator[tuple[range, PlayedBatch]]:
        """Yields each batch that is now next in order, and counts it once the caller has stored its tables."""
        self._early[games.start] = games, outcome
        while not self.done and self.reached[0] in self._early:
            games, outcome = self._early.pop(self.reached[0])
            if isinstance(outcome, BaseException):
                raise outcome  # in its turn, so that the same game is blamed whatever the threads
            yield games, outcome
            self._rate = len(games) / max(outcome.seconds, 1e-6)
            self.reached = games.stop, _added(self.reached[1], outcome.tally)
            self._look()

    def _look(self) -> None:
        games, tally = self.reached
        if self._enough and next_look(games - 1) == games and self._enough(tally):
            self.goal = games
