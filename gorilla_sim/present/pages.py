"""The HTML pages: a report for any command, and one game's playback. Each is one file that needs no network."""

import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gorilla_sim.analysis.replay import Record
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.inputs.shell import command_line
from gorilla_sim.present.assumptions import assumptions, settings, strategies
from gorilla_sim.present.document import Column, Picture, Playback, Report, Section, Table
from gorilla_sim.present.numbers import cells, counted
from gorilla_sim.present.palette import COLOURS
from gorilla_sim.present.playback import playback_context
from gorilla_sim.present.timeline import timeline
from gorilla_sim.present.wording import TEMPO_CAVEAT, code, split_code, unmarked
from gorilla_sim.store.results import Results

FOLDED_ROWS = 12  # a table this long starts folded, unless it is a headline
SHORT_ROWS = 24  # a table no longer than this is printed on one sheet, even if it is folded
MOST_ROWS = 2000
LONGEST_LEAD = 300  # letters; a longer first paragraph would fill a phone's screen if it were set large
LONGEST_WHOLE = 28  # letters of code that fit a phone's line, and so are never broken at a space or a hyphen


class _Cell(NamedTuple):
    text: str
    interval: str
    value: float | None  # exact, for sorting
    player: int | None  # whose colour marks it


def report_page(results: Results, report: Report, images: Mapping[Picture, bytes]) -> str:
    experiment = StoredExperiment(**results.info["experiment"]) if results.info.get("experiment") else None
    taken = {"answer", "games", "assumptions", "command"}

    def section(part: Section) -> dict[str, Any]:
        shown: dict[str, Any] = {"id": _anchor(part.title, taken), "kind": type(part).__name__, "part": part}
        if isinstance(part, Picture):
            return shown | {"image": b64encode(images[part]).decode()}
        return shown | _table(part, report.players) if isinstance(part, Table) else shown

    setup = (*strategies(results.info["strategies"]), *settings(experiment, report.players, report.varied))
    return _render(
        "report.html",
        report.playbacks,
        title=report.title,
        report=report,
        longest_lead=LONGEST_LEAD,
        partial=not results.complete,
        sections=list(map(section, report.sections)),
        assumptions=(*assumptions(experiment, report.varied), *report.assumptions),
        settings=list(map(section, setup)),
        command=command_line(report.command or results.info.get("command") or ()),
        resume_command=command_line(report.resume_command),
    )


def replay_page(record: Record) -> str:
    title = f"Game {record['game']}"
    return _render("replay.html", (Playback(title, record),), title=title, timeline="\n".join(timeline(record)))


def _render(template: str, playbacks: tuple[Playback, ...], **context: object) -> str:
    games = [playback_context(playback) for playback in playbacks]
    page = _templates().get_template(template)
    return page.render(playbacks=games, colours=COLOURS, tempo_caveat=TEMPO_CAVEAT, **context)


@cache
def _templates() -> Environment:
    loader = PackageLoader("gorilla_sim.present")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"marked": _marked, "unmarked": unmarked}
    return templates


def _marked(text: str) -> Markup:
    """The text, escaped, with its code set as code."""
    return Markup().join(_code(piece) if is_code else piece for piece, is_code in split_code(text))


def _code(text: str) -> Markup:
    whole = text.isascii() and len(text) <= LONGEST_WHOLE
    return Markup('<code class="whole">{}</code>' if whole else "<code>{}</code>").format(text)


def _table(table: Table, players: tuple[str, ...]) -> dict[str, Any]:
    shown = replace(table, frame=table.frame.head(MOST_ROWS))
    left_out = len(table.frame) - len(shown.frame)
    rows = zip(*(_cells(shown, column, players) for column in table.columns), strict=True)
    return {
        "rows": [(_further_names(table, row), row) for row in rows],
        "short": len(table.frame) <= SHORT_ROWS or table.grid,
        "folded": len(table.frame) >= FOLDED_ROWS and not (table.headline or table.grid),
        "left_out": counted(left_out, "row") if left_out else "",
    }


def _further_names(table: Table, row: tuple[_Cell, ...]) -> str:
    """What names a row besides its first cell, which holds them all on a phone."""
    named = list(zip(table.columns, row, strict=True))[1 : table.names]
    return unmarked("\n".join(f"{column.heading}: {cell.text}" for column, cell in named if cell.text))


def _cells(table: Table, column: Column, players: tuple[str, ...]) -> list[_Cell]:
    frame = table.frame
    figures = column.sort_by or (None if column.is_text else column.name)
    exact = frame[figures].astype(float).tolist() if figures else [None] * len(frame)
    # A strategy is often spelt as its player is. Beside a column of players it needs no second dot.
    is_name = column.style == "text" and column.name not in ("strategy", "label")
    dotted = is_name and set(frame[column.name].dropna()) <= {*players, ""}
    colours = {name: place % len(COLOURS) for place, name in enumerate(players) if dotted}
    return [
        _Cell(code(text) if text and column.style == "code" else text, interval, value, colours.get(text))
        for (text, interval), value in zip(cells(table, column), exact, strict=True)
    ]


def _anchor(title: str, taken: set[str]) -> str:
    anchor = re.sub(r"[^a-z0-9]+", "-", unmarked(title).lower()).strip("-") or "part"
    while anchor in taken:
        anchor += "-again"
    taken.add(anchor)
    return anchor
