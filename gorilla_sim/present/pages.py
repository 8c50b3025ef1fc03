"""The HTML pages: a report for any command, and one game's playback."""

import re
from base64 import b64encode
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gorilla_sim.analysis.replay import Record
from gorilla_sim.experiment.experiment import StoredExperiment, StoredPlayer
from gorilla_sim.inputs.caller import command_line
from gorilla_sim.inputs.checking import Checked, Option
from gorilla_sim.model.rules import Rules
from gorilla_sim.model.tempo import DEFAULT_TEMPO, Tempo
from gorilla_sim.present.document import (
    COLOURS,
    TEMPO_CAVEAT,
    Column,
    Picture,
    Playback,
    Report,
    Section,
    Table,
    code,
    counting_was_free,
    from_backticks,
    listed,
    split_code,
    unmarked,
)
from gorilla_sim.present.numbers import cells, counted
from gorilla_sim.present.playback import playback_context, timeline
from gorilla_sim.store.results import Results

# What a result takes for granted: the rules, the tempos and the seats. Every report lists them.

_ALWAYS = (
    "The tempos, which say how long each action takes and how often a card is laid wrongly, are assumptions. They are "
    "not measurements of people playing this game, so every figure in seconds is only as good as they are.",
    "A player who lays picks any card that fits, and does not plan around dead ends.",
    "Only the caller's path is checked, and a slip in it is always found.",
    "Players who tie for the highest score share the win equally.",
)
_SEATS = {
    "shuffled": "Seats are shuffled for every game.",
    "fixed": "Players sit in the order in which they are listed.",
}
_STYLES = {"label": "code", "tempo": "text", "cv": "percent", "slip": "percent"}  # any other key is a plain number


def assumptions(experiment: StoredExperiment | None, varied: bool) -> tuple[str, ...]:
    if experiment is None:
        return _ALWAYS
    changed = "; ".join(f"{rule.words.lower()}: {code(rule.value)}" for rule, usual in _rules(experiment) if usual)
    rules = f"These rules differ from the usual ones: {changed}." if changed else "The rules are the printed game's."
    setup = (f"{_SEATS[experiment.seating]} {rules}", _thinking(experiment))
    if varied:
        return (*_ALWAYS, " ".join(("Apart from what is varied, every point is set up alike.", *setup)))
    return (*_ALWAYS, *setup)


def free_counting(results: Results, favoured: Container[str]) -> tuple[str, ...]:
    """A sentence if any of the players so named has a strategy that counts, and was charged no time for it."""
    experiment = StoredExperiment(**results.info["experiment"])
    counting = {record["spec"] for record in results.info["strategies"] if record.get("may_count")}
    free = [
        player
        for player in experiment.players
        if player.name in favoured and player.strategy in counting and not experiment.tempos[player.tempo].think
    ]
    labels, tempos = dict.fromkeys(player.label for player in free), dict.fromkeys(player.tempo for player in free)
    return (counting_was_free(map(code, labels), tempos),) if free else ()


def strategies(records: Iterable[Mapping[str, Any]]) -> Iterator[Table]:
    """What each strategy does, in its author's words, and the shapes of its arrays."""
    rows = ((each["name"], from_backticks(each.get("summary") or ""), _shapes(each["parameters"])) for each in records)
    columns = (Column("strategy", "Strategy", "code"), Column("summary", "What it does"), Column("arrays", "Arrays"))
    frame = pd.DataFrame(dict.fromkeys(row for row in rows if any(row[1:])).keys(), columns=[c.name for c in columns])
    if len(frame):
        yield Table("Strategies", frame, tuple(column for column in columns if any(frame[column.name])))


def settings(experiment: StoredExperiment | None, players: tuple[str, ...], varied: bool) -> Iterator[Table]:
    """The experiment's own players are listed only if they are the report's: other commands take just its rules."""
    if experiment is None:
        return
    used = {player.tempo: experiment.tempos[player.tempo] for player in experiment.players}
    tempos = experiment.tempos if varied else used
    if list(players) == experiment.names:
        seated = dict(zip(players, experiment.players, strict=True))
        yield _side_by_side("Players", Column("name", "Player"), seated, StoredPlayer, ("label", "tempo"))
    note = f"A player with no tempo named has the {DEFAULT_TEMPO}'s."
    yield _side_by_side("Tempos", Column("tempo", "Tempo"), tempos, Tempo, note=note)
    rules = pd.DataFrame(
        {"rule": rule.words, "value": code(rule.value) if rule.key == "bonus" else rule.value, "usual": usual}
        for rule, usual in _rules(experiment)
        if rule.value != "none"
    )
    columns = (Column("rule", "Rule"), Column("value", "Here"), Column("usual", "Usually"))
    yield Table("Rules", rules, columns if any(rules["usual"]) else columns[:2])


def _thinking(experiment: StoredExperiment) -> str:
    seconds = {player.tempo: experiment.tempos[player.tempo].think for player in experiment.players}
    if not any(seconds.values()):
        return f"The tempos have {code('think')} at 0, so counting in mid-race is free unless this page says otherwise."
    each = listed(f"{think:g} s at the tempo {code(tempo)}" for tempo, think in seconds.items())
    return f"When a strategy counts cards or points for a decision, the next action takes longer: by {each}."


def _shapes(parameters: Mapping[str, object]) -> str:
    """An array is the only parameter that is stored as text: the name of its file, which starts with its shape."""
    shapes = {name: file.partition("-")[0] for name, file in parameters.items() if isinstance(file, str)}
    return ", ".join(f"{code(name)}: {shape.replace('x', ' by ')}" for name, shape in shapes.items())


def _side_by_side(
    title: str,
    names: Column,
    rows: Mapping[str, Checked],
    kind: type[Checked],
    first: tuple[str, ...] = (),
    note: str = "",
) -> Table:
    """A column for each key that has a title, and that some row has set: neither 0 nor missing."""
    frame = pd.DataFrame(dict(row) | {names.name: name} for name, row in rows.items())
    titles = {key: kind.model_fields[key].title for key in (*first, *kind.model_fields)}
    shown = {key: words for key, words in titles.items() if words and any(getattr(row, key) for row in rows.values())}
    columns = (Column(key, words, _STYLES.get(key, "number")) for key, words in shown.items())
    return Table(title, frame, (names, *columns), note=note)


def _rules(experiment: StoredExperiment) -> Iterator[tuple[Option, str]]:
    """Each rule option, with its usual value if that is another."""
    for rule, usual in zip(experiment.rules.options(), Rules().options(), strict=True):
        yield rule, "" if rule.value == usual.value else usual.value


# The HTML pages: a report for any command, and one game's playback. Each is one file that needs no network.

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
