"""How fast and how careful a player is. The figures are assumptions, not measurements."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Tempo:
    draw: float = 0.70
    lay: float = 1.10
    call: float = 0.95
    wait: float = 0.3
    cv: float = 0.3
    slip: float = 0.01


TEMPOS = {
    "child": Tempo(draw=1.00, lay=1.80, call=1.50, cv=0.4, slip=0.03),
    "adult": Tempo(),
    "expert": Tempo(draw=0.50, lay=0.70, call=0.60, cv=0.2, slip=0.005),
}
