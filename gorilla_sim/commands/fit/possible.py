"""Refuses a sheet's games that the rules cannot produce."""

from collections.abc import Mapping
from itertools import pairwise

from gorilla_sim.analysis.bounds import deck_points, most_bonus
from gorilla_sim.commands.fit.sheets.scores import Game, ScoreSheet
from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import either
from gorilla_sim.model.rules import Rules
from gorilla_sim.model.terms import MIN_PLAYERS

MOST_SHOWN = 5


def check_possible(sheet: ScoreSheet, rules: Rules, head_starts: Mapping[str, int]) -> None:
    wrong = [(game, why) for game in sheet.games if (why := _why_not(game, rules, head_starts))]
    if not wrong:
        return
    lines = [f"  {game.place} ({_scores(game)}): {why}." for game, why in wrong[:MOST_SHOWN]]
    lines += [f"  and {len(wrong) - MOST_SHOWN:,} more."] * (len(wrong) > MOST_SHOWN)
    if _only_rises(sheet):
        advice = "The scores only rise, as running totals do. Write each game's own scores."
    else:
        example = either("--set rules.gorilla_points=10", 'set={"rules.gorilla_points": 10}')
        advice = f"Correct the scores, or give the rules and head starts that you play with, as in {example}."
    these = "this game" if len(wrong) == 1 else "these games"
    raise InputError("\n".join([f"In {sheet.source}, the rules cannot produce {these}:", *lines, advice]))


def _why_not(game: Game, rules: Rules, head_starts: Mapping[str, int]) -> str | None:
    if len(game.scores) < MIN_PLAYERS:
        return "only one player has a score. Write 0 for someone who played and got nothing"
    if not any(game.scores.values()):
        return "nobody scored. Leave a game that was not played empty"
    for name, score in game.scores.items():
        least = head_starts[name] - most_bonus(rules)
        if score % 1:
            return f"{name}'s score is not a whole number"
        if score < least:
            return f"{name} cannot score under {least}" + ", since a score includes the head start" * (least > 0)
    # The most that a bonus could give is taken off each score alone, so that no penalty makes room for a wrong score.
    won = [score - head_starts[name] - most_bonus(rules) for name, score in game.scores.items()]
    if (total := sum(max(points, 0) for points in won)) > deck_points(rules):
        return f"that takes {total:,.0f} points from cards, and the whole deck is worth {deck_points(rules)}"
    return None


def _scores(game: Game) -> str:
    return ", ".join(f"{name} {score:.12g}" for name, score in game.scores.items())


def _only_rises(sheet: ScoreSheet) -> bool:
    lines = ([game.scores[name] for game in sheet.games if name in game.scores] for name in sheet.names)
    return len(sheet.games) > 2 and all(a <= b for line in lines for a, b in pairwise(line))
