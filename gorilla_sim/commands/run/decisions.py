"""The raw table `decisions`, from which any forced curve can be worked out again."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from gorilla_sim.analysis.raw_tables import category, table_of, words
from gorilla_sim.engine.forks import Branches
from gorilla_sim.model.terms import WHOLE_WIN, Fate


def decisions_table(branches: Branches, names: Sequence[str]) -> pa.Table:
    """A row for each decision of a hold, with its view and what calling there leads to. A closing row has no view."""
    decisions, views = branches.decisions, branches.views
    holds, closing = branches.holds.take(decisions["hold"]), np.ascontiguousarray(decisions["closing"])
    # `score` is the game's outcome here, so the view's goes by the model's other word for it.
    seen = {
        "bank" if field == "score" else field: views[field] for field in views.dtype.names or () if field != "round"
    }
    return table_of(
        game=holds["game"],
        round=holds["round"],
        player=category(holds["player"], names),
        decision=decisions["decision"],
        **{name: pa.array(np.ascontiguousarray(column), mask=closing) for name, column in seen.items()},
        fate=category(decisions["fate"], words(Fate)),
        score=decisions["score"],
        win_share=decisions["win"] / WHOLE_WIN,
    )
