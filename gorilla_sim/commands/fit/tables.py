"""The whole of a fit: timings first, then scores, then the check; and the experiment that they leave."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from gorilla_sim.analysis.bounds import score_limits
from gorilla_sim.analysis.doubt import at_speeds
from gorilla_sim.commands.fit.checking import check_tables
from gorilla_sim.commands.fit.seating import seats_by_name
from gorilla_sim.commands.fit.sheets.scores import ScoreSheet
from gorilla_sim.commands.fit.sheets.timings import ACTIONS, TimeSheet
from gorilla_sim.commands.fit.speeds import PRIOR_DOUBT, Belief, ScoresBySeats, Seats, independent_doubts, infer_speeds
from gorilla_sim.commands.fit.tempos import Timed, timed_tempo
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.experiment.roster import unused
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.intervals import MISS, Estimate, Floats


def fit_tables(
    runner: Runner, experiment: Experiment, sheet: ScoreSheet | None, times: TimeSheet | None, games: int
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The tables, and the fitted experiment as the data of a file."""
    lineup, names = experiment.lineup(), [player.name for player in experiment.players]
    doubts = np.array([PRIOR_DOUBT if player.doubt is None else player.doubt for player in experiment.players])
    players, paces = list(lineup.players), np.array([player.speed for player in lineup.players])

    timings = (
        {seat: times.timings[name] for name, seat in seats_by_name(experiment, [*times.timings]).items()}
        if times
        else {}
    )
    timed = {seat: timed_tempo(own, players[seat].tempo, paces[seat], doubts[seat]) for seat, own in timings.items()}
    for seat, found in timed.items():
        players[seat] = replace(players[seat], tempo=found.tempo, speed=1.0)
        paces[seat], doubts[seat] = found.speed, found.doubt
    lineup = replace(lineup, players=tuple(players))

    scores = _by_seats(sheet, seats_by_name(experiment, sheet.names)) if sheet else {}
    belief = infer_speeds(runner, lineup, doubts, scores, games, timed=bool(timed))
    tables = {"speeds": _speeds(names, scores, Belief(np.log(paces) + belief.mean, belief.root).centred())}
    if sheet:
        least, most = score_limits(experiment.stored())
        tables["real_scores"] = _scores(
            sheet, {name: names[at] for name, at in seats_by_name(experiment, sheet.names).items()}
        )
        tables |= check_tables(runner, lineup, names, belief, scores, range(int(least.min()), int(most.max()) + 1))
    if timed:
        tables["tempos"] = pd.concat(
            [_tempo(names[seat], timings[seat], timed[seat]) for seat in sorted(timed)], ignore_index=True
        )

    stated = np.array([player.speed for player in players])
    rounded = np.array([float(f"{speed:.3g}") for speed in stated * np.exp(belief.mean)])
    speeds = [player.speed for player in at_speeds(lineup, np.log(rounded / stated)).players]
    return tables, _fitted(experiment, timed, speeds, independent_doubts(belief))


def _by_seats(sheet: ScoreSheet, seat_of: Mapping[str, int]) -> ScoresBySeats:
    groups: dict[Seats, list[tuple[float, ...]]] = {}
    for game in sheet.games:
        seats, scores = zip(*sorted((seat_of[name], score) for name, score in game.scores.items()), strict=True)
        groups.setdefault(seats, []).append(scores)
    return {seats: np.array(groups[seats]) for seats in sorted(groups)}


def _speeds(names: list[str], scores: ScoresBySeats, belief: Belief) -> pd.DataFrame:
    games = [sum(len(real) for seats, real in scores.items() if seat in seats) for seat in range(len(names))]
    speed = _lognormal(np.exp(belief.mean), np.sqrt(belief.covariance.diagonal()))
    return pd.DataFrame({"player": names, "games": games, **speed.columns("speed")})


def _scores(sheet: ScoreSheet, spelt: Mapping[str, str]) -> pd.DataFrame:
    rows = [
        (number, player, int(game.scores[name]))
        for number, game in enumerate(sheet.games, 1)
        for name, player in spelt.items()
        if name in game.scores
    ]
    return pd.DataFrame(rows, columns=["game", "player", "score"])


def _tempo(name: str, timings: Mapping[str, list[float]], found: Timed) -> pd.DataFrame:
    seconds = _lognormal(np.array([getattr(found.tempo, action) for action in ACTIONS]), found.errors)
    counts = [len(timings.get(action, ())) for action in ACTIONS]
    return pd.DataFrame({"player": name, "action": ACTIONS, "timings": counts, **seconds.columns("seconds")})


def _lognormal(median: Floats, deviation: Floats) -> Estimate:
    factor = np.exp(ndtri(1 - MISS / 2) * deviation)
    return Estimate(median, median / factor, median * factor)


def _fitted(experiment: Experiment, timed: Mapping[int, Timed], speeds: list[float], doubts: Floats) -> dict[str, Any]:
    data = experiment.to_dict(defaults=False)
    for seat, (player, table) in enumerate(zip(experiment.players, data["players"], strict=True)):
        table["speed"] = speeds[seat]
        if "doubt" not in player.strategy.parameters:  # where it is one, the key would set that
            table["doubt"] = min(round(float(doubts[seat]), 3), 1.0)
        if seat in timed:
            table["tempo"] = unused(player.name, [*experiment.tempos, *data["tempos"]])
            data["tempos"][table["tempo"]] = timed[seat].tempo.model_dump()
    return data
