"""What the tables of `solve` show for sure. A folder from before the short rules has no `rule` table."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.commands.solve.card import Policy
from gorilla_sim.stats.intervals import Estimate, Verdict
from gorilla_sim.store.results import Results


def gain(results: Results, measure: str) -> Estimate:
    """A row of `gains`."""
    return Estimate.of(results.gains.set_index("measure").loc[measure], "gain")


def library_over_rule(results: Results) -> Estimate:
    return Estimate.of(results.info, "library_over_rule")


def leader(results: Results) -> Literal["rule", "card", "library"]:
    """What to recommend first: the short rule, unless a ready-made strategy surely beats it."""
    card_over_library = gain(results, "over_library").verdict()
    if "rule" not in results.tables:
        return "library" if card_over_library is Verdict.BELOW else "card"
    if not library_over_rule(results).surely_above():
        return "rule"
    return "card" if card_over_library is Verdict.ABOVE else "library"


def card_gains(results: Results) -> bool:
    return bool(gain(results, "over_instant").surely_above())


def disputed(card: pd.DataFrame) -> NDArray[np.bool_]:
    """For each case, whether the fresh games surely favour the other choice."""
    gains = Estimate.of(card, "gain")
    return np.where(card["choice"] == "hold", gains.surely_below(), gains.surely_above())


def disputes(card: pd.DataFrame, thinks: bool) -> list[str]:
    """For each disputed case, why the card keeps its own choice; else ""."""
    reasons = np.where(Policy.of(card).counts, "unseen", "costly" if thinks else "simpler")
    return [str(reason) for reason in np.where(disputed(card), reasons, "")]
