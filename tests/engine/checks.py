"""Holds the kernel against the reference."""

from dataclasses import astuple

from gorilla_sim.engine import reference
from gorilla_sim.engine.play import play, replay
from gorilla_sim.engine.records import NO_HOLD, NOBODY, POINTS, Keep


def rows(records, *names):
    return records[list(names)].tolist()


def sources(game, player):
    return [sum(getattr(round.parts[player], source) for round in game.rounds) for source in POINTS[1:]]


def assert_kernel_equals_reference(lineup, games, stand_in=None):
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

    if stand_in:
        some = slice(None, None, len(holds) // 6 + 1)
        replays = replay(lineup, played, played.holds[some], stand_in)
        for (g, r, p, _), got in zip(
            holds[some], rows(replays, "win", "score", "fate", "held_milliseconds"), strict=True
        ):
            game = reference.play(lineup, g, forced=(p, r, stand_in))
            hold = game.rounds[r - 1].parts[p].hold
            assert got == (game.wins[p], game.scores[p], hold.fate, hold.held_milliseconds)
    return told
