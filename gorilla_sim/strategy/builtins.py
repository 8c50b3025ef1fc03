"""The nine strategies that the model fixes."""

import math
from collections.abc import Callable

from gorilla_sim.model.view import View
from gorilla_sim.strategy.contract import Strategy, bounded, publish, strategy

BUILT_INS: dict[str, Strategy] = {}


def _built_in(draw: Callable[..., bool] | None = None, most: float = math.inf) -> Callable[[Strategy], Strategy]:
    def register(made: Strategy) -> Strategy:
        BUILT_INS[made.name] = publish(bounded(made.draw(draw) if draw else made, 0, most), "built-in", made.name)
        return BUILT_INS[made.name]

    return register


@_built_in()
@strategy
def instant(view: View) -> bool:
    """Call as soon as the rules allow."""
    return True


@_built_in()
@strategy
def hold_seconds(view: View, seconds: float = 2.0) -> bool:
    """Hold the gorilla for `seconds`, then call."""
    return view.held_for >= seconds


@_built_in()
@strategy
def hold_cards(view: View, cards: int = 1) -> bool:
    """Hold the gorilla while laying `cards` more cards, then call."""
    return view.laid_since_ready >= cards


@_built_in()
@strategy
def path_target(view: View, length: int = 3) -> bool:
    """Call once the path is `length` cards long."""
    return view.path >= length


@_built_in()
@strategy
def deadline(view: View, seconds: float = 5.0) -> bool:
    """Call once the round is `seconds` old."""
    return view.time >= seconds


@_built_in(most=1)
@strategy
def coin(view: View, p: float = 0.5) -> bool:
    """Call with probability `p` at each decision."""
    return view.chance < p


@_built_in()
@strategy
def closer(view: View) -> bool:
    """Call at once, unless that would end the game without winning it."""
    return not view.ends_game or view.lead_if_called > 0


def _has_room(view: View, cards: int) -> bool:
    return view.hand < cards


@_built_in(draw=_has_room)
@strategy
def cautious(view: View, cards: int = 3) -> bool:
    """Call at once, and stop drawing with `cards` cards in hand."""
    return True


@_built_in()
@strategy
def never(view: View) -> bool:
    """Hold until there is nothing left to lay or draw."""
    return False
