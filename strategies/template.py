# A strategy to start from. Change it, then check it and play it:
#
#     gorilla-sim strategies --check my_strategy.py
#     gorilla-sim run -p my_strategy.py -p my_strategy.py:seconds=0.5 -p instant
#
# Any Python will do. It is fastest with numbers, tuples, `math` and functions of your own, since those compile.
# The answers may depend only on the view and the parameters. For randomness, use view.chance.

from gorilla_sim import View, strategy

SAFE_LEAD = 3  # constants and helpers work as usual, and an edit takes effect on the next run


def is_safely_ahead(view: View) -> bool:
    return view.lead_if_called >= SAFE_LEAD


# The call question is asked at each decision at which you may call. True calls, and False holds the gorilla.
# Parameters are floats, integers or booleans, each with a default. The docstring is the strategy's summary.
@strategy
def my_strategy(view: View, seconds: float = 1.0, most_cards: int = 4) -> bool:
    """Call when safely ahead; otherwise hold for up to `seconds`."""
    return is_safely_ahead(view) or view.held_for >= seconds


# The draw question is optional. It is asked when you have no card to lay. True draws, and False waits.
# It may name any of the strategy's parameters.
@my_strategy.draw
def _(view: View, most_cards: int) -> bool:
    return view.hand < most_cards


# The view's fields. `help(View)` says what each means.
#
#     the clock     time, held_for, laid_since_ready, round
#     your cards    path, hand, gorillas, can_lay
#     the table     players, stack, caught, unseen_gorillas
#     your rivals   rival_hands, right_hand, longest_rival_path, rival_calling
#     the score     score, lead, lead_if_called, ends_game
#     a die         chance
