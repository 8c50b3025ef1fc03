"""Checks that a strategy plays the same compiled as in plain Python."""

from gorilla_sim.engine import reference
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep
from gorilla_sim.experiment.player import Lineup


def first_difference(lineup: Lineup, games: range) -> int | None:
    """The number of the first game whose scores or length differ between the kernel and the reference."""
    played = play(lineup, games, Keep.GAMES)
    for number, game, players in zip(games, played.games, played.players, strict=True):
        told = reference.play(lineup, number)
        milliseconds = sum(each.milliseconds for each in told.rounds)
        if (told.scores, milliseconds) != (tuple(players["score"]), game["milliseconds"]):
            return number
    return None
