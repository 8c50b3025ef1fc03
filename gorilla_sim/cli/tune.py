"""`gorilla-sim tune`."""

from typing import Annotated

import typer

from gorilla_sim.cli import options
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS

Spec = Annotated[
    str | None, typer.Argument(metavar="SPEC", help="The strategy to tune, as STRATEGY[:ARG,...][@TEMPO].")
]
Vary = Annotated[
    list[str] | None,
    typer.Option(
        "--vary",
        metavar="NAME=LOW..HIGH",
        help="A parameter, with its bounds (0..8) or a list of values (1,2,4). Once for each, up to six.",
    ),
]
Against = Annotated[
    str | None, typer.Option("--against", metavar="SPEC", help="Who sits in every other seat.  [default: instant]")
]
TableSize = Annotated[
    int | None,
    options.count("--table-size", least=MIN_PLAYERS, most=MAX_PLAYERS, help="Players at the table.  [default: 4]"),
]


def tune(
    spec: Spec = None,
    vary: Vary = None,
    against: Against = None,
    table_size: TableSize = None,
    experiment: options.ExperimentFile = None,
    games: options.Games = None,
    seed: options.Seed = None,
    set: options.Set = None,
    out: options.Out = None,
    no_plots: options.NoPlots = False,
    overwrite: options.Overwrite = False,
    resume: options.Resume = False,
    trust: options.Trust = False,
    threads: options.Threads = None,
    cluster: options.Cluster = None,
) -> None:
    """Find the best values of a strategy's parameters.

    The best values found are measured again on --games fresh games, along with the range that is as good.

    Examples:

        gorilla-sim tune hold_seconds --vary seconds=0..8 --against instant
        gorilla-sim tune path_target@expert --vary length=1..9 --table-size 2
        gorilla-sim tune mine.py --vary seconds=0..4 --vary cards=1..5
    """
    keys, out = options.settings(set), options.out_folder(out, "tune", resume)

    from gorilla_sim.api.tune import tune
    from gorilla_sim.present.terminal import show

    results = tune(
        spec,
        vary=vary,
        against=against,
        table_size=table_size,
        experiment=experiment,
        games=games,
        seed=seed,
        set=keys,
        out=out,
        overwrite=overwrite,
        resume=resume,
        trust=trust,
        threads=threads,
        cluster=cluster,
        plots=not no_plots,
        progress=True,
    )
    show(results)
