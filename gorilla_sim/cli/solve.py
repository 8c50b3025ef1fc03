"""`gorilla-sim solve`."""

from typing import Annotated

import typer

from gorilla_sim.cli import options
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS

TableSize = Annotated[
    int | None,
    options.count("--table-size", least=MIN_PLAYERS, most=MAX_PLAYERS, help="Players at the table.  [default: 4]"),
]
Against = Annotated[
    list[str] | None,
    typer.Option(
        "--against",
        metavar="SPEC",
        help="Who sits in the other seats. Give it several times for a mixed table.  [default: the card itself]",
    ),
]
Tempo = Annotated[
    str | None,
    typer.Option("--tempo", metavar="NAME", help="Your tempo, and everyone's without --against.  [default: adult]"),
]
Games = Annotated[
    int | None,
    options.count(
        "--games", "-n", help="Fresh games behind each figure. The search grows in proportion.  [default: 2,000,000]"
    ),
]


def solve(
    table_size: TableSize = None,
    against: Against = None,
    tempo: Tempo = None,
    experiment: options.ExperimentFile = None,
    games: Games = None,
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
    """Find when to hold the gorilla and when to call.

    The answer is a card to print, and a strategy.py that plays it. Without --against, the rivals take up each answer
    in turn, until no reply to it shows a gain.

    Examples:

        gorilla-sim solve
        gorilla-sim solve --table-size 2 --against instant
        gorilla-sim solve --tempo expert --against instant --against closer@child
        gorilla-sim solve --set rules.gorilla_points=1
    """
    keys, out = options.settings(set), options.out_folder(out, "solve", resume)

    from gorilla_sim.api.solve import solve
    from gorilla_sim.present.terminal import show

    results = solve(
        table_size=table_size,
        against=against,
        tempo=tempo,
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
