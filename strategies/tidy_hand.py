from gorilla_sim import View, strategy

HOPELESS = 5  # so many cards that don't fit mean a dead end, where drawing only feeds the neighbour


@strategy
def tidy_hand(view: View, cards: int = 1, seconds: float = 2.0) -> bool:
    """Leave the left neighbour little: spend up to `seconds` getting the hand down to `cards` before calling."""
    return view.hand <= cards or view.hand >= HOPELESS or view.held_for >= seconds


@tidy_hand.draw
def _(view: View) -> bool:
    return view.hand < HOPELESS
