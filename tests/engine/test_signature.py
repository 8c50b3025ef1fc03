"""Stored runs are resumed and replayed on the strength of ENGINE_VERSION, so results may not change without it."""

from hashlib import sha256

import gorilla_sim as gs
from gorilla_sim.engine.forks import branch_holds
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import ENGINE_VERSION, POINTS, Keep
from gorilla_sim.strategy.contract import hold_seconds

# To change behaviour on purpose, raise ENGINE_VERSION and add a line. Never edit one.
SIGNATURES = {1: "b6e9762362a8034f"}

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
OF_A_GAME = ["milliseconds", "rounds", "ending"]
TOTALS = ["wins", "points", "holds", "fates", "games", "rounds", "endings", "lengths", "milliseconds", "margins"]


def held_for_a_second(lineup, games):
    found = branch_holds(lineup, games, range(len(lineup.players)), hold_seconds(1))
    return found.decisions[found.starts[1:] - 1][["win", "score", "fate"]]


def test_results_change_only_with_the_engine_version():
    signature = sha256()
    for experiment in EXPERIMENTS:
        lineup = gs.Experiment(**experiment).lineup()
        played = play(lineup, range(2000), Keep.TOTALS | Keep.GAMES | Keep.VIEWS)
        for part in (  # by name, since a new field changes no game
            played.games[OF_A_GAME],
            played.players[["seat", "win", *POINTS]],
            played.holds,
            played.views[list(played.views.dtype.names[:21])],
            held_for_a_second(lineup, range(2000)),
            *(played.totals[name] for name in (*TOTALS, "comebacks")),
        ):
            signature.update(repr(part.tolist()).encode())
    assert signature.hexdigest()[:16] == SIGNATURES[ENGINE_VERSION]
