"""Stored runs are resumed and replayed on the strength of ENGINE_VERSION, so results may not change without it."""

from hashlib import sha256

import gorilla_sim as gs
from gorilla_sim.engine.play import play, replay
from gorilla_sim.engine.records import ENGINE_VERSION, Keep
from gorilla_sim.plugins.builtins import hold_seconds

# To change behaviour on purpose, raise ENGINE_VERSION and add a line. Never edit one.
SIGNATURES = {1: "2886425362fb5515"}

OF_A_REPLAY = ["held_milliseconds", "win", "score", "fate"]
EXPERIMENTS = [
    {"players": ["instant", "hold_seconds", "hold_cards", "hold_cards:3"]},
    {"players": ["coin@child", "closer@expert"], "rules": {"floor": "separate", "faulty_gorilla": "kept"}, "seed": 2},
    {
        "players": ["cautious", "path_target", "deadline", "never", gs.Player("instant", speed=1.2, start_delay=1)],
        "rules": {"spacing": 2, "min_path": 2, "round_limit": 9, "faulty_gorilla": "counted"},
        "tempos": {"adult": {"cv": 0}},
        "seating": "fixed",
    },
]


def test_results_change_only_with_the_engine_version():
    signature = sha256()
    for experiment in EXPERIMENTS:
        lineup = gs.Experiment(**experiment).lineup()
        played = play(lineup, range(2000), Keep.TOTALS | Keep.GAMES | Keep.VIEWS)
        views = played.views[list(played.views.dtype.names[:21])]  # a new field changes no game
        forced = replay(lineup, played, played.holds, hold_seconds(1))
        for part in (
            played.games,
            played.players,
            played.holds,
            views,
            forced[OF_A_REPLAY],
            *played.totals.values(),
        ):
            signature.update(repr(part.tolist()).encode())
    assert signature.hexdigest()[:16] == SIGNATURES[ENGINE_VERSION]
