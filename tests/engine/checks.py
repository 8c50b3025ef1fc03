"""Holds the kernel against the reference."""

import math
from dataclasses import astuple
from types import SimpleNamespace

import numpy as np

from gorilla_sim.engine import reference
from gorilla_sim.engine.forks import branch_holds, play_candidates
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import (
    HOLD_STEP,
    HOLD_STEPS,
    LENGTH_STEP,
    LENGTH_STEPS,
    NO_HOLD,
    NOBODY,
    POINTS,
    SQUARE_SPLIT,
    VIEW,
    Keep,
)
from gorilla_sim.model.terms import Fate
from gorilla_sim.strategy.question import Question

SOURCES = (*POINTS[1:], "bonus_points")


def rows(records, *names):
    return records[list(names)].tolist()


def sources(game, player):
    return [sum(getattr(round.parts[player], source) for round in game.rounds) for source in SOURCES]


def assert_kernel_equals_reference(lineup, games, guide=None):
    """Compares all that the kernel can record, and returns the reference's games."""
    played = play(lineup, games, Keep.TOTALS | Keep.GAMES | Keep.VIEWS)
    told = [reference.play(lineup, game) for game in games]
    players = range(len(lineup.players))

    assert rows(played.games, "milliseconds", "rounds", "ending") == [
        (sum(round.milliseconds for round in game.rounds), len(game.rounds), game.ending) for game in told
    ]
    assert rows(played.players, "seat", "win", "score", *SOURCES) == [
        [(game.seats[p], game.wins[p], game.scores[p], *sources(game, p)) for p in players] for game in told
    ]

    rounds = [(g, r, round) for g, game in zip(games, told, strict=True) for r, round in enumerate(game.rounds, 1)]
    assert rows(played.rounds, "game", "round", "milliseconds", "caller") == [
        (g, r, round.milliseconds, NOBODY if round.caller is None else round.caller) for g, r, round in rounds
    ]
    assert rows(played.parts, "path", "passed_cards", "passed_gorillas", "points", "fate") == [
        [(p.path, p.passed_cards, p.passed_gorillas, p.points, p.hold.fate if p.hold else NO_HOLD) for p in round.parts]
        for _, _, round in rounds
    ]

    assert played.parts["bonus_points"].tolist() == [[p.bonus_points for p in round.parts] for *_, round in rounds]

    holds = [(g, r, p, round.parts[p].hold) for g, r, round in rounds for p in players if round.parts[p].hold]
    assert rows(played.holds, "game", "round", "player", "held_milliseconds", "laid_since_ready", "fate") == [
        (g, r, p, hold.held_milliseconds, hold.laid_since_ready, hold.fate) for g, r, p, hold in holds
    ]
    assert played.views.tolist() == [astuple(hold.view) for *_, hold in holds]
    assert_totals_add_up(played.totals, lineup, told)

    if guide:
        assert_branches_equal_reference(lineup, games, guide)
    return told


def assert_totals_add_up(totals, lineup, told):
    """Against sums over the reference's games, made as records.TOTALS describes them."""
    sums, size = {name: np.zeros_like(total) for name, total in totals.items()}, len(lineup.players)
    for game in told:
        length, (second, best) = sum(round.milliseconds for round in game.rounds), sorted(game.scores)[-2:]
        sums["games"] += 1
        sums["rounds"][len(game.rounds)] += 1
        sums["endings"][game.ending] += 1
        sums["lengths"][min(length // LENGTH_STEP, LENGTH_STEPS - 1)] += 1
        sums["milliseconds"] += length, *reversed(divmod(length**2, 2**SQUARE_SPLIT))
        sums["margins"][best - second] += 1
        sums["close"] += 1, 10 * (best - second) <= sum(sources(game, game.scores.index(best))[:4])
        before = [score - part.points for score, part in zip(game.scores, game.rounds[-1].parts, strict=True)]
        if len(game.rounds) > 1 and before.count(max(before)) == 1:
            sums["comebacks"] += 1, not game.wins[before.index(max(before))]
        for p in range(size):
            right = game.seats.index((game.seats[p] - 1) % size)
            sums["wins"][p, right, game.scores.count(best) if game.wins[p] else 0] += 1
            *points, bonus = ((x, x * x) for x in (game.scores[p], *sources(game, p)))
            holds = [round.parts[p].hold for round in game.rounds if round.parts[p].hold]
            met = np.zeros((len(Fate), HOLD_STEPS), np.int64)
            for hold in holds:
                met[hold.fate, min(math.ceil(hold.held_milliseconds / HOLD_STEP), HOLD_STEPS - 1) :] += 1
            sums["points"][p] += points
            sums["bonus"][p] += bonus
            sums["holds"][p] += len(holds), len(holds) ** 2
            sums["fates"][p] += np.diff(np.stack([met, met**2, met * len(holds)], axis=-1), axis=1, prepend=0)
    assert [name for name in totals if not np.array_equal(totals[name], sums[name])] == []


def answering(decision, guide):
    """Reads what the guide reads, but calls at that decision and no other. Also gives a log of its questions."""
    seen = []

    def function(view, *values):
        seen.append((view, guide.questions["call"].function(view, *values)))
        return len(seen) > decision

    return SimpleNamespace(questions={"call": Scripted(guide.questions["call"], function)}), seen


def assert_branches_equal_reference(lineup, games, guide, calls=2, most=12, samples=5):
    """Some branches of the holds, each against the reference's game from the start."""
    players = range(len(lineup.players))
    found = branch_holds(lineup, games, players, guide, calls=calls, most=most, situations=[guide], views=True)
    plain = play(lineup, games, Keep.GAMES | Keep.ROUNDS)
    for part in "games", "players", "rounds", "parts", "holds":
        assert getattr(found.played, part).tolist() == getattr(plain, part).tolist()
    assert found.decisions["last"].nonzero()[0].tolist() == (found.starts[1:] - 1).tolist()

    for at in range(0, len(found.decisions), len(found.decisions) // samples + 1):
        row = found.decisions[at]
        g, r, p = found.holds[row["hold"]][["game", "round", "player"]].item()
        stand_in, seen = answering(int(row["decision"]), guide)
        game = reference.play(lineup, g, forced=(p, r, stand_in))
        hold = game.rounds[r - 1].parts[p].hold
        assert row[["win", "score", "fate"]].item() == (game.wins[p], game.scores[p], hold.fate)
        assert (len(seen), found.situations[row["hold"]]) == (row["decision"] + (not row["closing"]), seen[0][1])
        when, (view, says) = row[["held_milliseconds", "laid_since_ready"]].item(), seen[-1]
        if row["closing"]:
            assert (*when, row["last"]) == (hold.held_milliseconds, hold.laid_since_ready, True)
        else:
            assert when == (round(view.held_for * 1000), view.laid_since_ready)
            assert (found.views[at].item(), row["calls"]) == (tuple(getattr(view, name) for name in VIEW.names), says)
            ends = sum(said for _, said in seen) == calls or len(seen) == most or not (view.can_lay or view.stack)
            assert row["last"] == ends


class Scripted(Question):
    """A question that is answered by another function."""

    def __init__(self, question, function):
        vars(self).update(vars(question), function=function)


def assert_candidates_play_their_own_games(lineup, player, candidates, games):
    alone = [play(lineup.playing(each, player), games, Keep.GAMES).players["win"] for each in candidates]
    assert play_candidates(lineup, player, candidates, games).tolist() == [wins[:, player].tolist() for wins in alone]
