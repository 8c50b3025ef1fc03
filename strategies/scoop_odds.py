from gorilla_sim import View, strategy


def chance_of_a_gorilla(gorillas: int, cards: int, dealt: int) -> float:
    """The chance that `dealt` of `cards` shuffled cards include one of the `gorillas` among them."""
    none = 1.0
    for found in range(gorillas):
        none *= max(cards - dealt - found, 0) / (cards - found)
    return 1 - none


@strategy
def scoop_odds(view: View, risk: float = 0.3) -> bool:
    """Count the unseen gorillas, and call once the chance that a rival has one, or draws one next, is above `risk`."""
    unseen = view.stack + view.rival_hands
    dealt = view.rival_hands + view.players - 1
    return view.rival_calling or chance_of_a_gorilla(view.unseen_gorillas, unseen, dealt) > risk
