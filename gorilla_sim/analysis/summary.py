"""What a run's totals say: who wins, what the games are like as a whole, and why."""

from collections.abc import Sequence
from functools import lru_cache
from math import comb
from random import Random
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.analysis.games import words
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import LENGTH_STEP, POINTS, Keep, Tally
from gorilla_sim.experiment.experiment import StoredExperiment
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.model.rules import Rules
from gorilla_sim.model.terms import MAX_BONUS, MAX_PLAYERS, WHOLE_WIN, Ending, Fate, RoundEnd
from gorilla_sim.stats import (
    Estimate,
    Floats,
    exact,
    mean,
    share,
    share_by_game,
    whole_squares,
    win_difference,
    win_rate,
)
from gorilla_sim.strategy.question import bonus

# What the rules allow a game's figures to be. Intervals are cut to these.

_USUAL: dict[str, Sequence[Any]] = {
    **dict.fromkeys(("called", "scooped", "faulty"), (False, True)),
    **dict.fromkeys(("passed", "received", "left_passed", "path", "longest_rival_path"), range(8)),
    "held_for": range(5),
    "laid_since_ready": range(3),
    "time": range(2, 20),
    "lead": range(-15, 16),
    "round": range(1, 5),
    "players": range(2, 6),
}


def most_rounds(rules: Rules) -> int:
    """A round that is followed by another has used up a gorilla."""
    return rules.deck.gorilla


def best_card(rules: Rules) -> int:
    """The most that one card is worth."""
    return max(rules.gorilla_points, 1)


def bonus_jump(rules: Rules) -> int:
    """About how far the bonus of one round can move a score. A short run may never show its rare prizes."""
    return _spread_of(rules.bonus) if rules.bonus else 0


def score_jump(rules: Rules) -> int:
    """How far one rare event would move a score."""
    return max(best_card(rules), bonus_jump(rules))


def deck_points(rules: Rules) -> int:
    """What the whole deck is worth."""
    return sum(rules.deck.counts) + rules.deck.gorilla * (rules.gorilla_points - 1)


def most_bonus(rules: Rules) -> int:
    """The most that the bonus can give a player in one game, or take from them."""
    return MAX_BONUS * most_rounds(rules) if rules.bonus else 0


def score_range(rules: Rules) -> int:
    """How far apart two scores with the same head start can be."""
    return deck_points(rules) + 2 * most_bonus(rules)


def score_limits(experiment: StoredExperiment) -> tuple[Floats, Floats]:
    """Each player's least and greatest score."""
    least = np.array([player.head_start for player in experiment.players], float) - most_bonus(experiment.rules)
    return least, least + score_range(experiment.rules)


@lru_cache(maxsize=1024)
def _spread_of(expression: str) -> int:
    """Over a fixed sample of rounds as they might end."""
    choose = Random(0).random  # the one method whose numbers Python promises to keep
    ends = [
        RoundEnd(**{name: values[int(choose() * len(values))] for name, values in _USUAL.items()}) for _ in range(200)
    ]
    return int(np.ptp([0, *map(bonus(expression).points, ends)]))


# Who wins: each player's figures, the differences between players, and how sure they are.

# What a game is worth in 840ths, by how many shared the win.
_SHARES = np.array([0, *(WHOLE_WIN // winners for winners in range(1, MAX_PLAYERS + 1))], np.int64)


def rate_of(wins: NDArray[np.int64]) -> Estimate:
    """Win rates, from games counted along the last axis by how many shared the win."""
    return win_rate(wins @ _SHARES, wins @ _SHARES**2, wins.sum(axis=-1))


def win_rates(totals: Tally) -> Estimate:
    """Each player's win rate."""
    return rate_of(totals["wins"].sum(axis=1))


def fate_share(totals: Tally, fate: Fate) -> Estimate:
    """The share of each player's holds that met the fate."""
    return share_by_game(*totals["fates"][:, fate].sum(axis=1).T, *totals["holds"].T)


def widest_half_width(totals: Tally) -> float:
    """The farthest that any win rate's interval reaches from it. With no games it is 1."""
    value, low, high = win_rates(totals)
    return float(np.maximum(high - value, value - low).max()) if totals["games"] else 1.0


def summary_table(experiment: StoredExperiment, totals: Tally) -> pd.DataFrame:
    """A row a player."""
    total, squares = totals["points"][:, POINTS.index("score")].T
    jump = score_jump(experiment.rules)
    scores = mean(total, squares, totals["games"], jump=jump, swing=jump, limits=score_limits(experiment))
    return pd.DataFrame(
        {
            "player": experiment.names,
            "strategy": [player.label for player in experiment.players],
            "tempo": [player.tempo for player in experiment.players],
            "games": int(totals["games"]),
            **win_rates(totals).columns("win_rate"),
            **scores.columns("mean_score"),
            **fate_share(totals, Fate.SCOOPED).columns("scooped_share"),
        }
    )


def differences_table(experiment: StoredExperiment, totals: Tally) -> pd.DataFrame:
    """Each player's win rate less each rival's.

    The intervals hold all together, so any pair may be picked after looking, such as the first and the second.
    """
    names = np.array(experiment.names, object)
    player, rival = ordered_pairs(len(names))
    difference = _differences(totals, comb(len(names), 2))
    return pd.DataFrame({"player": names[player], "rival": names[rival], **difference.columns("difference")})


def win_gap(totals: Tally) -> Estimate:
    """The best win rate less the worst."""
    # The pair that looks furthest apart was picked by luck too, so the lower end allows for all pairs. The upper end
    # need not: it is at least that of the pair which really is furthest apart.
    each, all_pairs = _differences(totals, 1), _differences(totals, comb(len(totals["wins"]), 2))
    return Estimate(each.value.max(), np.maximum(all_pairs.low.max(), 0), each.high.max())


def ordered_pairs(players: int) -> tuple[NDArray[np.intp], ...]:
    """Each player, and beside that each of their rivals."""
    return np.nonzero(~np.eye(players, dtype=bool))


def _differences(totals: Tally, comparisons: int) -> Estimate:
    wins = totals["wins"].sum(axis=1)
    player, rival = ordered_pairs(len(wins))
    total, squares = wins @ _SHARES, wins @ _SHARES**2
    # The totals don't tell who tied with whom, unless everyone did. Leaving other ties out can only widen an interval.
    products = wins[0, len(wins)] * _SHARES[len(wins)] ** 2
    apart = squares[player] + squares[rival] - 2 * products
    return win_difference(total[player] - total[rival], apart, totals["games"], comparisons=comparisons)


# The figures that describe games as a whole, and not one player.

ROUND_SWING = 0.4  # the share of a round by which one may run unusually long or short


class Words(NamedTuple):
    heading: str
    style: str  # of a report's column


WORDS = {
    "mean_rounds": Words("Rounds a game", "number"),
    "mean_seconds": Words("Seconds of play", "number"),
    "mean_margin": Words("Winning margin", "number"),
    "comebacks": Words("Comebacks", "percent"),
    "win_gap": Words("Gap in win rates", "percent"),
    "close_games": Words("Close games", "percent"),
    "stalled": Words("Stalled games", "percent"),
}


def game_figures(experiment: StoredExperiment, totals: Tally) -> dict[str, Estimate]:
    """Each figure of `WORDS`."""
    rules, games = experiment.rules, totals["games"]
    milliseconds, *squares = totals["milliseconds"]
    longest = most_rounds(rules) * rules.round_limit
    swing = _per_round(milliseconds / 1000, totals) * ROUND_SWING
    least, most = score_limits(experiment)
    led, lost = totals["comebacks"]
    counted, close = totals.get("close", (0, 0))  # stored games may lack a sum
    return {
        "mean_rounds": _mean_index(totals["rounds"], (1, most_rounds(rules))),
        "mean_seconds": mean(milliseconds, whole_squares(*squares), games, unit=1000, swing=swing, limits=(0, longest)),
        "mean_margin": _mean_index(totals["margins"], (0, most.max() - min(least.min(), 0)), bonus_jump(rules)),
        "comebacks": share(lost, led),
        "win_gap": win_gap(totals),
        "close_games": share(close, counted),
        "stalled": share(totals["endings"], games).at(Ending.UNCALLED),
    }


def _per_round(total: NDArray[np.int64] | float, totals: Tally) -> NDArray[np.float64]:
    """A sum over games, as a mean over their rounds."""
    rounds = int(totals["rounds"] @ np.arange(len(totals["rounds"])))
    return np.asarray(total / max(rounds, 1))


def _mean_index(counts: NDArray[np.int64], limits: tuple[float, float], swing: int = 0) -> Estimate:
    """The mean of a number, from the count of games for each of its values."""
    (values,) = np.nonzero(counts)
    games = exact(counts[values])
    return mean(games @ exact(values), games @ exact(values**2), counts.sum(), swing=max(swing, 1), limits=limits)


# More from a run's totals: where points come from, who sits on the right, and how close and how long games are.

SOURCES = ("path", "gorilla", "passed_cards", "passed_gorillas", "faults")  # those of POINTS, after the score
OVERALL = {"rounds": "mean_rounds", "seconds": "mean_seconds", "margin": "mean_margin", "comebacks": "comebacks"}


def points_table(experiment: StoredExperiment, totals: Tally) -> pd.DataFrame:
    """Mean points a game from each source. Those of `faults` were lost, and are no part of the score."""
    rules, games = experiment.rules, totals["games"]
    sums = dict(zip(SOURCES, totals["points"][:, 1:].transpose(1, 2, 0), strict=True))
    gorilla, cards = best_card(rules), _per_round(sums["path"][0] + sums["passed_cards"][0], totals)
    points = {}
    for source, (total, squares) in sums.items():
        jump, swing = (1, cards * ROUND_SWING) if source in ("path", "passed_cards") else (gorilla, gorilla)
        if source == "faults":  # a slip is likelier in a long path, so a fault costs more than the usual one
            swing = gorilla + 1.5 * cards
        points[source] = mean(total, squares, games, jump=jump, swing=swing, limits=(0, deck_points(rules)))
    if most := most_bonus(rules):
        total, squares = totals["bonus"].T
        jump = max(bonus_jump(rules), 1)
        points["bonus"] = mean(total, squares, games, jump=jump, swing=jump, limits=(-most, most))
    rows = [(player, source) for player in experiment.names for source in points]
    by_player = Estimate(*np.stack([*points.values()], axis=-1))
    return pd.DataFrame(rows, columns=["player", "source"]).assign(**by_player.columns("points"))


def neighbours_table(experiment: StoredExperiment, totals: Tally) -> pd.DataFrame:
    """Win rates by who sat on the player's right, and so passed their hand. Pairs that never sat so have no row."""
    names = np.array(experiment.names, object)
    player, right = np.nonzero(totals["wins"].sum(axis=2))
    wins = totals["wins"][player, right]
    return pd.DataFrame(
        {"player": names[player], "right": names[right], "games": wins.sum(axis=1), **rate_of(wins).columns("win_rate")}
    )


def margins_table(totals: Tally) -> pd.DataFrame:
    """Games by the best score less the next best. A tie has a margin of 0."""
    return _spread("margin", totals["margins"], 1)


def lengths_table(totals: Tally) -> pd.DataFrame:
    """Games by their length, rounded down to whole seconds. Those of over an hour count as an hour."""
    return _spread("seconds", totals["lengths"], LENGTH_STEP // 1000)


def overall_table(experiment: StoredExperiment, totals: Tally) -> pd.DataFrame:
    """A row for each figure that describes the games as a whole."""
    figures, endings = game_figures(experiment, totals), share(totals["endings"], totals["games"])
    measures = {measure: figures[name] for measure, name in OVERALL.items()}
    measures |= {f"ending_{word}": endings.at(at) for at, word in enumerate(words(Ending))}
    return pd.DataFrame({"measure": list(measures), **Estimate(*np.transpose([*measures.values()])).columns("value")})


def _spread(name: str, counts: NDArray[np.int64], step: int) -> pd.DataFrame:
    counts = np.trim_zeros(counts, "b")
    shares = share(counts, counts.sum())
    return pd.DataFrame({name: np.arange(len(counts)) * step, "games": counts, **shares.columns("share")})


def stalled_fact(lineup: Lineup) -> dict[str, list[float]]:
    """For a command whose own games do not tally it: the share that end uncalled at this table, with its interval."""
    totals = play(lineup, range(1000), Keep.TOTALS).totals
    stalled = share(totals["endings"], totals["games"]).at(Ending.UNCALLED)
    return {"stalled": [round(float(figure), 4) for figure in stalled]}
