"""A game as the reference tells it."""

from dataclasses import dataclass
from typing import Literal

from gorilla_sim.model.cards import Card, Cell
from gorilla_sim.model.terms import Ending, Fate
from gorilla_sim.model.view import View


@dataclass(frozen=True)
class Event:
    """Something that happened.

    | kind      | meaning |
    | `draw`    | `card` joined the hand; None if the stack had run out |
    | `lay`     | `card` went on `cell`; `slip` if that made the path faulty |
    | `blocked` | a rival got in the way of `card` on `cell`, so it stayed in the hand |
    | `wait`    | a wait ended |
    | `ready`   | the player's ready moment |
    | `think`   | the player began to count, so that their next action lasts `pause` longer |
    | `declined`| the player could lay, and began to draw instead |
    | `calling` | a call began |
    | `done`    | the player has nothing left to do in this round |
    | `call`    | a call ended the round; `slip` if the path was faulty |
    | `uncalled`| the round ended with no call; `player` is None |
    """

    round: int
    milliseconds: int  # since the round began
    kind: Literal["draw", "lay", "blocked", "wait", "ready", "think", "declined", "calling", "done", "call", "uncalled"]
    player: int | None = None
    card: Card | None = None
    cell: Cell | None = None
    slip: bool = False
    pause: int = 0  # milliseconds


@dataclass(frozen=True)
class Hold:
    view: View  # at the ready moment
    held_milliseconds: int
    laid_since_ready: int
    fate: Fate


@dataclass(frozen=True)
class Part:
    """One player's part of a round."""

    path: int
    passed_cards: int
    passed_gorillas: int
    path_points: int
    gorilla_points: int
    passed_card_points: int  # from the right neighbour
    passed_gorilla_points: int
    fault_points: int  # lost to a faulty call
    bonus_points: int
    hold: Hold | None

    @property
    def points(self) -> int:
        passed = self.passed_card_points + self.passed_gorilla_points
        return self.path_points + self.gorilla_points + passed + self.bonus_points


@dataclass(frozen=True)
class Round:
    milliseconds: int
    caller: int | None
    caught: int  # in the game so far
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Game:
    """Every tuple but `rounds` and `events` has an entry for each player, in the line-up's order."""

    seats: tuple[int, ...]
    homes: tuple[Cell, ...]
    scores: tuple[int, ...]
    wins: tuple[int, ...]  # 840ths
    ending: Ending
    rounds: tuple[Round, ...]
    events: tuple[Event, ...]
