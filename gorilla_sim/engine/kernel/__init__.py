"""The game in numba, played many at a time."""
