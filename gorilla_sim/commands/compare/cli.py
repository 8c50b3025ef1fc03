"""`gorilla-sim compare`."""

from typing import Annotated, Any

import typer

from gorilla_sim.commands.base import options
from gorilla_sim.commands.base.cli import plays_games
from gorilla_sim.errors import InputError
from gorilla_sim.inputs.typed import parse_count, quoted
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS


def _sizes(text: str) -> str:
    """Checked here too, so that a bad flag is refused before anything heavy is imported."""
    if not all(MIN_PLAYERS <= parse_count(size) <= MAX_PLAYERS for size in text.split(",")):
        raise InputError(f"{quoted(text)} is out of range. Give {MIN_PLAYERS} to {MAX_PLAYERS}, or several as 2,3,4.")
    return text


@plays_games
def compare(
    specs: Annotated[
        list[str] | None,
        typer.Argument(metavar="SPEC", help="The strategies.  [default: the built-ins and the library]"),
    ] = None,
    player: Annotated[
        list[str] | None, typer.Option("--player", "-p", metavar="SPEC", help="Another way to give a SPEC.")
    ] = None,
    table_size: Annotated[
        list[str] | None,
        options.parsed(
            "--table-size", parse=_sizes, metavar="N,N...", help="Players at the table, 2 to 8.  [default: 4]"
        ),
    ] = None,
    experiment: options.ExperimentFile = None,
    games: Annotated[
        int | None,
        options.count(
            "--games",
            "-n",
            help="Games for each line-up of the matrix. The other stages grow in proportion.  [default: 40,000]",
        ),
    ] = None,
    budget: Annotated[
        int | None,
        options.count("--budget", help="Beyond this many mixed line-ups, play a sample of them.  [default: 30,000]"),
    ] = None,
) -> dict[str, Any]:
    """Find which strategy is best, and against whom.

    Each strategy plays alone at a table of each other one, and at mixed tables. The results are a ranking, the best
    reply to each strategy, the stable mix, and what each is worth in hand speed.

    Examples:

        gorilla-sim compare
        gorilla-sim compare instant closer hold_seconds:1 "when:path >= 3" --table-size 2,4
        gorilla-sim compare --set rules.gorilla_points=1 --out runs/cheap --resume
    """
    specs = [*(specs or ()), *(player or ())]
    options.check_specs(*specs)
    sizes = ",".join(table_size) if table_size else None
    return {"specs": specs, "table_size": sizes, "experiment": experiment, "games": games, "budget": budget}
