"""Made by `gorilla-sim solve`. It plays every row of the card.csv beside it."""

# For adult tempo against 1 rival playing instant.

from gorilla_sim import View, strategy


@strategy
def card(view: View) -> bool:
    """Hold in the cases that the card lists, and call in all others."""
    ends_game, rival_calling, can_lay = view.ends_game, view.rival_calling, view.can_lay
    lead, right, unseen = view.lead_if_called, view.right_hand, view.unseen_gorillas
    gap = view.stack / unseen if unseen else 1000.0  # cards in the stack for each unseen gorilla
    if not ends_game and lead >= 1:
        if not rival_calling and can_lay and gap >= 16:
            return False
    return True
