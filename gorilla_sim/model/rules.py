"""The rule options."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Deck:
    left: int = 11
    right: int = 11
    up: int = 11
    down: int = 11
    left_right: int = 8
    up_down: int = 8
    gorilla: int = 5

    @property
    def counts(self) -> tuple[int, ...]:
        """The copies of each kind, in the order of `Card`."""
        return (self.left, self.right, self.up, self.down, self.left_right, self.up_down, self.gorilla)


@dataclass(frozen=True, kw_only=True)
class Rules:
    deck: Deck = field(default_factory=Deck)
    gorillas_to_end: int = 4
    gorilla_points: int = 5
    min_path: int = 1
    floor: Literal["shared", "separate"] = "shared"
    spacing: int = 10
    faulty_gorilla: Literal["discarded", "counted", "kept"] = "discarded"
    round_limit: float = 600.0
