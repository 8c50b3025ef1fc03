"""What a result takes for granted: the rules, the tempos and the seats. Every report lists them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from gorilla_sim.experiment.stored import StoredExperiment, StoredPlayer
from gorilla_sim.inputs.checking import Checked, Option
from gorilla_sim.model.rules import Rules
from gorilla_sim.model.tempo import DEFAULT_TEMPO, Tempo
from gorilla_sim.present.document import Column, Table
from gorilla_sim.present.wording import code, from_backticks

_ALWAYS = (
    "The tempos, which say how long each action takes and how often a card is laid wrongly, are assumptions. They are "
    "not measurements of people playing this game, so every figure in seconds is only as good as they are.",
    "Players lay any card that fits, and do not plan around dead ends.",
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
    setup = f"{_SEATS[experiment.seating]} {rules}"
    return (*_ALWAYS, f"Apart from what is varied, every point is set up alike. {setup}" if varied else setup)


def strategies(records: Iterable[Mapping[str, Any]]) -> Iterator[Table]:
    """What each strategy does, in its author's words."""
    rows = {(record["name"], from_backticks(record["summary"])): None for record in records if record.get("summary")}
    if rows:
        columns = (Column("strategy", "Strategy", "code"), Column("summary", "What it does"))
        yield Table("Strategies", pd.DataFrame(list(rows), columns=["strategy", "summary"]), columns)


def settings(experiment: StoredExperiment | None, players: tuple[str, ...]) -> Iterator[Table]:
    """The experiment's own players are listed only if they are the report's: other commands take just its rules."""
    if experiment is None:
        return
    tempos = experiment.tempos
    if list(players) == experiment.names:
        tempos = {player.tempo: tempos[player.tempo] for player in experiment.players}
        seated = dict(zip(players, experiment.players, strict=True))
        yield _side_by_side("Players", Column("name", "Player"), seated, StoredPlayer, ("label", "tempo"))
    note = f"A player with no tempo named has the {DEFAULT_TEMPO}'s."
    yield _side_by_side("Tempos", Column("tempo", "Tempo"), tempos, Tempo, note=note)
    rules = pd.DataFrame(
        [(rule.words, rule.value, usual) for rule, usual in _rules(experiment) if rule.value != "none"],
        columns=["rule", "value", "usual"],
    )
    columns = (Column("rule", "Rule"), Column("value", "Here"), Column("usual", "Usually"))
    yield Table("Rules", rules, columns if any(rules["usual"]) else columns[:2])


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
