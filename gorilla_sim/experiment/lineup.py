"""A table as the engine takes it: checked, with every name resolved."""

from dataclasses import dataclass, field, replace
from typing import Literal

from gorilla_sim.model.rules import Rules
from gorilla_sim.model.tempo import TEMPOS, Tempo
from gorilla_sim.plugins.contract import Strategy

Seating = Literal["shuffled", "fixed"]


@dataclass(frozen=True)
class Entrant:
    """Everything about a player that can change a game."""

    strategy: Strategy
    tempo: Tempo = TEMPOS["adult"]
    speed: float = 1.0
    head_start: int = 0
    start_delay: float = 0.0
    doubt: float | None = field(default=None, compare=False)  # about `speed`; by itself it changes no game


@dataclass(frozen=True)
class Lineup:
    """A line-up and a game's number decide that game. Line-ups of one size and seed share decks, seats and luck."""

    players: tuple[Entrant, ...]
    rules: Rules
    seed: int
    seating: Seating = "shuffled"
    on_right: tuple[int, int] | None = None  # a player, and who changes seats so as to sit on their right

    def playing(self, strategy: Strategy, *players: int) -> "Lineup":
        """The line-up with those players on that strategy. They keep their tempos and handicaps."""
        changed = (replace(each, strategy=strategy) if at in players else each for at, each in enumerate(self.players))
        return replace(self, players=tuple(changed))
