"""How fast and how careful a player is. The figures are assumptions, not measurements."""

import re
from collections.abc import Collection, Iterable
from typing import Annotated, Any

from pydantic import Field

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.checking import OMIT_DEFAULT, Checked, Mistakes, above_zero, pick, within
from gorilla_sim.inputs.typed import fold_key, parse_fraction, parse_seconds, quoted

DEFAULT_TEMPO = "adult"
CARD = {"draw": 1, "lay": 1, "call": 0.2}  # the actions that go into each card: one in about five ends in a call
AGE_DOUBT = 0.25  # in ln(speed): children of one age differ widely

Mean = Annotated[float, above_zero(parse_seconds)]  # its range depends on the player's speed
Fraction = Annotated[float, within(0, 1, parse_fraction)]


class Tempo(Checked):
    """The mean seconds of each action, their spread `cv`, and the chance that a card laid is a slip.

    `think` is the seconds that it takes to count something in mid-race, such as the stack.
    Fields left out are the adult's, or another built-in tempo's: `Tempo(like="child", slip=0.01)`.
    """

    draw: Mean = Field(default=0.70, title="Seconds to draw")
    lay: Mean = Field(default=1.10, title="Seconds to lay")
    call: Mean = Field(default=0.95, title="Seconds to call")
    wait: Mean = Field(default=0.3, title="Seconds to wait")
    cv: Fraction = Field(default=0.3, title="Spread of times")
    slip: Fraction = Field(default=0.01, title="Cards laid wrongly")
    think: Annotated[float, within(0, 60, parse_seconds, " seconds"), OMIT_DEFAULT] = Field(
        default=0.0, title="Seconds to think"
    )

    @classmethod
    def _resolve(cls, given: dict[str, Any], mistakes: Mistakes) -> Iterable[str]:
        if "like" in given:
            with mistakes.under("like"):
                given.update(dict(BUILT_IN_TEMPOS[pick_tempo(given["like"], TEMPOS)]) | given)
        return ["like"]

    @property
    def card_seconds(self) -> float:
        """One figure for how slow it is."""
        return float(sum(count * getattr(self, action) for action, count in CARD.items()))

    @property
    def is_by_age(self) -> bool:
        """Whether its seconds are only a guess from someone's age."""
        return any((self.draw, self.lay, self.call) == (age.draw, age.lay, age.call) for age in AGES.values())


TEMPOS: dict[str, Tempo] = {
    "child": Tempo(draw=1.00, lay=1.80, call=1.50, cv=0.4, slip=0.03),
    "adult": Tempo(),
    "expert": Tempo(draw=0.50, lay=0.70, call=0.60, cv=0.2, slip=0.005),
}


def _at_age(years: int) -> Tempo:
    """Three times an adult's time at four and twice at eight (Kail and Hall, 1994): the excess halves every 4 years."""
    young, adult, child = 0.5 ** ((years - 4) / 4), dict(TEMPOS["adult"]), dict(TEMPOS["child"])
    seconds = {key: adult[key] * (1 + 2 * young) for key in ("draw", "lay", "call")}
    care = {key: adult[key] + young * (child[key] - adult[key]) for key in ("cv", "slip")}
    return Tempo(**{key: float(f"{value:.3g}") for key, value in (seconds | care).items()})


# Every experiment has the TEMPOS. It has an age only where it uses one, so that those without stay as they were stored.
AGES = {f"age{years}": _at_age(years) for years in range(4, 18)}
BUILT_IN_TEMPOS = TEMPOS | AGES


def pick_tempo(typed: object, names: Collection[str]) -> str:
    """The one of `names`, or of the ages, that was typed."""
    folded = fold_key(typed) if isinstance(typed, str) else ""
    if folded in AGES:
        return folded
    if re.fullmatch(r"(age)?[ _]?\d+", folded) and folded not in map(fold_key, names):
        raise InputError(f"unknown tempo {quoted(typed)}. The ages are age4 to age17, and anyone older is an adult.")
    return pick(typed, names, "tempo")
