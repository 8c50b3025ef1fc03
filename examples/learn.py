"""Learns when to call against one `instant` adult with scikit-learn, and plays the model: as it is, and then compiled.

Install scikit-learn, and run it as `python examples/learn.py [GAMES]`.
"""

import sys
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingRegressor

import gorilla_sim as gs

PASSES = 3
FIELDS = [name for name in gs.View.__slots__ if name not in ("time", "held_for", "chance")]
LEAST, MOST = (-20, 0, 0, 0, 0, 0, 0), (10, 4, 1, 1, 3, 4, 4)  # of each feature: the trees do not look beyond these


def features(view):
    """Only arithmetic, so that it serves one view in play and a whole table in learning."""
    return (
        view.lead_if_called,
        view.caught + view.gorillas,
        view.can_lay,
        view.rival_calling,
        view.right_hand,
        view.unseen_gorillas,
        view.stack // (view.unseen_gorillas + 1) // 3,  # how long the next gorilla may take
    )


def learn(games):
    """A model of what is gained by holding on, in place of calling now (Longstaff and Schwartz, 2001).

    `decisions` has every hold played on, with what calling at each of its decisions would have led to.
    """
    decisions = gs.run(duel("instant"), games=games, risk_games=games, keep="all").decisions
    wins, depth = decisions.win_share.to_numpy(), decisions.decision.to_numpy()
    rows = np.flatnonzero(np.diff(depth) > 0)  # those that have a next one in the same hold
    views = SimpleNamespace(**{name: decisions[name].iloc[rows].to_numpy("int16") for name in FIELDS})
    seen = pd.DataFrame(np.column_stack(features(views)).clip(LEAST, MOST))
    case, cases = seen.groupby(list(seen), sort=False).ngroup().to_numpy(), seen.drop_duplicates().to_numpy()
    counts = np.bincount(case)

    holding = rows[~gs.answers("closer", decisions.iloc[rows])]  # the first guess
    for _ in range(PASSES):
        worth = wins.copy()  # of each decision, to one who holds so from there on
        for decision in range(depth.max(), -1, -1):
            at = holding[depth[holding] == decision]
            worth[at] = worth[at + 1]
        model = GradientBoostingRegressor(n_estimators=60, max_depth=6, min_weight_fraction_leaf=0.001, init="zero")
        model.set_params(random_state=0).fit(cases, np.bincount(case, worth[rows + 1] - wins[rows]) / counts, counts)
        holding = rows[model.predict(cases)[case] > 0]
    return model


def as_it_is(model):
    @gs.strategy
    def predicting(view):
        return model.predict([features(view)])[0] <= 0

    return predicting


@gs.strategy
def trees(view, children=np.zeros((1, 1, 2), int), feature=np.zeros((1, 1), int), levels=np.zeros((1, 1, 2))):
    """Walks each tree to a leaf. A node has its two children, a feature, and a threshold and a value."""
    seen, gain = features(view), 0.0
    for tree in range(len(feature)):
        node = 0
        while feature[tree, node] >= 0:
            node = children[tree, node, seen[feature[tree, node]] > levels[tree, node, 0]]
        gain += levels[tree, node, 1]
    return gain <= 0


def as_arrays(model):
    fitted = [each.tree_ for each in model.estimators_[:, 0]]
    most = max(tree.node_count for tree in fitted)

    def padded(part):
        return np.array([np.pad(part(tree), (0, most - tree.node_count)) for tree in fitted])

    children = np.dstack([padded(lambda tree: tree.children_left), padded(lambda tree: tree.children_right)])
    values = model.learning_rate * padded(lambda tree: tree.value.ravel())
    return trees(children, padded(lambda tree: tree.feature), np.dstack([padded(lambda tree: tree.threshold), values]))


def duel(strategy, name="duel", seed=1):
    return gs.Experiment(players=[gs.Player(strategy, name="learner"), "rival=instant"], name=name, seed=seed)


def gain(strategy, games, **options):
    """In percentage points of win rate over `instant`, paired on games that the learner never saw."""
    tables = [duel("instant", "instant", seed=2), duel(strategy, "learnt", seed=2)]
    changes = gs.run(tables, games=games, risk_games=0, **options).changes
    row = changes.query("measure == 'win_rate' and player == 'learner' and experiment == 'learnt'").iloc[0]
    return f"{100 * row.change:.2f} ({100 * row.change_low:.2f} to {100 * row.change_high:.2f})"


def main(games=60_000):
    began = time.perf_counter()
    model = learn(games)
    print(f"Learnt from {games:,} games in {time.perf_counter() - began:.0f} s.")
    few, many = games // 60, games * 10
    for strategy, count in (as_it_is(model), few), (as_arrays(model), few), (as_arrays(model), many):
        how = "compiled" if strategy.compiled else "as Python"
        print(f"In {count:,} games, {how}, it gains {gain(strategy, count)} points.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
