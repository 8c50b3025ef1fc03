"""`run`: who wins at a table, and what holding the gorilla costs."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gorilla_sim.commands.base import Count, Flag, Players, PlayOptions, SheetOptions, choice, count, takes
from gorilla_sim.inputs.typed import KEEPS, check_precision

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from gorilla_sim.experiment.reading import Source
    from gorilla_sim.sheets.cells import Spreadsheet
    from gorilla_sim.store.results import Results


@dataclass(frozen=True)
class RunOptions(PlayOptions, SheetOptions):
    """Play many games, and show who wins and what holding the gorilla costs.

    By default four different strategies play a million games. Flags override the experiment file. With --resume, a
    larger --games extends a finished run.

    Examples:

        gorilla-sim run
        gorilla-sim run -p instant -p Ann=hold_seconds:2@child -n 10M
        gorilla-sim run -p closer -p "when:path >= 3" --set rules.min_path=2
        gorilla-sim run family.toml --out runs/family
        gorilla-sim run before.toml after.toml --solve
        gorilla-sim run --resume --out runs/family --games 100M
    """

    command = "run"
    needs = "experiment", "players"

    experiment: Annotated[
        "Source | Spreadsheet | Sequence[Source]",
        Flag(
            "FILE",
            "An experiment file, several for a batch, a score sheet, or a stored run's DIR/run.json to play it again.",
            parse=Path,
            gather=lambda files: files if files[1:] else files[0],
        ),
    ] = None
    _: KW_ONLY
    players: Players = None
    risk_games: Annotated[
        Count,
        count(
            "--risk-games N",
            "The most games whose holds are replayed for the risk of holding; 0 for none.  [default: 100000]",
            least=0,
        ),
    ] = None
    situation: Annotated[
        "Mapping[str, str] | Sequence[str] | None",
        Flag(
            "--situation NAME=EXPRESSION",
            'Also draw the curves of the holds that begin so, such as "long=path >= 5". Once for each situation.',
            gather=list,
        ),
    ] = None
    precision: Annotated[
        float | str | None,
        Flag(
            "--precision P",
            "Stop once every win rate is known to within P, such as 0.1%. --games is then the most to play.",
            parse=check_precision,
        ),
    ] = None
    keep: Annotated[
        str | None, choice("--keep", KEEPS, "Raw tables to store: none, games, or all four.  [default: games]")
    ] = None
    solve: Annotated[
        bool, Flag("--solve", "With several files: also tell what changes once the players have adapted to each.")
    ] = False


@takes(RunOptions)
def run(options: RunOptions) -> "Results":
    """Plays an experiment, and tells who wins and what holding the gorilla costs.

    Args:
        experiment: an Experiment, the path of an experiment file or of a stored `run.json`, or a list of these for a
            batch. Or a score sheet, which is fitted first. With neither this nor `players`, a default line-up plays.
        playing, columns, any_totals: for a score sheet, as in `fit`.
        players, games, seed, set, risk_games: override the experiment. `set` maps dotted keys to values.
        situation: situations for the forced curves, as `{"long": "path >= 5"}` or `["long=path >= 5"]`.
        precision: stop once every win rate is known to within this. `games` is then the most to play.
        keep: which raw tables to keep: "summary" (none), "games" (the default) or "all".
        solve: for a batch, also let the players adapt to each experiment: `results.changes_solved`.
        out: the folder to write. Without it nothing is written.
        overwrite, resume: replace the run that is in `out`, or finish or extend it.
        trust: load the strategy files that a stored run names.
        threads, cluster: play on so many threads, or on a Dask scheduler's address or a Dask client.
        plots: whether `out` gets the pictures and the report.
        progress: whether to show a progress bar and messages on standard error.
    """
    from gorilla_sim.commands.base.execute import execute

    return execute(options)
