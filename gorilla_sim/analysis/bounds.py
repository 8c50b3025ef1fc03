"""What the rules allow a game's figures to be. Intervals are cut to these."""

from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import Any

import numpy as np

from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.model.round_end import RoundEnd
from gorilla_sim.model.rules import Rules
from gorilla_sim.model.terms import MAX_BONUS
from gorilla_sim.plugins.expressions import bonus
from gorilla_sim.stats.intervals import Floats

_USUAL: dict[str, Sequence[Any]] = {
    **dict.fromkeys(("called", "scooped", "faulty"), (False, True)),
    **dict.fromkeys(("passed", "received", "left_passed", "path", "longest_rival_path"), range(8)),
    "held_for": range(5),
    "laid_since_ready": range(3),
    "time": range(2, 20),
    "lead": range(-15, 16),
    "round": range(1, 5),
    "players": range(2, 6),
}


def most_rounds(rules: Rules) -> int:
    """A round that is followed by another has used up a gorilla."""
    return rules.deck.gorilla


def best_card(rules: Rules) -> int:
    """The most that one card is worth."""
    return max(rules.gorilla_points, 1)


def bonus_jump(rules: Rules) -> int:
    """About how far the bonus of one round can move a score. A short run may never show its rare prizes."""
    return _spread_of(rules.bonus) if rules.bonus else 0


def score_jump(rules: Rules) -> int:
    """How far one rare event would move a score."""
    return max(best_card(rules), bonus_jump(rules))


def deck_points(rules: Rules) -> int:
    """What the whole deck is worth."""
    return sum(rules.deck.counts) + rules.deck.gorilla * (rules.gorilla_points - 1)


def most_bonus(rules: Rules) -> int:
    """The most that the bonus can give a player in one game, or take from them."""
    return MAX_BONUS * most_rounds(rules) if rules.bonus else 0


def score_range(rules: Rules) -> int:
    """How far apart two scores with the same head start can be."""
    return deck_points(rules) + 2 * most_bonus(rules)


def score_limits(experiment: StoredExperiment) -> tuple[Floats, Floats]:
    """Each player's least and greatest score."""
    least = np.array([player.head_start for player in experiment.players], float) - most_bonus(experiment.rules)
    return least, least + score_range(experiment.rules)


@lru_cache(maxsize=1024)
def _spread_of(expression: str) -> int:
    """Over a fixed sample of rounds as they might end."""
    choose = Random(0).random  # the one method whose numbers Python promises to keep
    ends = [
        RoundEnd(**{name: values[int(choose() * len(values))] for name, values in _USUAL.items()}) for _ in range(200)
    ]
    return int(np.ptp([0, *map(bonus(expression).points, ends)]))
