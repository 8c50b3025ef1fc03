"""What a search for good rules aims at, and which points no other beats."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.analysis.whole_game import WORDS, Words
from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.checking import pick
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.present.wording import named

HOLDING = "holding_gain"
GAME_COLUMNS = WORDS | {HOLDING: Words("Gain from good holding", "points")}
PLAYER_COLUMNS = {
    "win_rate": Words("Win rate", "percent"),
    "mean_score": Words("Mean score", "number"),
    "scooped_share": Words("Share of holds scooped", "percent"),
}
ENDS = ("", "_low", "_high")

_KNOWN = (
    f"A goal is max:COLUMN or min:COLUMN. The columns are {', '.join(GAME_COLUMNS)}, "
    f"and for a player {', '.join(f'{name}:NAME' for name in PLAYER_COLUMNS)}."
)


class Goal(NamedTuple):
    """`Goal(*text.split(":", 2))` reads one as it is stored."""

    direction: str  # max or min
    measure: str
    player: str = ""

    def __str__(self) -> str:
        return f"{self.direction}:{self.column}"

    @property
    def column(self) -> str:
        return f"{self.measure}:{self.player}" if self.player else self.measure

    @property
    def sign(self) -> int:
        return 1 if self.direction == "max" else -1

    @property
    def words(self) -> Words:
        heading, style = (GAME_COLUMNS | PLAYER_COLUMNS)[self.measure]
        return Words(f"{heading} of {named(self.player)}" if self.player else heading, style)


def read_goals(goals: object, names: Sequence[str], solve: bool) -> list[Goal]:
    """`names` are those of the players who sit at every point."""
    texts = list(goals) if isinstance(goals, Iterable) and not isinstance(goals, str) else [goals]
    found: dict[str, Goal] = {}
    for text in texts:
        try:
            goal = _goal(str(text), names, solve)
            if found.setdefault(goal.column, goal) != goal:
                raise InputError(f"this undoes {quoted(str(found[goal.column]))}. Keep one.")
        except InputError as error:
            raise InputError(f"{option('goal')} {quoted(text)}: {error}") from None
    return list(found.values())


def _goal(text: str, names: Sequence[str], solve: bool) -> Goal:
    direction, measure, player, *_ = *re.split(r"\s*:\s*", text.strip(), maxsplit=2), "", ""
    direction, measure = fold_key(direction), fold_key(measure)
    if direction not in ("max", "min") or measure not in GAME_COLUMNS | PLAYER_COLUMNS:
        raise InputError(f"there is no such goal. {_KNOWN}")
    if measure == HOLDING and not solve:
        raise InputError(f"the gain from holding is measured only with {option('solve', True)}.")
    if measure in GAME_COLUMNS:
        if player:
            raise InputError(f"{measure} is one figure for the whole table. Write {direction}:{measure}.")
        return Goal(direction, measure)
    with suppress(InputError):
        return Goal(direction, measure, pick(player, names, "player"))
    raise InputError(
        f"write {direction}:{measure}:NAME, with the name of someone who plays at every point: "
        f"{', '.join(names) or 'here nobody does'}."
    )


def by_point(table: pd.DataFrame, goals: Sequence[Goal] = ()) -> pd.DataFrame:
    """A row for each point of a table with a row for each `point` and player, with any player's goal as a column."""
    points = table.drop_duplicates("point").set_index("point", drop=False).rename_axis(None)
    for goal in goals:
        if goal.player:
            theirs = table[table["player"] == goal.player].set_index("point")
            points = points.assign(**{goal.column + end: theirs[goal.measure + end] for end in ENDS})
    return points


def unbeaten(points: pd.DataFrame, goals: Sequence[Goal]) -> NDArray[np.bool_]:
    """The Pareto front: for each point, whether no other is as good on every goal and better on one."""
    scores = np.transpose([(goal.sign * points[goal.column]).fillna(-np.inf) for goal in goals])
    as_good, better = (scores[:, None] >= scores).all(axis=2), (scores[:, None] > scores).any(axis=2)
    return np.asarray(~(as_good & better).any(axis=0))
