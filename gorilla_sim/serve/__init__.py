"""`serve`: a local page that puts the commands' questions, and keeps a score book."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from gorilla_sim.commands.base import Flag, Options, count

USUAL_PORT = 8765


@dataclass(frozen=True)
class ServeOptions(Options):
    """Open a page for the table: tonight's head starts, a score book, and rules to try.

    It runs until Ctrl-C, on this computer alone unless --host says otherwise.

    Examples:

        gorilla-sim serve
        gorilla-sim serve family.csv --host 0.0.0.0
    """

    command = "serve"

    scores: Annotated[
        Path, Flag("SCORES", "The score book. The first game makes it.  [default: scores.csv]", parse=Path)
    ] = Path("scores.csv")
    _: KW_ONLY
    port: Annotated[
        int | None, count("--port N", f"0 takes any free one.  [default: {USUAL_PORT}, if free]", least=0, most=65535)
    ] = None
    host: Annotated[
        str | None, Flag("--host ADDRESS", "Listen there, and print a QR code. 0.0.0.0 lets in phones at home.")
    ] = None
    open: Annotated[bool, Flag("--no-open", "Only print the address, and open no browser.")] = True
    columns: Annotated[
        str | None, Flag("--columns NAMES", "The players' columns, where the sheet leaves that in doubt.")
    ] = None
    any_totals: Annotated[
        bool, Flag("--any-totals", "Go on, although the rules would seldom give the sheet's totals.")
    ] = False


def main(options: ServeOptions) -> None:
    from gorilla_sim.commands.base.request import as_path
    from gorilla_sim.serve.book import Book, Reading
    from gorilla_sim.serve.server import serve

    book = Book(as_path(options.scores, "SCORES"), Reading(options.columns, options.any_totals))
    serve(book, options.host, options.port, options.open)
