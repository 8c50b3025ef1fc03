"""Times calls of the public API, in whichever environment runs this file. A line of JSON asks, and a line answers."""

import json
import sys
from time import perf_counter, process_time

import numpy as np

import gorilla_sim as gs


def step_through(games: int, players: list[str], at_once: int) -> None:
    """Plays so many games in the environment, for the first player, with a policy that always calls."""
    env = gs.make_env(gs.Experiment(players=players), player=players[0], num_envs=at_once)
    env.reset(seed=1)
    calls, played = np.ones(at_once, np.int64), 0.0
    while played < games:
        *_, ended, _, info = env.step(calls)
        # Games are numbered as they begin. Unlike a count of episodes, that includes those with no question.
        played = float(info["final_info"]["game"][ended].mean()) if ended.any() else played


for line in sys.stdin:
    command, table, options, calls = json.loads(line)
    function = step_through if command == "make_env" else getattr(gs, command)
    start, used = perf_counter(), process_time()
    for _ in range(calls):
        results = function(**options)
        found = getattr(results, table) if table else None  # a table may be worked out only when it is read
    seconds, cpu_seconds = (perf_counter() - start) / calls, (process_time() - used) / calls
    print(json.dumps([seconds, cpu_seconds, {} if found is None else found.head(10).to_dict("list")]), flush=True)
