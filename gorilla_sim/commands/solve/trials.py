"""What every search of `solve` does: try strategies out in one player's seat, on games that no other stage sees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gorilla_sim.engine.records import Tally
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.builtins import instant
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.jobs import Job, Task
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.intervals import Estimate, Floats
from gorilla_sim.stats.paired import PlayPaired, paired_difference
from gorilla_sim.stats.seeds import fresh_seed

METHOD = 2  # raised when a search would go another way, so that the saved games of an earlier one are of no use


@dataclass(frozen=True)
class Trials:
    """Plays for one player. A stage's `purpose` gives it games of its own, and it plays one in `part` of `games`."""

    runner: Runner
    player: int
    games: int
    key: str = "solve"

    def play(self, task: Task, purpose: str, label: str, part: int = 1) -> Tally:
        job = Job(f"{self.key}/{purpose}", task, max(1, self.games // part))
        return self.runner.play([job], label)[0]

    def seated(self, lineup: Lineup, strategy: Strategy, purpose: str) -> Lineup:
        """The line-up with the player on that strategy, and with the seed of that purpose."""
        return replace(lineup.playing(strategy, self.player), seed=fresh_seed(lineup.seed, f"solve {purpose}"))

    def try_out(self, lineup: Lineup, strategies: Sequence[Strategy], purpose: str, label: str, part: int = 1) -> Tally:
        """The player on each of the strategies, in the same games."""
        task = PlayPaired([self.seated(lineup, strategy, purpose) for strategy in strategies], self.player)
        return self.play(task, purpose, label, part)

    def gain(self, lineup: Lineup, strategy: Strategy, purpose: str, label: str, part: int = 1) -> Estimate:
        """What the strategy gains over `instant`."""
        return paired_difference(self.try_out(lineup, [strategy, instant], purpose, label, part), 0, 1)


def at_least(gain: Estimate) -> Floats:
    """The gain less about one standard error. Searches go by this: to wait for certainty would lose small gains."""
    return (gain.value + gain.low) / 2


def at_most(gain: Estimate) -> Floats:
    return (gain.value + gain.high) / 2


def with_tempo(lineup: Lineup, player: int, **changes: float) -> Lineup:
    """The line-up with those figures of one player's tempo changed."""
    players = list(lineup.players)
    players[player] = replace(players[player], tempo=players[player].tempo.model_copy(update=changes))
    return replace(lineup, players=tuple(players))
