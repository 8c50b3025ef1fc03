from gorilla_sim import View, strategy


@strategy
def tidy_hand(view: View, cards: int = 4) -> bool:
    """Leave the left neighbour little: lay what fits before calling, and stop drawing with `cards` that don't."""
    return not view.can_lay or view.rival_calling


@tidy_hand.draw
def _(view: View, cards: int) -> bool:
    return view.hand < cards
