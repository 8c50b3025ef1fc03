"""Made by `gorilla-sim solve`. It plays every row of the card.csv beside it."""

# For adult tempo against 1 rival playing instant, under the printed rules.

from gorilla_sim import View, strategy


@strategy
def card(view: View) -> bool:
    """Call, or hold, as the card says."""
    if view.ends_game:
        if view.lead >= -5:
            return True
        if view.hand >= 1:
            return False
        return True
    return True
