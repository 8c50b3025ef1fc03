"""Limits that both the command line and the functions check. The standard library is all that they need."""

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.typed import parse_fraction, quoted

MAX_GAMES = 100_000_000_000
MAX_SEED = 2**63 - 1
MAX_THREADS = 1024
MAX_POINTS = 1000  # in the grid of one sweep
KEEPS = ("summary", "games", "all")
PRECISIONS = (1e-6, 0.2)


def check_precision(precision: object) -> float:
    fraction, (low, high) = parse_fraction(precision), PRECISIONS
    if not low <= fraction <= high:
        raise InputError(f"{quoted(precision)} is out of range. Give {low:f} to {high}, such as 0.001 or 0.1%.")
    return fraction
