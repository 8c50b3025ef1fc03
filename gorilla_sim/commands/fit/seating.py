"""The table at which a sheet's games were played: the sheets' names, matched with the players that were stated."""

from collections.abc import Mapping, Sequence

from gorilla_sim.commands.base.arguments import Count, Keys
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment
from gorilla_sim.experiment.reading import Source, read_experiment
from gorilla_sim.experiment.roster import names_of, player_tables
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.mistakes import Mistakes
from gorilla_sim.inputs.typed import fold_key
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS
from gorilla_sim.present.wording import listed

_NOBODY = ("\N{EMPTY SET}1=instant", "\N{EMPTY SET}2=instant")  # seated only to read a file that has no players


def read_table(
    sheets: Mapping[str, Sequence[str]], source: Source, players: Sequence[AnyPlayer], seed: Count, set: Keys
) -> Experiment:
    """`sheets` has the names in each file. Whoever is in a sheet and was not stated is an `instant` adult."""
    stated = list(players) or _players_in(source)
    names = names_of(player_tables(stated, Mistakes()))
    known_from, strangers = option("players") if players else "the experiment", []
    for sheet, named in sheets.items():
        new, absent = _not_among(named, names), _not_among(names, named)
        if new and absent:
            raise InputError(
                f"{sheet} has {listed(new)}, whom {known_from} lacks, and {known_from} has {listed(absent)}, whom "
                f"{sheet} lacks. Spell each name the same way in both, or name everyone in one of them."
            )
        names, known_from = [*names, *new], known_from if stated else sheet
        strangers += [{"name": name, "strategy": "instant"} for name in new]
    if not MIN_PLAYERS <= len(names) <= MAX_PLAYERS:
        raise InputError(
            f"A table has {MIN_PLAYERS} to {MAX_PLAYERS} players, and this one has {listed(names)}. "
            f"Time everyone who plays, or say who does with {option('players')} or {option('experiment')}."
        )
    if stated and (players or strangers):
        return read_experiment(source, players=[*stated, *strangers], seed=seed, set=set)
    return read_experiment(source, seed=seed, set=set, default_players=strangers)


def seats_by_name(experiment: Experiment, names: Sequence[str]) -> dict[str, int]:
    """Each of a sheet's names, with its place among the players."""
    seats = {fold_key(player.name): seat for seat, player in enumerate(experiment.players)}
    if lost := _not_among(names, list(seats)):
        raise InputError(f"{option('set')} takes {listed(lost)} from the table, but the sheet has figures for them.")
    return {name: seats[fold_key(name)] for name in names}


def _players_in(source: Source) -> list[AnyPlayer]:
    players = read_experiment(source, default_players=_NOBODY).players
    return [player for player in players if f"{player.name}=instant" not in _NOBODY]


def _not_among(names: Sequence[str], others: Sequence[str]) -> list[str]:
    folded = {*map(fold_key, others)}
    return [name for name in names if fold_key(name) not in folded]
