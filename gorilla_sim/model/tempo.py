"""How fast and how careful a player is. The figures are assumptions, not measurements."""

from collections.abc import Iterable
from typing import Annotated, Any

from gorilla_sim.inputs.checking import Checked, above_zero, pick, within
from gorilla_sim.inputs.mistakes import Mistakes
from gorilla_sim.inputs.typed import parse_fraction, parse_seconds

DEFAULT_TEMPO = "adult"

Mean = Annotated[float, above_zero(parse_seconds)]  # its range depends on the player's speed
Fraction = Annotated[float, within(0, 1, parse_fraction)]


class Tempo(Checked):
    """The mean seconds of each action, their spread `cv`, and the chance that a card laid is a slip.

    Fields left out are the adult's, or another built-in tempo's: `Tempo(like="child", slip=0.01)`.
    """

    draw: Mean = 0.70
    lay: Mean = 1.10
    call: Mean = 0.95
    wait: Mean = 0.3
    cv: Fraction = 0.3
    slip: Fraction = 0.01

    @classmethod
    def _resolve(cls, given: dict[str, Any], mistakes: Mistakes) -> Iterable[str]:
        if "like" in given:
            with mistakes.under("like"):
                given.update(dict(TEMPOS[pick(given["like"], TEMPOS, "tempo")]) | given)
        return ["like"]


TEMPOS: dict[str, Tempo] = {
    "child": Tempo(draw=1.00, lay=1.80, call=1.50, cv=0.4, slip=0.03),
    "adult": Tempo(),
    "expert": Tempo(draw=0.50, lay=0.70, call=0.60, cv=0.2, slip=0.005),
}
