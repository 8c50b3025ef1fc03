"""Where the players' paths begin."""

from math import cos, floor, pi, sin

from gorilla_sim.model.cards import Cell


def homes(players: int, spacing: int) -> tuple[Cell, ...]:
    """Each seat's home: the corners of a regular polygon with sides of `spacing` cells."""
    radius = spacing / (2 * sin(pi / players))
    angles = [2 * pi * seat / players for seat in range(players)]
    # The 1e-9 keeps an exact half from rounding either way by the last bit of a cosine.
    return tuple((floor(radius * cos(a) + 0.5 + 1e-9), floor(radius * sin(a) + 0.5 + 1e-9)) for a in angles)
