"""Holds the kernel against the reference."""

from dataclasses import astuple
from types import SimpleNamespace

from gorilla_sim.engine import reference
from gorilla_sim.engine.forks import branch_holds, play_candidates
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import NO_HOLD, NOBODY, POINTS, VIEW, Keep
from gorilla_sim.plugins.question import Question


def rows(records, *names):
    return records[list(names)].tolist()


def sources(game, player):
    return [sum(getattr(round.parts[player], source) for round in game.rounds) for source in POINTS[1:]]


def assert_kernel_equals_reference(lineup, games, guide=None):
    """Compares all that the kernel can record, and returns the reference's games."""
    played = play(lineup, games, Keep.GAMES | Keep.VIEWS)
    told = [reference.play(lineup, game) for game in games]
    players = range(len(lineup.players))

    assert rows(played.games, "milliseconds", "rounds", "ending") == [
        (sum(round.milliseconds for round in game.rounds), len(game.rounds), game.ending) for game in told
    ]
    assert rows(played.players, "seat", "win", *POINTS) == [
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

    holds = [(g, r, p, round.parts[p].hold) for g, r, round in rounds for p in players if round.parts[p].hold]
    assert rows(played.holds, "game", "round", "player", "held_milliseconds", "laid_since_ready", "fate") == [
        (g, r, p, hold.held_milliseconds, hold.laid_since_ready, hold.fate) for g, r, p, hold in holds
    ]
    assert played.views.tolist() == [astuple(hold.view) for *_, hold in holds]

    if guide:
        assert_branches_equal_reference(lineup, games, guide)
    return told


def answering(decision, guide):
    """Reads what the guide reads, but calls at that decision and no other. Also gives a log of its questions."""
    seen = []

    def function(view, *values):
        seen.append((view, guide.call_question.function(view, *values)))
        return len(seen) > decision

    return SimpleNamespace(call_question=Scripted(guide.call_question, function)), seen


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
