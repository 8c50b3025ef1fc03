"""The cards, and where their arrows point."""

from enum import IntEnum

Cell = tuple[int, int]


class Card(IntEnum):
    LEFT = 0
    RIGHT = 1
    UP = 2
    DOWN = 3
    LEFT_RIGHT = 4
    UP_DOWN = 5
    GORILLA = 6


ARROWS: dict[Card, tuple[Cell, ...]] = {
    Card.LEFT: ((-1, 0),),
    Card.RIGHT: ((1, 0),),
    Card.UP: ((0, 1),),
    Card.DOWN: ((0, -1),),
    Card.LEFT_RIGHT: ((-1, 0), (1, 0)),
    Card.UP_DOWN: ((0, -1), (0, 1)),
}
