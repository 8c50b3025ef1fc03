"""Each strategy alone at a table of each other one, and the best reply to each."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gorilla_sim.commands.compare.schedule import PLAY_OFF, REPLY
from gorilla_sim.commands.compare.tournament import Tournament
from gorilla_sim.engine.records import Tally
from gorilla_sim.stats.intervals import Estimate
from gorilla_sim.stats.paired import paired_difference, paired_win_rates


def play_matrix(tournament: Tournament) -> list[Tally]:
    """A tally for each field."""
    jobs = [
        tournament.job(tournament.table_of(host), tournament.schedule.games) for host in range(len(tournament.names))
    ]
    return tournament.play(jobs, "matrix")


def matrix_table(tournament: Tournament, tallies: Sequence[Tally]) -> pd.DataFrame:
    """A gain is over the field's own strategy in that seat and those games, which wins 1/n in the long run."""
    names, everyone = tournament.names, np.arange(len(tournament.names))
    win_rates = _side_by_side([paired_win_rates(tally) for tally in tallies])
    gains = _side_by_side([paired_difference(tally, everyone, host) for host, tally in enumerate(tallies)])
    cells = {"strategy": [name for name in names for _ in names], "field": [*names] * len(names)}
    return pd.DataFrame(
        cells | {"games": tournament.schedule.games} | win_rates.columns("win_rate") | gains.columns("gain")
    )


def replies_table(tournament: Tournament, matrix: Sequence[Tally]) -> pd.DataFrame:
    """For each strategy, the one that seems to gain most at a table of it, and what that one gains in fresh games."""
    count = len(tournament.names)
    gains, games = _play_off(tournament, matrix)
    replies = [int(np.nanargmax(gain.value)) for gain in gains]
    jobs = [
        tournament.job(tournament.table_of(host), games[host], "replies", (reply, host))
        for host, reply in enumerate(replies)
    ]
    fresh = tournament.play(jobs, "best replies")
    gain = _side_by_side([paired_difference(tally, 0, 1) for tally in fresh])
    win_rate = _side_by_side([paired_win_rates(tally).at(0) for tally in fresh])
    beaten = [bool(paired_difference(tally, 0, 1, comparisons=count).surely_above()) for tally in fresh]
    # The pick may have been the wrong one, so the bound on what anyone gains comes from the games that everyone played.
    ceiling = np.maximum([np.nanmax(each.high) for each in gains], gain.high)
    pairs = {"strategy": tournament.names, "reply": [tournament.names[reply] for reply in replies], "games": games}
    return pd.DataFrame(
        pairs | win_rate.columns("win_rate") | gain.columns("gain") | {"beaten": beaten, "gain_ceiling": ceiling}
    )


def _play_off(tournament: Tournament, matrix: Sequence[Tally]) -> tuple[list[Estimate], list[int]]:
    """Every visitor's gain at each table, and the games that each table's best reply deserves.

    A table at which the matrix shows no sure gain is open. Those who might yet gain there play more games.
    """
    schedule, everyone = tournament.schedule, np.arange(len(tournament.names))

    def gains_at(host: int, tally: Tally, seated: Sequence[int]) -> Estimate:
        # Each visitor is looked at twice at most.
        return paired_difference(tally, np.arange(len(seated)), seated.index(host), comparisons=2 * (len(everyone) - 1))

    gains = [gains_at(host, tally, range(len(everyone))) for host, tally in enumerate(matrix)]
    contenders = {
        host: np.flatnonzero((gain.high > 0) | (everyone == host)).tolist()
        for host, gain in enumerate(gains)
        if gain.low.max() <= 0 < gain.high.max()
    }
    lineups = sum(len(seated) + 2 for seated in contenders.values())  # two more measure the pick again
    multiple = min(PLAY_OFF, PLAY_OFF * len(everyone) // max(lineups, 1))
    games = [REPLY * schedule.games] * len(everyone)
    if multiple >= REPLY:
        jobs = [
            tournament.job(tournament.table_of(host), multiple * schedule.games, "play-off", seated)
            for host, seated in contenders.items()
        ]
        for (host, seated), tally in zip(contenders.items(), tournament.play(jobs, "play-offs"), strict=True):
            games[host] = multiple * schedule.games
            for old, new in zip(gains[host], gains_at(host, tally, seated), strict=True):
                old[seated] = new
    for host, gain in enumerate(gains):
        gain.value[host] = gain.high[host] = np.nan  # no strategy is its own reply
    return gains, games


def _side_by_side(estimates: Sequence[Estimate]) -> Estimate:
    return Estimate(*(np.stack(parts, axis=-1) for parts in zip(*estimates, strict=True)))
