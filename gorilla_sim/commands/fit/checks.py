"""Holds the model against the sheet: can the rules give each game, and would they often give a sheet like this one?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from gorilla_sim.analysis.doubt import at_speeds
from gorilla_sim.analysis.summary import deck_points, most_bonus, score_range
from gorilla_sim.commands.fit.speeds import History, Stretch
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.player import MAX_HEAD_START, Lineup
from gorilla_sim.inputs.caller import either, option
from gorilla_sim.model.rules import Rules
from gorilla_sim.model.terms import MIN_PLAYERS
from gorilla_sim.runner import Batch, Job, Runner, Task
from gorilla_sim.sheets import Game, ScoreSheet
from gorilla_sim.sheets.layouts import naming
from gorilla_sim.stats import MISS, Floats, fresh_seed, share

MOST_SHOWN = 5  # impossible games in one message
BUNDLES, BUNDLE = 8, 500  # of sheets, simulated with the real one's games, players and handicaps
SELDOM = 0.01  # of them are as far out, on either side; at 5%, two checks would alarm one family in ten
STOPS = 0.005  # the same for totals that stop the answer, since a family asks many times
FEWEST_LATEST = 3  # games whose totals are looked at by themselves
HOLDING = 8  # points that a few seconds of holding the gorilla add to a game


class OddTotals(InputError):
    """The stated table would seldom give the sheet's totals."""


def impossible(game: Game, rules: Rules, head_starts: Mapping[str, int] = {}) -> tuple[str | None, str] | None:
    """If the rules cannot produce the game: whose score is at fault, if any one's is, and why.

    `head_starts` are for the players of whom the game says nothing.
    """
    if len(game.scores) < MIN_PLAYERS:
        return None, "only one player has a score. Write 0 points for someone who played and got nothing"
    if not any(game.scores.values()):
        return None, "nobody scored. Leave a game that was not played empty"
    starts = {name: game.head_starts.get(name, head_starts.get(name, 0)) for name in game.scores}
    for name, score in game.scores.items():
        if score % 1:
            return name, f"{name}'s score is not a whole number"
        if score < (least := starts[name] - most_bonus(rules)):
            since = ", since a score includes the head start" if least > 0 else ""
            return name, f"{name} cannot score under {least}{since}"
    # The most that a bonus could give is taken off each score alone, so that no penalty makes room for a wrong score.
    total = sum(max(score - starts[name] - most_bonus(rules), 0) for name, score in game.scores.items())
    if total > deck_points(rules):
        return None, f"that takes {total:,.0f} points from cards, and the whole deck is worth {deck_points(rules)}"
    return None


def refuse_impossible(sheet: ScoreSheet, rules: Rules, head_starts: Mapping[str, int]) -> None:
    wrong = [(game, found[1]) for game in sheet.games if (found := impossible(game, rules, head_starts))]
    if not wrong:
        return
    lines = [f"In {sheet.source}, the rules cannot produce {'this game' if len(wrong) == 1 else 'these games'}:"]
    for game, why in wrong[:MOST_SHOWN]:
        scores = ", ".join(f"{name} {score:.12g}" for name, score in game.scores.items())
        lines.append(f"  {game.place} ({scores}): {why}.")
    if len(wrong) > MOST_SHOWN:
        lines.append(f"  and {len(wrong) - MOST_SHOWN:,} more.")
    if _only_rises(sheet):
        lines.append("The scores only rise, as running totals do. Write each game's own scores.")
    elif any(sum(game.scores.values()) > deck_points(rules) for game, _ in wrong):
        lines += ["Correct the scores, or say what was different:", *_causes(sheet, too_high=True)]
    raise InputError("\n".join(lines))


def _only_rises(sheet: ScoreSheet) -> bool:
    lines = ([game.scores[name] for game in sheet.games if name in game.scores] for name in sheet.names)
    return len(sheet.games) > 2 and all(a <= b for line in lines for a, b in pairwise(line))


def refuse_odd_totals(sheet: ScoreSheet, odd: Mapping[str, Any]) -> None:
    """`odd` is what `check_sheet` found."""
    games = "the games" if odd["games"] == len(sheet.games) else f"the latest {odd['games']} games"
    lines = [
        f"In {sheet.source}, {games} add up to {odd['real']:.0f} points each, where this table would score about "
        f"{odd['usual']:.0f}. That is seldom luck, so the speeds would be wrong. The likely causes:",
        *_causes(sheet, too_high=odd["real"] > odd["usual"]),
        f"To go on as it is, give {option('any_totals', True)}.",
    ]
    raise OddTotals("\n".join(lines))


def _causes(sheet: ScoreSheet, *, too_high: bool) -> list[str]:
    """Each with what to type for it, the likeliest first."""
    name, rule = sheet.names[-1], "gorilla_points=10" if too_high else "gorillas_to_end=3"
    rules = either(f"--set rules.{rule}", 'set={{"rules.{}": {}}}'.format(*rule.split("=")))
    holds = either(f"-p {sheet.names[0]}=hold_seconds:2", f'players=["{sheet.names[0]}=hold_seconds:2"]')
    players = naming(sheet.names[:2])
    if too_high:
        first = f'Head starts that are not noted. Add a column such as "{name} head start", with each game\'s points.'
    else:
        first = "A head start that is noted, but is not in its player's score. Add it to the score."
    rounds = "Rounds taken for games. Write each game's final scores, or add columns Game and Round."
    causes = [first, rounds] if too_high else [rounds, first]
    causes += [
        f"Other rules. State them, as in {rules}.",
        f"Someone holds the gorilla before calling. Say who, as in {holds}.",
        f"A column that is no player's, or a player who is missing. Name the players, as in {players}.",
    ]
    return [f"  - {cause}" for cause in causes]


def _latest(length: int) -> list[int]:
    """The numbers of latest games whose totals are checked: all, half, a quarter and so on. Habits change."""
    counts = [length]
    while (half := counts[-1] // 2) >= FEWEST_LATEST:
        counts.append(half)
    return counts


def _measures(stretches: Sequence[Stretch], scores: Sequence[Floats], people: int) -> tuple[Floats, Floats]:
    """From each stretch's `scores[sheet, game, player]`, each sheet's points in its latest games, and its spread.

    The spread is the standard deviation of the points that a player won, about their own mean.
    """
    totals = np.zeros((len(scores[0]), sum(len(stretch.games) for stretch in stretches)))
    sums = np.zeros((len(totals), people, 3))
    for stretch, own in zip(stretches, scores, strict=True):
        totals[:, stretch.games] = own.sum(axis=2)
        won = own - stretch.head_starts
        sums[:, stretch.people] += np.stack([np.ones_like(won), won, won * won], axis=-1).sum(axis=1)
    games, points, squares = np.moveaxis(sums, -1, 0)
    scatter = (squares - points**2 / games.clip(1)).sum(axis=1).clip(0)
    latest = np.transpose([totals[:, -count:].sum(axis=1) for count in _latest(totals.shape[1])])
    return latest, np.sqrt(scatter / (games - 1).clip(0).sum(axis=1).clip(1))


@dataclass(frozen=True)
class WriteSheets(Task):
    """Each of its "games" is a bundle of whole sheets, in which each stretch is played by its line-up.

    It tallies `totals[sheet]` and `spreads[sheet]` in thousandths, and `counts[person]` by each of `possible` scores.
    """

    stretches: Sequence[Stretch]
    lineups: Sequence[Lineup]
    people: int
    possible: range
    max_batch: ClassVar[int] = 1

    def __call__(self, games: range) -> Batch:
        sheets = range(games.start * BUNDLE, games.stop * BUNDLE)
        scores, counts = [], np.zeros((self.people, len(self.possible)), np.int64)
        for stretch, lineup in zip(self.stretches, self.lineups, strict=True):
            length = len(stretch.games)
            played = play(lineup, range(sheets.start * length, sheets.stop * length), Keep.GAMES).players["score"]
            scores.append(played.reshape(len(sheets), length, -1).astype(float))
            for person, own in zip(stretch.people, played.T, strict=True):
                counts[person] += np.bincount(own - self.possible.start, minlength=len(self.possible))
        latest, spread = _measures(self.stretches, scores, self.people)
        totals, spreads = np.zeros((BUNDLES * BUNDLE, latest.shape[1]), np.int64), np.zeros(BUNDLES * BUNDLE, np.int64)
        totals[sheets], spreads[sheets] = latest, (1000 * spread).round()
        return Batch({"totals": totals, "spreads": spreads, "counts": counts})


def check_sheet(
    runner: Runner, stretches: Sequence[Stretch], history: History, names: Sequence[str], *, may_hold: bool
) -> tuple[dict[str, pd.DataFrame], dict[str, Any] | None]:
    """The tables `check` and `simulated_scores`, and the totals that should stop the answer, if any should.

    If the players `may_hold`, totals that are too high are allowed what a few seconds of holding would add.
    """
    lineups = [
        replace(
            at_speeds(stretch.lineup, history.during(stretch).mean(axis=0).round(3)),
            seed=fresh_seed(stretch.lineup.seed, f"fit/check/game {stretch.games[0]}"),
        )
        for stretch in stretches
    ]
    rules = lineups[0].rules
    possible = range(-most_bonus(rules), MAX_HEAD_START + score_range(rules) + 1)
    job = Job("fit/check", WriteSheets(stretches, lineups, len(names), possible), BUNDLES)
    (tally,) = runner.play([job], "Checking the model")

    games = np.array(_latest(len(history.weights)))
    (real,), (spread,) = _measures(stretches, [stretch.scores[None] for stretch in stretches], len(names))
    real, simulated, counts = real / games, tally["totals"] / games, tally["counts"]
    check = [_checked("total", real[0], simulated[:, 0])]
    if tally["spreads"].any():  # somebody played twice
        check.append(_checked("spread", spread, tally["spreads"] / 1000))
    players, places = counts.nonzero()
    scores = {"player": np.array(names, object)[players], "score": places + possible.start}
    shares = share(counts[players, places], counts.sum(axis=1)[players]).columns("share")
    tables = {"check": pd.DataFrame(check), "simulated_scores": pd.DataFrame(scores | shares)}
    return tables, _odd_totals(games.tolist(), real, simulated, HOLDING if may_hold else 0)


def _checked(measure: str, real: float, simulated: Floats) -> dict[str, object]:
    least, low, middle, high, most = np.quantile(simulated, [SELDOM / 2, MISS / 2, 0.5, 1 - MISS / 2, 1 - SELDOM / 2])
    return {
        "measure": measure,
        "real": float(real),
        "simulated": middle,
        "simulated_low": low,
        "simulated_high": high,
        "verdict": "too low" if real < least else "too high" if real > most else "usual",
    }


def _odd_totals(games: Sequence[int], real: Floats, simulated: Floats, allowed: int) -> dict[str, Any] | None:
    """The sheet is as odd as its oddest run of latest games, and so is each simulated one."""
    usual, deviation = simulated.mean(axis=0), simulated.std(axis=0).clip(0.01)
    for side, excess in (1, real - usual - allowed), (-1, usual - real):
        oddness = excess / deviation
        if oddness.max() > np.quantile((side * (simulated - usual) / deviation).max(axis=1), 1 - STOPS / 2):
            at = int(oddness.argmax())
            return {"games": games[at], "real": float(real[at]), "usual": float(usual[at])}
    return None
