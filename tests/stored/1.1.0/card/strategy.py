"""Made by `gorilla-sim solve`. It plays every row of the card.csv beside it."""

# For adult tempo against 1 rival playing instant.

from gorilla_sim import View, strategy


@strategy
def card(view: View) -> bool:
    """Hold in the cases that the card lists, and call in all others."""
    if view.ends_game:
        if not view.rival_calling:
            if view.can_lay:
                return False
            if not view.can_lay:
                if view.lead_if_called < -2:
                    if view.stack >= 8 * view.unseen_gorillas:
                        return False
                if -2 <= view.lead_if_called < -1:
                    if view.right_hand < 1:
                        return False
                    if view.right_hand >= 1:
                        if view.stack >= 8 * view.unseen_gorillas:
                            return False
                if -1 <= view.lead_if_called < 0:
                    if 1 <= view.right_hand < 2:
                        if view.stack >= 16 * view.unseen_gorillas:
                            return False
                    if view.right_hand >= 2:
                        if view.stack >= 8 * view.unseen_gorillas:
                            return False
                if 0 <= view.lead_if_called < 2:
                    if 1 <= view.right_hand < 2:
                        if view.stack >= 16 * view.unseen_gorillas:
                            return False
    return True
