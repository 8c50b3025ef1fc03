from gorilla_sim import View, strategy

DRAWS_DURING_A_LAY = 0.8  # by one rival, who also spends time laying


@strategy
def next_card(view: View, stake: float = 5.0) -> bool:
    """Lay one more card while its point is worth more than the chance of losing a gorilla worth `stake`."""
    if not view.can_lay or view.rival_calling:
        return True
    gorilla_share = view.unseen_gorillas / max(view.stack + view.rival_hands, 1)
    scoop = 1 - (1 - gorilla_share) ** (DRAWS_DURING_A_LAY * (view.players - 1))
    # A card or a gorilla left in the hand goes to the same neighbour, so their points can be weighed directly.
    return scoop * stake >= 1 - scoop
