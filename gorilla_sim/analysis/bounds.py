"""What the rules allow a game's figures to be. Intervals are cut to these."""

import numpy as np

from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.model.rules import Rules
from gorilla_sim.model.terms import MAX_BONUS
from gorilla_sim.stats.intervals import Floats


def most_rounds(rules: Rules) -> int:
    """A round that is followed by another has used up a gorilla."""
    return rules.deck.gorilla


def best_card(rules: Rules) -> int:
    """The most that one card is worth."""
    return max(rules.gorilla_points, 1)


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
