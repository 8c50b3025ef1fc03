"""Before and after: how each experiment of a batch differs from the first, as people play and once they have adapted.

A change is the difference of the two sides' own figures. Their luck is largely the same, and how much of it cancels is
measured by playing their first games side by side.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.analysis.games import PlayGames
from gorilla_sim.analysis.summary import OVERALL, game_figures, ordered_pairs, score_jump, summary_table
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import CLOSE, POINTS, Keep, Played, Tally
from gorilla_sim.experiment.experiment import Experiment, StoredExperiment
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.model.terms import WHOLE_WIN, Ending, Fate
from gorilla_sim.runner import Batch, Job, Runner, Task
from gorilla_sim.solver.search import METHOD, Adapted, adapt, kinds_of_player
from gorilla_sim.stats import (
    Estimate,
    Floats,
    Trials,
    paired_difference,
    paired_win_rates,
    share,
    student,
    with_interval,
)
from gorilla_sim.store.results import Results
from gorilla_sim.strategy.contract import hold_cards, hold_seconds, instant, never

MOST_SIDE_BY_SIDE = 100_000  # games; they give an interval's width to within about a hundredth
PLAYER_MEASURES = ("win_rate", "mean_score", "scooped_share")
HOLDING = "holding_gain"
_COLUMNS = ["experiment", "measure", "player", *with_interval("value"), *with_interval("change")]

# What is counted of each game: these, and then the rest for each player. A length is in two parts, to keep it small.
_OF_GAME = ("game", "rounds", "seconds", "milliseconds", "margin", "led", "lost", "close")
_OF_PLAYER = ("win", "score", "holds", "scoops")

Key = tuple[str, str | None]  # a measure and its player


@dataclass(frozen=True)
class PlaySideBySide(Task):
    """Plays each game in both line-ups.

    The tally's `products` has the sum of every count times every other, and `stalls` the same for whether it stalled.
    """

    lineups: Sequence[Lineup] = ()

    def __call__(self, games: range) -> Batch:
        played = [play(lineup, games, Keep.GAMES | Keep.ROUNDS) for lineup in self.lineups]
        # Floats multiply far faster than integers, and a batch is small enough for them to be exact.
        counts = np.vstack([count for each in played for count in _counts(each, games)], dtype=float)
        stalls = np.array([np.ones(len(games)), *(each.games["ending"] == Ending.UNCALLED for each in played)])
        sums = {"games": len(games), "products": counts @ counts.T, "stalls": stalls @ stalls.T}
        return Batch({name: np.array(each, np.int64) for name, each in sums.items()})


def _counts(played: Played, games: range) -> Iterator[NDArray[Any]]:
    players, size = played.players, played.players.shape[1]
    second, best = np.sort(players["score"]).T[-2:].astype(np.int64)
    winner = players[np.arange(len(games)), players["score"].argmax(axis=1)]
    yield from (np.ones(len(games)), played.games["rounds"], *np.divmod(played.games["milliseconds"], 1000))
    yield from (best - second, played.games["comeback"] >= 0, played.games["comeback"] > 0)
    yield CLOSE * (best - second) <= sum(winner[source] for source in POINTS[1:-1])
    yield from (players["win"].T, players["score"].T)
    cells = played.holds["player"].astype(np.intp) * len(games) + played.holds["game"] - games.start
    for counted in (None, played.holds["fate"] == Fate.SCOOPED):
        yield np.bincount(cells, counted, size * len(games)).reshape(size, -1)


class Side(NamedTuple):
    """One experiment's own figures."""

    experiment: StoredExperiment
    games: int
    figures: dict[Key, Estimate]

    @classmethod
    def of_run(cls, run: Results) -> Self:
        overall = run.overall.set_index("measure")
        whole = {name: Estimate.of(overall.loc[measure], "value") for measure, name in OVERALL.items()}
        whole |= {name: Estimate(*np.array(run.info[name], float)) for name in ("win_gap", "close_games")}
        whole["stalled"] = Estimate.of(overall.loc["ending_uncalled"], "value")
        return cls.of(StoredExperiment(**run.info["experiment"]), run.summary, whole)

    @classmethod
    def of(cls, experiment: StoredExperiment, summary: pd.DataFrame, whole: Mapping[str, Estimate]) -> Self:
        figures: dict[Key, Estimate] = {
            (measure, name): Estimate.of(summary, measure).at(at)
            for at, name in enumerate(experiment.names)
            for measure in PLAYER_MEASURES
        }
        figures |= {(measure, None): figure for measure, figure in whole.items()}
        return cls(experiment, int(summary["games"].iloc[0]), figures)


def pairing_job(name: str, lineups: Sequence[Lineup], games: Sequence[int]) -> Job:
    return Job(pairing_key(name), PlaySideBySide(lineups), min(*games, MOST_SIDE_BY_SIDE))


def pairing_key(name: str) -> str:
    return f"{name}/side by side"


class _Figure(NamedTuple):
    """An estimate, with the weights that turn a game's counts into its pull on that estimate."""

    estimate: Estimate
    weights: Floats
    games: int
    jump: float  # how far a rare event would move one game


def changes_table(sides: Mapping[str, Side], side_by_side: Mapping[str, Tally]) -> pd.DataFrame:
    """`side_by_side` has the tally of each later side with the first. A player whom the first lacks has no change."""
    first, rows = next(iter(sides.values())), []
    for name, tally in side_by_side.items():
        products, pair = tally["products"].astype(float), (first, sides[name])
        counts = np.split(np.eye(len(products)), [len(_OF_GAME) + len(_OF_PLAYER) * len(first.experiment.names)])
        before, after = (_figures(side, own, products[0]) for side, own in zip(pair, counts, strict=True))
        changes = {key: _change(before[key], after[key], products) for key in after if key in before}
        changes["win_gap", None] = _gap_change(_leads(before), _leads(after), products)
        changes["stalled", None] = _stalled_change(pair, tally["stalls"])
        for key, figure in (sides[name].figures | {key: each.estimate for key, each in after.items()}).items():
            rows.append((name, *key, *map(float, (*figure, *changes.get(key, np.full(3, np.nan))))))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _figures(side: Side, counts: Floats, sums: Floats) -> dict[Key, _Figure]:
    """A row of `counts` picks one of this side's counts from the tally's `sums`."""
    game, rounds, seconds, milliseconds, margin, led, lost, close = counts[: len(_OF_GAME)]
    wins, scores, holds, scoops = counts[len(_OF_GAME) :].reshape(len(_OF_PLAYER), len(side.experiment.names), -1)
    points, figures = score_jump(side.experiment.rules), dict[Key, _Figure]()

    @np.errstate(divide="ignore", invalid="ignore")
    def add(key: Key, above: Floats, below: Floats = game, jump: float = 1) -> None:
        estimate, games = side.figures[key], side.games
        if key[0] == "close_games" and np.isnan(estimate.value):  # its own games were not counted so
            estimate, games = share(int(sums @ close), int(sums @ game)), int(sums @ game)
        figures[key] = _Figure(estimate, (above - estimate.value * below) * (sums @ game) / (sums @ below), games, jump)

    for at, name in enumerate(side.experiment.names):
        add(("win_rate", name), wins[at] / WHOLE_WIN)
        add(("mean_score", name), scores[at], jump=points)
        add(("scooped_share", name), scoops[at], holds[at])
    a_round = float(side.figures["mean_seconds", None].value / side.figures["mean_rounds", None].value)
    add(("mean_rounds", None), rounds)
    add(("mean_seconds", None), seconds + milliseconds / 1000, jump=a_round)
    add(("mean_margin", None), margin, jump=points)
    add(("comebacks", None), lost, led)
    add(("close_games", None), close)
    return figures


def _stalled_change(sides: tuple[Side, Side], stalls: Any) -> Estimate:
    game, *stalled = np.eye(len(stalls))
    before, after = (
        _Figure(figure := side.figures["stalled", None], own - figure.value * game, side.games, 1)
        for side, own in zip(sides, stalled, strict=True)
    )
    return _change(before, after, stalls.astype(float))


@np.errstate(invalid="ignore")
def _change(before: _Figure, after: _Figure, products: Floats, comparisons: int = 1) -> Estimate:
    """`after` less `before`. Stacks of figures broadcast."""
    sampled, shared = products[0, 0], min(before.games, after.games)

    def scatter(a: _Figure, b: _Figure, games: int) -> Floats:
        return np.asarray(np.vecdot(a.weights @ products, b.weights) * games / (a.games * b.games))

    # The variance of a difference, of which the games that both runs played take some away.
    apart = scatter(before, before, before.games) + scatter(after, after, after.games)
    apart = np.maximum(apart - 2 * scatter(before, after, shared), 0) * shared**2 / sampled
    value, jump = after.estimate.value - before.estimate.value, max(before.jump, after.jump) * (shared / sampled) ** 0.5
    change = student(value, apart, np.asarray(shared, float), jump=jump, swing=jump, comparisons=comparisons)
    # Where the games side by side say nothing, the two figures' own intervals still bound it.
    loose = after.estimate.low - before.estimate.high, after.estimate.high - before.estimate.low
    return Estimate(value, *(np.where(np.isfinite(a), a, b) for a, b in zip(change[1:], loose, strict=True)))


def _leads(figures: Mapping[tuple[str, str | None], _Figure]) -> _Figure:
    """Each player's win rate less each rival's, as a stack."""
    rates = [figure for (measure, _), figure in figures.items() if measure == "win_rate"]
    player, rival = ordered_pairs(len(rates))
    (value, low, high), weights = np.transpose([f.estimate for f in rates]), np.array([f.weights for f in rates])
    leads = Estimate(value[player] - value[rival], low[player] - high[rival], high[player] - low[rival])
    return _Figure(leads, weights[player] - weights[rival], rates[0].games, 1)


def _gap_change(before: _Figure, after: _Figure, products: Floats) -> Estimate:
    """A gap is the largest of the leads. Which lead that is rests on luck too, so each end allows for every choice."""
    column = after._replace(estimate=after.estimate.at(np.s_[:, None]), weights=after.weights[:, None])
    low = _change(before, column, products, len(after.weights) // 2).low.min(axis=1).max()
    high = _change(before, column, products, len(before.weights) // 2).high.max(axis=0).min()
    return Estimate(after.estimate.value.max() - before.estimate.value.max(), *np.clip([low, high], -1, 1))


# Once the players have adapted.

FIXED_HOLDS = (
    instant,
    *map(hold_cards, (1, 2, 3, 4, 6, 8)),
    *map(hold_seconds, (0.5, 1.5, 3, 4.5, 6, 9, 12)),
    never,
)
LEAST_FOR_CHOICE = 50_000  # games. Of more, each kind of player gets only a part.
NEAR = 0.05  # a habit that keeps all but this share of the best reply's wins comes near it


def solved_tables(runner: Runner, experiments: Mapping[str, tuple[Experiment, int]]) -> dict[str, pd.DataFrame]:
    """`changes_solved`, and `choices` with a row for each experiment and player. Each comes with its games."""
    (first, *later), sides, lineups, choices = experiments, {}, {}, []
    stamp = f"adapted {METHOD}, {[games for _, games in experiments.values()]}"  # other games find other cards
    for name, (experiment, games) in experiments.items():
        trials, stored = Trials(runner, 0, games, f"{stamp}/{name}"), experiment.stored()
        with runner.part(0.8 / len(experiments)):
            adapted = adapt(trials, experiment.lineup())
        with runner.part(0.15 / len(experiments), 1 + 4 * len(kinds_of_player(adapted.lineup))):
            (totals,) = runner.play([trials.job(PlayGames(adapted.lineup, ()), "games")], "Measuring")
            choices.append(_choices(trials, adapted).assign(experiment=name, player=stored.names))
        sides[name] = Side.of(stored, summary_table(stored, totals), game_figures(stored, totals))
        lineups[name] = adapted.lineup
    jobs = [
        pairing_job(f"{stamp}/{name}", (lineups[first], lineups[name]), (sides[first].games, sides[name].games))
        for name in later
    ]
    changes = changes_table(sides, dict(zip(later, runner.play(jobs, "Pairing the games"), strict=True)))
    table = pd.concat(choices, ignore_index=True)
    table = table[["experiment", "player", *table.columns[:-2]]]
    changes = pd.concat([changes, _holding_changes(table, first)], ignore_index=True)
    order = changes["experiment"].map(later.index).argsort(kind="stable")
    return {"changes_solved": changes.iloc[order].reset_index(drop=True), "choices": table}


def tables_of(stored: Mapping[str, Any]) -> dict[str, pd.DataFrame]:
    """Those of `solved_tables`, from the lists of their columns."""
    tables = {name: pd.DataFrame(columns) for name, columns in stored.items()}
    return tables | {"choices": tables["choices"].astype({"real_choice": "boolean"})} if tables else {}


def _choices(trials: Trials, adapted: Adapted) -> pd.DataFrame:
    """What holding is worth to each player at that table, on games that no search saw."""
    rows, kinds = dict[int, pd.DataFrame](), kinds_of_player(adapted.lineup)
    part = min(2 * len(kinds), max(trials.games // LEAST_FOR_CHOICE, 1))
    for kind in kinds:
        own = replace(trials, player=kind[0]).within(f"choice {kind[0]}", part)
        card, reply = adapted.cards[kind[0]], adapted.replies[kind[0]]
        habit = FIXED_HOLDS[next(iter(own.within("habits", 4).race(adapted.lineup, FIXED_HOLDS, "heats", "Measuring")))]
        tally = own.try_out(adapted.lineup, [card.strategy, instant, habit, reply.card.strategy], "gain", "Measuring")
        settled = adapted.excess[kind[0]] <= 0
        gains = paired_difference(tally, [0, 0 if settled else 3, 3], [1, 2, 0])
        over_habits, near = gains.at(slice(2)), NEAR * paired_win_rates(tally).value[0]
        is_real, is_not = over_habits.surely_above(near).all(), over_habits.surely_below(near).any()
        row = {
            "real_choice": bool(is_real) if is_real or is_not else None,
            **gains.at(0).columns(HOLDING),
            "best_fixed_hold": habit.spec,
            **gains.at(1).columns("over_fixed_hold"),
            "settled": settled,
            **gains.at(2).columns("further_gain"),
            "counts": card.counts,
            "rule": reply.best.sentence,
            "call_when": reply.best.call_when,
        }
        rows |= dict.fromkeys(kind, pd.DataFrame(row))
    return pd.concat(rows[player] for player in sorted(rows))


def _holding_changes(choices: pd.DataFrame, first: str) -> pd.DataFrame:
    """The two gains may share their luck, so a change's interval joins their ends."""
    rows = choices[choices["experiment"] != first]
    before = choices[choices["experiment"] == first].set_index("player").reindex(rows["player"])
    was, now = Estimate.of(before, HOLDING), Estimate.of(rows, HOLDING)
    change = Estimate(now.value - was.value, now.low - was.high, now.high - was.low)
    return rows[["experiment", "player"]].assign(measure=HOLDING, **now.columns("value"), **change.columns("change"))
