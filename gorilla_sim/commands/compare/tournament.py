"""The strategies of a comparison at one table size, and the jobs that seat them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from gorilla_sim.commands.compare.fields import Rivals
from gorilla_sim.commands.compare.schedule import Schedule
from gorilla_sim.engine.records import Tally
from gorilla_sim.experiment.lineup import Entrant, Lineup
from gorilla_sim.model.rules import Rules
from gorilla_sim.runner.jobs import Job
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.paired import PlayPaired
from gorilla_sim.stats.seeds import fresh_seed


@dataclass(frozen=True)
class Tournament:
    names: Sequence[str]
    entrants: Sequence[Entrant]
    rules: Rules
    seed: int
    schedule: Schedule
    runner: Runner
    played: dict[str, int] = field(default_factory=dict)  # games over all line-ups, by the job's key

    def table_of(self, strategy: int) -> Rivals:
        return (strategy,) * self.schedule.rivals

    def job(self, field: Rivals, games: int, stream: str = "", visitors: Sequence[int] | None = None) -> Job:
        """Each visitor, by default every strategy, takes the one free seat at a table of `field`, in the same games.

        Jobs of one stream share decks and seats, and those of different streams are independent.
        """
        key = f"{stream or 'table'}/{_dotted(field)}" + ("" if visitors is None else f"/{_dotted(visitors)}")
        seated = self.entrants if visitors is None else [self.entrants[visitor] for visitor in visitors]
        return Job(key, self.task(seated, [self.entrants[rival] for rival in field], stream), games)

    def task(self, visitors: Iterable[Entrant], rivals: Sequence[Entrant], stream: str) -> PlayPaired:
        seed = fresh_seed(self.seed, f"compare {stream}") if stream else self.seed
        return PlayPaired([Lineup((visitor, *rivals), self.rules, seed) for visitor in visitors])

    def play(self, jobs: Sequence[Job], stage: str) -> list[Tally]:
        for job in jobs:
            self.played[job.key] = max(self.played.get(job.key, 0), job.games * len(job.task.lineups))
        return self.runner.play(jobs, f"Tables of {self.schedule.table_size}: {stage}")


def _dotted(numbers: Iterable[int]) -> str:
    return ".".join(map(str, numbers))
