"""The forced curves of a run are those of the reference, replayed hold by hold."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import gorilla_sim as gs
from gorilla_sim.engine import reference
from gorilla_sim.model.terms import Fate
from gorilla_sim.stats import mean_by_game, share_by_game
from gorilla_sim.strategy.contract import hold_cards, hold_seconds

PLAYERS = ["Ann=instant", "Ben=hold_seconds:2", "Cy=coin@child"]
KEYS = ["player", "situation", "unit", "hold"]
SITUATIONS = {
    "all": lambda view: True,
    "goes_on": lambda view: not view.ends_game,
    "would_win": lambda view: view.ends_game and view.lead_if_called > 0,
    "would_not_win": lambda view: view.ends_game and view.lead_if_called <= 0,
}


@pytest.mark.parametrize(
    "keys",
    [
        {},
        # Fixed times put decisions on the very holds that are tried. Ben thinks, but not in a hold that is forced.
        {"players": ["Ann=instant", "Ben=closer", "Cy=never"], "tempos": {"adult": {"cv": 0, "think": 0.4}}},
    ],
    ids=["plain", "clockwork"],
)
def test_the_curves_equal_the_reference_replayed_hold_by_hold(keys):
    experiment, games = gs.Experiment(**{"players": PLAYERS} | keys, games=5), 5
    tried = [("seconds", h) for h in (0, 0.001, 0.7, 0.75, 1.1, 1.8, 3.35, 8)] + [("cards", k) for k in (0, 1, 2, 5)]
    stand_ins = [{"seconds": hold_seconds, "cards": hold_cards}[unit](hold) for unit, hold in tried]
    lineup, shape = experiment.lineup(), (3, len(SITUATIONS), len(tried), games)
    n, outcomes = np.zeros(shape, int), np.zeros((3, *shape), int)
    for game, player in product(range(games), range(3)):
        for number, played in enumerate(reference.play(lineup, game).rounds, 1):
            if hold := played.parts[player].hold:
                met = np.array([[is_met(hold.view)] for is_met in SITUATIONS.values()])
                forced = [reference.play(lineup, game, (player, number, stand_in)) for stand_in in stand_ins]
                n[player, ..., game] += met
                outcomes[:, player, ..., game] += met * np.array(
                    [
                        [[told.rounds[number - 1].parts[player].hold.fate == Fate.SCOOPED for told in forced]],
                        [[told.wins[player] - forced[0].wins[player] for told in forced]],
                        [[told.scores[player] - forced[0].scores[player] for told in forced]],
                    ]
                )
    scoops, wins, scores = ([terms.sum(axis=-1) for terms in (x, x * x, x * n, n, n * n)] for x in outcomes)
    expected = pd.DataFrame(
        {"holds": n.sum(axis=-1).ravel()}
        | share_by_game(*scoops).columns("risk")
        | mean_by_game(*wins, unit=840, limits=(-1, 1)).columns("win_gain")
        | mean_by_game(*scores, jump=5, limits=(-85, 85)).columns("score_gain")
    )
    holding = gs.run(experiment, keep="summary").holding.set_index(KEYS)
    found = holding.loc[[(*keys, *hold) for *keys, hold in product(["Ann", "Ben", "Cy"], SITUATIONS, tried)]]
    held, found = found.index.get_level_values("hold") > 0, found.reset_index(drop=True)
    assert_frame_equal(found[held], expected[held], check_exact=True)
    assert_frame_equal(found.filter(regex="risk|gain$"), expected.filter(regex="risk|gain$"), check_exact=True)
