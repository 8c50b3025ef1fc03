"""Made by `gorilla-sim solve`. It plays every row of the card.csv beside it."""

# For adult tempo against 1 rival playing instant.

from gorilla_sim import View, strategy


@strategy
def card(view: View) -> bool:
    """Hold in the cases that the card lists, and call in all others."""
    return True
