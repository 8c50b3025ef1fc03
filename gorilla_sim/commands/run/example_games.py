"""A few games of a run that are worth watching: a hold that paid, a hold that was scooped, the closest finish."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.analysis.replay import record_game, without_waits
from gorilla_sim.commands.run.holding import longest_hold
from gorilla_sim.engine.forks import branch_holds
from gorilla_sim.engine.records import Records
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.model.terms import WHOLE_WIN, Fate

SEARCHED = 500  # games; plenty for an example, and over in a moment


def example_games(experiment: Experiment, games: int | None = None) -> list[dict[str, Any]]:
    """Examples from the first of the run's `games`, as JSON data. A kind that does not occur there is left out."""
    lineup, searched = experiment.lineup(), min(SEARCHED, experiment.games if games is None else games)
    branches = branch_holds(lineup, range(searched), range(len(lineup.players)), longest_hold, most=1)
    played, holds, at_once = branches.played, branches.holds, branches.decisions
    actual = played.players[holds["game"], holds["player"]]
    won, scored = (actual[field].astype(np.int64) - at_once[field] for field in ("win", "score"))

    # A hold is best shown by one that decided the game, and then by one that lasted long enough to be seen.
    called = holds["fate"] == Fate.CALLED
    scooped = holds["fate"] == Fate.SCOOPED
    seen = np.minimum(holds["held_milliseconds"], 3000)
    picks = {
        "paid": _best(called & (won >= 0) & ((won > 0) | (scored > 0)), won, seen, holds["round"], scored),
        "scooped": _best(scooped, -won, at_once["fate"] == Fate.CALLED, seen, holds["round"], -scored),
    }
    examples: list[dict[str, Any]] = [
        {"kind": kind, "game": int(holds["game"][row]), "hold": _hold(holds[row], at_once[row])}
        for kind, row in picks.items()
        if row is not None
    ]
    scores = np.sort(played.players["score"], axis=1)
    closest = np.lexsort((scores[:, -1] - scores[:, 0], scores[:, -1] - scores[:, -2]))[0]
    examples.append({"kind": "closest", "game": int(closest)})
    return [
        example | {"searched": searched, "record": without_waits(record_game(experiment, example["game"]))}
        for example in examples
    ]


def _best(allowed: NDArray[np.bool_], *merits: NDArray[Any]) -> int | None:
    """The allowed row with the most of the first merit, then of the next."""
    rows = np.flatnonzero(allowed)
    return int(rows[np.lexsort([merit[rows] for merit in reversed(merits)])[-1]]) if rows.size else None


def _hold(hold: Records, at_once: Records) -> dict[str, Any]:
    """A hold, and how the game would have gone for its player had they called at once."""
    return {key: int(hold[key]) for key in ("player", "round", "ready_milliseconds", "held_milliseconds")} | {
        "score_at_once": int(at_once["score"]),
        "win_share_at_once": int(at_once["win"]) / WHOLE_WIN,
    }
