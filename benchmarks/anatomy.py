"""Where a four-player game's time goes, by taking parts away, and how few games need more than an action in a step."""

from collections.abc import Iterator
from functools import partial
from statistics import mean

import numpy as np

import gorilla_sim as gs
from benchmarks import programs
from benchmarks.programs import LINEUP
from benchmarks.turns import Bench, Figure, seconds
from gorilla_sim.engine import reference
from gorilla_sim.engine.machine import GAMES
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep
from gorilla_sim.experiment.player import Lineup

ACTIONS = ("draw", "lay", "blocked", "wait", "call")


def _counts(table: Lineup, games: int) -> tuple[float, float]:
    """Actions and rounds in a game."""
    told = [reference.play(table, game) for game in range(games)]
    return mean(sum(event.kind in ACTIONS for event in g.events) for g in told), mean(len(g.rounds) for g in told)


def anatomy(bench: Bench) -> Iterator[Figure]:
    games = bench.games(100_000)
    usual = gs.Experiment(players=list(LINEUP)).lineup()
    # Many rounds of few actions. Beside the usual games, these tell the cost of an action from that of a round.
    hasty = gs.Experiment(players=list(LINEUP), rules={"deck": {"gorilla": 15}, "gorillas_to_end": 15, "min_path": 0})
    counts = np.array([_counts(table, bench.games(500)) for table in (usual, hasty.lineup())])

    def kernel(table: Lineup, keep: Keep) -> float:
        play(table, range(1), keep)
        return 1e9 * seconds(partial(play, table, range(games), keep)) / games

    timed = bench.in_turns(
        9,
        {
            "bare": partial(kernel, usual, Keep(0)),
            "hasty": partial(kernel, hasty.lineup(), Keep(0)),
            "totals": partial(kernel, usual, Keep.TOTALS),
            "whole": lambda: 1e9 / programs.speed(LINEUP, 3 * games),
        },
    )
    ns = {name: np.array(samples) for name, samples in timed.items()}
    action, round = np.linalg.solve(counts, [ns["bare"], ns["hasty"]])
    parts = {
        "actions and questions": action * counts[0, 0],
        "dealing and settling rounds": round * counts[0, 1],
        "adding up the totals": ns["totals"] - ns["bare"],
        "Python around the kernel": ns["whole"] - ns["totals"],
    }
    for name, part in parts.items():
        yield Figure(f"Share of a game's time: {name}", "ns", part.tolist(), timed["whole"])


def busy_lanes(bench: Bench) -> Iterator[Figure]:
    """Counted in the reference's games, and not timed."""
    table, actions, asked, rounds = gs.Experiment(players=list(LINEUP)).lineup(), 0, 0, 0
    for game in range(bench.games(1000)):
        told, ready = reference.play(table, game), set()
        for event in told.events:
            if event.kind == "ready":
                ready.add((event.round, event.player))
            actions += event.kind in ACTIONS
            asked += event.kind in ("ready", "draw", "lay", "blocked") and (event.round, event.player) in ready
        rounds += len(told.rounds)
    for what, count in ("a strategy is asked", asked), ("a round ends", rounds):
        yield Figure(f"Of the {GAMES} games in a step, those in which {what}", "games", [GAMES * count / actions])
