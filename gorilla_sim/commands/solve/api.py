"""Finds when to hold the gorilla and when to call."""

from collections.abc import Iterable, Mapping

from gorilla_sim.commands.base.arguments import listed_players, nothing_to_resume
from gorilla_sim.commands.base.command_line import (
    each_flag,
    setting_words,
    spec_of,
    specs_can_say,
)
from gorilla_sim.commands.base.rivals import check_keys, seat_field
from gorilla_sim.commands.base.session import Session
from gorilla_sim.commands.base.stored import Place, resumed_run
from gorilla_sim.commands.solve.tables import solve_tables
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment
from gorilla_sim.experiment.reading import Source, read_experiment
from gorilla_sim.model.tempo import DEFAULT_TEMPO, Tempo
from gorilla_sim.plugins.loading import catalogue
from gorilla_sim.store.results import Results
from gorilla_sim.store.store import reading

GAMES = 2_000_000
CHANGEABLE = ("experiment*.name", "experiment.risk.*")  # more games would lead to other cards


def solve(
    *,
    table_size: int | str | None = None,
    against: AnyPlayer | Iterable[AnyPlayer] | None = None,
    tempo: str | Tempo | None = None,
    experiment: Source = None,
    games: int | str | None = None,
    seed: int | str | None = None,
    set: Mapping[str, object] | None = None,
    out: Place | None = None,
    overwrite: bool = False,
    resume: bool = False,
    trust: bool = False,
    threads: int | None = None,
    cluster: object = None,
    plots: bool = True,
    progress: bool = False,
) -> Results:
    """Finds the hold-or-play card: for each case that a player can see, whether to hold the gorilla or to call.

    `results.card` has a row for each case, and `results.gains` what the card is worth. `out` also gets the card as a
    picture to print, and as a `strategy.py` to play.

    Args:
        table_size: 2 to 8 players. The default is 4, or a seat for each rival if there are several.
        against: who sits in the other seats: one player, or several, repeated in a cycle. Without it the rivals take
            up each answer in turn, until no reply to it shows a gain.
        tempo: that of the player who follows the card, and without `against` everyone's. The default is "adult".
        experiment: an Experiment or the path of an experiment file, for its rules, tempos, seating and seed.
        games: the fresh games behind each figure; 2,000,000 by default. The search grows in proportion.

    The other options are those of `run`.
    """
    rivals = listed_players(against)
    earlier = resumed_run(out, "solve", resume, rivals, trust)
    check_keys(set, "solve")
    if earlier:
        stored = earlier.experiment()
        with reading(earlier.path):
            rivals = rivals or ([] if earlier.request["self_play"] else list(stored.players[1:]))
        table_size, games = table_size or len(stored.players), stored.games if games is None else games
        experiment, tempo = experiment or stored, tempo or stored.players[0].tempo
    elif resume and out and not any((rivals, table_size, tempo, experiment, games, seed, set)):
        raise nothing_to_resume(out, "give --table-size")
    games = GAMES if games is None else games
    setting = read_experiment(experiment, players=["instant"] * 2, games=games, seed=seed, set=set)
    you = {"strategy": "instant", "tempo": DEFAULT_TEMPO if tempo is None else tempo}
    table = seat_field(setting, you, "--tempo", rivals or [you], table_size)
    library = {name: each for name, each in catalogue(installed=False).items() if name != "instant"}
    with Session(
        "solve",
        {"experiment": table.to_dict(), "self_play": not rivals, "library": list(library)},
        [*(player.strategy for player in table.players), *library.values()],
        _command(table, self_play=not rivals),
        out=out,
        overwrite=overwrite,
        resume=resume,
        threads=threads,
        cluster=cluster,
        plots=plots,
        progress=progress,
        changeable=CHANGEABLE,
    ) as session:
        return session.finish(*solve_tables(session.runner, table.lineup(), table.games, library, self_play=not rivals))


def _command(table: Experiment, self_play: bool) -> list[str]:
    """The command that plays the same games, needing no experiment file. Empty if only Python can say it."""
    if not specs_can_say(table.players):
        return []
    you, *rivals = table.players
    specs = [] if self_play else [spec_of(rival, named=False) for rival in rivals]
    words = ["gorilla-sim", "solve", "--table-size", str(len(table.players)), "--tempo", you.tempo_name]
    words += each_flag("--against", specs[:1] if len({*specs}) == 1 else specs)
    return [*words, "--games", str(table.games), "--seed", str(table.seed), *setting_words(table)]
