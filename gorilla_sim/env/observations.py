"""What a learner sees: the view's fields and then the question, as one row of floats."""

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from gorilla_sim.analysis.bounds import most_bonus, score_limits
from gorilla_sim.engine.forks import StoppedGames
from gorilla_sim.engine.records import VIEW
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.model.terms import MAX_PLAYERS

FIELDS = (*(VIEW.names or ()), "question")


def observe(games: StoppedGames) -> NDArray[np.float64]:
    observations = np.empty((len(games.views), len(FIELDS)))
    for column, name in enumerate(FIELDS[:-1]):
        observations[:, column] = games.views[name]
    observations[:, -1] = games.questions
    return observations


def space_of(experiment: StoredExperiment) -> Box:
    """Bounds that every observation keeps under these rules. None is tight enough to have no width."""
    rules, (least, most) = experiment.rules, score_limits(experiment)
    cards = sum(rules.deck.counts)
    lead = most.max() - least.min() + cards + most_bonus(rules)  # `lead_if_called` guesses at hands and at the bonus
    spans = {
        "time held_for": (0, rules.round_limit),
        "laid_since_ready path hand stack rival_hands right_hand longest_rival_path": (0, cards),
        "gorillas round caught unseen_gorillas": (0, rules.deck.gorilla),
        "can_lay rival_calling ends_game chance": (0, 1),
        "players": (0, MAX_PLAYERS),
        "score": (least.min(), most.max() + 1),
        "lead lead_if_called": (-lead, lead),
        "question": (0, 2),
    }
    by_field = {name: span for names, span in spans.items() for name in names.split()}
    low, high = np.array([by_field[name] for name in FIELDS], float).T
    return Box(low, high, dtype=np.float64)
