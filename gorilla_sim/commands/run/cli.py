"""`gorilla-sim run`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gorilla_sim.commands.base import options
from gorilla_sim.commands.base.cli import plays_games
from gorilla_sim.inputs.typed import KEEPS, check_precision

Files = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="FILE",
        help="An experiment file, several for a batch, or a stored run's DIR/run.json to play it again.",
    ),
]
Keep = Annotated[
    str | None,
    options.choice(
        "--keep",
        choices=KEEPS,
        help="Raw tables to store: none, games, or all four.  [default: games]",
    ),
]
RiskGames = Annotated[
    int | None,
    options.count(
        "--risk-games",
        least=0,
        help="The most games whose holds are replayed for the risk of holding; 0 for none.  [default: 100000]",
    ),
]
Situations = Annotated[
    list[str] | None,
    typer.Option(
        "--situation",
        metavar="NAME=EXPRESSION",
        help='Also draw the curves of the holds that begin so, such as "long=path >= 5". Once for each situation.',
    ),
]
Precision = Annotated[
    float | None,
    options.parsed(
        "--precision",
        parse=check_precision,
        metavar="P",
        help="Stop once every win rate is known to within P, such as 0.1%. --games is then the most to play.",
    ),
]


@plays_games
def run(
    experiment: Files = None,
    players: options.Players = None,
    games: options.Games = None,
    risk_games: RiskGames = None,
    situation: Situations = None,
    precision: Precision = None,
    keep: Keep = None,
) -> dict[str, Any]:
    """Play many games, and show who wins and what holding the gorilla costs.

    By default four different strategies play a million games. Flags override the experiment file. With --resume, a
    larger --games extends a finished run.

    Examples:

        gorilla-sim run
        gorilla-sim run -p instant -p Ann=hold_seconds:2@child -n 10M
        gorilla-sim run -p closer -p "when:path >= 3" --set rules.min_path=2
        gorilla-sim run family.toml --out runs/family
        gorilla-sim run --resume --out runs/family --games 100M
    """
    return locals() | {"experiment": experiment[0] if experiment and len(experiment) == 1 else experiment}
