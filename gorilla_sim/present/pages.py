"""HTML: a report's page and a game's, each one file that needs no network. The markup is in templates/."""

import re
import struct
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from html import escape
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gorilla_sim.inputs.caller import command_line
from gorilla_sim.present.assumptions import every_section
from gorilla_sim.present.document import Column, Picture, Playback, Report, Table
from gorilla_sim.present.drawing import COLOURS
from gorilla_sim.present.playback import Record, events_table, game_report, laid_out, scores_table, timeline
from gorilla_sim.present.words import split_code, unmarked
from gorilla_sim.store.results import Results

_UNFINISHED = re.compile(r'<div class="warning" role="note">\s*<p><strong>This run is not finished.*?</div>', re.DOTALL)
LONGEST_WHOLE = 28  # letters of code that fit a phone's line, and so are never broken at a space or a hyphen
SHRINK = 0.53  # from a picture's pixels to the page's, at which its letters are about as large as the text


def report_page(results: Results, report: Report, pictures: Sequence[Picture] = ()) -> str:
    """It has a place for each of the `pictures`, which may be drawn meanwhile. `with_images` fills those in."""
    sections = every_section(results, report)
    return _render("report.html", report=report, pictures=pictures, sections=sections, complete=results.complete)


def with_images(page: str, pngs: Sequence[bytes]) -> str:
    def filled(place: re.Match[str]) -> str:
        file = pngs[int(place[1])]
        width, height = (round(SHRINK * pixels) for pixels in struct.unpack_from(">II", file, 16))
        return f'<img width="{width}" height="{height}" src="data:image/png;base64,{b64encode(file).decode()}"'

    return re.sub(r'<img data-picture="(\d+)"', filled, page)


def marked_unfinished(page: str, report: Report) -> str | None:
    """An earlier page of a run, under a notice of how far it has now got. None if that page too was unfinished."""
    before = _UNFINISHED.search(page)
    if before and 'id="extended"' not in before[0]:
        return None
    said = _render("unfinished.html", report=report, extended=True)
    return re.sub(r"<main[^>]*>", lambda start: start[0] + said, _UNFINISHED.sub("", page), count=1)


def replay_page(record: Record) -> str:
    return _render("replay.html", report=game_report(record))


class Replay:
    """One game. Printed, it is a timeline; in a notebook, it plays back.

    Attributes:
        events: a row for each thing that happened, in order.
        scores: a row for each player, as in the run's `games` table.
        path: the page that `html=True` wrote, or None.
    """

    def __init__(self, record: Record, path: Path | None) -> None:
        self.events = events_table(record)
        self.scores = scores_table(record)
        self.path = path
        self._record = record

    def __str__(self) -> str:
        return unmarked("\n".join(timeline(self._record)))

    def __repr__(self) -> str:
        return f"<Replay of game {self._record['game']}, with {len(self.events):,} events>"

    def _repr_html_(self) -> str:
        page = escape(replay_page(self._record))
        return f'<iframe srcdoc="{page}" title="Playback" width="100%" height="860" style="border: 0"></iframe>'


def playback_html(playback: Playback) -> Markup:
    """For a page that serves `stylesheet()` and `script()`. It has no inline script or style."""
    return Markup(_render("cards.html") + _render("playback.html", part=playback))


def stylesheet() -> str:
    return _render("report.css")


def script() -> str:
    return _render("report.js")


def _render(template: str, **context: object) -> str:
    return _templates().get_template(template).render(context)


@cache
def _templates() -> Environment:
    loader = PackageLoader("gorilla_sim.present")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.globals["colours"] = COLOURS
    for each in command_line, unmarked, laid_out, _marked, _players_in, _anchor:
        templates.filters[each.__name__.lstrip("_")] = each
    templates.tests["kind"] = lambda part, name: type(part).__name__ == name
    templates.tests["table_of"] = lambda part, least: isinstance(part, Table) and len(part.frame) >= least
    return templates


def _marked(text: str) -> Markup:
    """The text, escaped, with its code set as code."""
    return Markup().join(_code(piece) if is_code else piece for piece, is_code in split_code(text))


def _code(text: str) -> Markup:
    whole = text.isascii() and len(text) <= LONGEST_WHOLE
    return Markup('<code class="whole">{}</code>' if whole else "<code>{}</code>").format(text)


def _players_in(column: Column, table: Table, players: tuple[str, ...]) -> dict[str, int]:
    """If the column names players, the colour that marks each."""
    # A strategy is often spelt as its player is. Beside a column of players it needs no second dot.
    is_name = column.style == "text" and column.name not in ("strategy", "label")
    dotted = is_name and set(table.frame[column.name].dropna()) <= {*players, ""}
    return {name: place % len(COLOURS) for place, name in enumerate(players) if dotted}


def _anchor(title: str) -> str:
    return re.sub(r"\W+", "-", unmarked(title).lower()).strip("-")
