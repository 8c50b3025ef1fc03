"""`gorilla-sim handicap`."""

from pathlib import Path
from typing import Annotated

import typer

from gorilla_sim.cli import options

File = Annotated[Path | None, typer.Argument(metavar="[FILE]", help="An experiment file with the players.")]


def handicap(
    file: File = None,
    player: options.Players = None,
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
    """Find the head starts or start delays that make a table fair.

    Head starts aim to bring everyone within 3 percentage points of an even share of the wins, and start delays within
    1. Each answer is measured on --games fresh games.

    Examples:

        gorilla-sim handicap -p Mum=instant -p Ann=instant@expert -p Ben=instant@child
        gorilla-sim handicap family.toml
    """
    keys, out = options.settings(set), options.out_folder(out, "handicap", resume)

    from gorilla_sim.api.handicap import handicap
    from gorilla_sim.present.terminal import show

    results = handicap(
        file,
        players=player,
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
