"""The HTML pages: a report for any story, and one game's playback. Each is one file that needs no network."""

import re
import shlex
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from gorilla_sim.analysis.replay import Record
from gorilla_sim.present.assumptions import assumptions, settings, strategies
from gorilla_sim.present.document import Picture, Playback, Report, Table
from gorilla_sim.present.numbers import cells, counted
from gorilla_sim.present.palette import COLOURS
from gorilla_sim.present.playback import playback_context
from gorilla_sim.present.timeline import timeline
from gorilla_sim.present.wording import TEMPO_CAVEAT
from gorilla_sim.store.results import Results

FOLDED_ROWS = 12  # a table this long starts folded, unless it is a headline
MOST_ROWS = 2000


def report_page(results: Results, told: Report, images: Mapping[Picture, bytes]) -> str:
    experiment, taken = results.info.get("experiment"), {"answer", "games", "assumptions", "command"}

    def section(part: Picture | Table) -> dict[str, Any]:
        shown = _table(part, told.players) if isinstance(part, Table) else _picture(part, images[part])
        return {"id": _anchor(part.title, taken), "title": part.title, "image": None} | shown

    return _render(
        "report.html",
        told.playbacks,
        title=told.title,
        partial=not results.complete,
        answer=told.answer,
        sections=[section(part) for part in told.sections],
        assumptions=(*assumptions(experiment, swept=results.kind == "sweep"), *told.assumptions),
        settings=[
            section(table) for table in (*strategies(results.info["strategies"]), *settings(experiment, told.players))
        ],
        command=shlex.join(results.info.get("command") or ()),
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
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def _picture(picture: Picture, image: bytes) -> dict[str, Any]:
    return {"image": b64encode(image).decode(), "alt": picture.alt, "how_to_read": picture.how_to_read}


def _table(table: Table, players: tuple[str, ...]) -> dict[str, Any]:
    """Every number goes in twice: rounded for reading, and exact for sorting."""
    shown = replace(table, frame=table.frame.head(MOST_ROWS))
    colours = {name: place % len(COLOURS) for place, name in enumerate(players)}
    columns = []
    for column in table.columns:
        texts = cells(shown, column)
        exact = [None] * len(texts) if column.style == "text" else shown.frame[column.name].astype(float).tolist()
        # A strategy is often spelt as its player is. Beside a column of players it needs no second dot.
        dotted = column.name not in ("strategy", "label") or column is table.columns[0]
        columns.append(
            [
                {"text": text, "interval": interval, "value": value, "player": colours.get(text) if dotted else None}
                for (text, interval), value in zip(texts, exact, strict=True)
            ]
        )
    left_out = len(table.frame) - len(shown.frame)
    return {
        "columns": table.columns,
        "rows": list(zip(*columns, strict=True)),
        "note": table.note,
        "folded": len(table.frame) >= FOLDED_ROWS and not table.headline,
        "left_out": counted(left_out, "row") if left_out else "",
    }


def _anchor(title: str, taken: set[str]) -> str:
    anchor = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-") or "part"
    while anchor in taken:
        anchor += "-again"
    taken.add(anchor)
    return anchor
