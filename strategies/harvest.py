from gorilla_sim import View, strategy


@strategy
def harvest(view: View, cards: int = 1, seconds: float = 1.5) -> bool:
    """Wait up to `seconds` for the right neighbour to hold `cards` cards, since that hand comes to you."""
    return view.right_hand >= cards or view.held_for >= seconds
