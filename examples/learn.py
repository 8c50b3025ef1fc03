"""Learns a strategy against one `instant` adult through the environment, with numpy alone.

The method is Monte Carlo policy iteration on a lookup table. Run it as `python examples/learn.py [GAMES]`.
"""

import sys
import time

import numpy as np

import gorilla_sim as gs

SIZES = (2, 2, 2, 10, 3, 4)  # how many values each feature takes; one beyond them counts as the nearest
ALWAYS = np.ones(np.prod(SIZES), bool)  # as `instant` answers
PASSES = 6


def features(view):
    """Only arithmetic, so that it serves one view in the strategy and a whole batch in the learner."""
    last_round = view.ends_game | (view.caught >= 3)
    lead = (view.lead_if_called + 9) // 2
    cards_to_a_gorilla = view.stack // (view.unseen_gorillas + 1)
    return 1 * last_round, 1 * view.can_lay, 1 * view.rival_calling, lead, view.right_hand, cards_to_a_gorilla // 3


def cell(view):
    number = 0
    for place, value in enumerate(features(view)):
        number = number * SIZES[place] + min(max(value, 0), SIZES[place] - 1)
    return number


@gs.strategy
def learnt(view, calls=ALWAYS):
    return calls[cell(view)]


@gs.strategy
def learnt_to_lay(view, calls=ALWAYS, lays=ALWAYS):
    """A strategy of its own, since a player who needs time to think would pay for this table before every card."""
    return calls[cell(view)]


@learnt_to_lay.lay
def _(view, lays):
    return lays[cell(view)]


def try_answers(env, table, games, rng, trial_chance, wander_chance):
    """In each game a coin gives one answer, and the table all later ones. Counts trials and wins, by cell and answer.

    Before its trial a game may wander by saying no, since holding pays only after a draw and then a lay.
    """
    trials, wins = np.zeros((2, 2 * len(table)))
    tried = np.full(env.num_envs, -1)
    observations, _ = env.reset(seed=int(rng.integers(2**32)))
    while games > 0:
        views = np.rec.fromarrays(observations.T.astype(int), names=env.fields)
        cells = np.ravel_multi_index(features(views), SIZES, mode="clip")
        luck = np.where(tried < 0, rng.random(env.num_envs), np.nan)
        answers = table[cells] & ~(luck > 1 - wander_chance)
        now = luck < trial_chance
        answers[now] = luck[now] < trial_chance / 2
        tried[now] = 2 * cells[now] + answers[now]

        observations, rewards, over, _, _ = env.step(answers)
        done = over & (tried >= 0)
        np.add.at(trials, tried[done], 1)
        np.add.at(wins, tried[done], rewards[done])
        tried[over] = -1
        games -= over.sum()
    return np.reshape([trials, wins], (2, -1, 2))


def learn(question, games, player="instant", trial_chance=0.3, wander_chance=0.25, seed=1):
    """A table of answers to one question: yes, except where no has won more often by over a standard error."""
    env, rng = gs.make_env(duel(player), questions=[question]), np.random.default_rng(seed)
    table, evidence = ALWAYS, 0
    for _ in range(PASSES):
        evidence = 0.7 * evidence + try_answers(env, table, games // PASSES, rng, trial_chance, wander_chance)
        trials, wins = evidence
        no, yes = ((wins + 1) / (trials + 2)).T
        table = no - yes < np.sqrt((0.25 / (trials + 2)).sum(axis=1))
    return table


def duel(strategy, name="duel"):
    return gs.Experiment(players=[gs.Player(strategy, name="learner"), "rival=instant"], name=name)


def gains(games, **strategies):
    """Each strategy's gain in win rate over the first, paired on games that no learner saw."""
    changes = gs.run([duel(each, name) for name, each in strategies.items()], games=games, risk_games=0).changes
    return changes.query("measure == 'win_rate' and player == 'learner'").set_index("experiment").filter(like="change")


def main(games=24_000_000):
    began = time.perf_counter()
    calls = learn("call", games)
    print(f"Learnt when to call in {time.perf_counter() - began:.0f} s.")
    lays = learn("lay", games // 4, learnt(calls=calls), trial_chance=0.06, wander_chance=0)
    print(f"Learnt when to lay as well in {time.perf_counter() - began:.0f} s, all told.")

    card = gs.solve(table_size=2, against="instant", games=games // 12).strategy
    calling, laying = learnt(calls=calls), learnt_to_lay(calls=calls, lays=lays)
    print("\nPercentage points of win rate over instant:")
    print((100 * gains(games // 6, instant="instant", calls=calling, calls_and_lays=laying, card=card)).round(2))
    print("\nOver the table of calls:")
    print((100 * gains(games // 6, calls=calling, calls_and_lays=laying, card=card)).round(2))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
