"""Refuses a bonus that would not be played as it was written: a bank gets whole points, and only so many a round."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from random import Random
from typing import Any

import numpy as np

from gorilla_sim.engine import reference
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.inputs.typed import quoted
from gorilla_sim.model.expressions import BONUS, Expression
from gorilla_sim.model.terms import MAX_BONUS, RoundEnd

TRIAL_GAMES = 2000
RARE = 0.01  # of games. Almost any bonus that grows with a path or a hold passes the limit in some freak round.
MOST_REPLAYS = 12

# As far as rounds go under the printed rules, with any strategies.
_POSSIBLE: dict[str, Sequence[Any]] = {
    **dict.fromkeys(("called", "scooped", "faulty"), (False, True)),
    **dict.fromkeys(("passed", "received", "left_passed"), range(50)),
    **dict.fromkeys(("path", "longest_rival_path", "laid_since_ready"), range(34)),
    **dict.fromkeys(("held_for", "time"), range(80)),
    "lead": range(-50, 51),
    "round": range(1, 6),
    "players": range(2, 9),
}


def check_bonuses(lineups: Iterable[Lineup]) -> str:
    """Raises InputError for the first that fails. Gives a sentence if one passes the limit, but only rarely."""
    rare = ""
    for lineup in lineups:
        if text := lineup.rules.bonus:
            _check_rounding(text)
            share, value = _past_the_limit(text, lineup)
            limit = MAX_BONUS if value > 0 else -MAX_BONUS
            said = f"rules.bonus: {quoted(text)} can come to {value:g} in a round, which is past the limit of {limit}."
            if share > RARE:
                capped = f"{'min' if value > 0 else 'max'}({limit}, {text})"
                raise InputError(f"{said} Scale it down, or cap it yourself: {capped}")
            if share and not rare:
                rare = f"{said} It is held at the limit, in about 1 game in {float(f'{1 / share:.1g}'):,.0f}."
    return rare


@lru_cache(maxsize=1024)
def _check_rounding(text: str) -> None:
    """Something that a bonus reads is wiped out if it changes the value, and yet never the points."""
    expression, choose = Expression(text, BONUS), Random(0).choice
    ends = [RoundEnd(**{name: choose(values) for name, values in _POSSIBLE.items()}) for _ in range(300)]
    value_of = expression.unrounded()
    values = list(map(value_of, ends))
    if not any(math.isfinite(value) and value % 1 for value in values):
        return
    others = {"the value": [0.0] * len(ends)}
    for name in sorted(expression.names):
        others[f"what {name} adds"] = [value_of(replace(end, **{name: choose(_POSSIBLE[name])})) for end in ends]
    for what, changed in others.items():
        if changed != values and np.array_equal(_rounded(changed), _rounded(values)):
            raise InputError(
                f"rules.bonus: in {quoted(text)}, {what} always rounds to nothing, since a bonus is whole points "
                "and halves go up. Make it larger."
            )


def _rounded(values: Sequence[float]) -> Any:
    return np.floor(np.add(values, 0.5))


def _past_the_limit(text: str, lineup: Lineup) -> tuple[float, float]:
    """The share of games in which it is, and its furthest value. The kernel keeps only what the banks got."""
    played = play(lineup, range(TRIAL_GAMES), Keep.ROUNDS)
    games = np.unique(played.rounds["game"][(abs(played.parts["bonus_points"]) == MAX_BONUS).any(axis=1)])
    if not len(games):
        return 0.0, 0.0
    value_of = Expression(text, BONUS).unrounded()
    replays = (reference.play(lineup, int(game)) for game in games[:MOST_REPLAYS])
    furthest = [max(0.0, *map(value_of, game.round_ends), key=abs) for game in replays]
    return float(np.mean(abs(_rounded(furthest)) > MAX_BONUS)) * len(games) / TRIAL_GAMES, max(furthest, key=abs)
