"""Learns through the Gymnasium environment at which leads to hold in a game's last round. It needs the `gym` extra.

Run it as `python examples/environment.py [STEPS]`.
"""

import sys

import numpy as np

import gorilla_sim as gs

WORST, BEST = -12, 2  # the leads that are told apart


@gs.strategy
def by_lead(view, calls=(True,) * (BEST - WORST + 1)):
    return not view.ends_game or calls[min(max(view.lead_if_called, WORST), BEST) - WORST]


def learn(steps, at_once=4096):
    """A coin gives the first answer of each game's last round, and `closer` the rest. Counts how each answer does."""
    env = gs.make_env(gs.Experiment(players=["learner=instant", "rival=instant"]), player="learner", num_envs=at_once)
    last_round, lead = env.fields.index("ends_game"), env.fields.index("lead_if_called")
    trials, wins = np.zeros((2, 2 * (BEST - WORST + 1)))
    tried, coin = np.full(at_once, -1), np.random.default_rng(1)
    observations, _ = env.reset(seed=1)
    for _ in range(steps):
        ends, leads = observations[:, last_round] > 0, observations[:, lead].astype(int)
        trying = ends & (tried < 0)
        calls = np.where(trying, coin.random(at_once) < 0.5, ~ends | (leads > 0))
        tried[trying] = (2 * (leads.clip(WORST, BEST) - WORST) + calls)[trying]
        observations, rewards, over, _, _ = env.step(calls)
        done = over & (tried >= 0)
        np.add.at(trials, tried[done], 1)
        np.add.at(wins, tried[done], rewards[done])
        tried[over] = -1
    holding, calling = (wins / trials.clip(1)).reshape(-1, 2).T
    return by_lead(calling >= holding)


def main(steps=1000):
    learnt = learn(steps)
    print("It holds at leads of", [WORST + at for at, calls in enumerate(learnt.parameters["calls"]) if not calls])
    results = gs.run(players=[learnt, "instant"], games=1000 * steps, risk_games=0, seed=2)
    print(results.summary[["player", "win_rate", "win_rate_low", "win_rate_high"]])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
