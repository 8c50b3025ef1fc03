"""A table as the engine takes it: checked, with every name resolved."""

from dataclasses import dataclass, field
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
