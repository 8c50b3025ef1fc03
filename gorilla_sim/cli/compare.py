"""`gorilla-sim compare`."""

from typing import Annotated

import typer

from gorilla_sim.cli import options
from gorilla_sim.errors import InputError
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS
from gorilla_sim.model.typed import parse_count, quoted


def _sizes(text: str) -> str:
    """Checked here too, so that a bad flag is refused before anything heavy is imported."""
    if not all(MIN_PLAYERS <= parse_count(size) <= MAX_PLAYERS for size in text.split(",")):
        raise InputError(f"{quoted(text)} is out of range. Give {MIN_PLAYERS} to {MAX_PLAYERS}, or several as 2,3,4.")
    return text


def compare(
    specs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SPEC]...", help="The strategies.  [default: the built-ins and the library]"),
    ] = None,
    player: Annotated[
        list[str] | None, typer.Option("--player", "-p", metavar="SPEC", help="Another way to give a SPEC.")
    ] = None,
    table_size: Annotated[
        str | None,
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
    seed: options.Seed = None,
    set: options.Set = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    resume: options.Resume = False,
    trust: options.Trust = False,
    threads: options.Threads = None,
    cluster: options.Cluster = None,
    no_plots: options.NoPlots = False,
) -> None:
    """Find which strategy is best, and against whom.

    Each strategy plays alone at a table of each other one, and at mixed tables. The results are a ranking, the best
    reply to each strategy, the stable mix, and what each is worth in hand speed.

    Examples:

        gorilla-sim compare
        gorilla-sim compare instant closer hold_seconds:1 "when:path >= 3" --table-size 2,4
        gorilla-sim compare --set rules.gorilla_points=1 --out runs/cheap --resume
    """
    keys, folder = options.settings(set), options.out_folder(out, "compare", resume)
    from gorilla_sim.api.compare import compare
    from gorilla_sim.present.terminal import show

    results = compare(
        [*(specs or ()), *(player or ())],
        table_size=table_size,
        experiment=experiment,
        games=games,
        budget=budget,
        seed=seed,
        set=keys,
        out=folder,
        overwrite=overwrite,
        resume=resume,
        trust=trust,
        threads=threads,
        cluster=cluster,
        plots=not no_plots,
        progress=True,
    )
    show(results)
