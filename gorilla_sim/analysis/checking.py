"""Checks a strategy: how its holds end, and whether it plays the same compiled as in plain Python."""

from gorilla_sim.analysis.intervals import Estimate, share_by_game
from gorilla_sim.engine import reference
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep, Tally
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.model.terms import Fate


def fate_share(totals: Tally, fate: Fate) -> Estimate:
    """The share of each player's holds that met the fate."""
    return share_by_game(*totals["fates"][:, fate].sum(axis=1).T, *totals["holds"].T)


def first_difference(lineup: Lineup, games: range) -> int | None:
    """The number of the first game whose scores or length differ between the kernel and the reference."""
    played = play(lineup, games, Keep.GAMES)
    for number, game, players in zip(games, played.games, played.players, strict=True):
        told = reference.play(lineup, number)
        milliseconds = sum(each.milliseconds for each in told.rounds)
        if (told.scores, milliseconds) != (tuple(players["score"]), game["milliseconds"]):
            return number
    return None
