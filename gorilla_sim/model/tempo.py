"""How fast and how careful a player is. The figures are assumptions, not measurements."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import Field

from gorilla_sim.inputs.checking import Checked, Mistakes, above_zero, pick, within
from gorilla_sim.inputs.typed import parse_fraction, parse_seconds

DEFAULT_TEMPO = "adult"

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
    think: Annotated[float, within(0, 60, parse_seconds, " seconds")] = Field(default=0.0, title="Seconds to think")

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
