"""HTML: a report's page and a game's, each one file that needs no network, and their pieces for other pages.

A piece has no inline script or style. Its page serves `stylesheet()` and `script()`, and calls
`gorillaSim.enliven(element)` on whatever it adds after loading.
"""

import re
import struct
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gorilla_sim.analysis.replay import Record
from gorilla_sim.inputs.caller import command_line
from gorilla_sim.present.assumptions import every_section
from gorilla_sim.present.document import (
    COLOURS,
    Column,
    Picture,
    Playback,
    Report,
    Section,
    Table,
    code,
    split_code,
    unmarked,
)
from gorilla_sim.present.numbers import cells
from gorilla_sim.present.playback import game_report, laid_out
from gorilla_sim.store.results import Results

_UNFINISHED = re.compile(r'<div class="warning" role="note">\s*<p><strong>This run is not finished.*?</div>', re.DOTALL)
MOST_ROWS = 2000
LONGEST_WHOLE = 28  # letters of code that fit a phone's line, and so are never broken at a space or a hyphen
SHRINK = 0.53  # from a picture's pixels to the page's, at which its letters are about as large as the text


class _Cell(NamedTuple):
    text: str
    interval: str
    value: float | None  # exact, for sorting
    player: int | None  # whose colour marks it


def report_page(results: Results, report: Report, images: Mapping[Picture, bytes]) -> str:
    return _render(
        "report.html",
        report=report,
        images=images,
        sections=every_section(results, report),
        partial=not results.complete,
        extended=False,
        resume_command=command_line(report.resume_command),
    )


def marked_unfinished(page: str, report: Report) -> str | None:
    """An earlier page of a run, under a notice of how far it has now got. None if that page too was unfinished."""
    before = _UNFINISHED.search(page)
    if before and 'id="extended"' not in before[0]:
        return None
    said = _render("unfinished.html", report=report, extended=True, resume_command=command_line(report.resume_command))
    return re.sub(r"<main[^>]*>", lambda start: start[0] + said, _UNFINISHED.sub("", page), count=1)


def replay_page(record: Record) -> str:
    return _render("replay.html", report=game_report(record))


def answer_html(report: Report) -> Markup:
    """The alert, the answer, the table and the basis."""
    return _piece("answer", report)


def section_html(section: Section, players: tuple[str, ...] = ()) -> Markup:
    """Folded under its title, and without its pictures."""
    return _piece("fold", section, players)


def playback_html(playback: Playback) -> Markup:
    return Markup(_render("cards.html")) + _piece("body", playback, (), {})


def stylesheet() -> str:
    return _render("report.css")


def script() -> str:
    return _render("report.js")


def marked(text: str) -> Markup:
    """The text, escaped, with its code set as code."""
    return Markup().join(_code(piece) if is_code else piece for piece, is_code in split_code(text))


def _render(template: str, **context: object) -> str:
    return _templates().get_template(template).render(context)


def _piece(macro: str, *arguments: object) -> Markup:
    return Markup(getattr(_templates().get_template("parts.html").module, macro)(*arguments))


@cache
def _templates() -> Environment:
    loader = PackageLoader("gorilla_sim.present")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.globals["colours"] = COLOURS
    for each in marked, unmarked, laid_out, _rows, _png, _anchor:
        templates.filters[each.__name__.lstrip("_")] = each
    templates.tests["kind"] = lambda part, name: type(part).__name__ == name
    templates.tests["table_of"] = lambda part, least: isinstance(part, Table) and len(part.frame) >= least
    return templates


def _code(text: str) -> Markup:
    whole = text.isascii() and len(text) <= LONGEST_WHOLE
    return Markup('<code class="whole">{}</code>' if whole else "<code>{}</code>").format(text)


def _rows(table: Table, players: tuple[str, ...], briefly: bool) -> list[tuple[_Cell, ...]]:
    shown = replace(table, frame=table.frame.head(MOST_ROWS))
    return list(zip(*(_cells(shown, column, players, briefly) for column in table.columns), strict=True))


def _cells(table: Table, column: Column, players: tuple[str, ...], briefly: bool) -> list[_Cell]:
    frame = table.frame
    figures = column.sort_by or (None if column.is_text else column.name)
    exact = frame[figures].astype(float).tolist() if figures else [None] * len(frame)
    # A strategy is often spelt as its player is. Beside a column of players it needs no second dot.
    is_name = column.style == "text" and column.name not in ("strategy", "label")
    dotted = is_name and set(frame[column.name].dropna()) <= {*players, ""}
    colours = {name: place % len(COLOURS) for place, name in enumerate(players) if dotted}
    return [
        _Cell(code(text) if text and column.style == "code" else text, interval, value, colours.get(text))
        for (text, interval), value in zip(cells(table, column, briefly), exact, strict=True)
    ]


def _png(file: bytes) -> dict[str, Any]:
    """An image's attributes."""
    width, height = (round(SHRINK * pixels) for pixels in struct.unpack_from(">II", file, 16))
    return {"width": width, "height": height, "src": f"data:image/png;base64,{b64encode(file).decode()}"}


def _anchor(title: str) -> str:
    return re.sub(r"\W+", "-", unmarked(title).lower()).strip("-")
