import math

from gorilla_sim import View, strategy

LAYING_SHARE = 0.6  # of the time that it takes to draw a card and lay it


@strategy
def next_card(view: View, stake: float = 5.0) -> bool:
    """Go for one more card while its points outweigh the chance of losing a gorilla worth `stake`."""
    if view.rival_calling:
        return True
    # A card from the hand is laid sooner, and counts twice: the left neighbour would have got it.
    points, turns = (2, LAYING_SHARE) if view.can_lay else (1, 1.0)
    gorilla_share = view.unseen_gorillas / max(view.stack + view.rival_hands, 1)
    safe = math.pow(1 - gorilla_share, turns * (view.players - 1))  # no rival draws a gorilla meanwhile
    return (1 - safe) * stake >= safe * points
