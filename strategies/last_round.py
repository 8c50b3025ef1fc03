from gorilla_sim import View, strategy


@strategy
def last_round(view: View, margin: int = 2, seconds: float = 4.0) -> bool:
    """Never end the game behind, and spend up to `seconds` making a narrow win safe by `margin` points."""
    if not view.ends_game:
        return True
    if view.lead_if_called <= 0:
        return False
    # The count takes each card in a rival's hand as 1 point, and one of them may be a gorilla.
    in_doubt = view.lead_if_called < margin and view.rival_hands > 0 and view.unseen_gorillas > 0
    return not in_doubt or view.held_for >= seconds
