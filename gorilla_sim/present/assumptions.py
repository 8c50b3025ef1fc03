"""What a result takes for granted: the rules, the tempos and the seats. Every report lists them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from gorilla_sim.model.rules import Rules
from gorilla_sim.model.tempo import DEFAULT_TEMPO, Tempo
from gorilla_sim.present.document import Column, Table
from gorilla_sim.present.wording import from_backticks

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
_RULES = {
    "gorillas_to_end": "Gorillas caught to end the game",
    "gorilla_points": "Points for a gorilla",
    "min_path": "Cards to lay before calling",
    "floor": "Floor",
    "spacing": "Cells between neighbours",
    "faulty_gorilla": "Gorilla on a faulty path",
    "round_limit": "Longest round, in seconds",
}
_TEMPO = (
    Column("tempo", "Tempo"),
    *(Column(action, f"Seconds to {action}", "number") for action in ("draw", "lay", "call", "wait")),
    Column("cv", "Spread of times", "percent"),
    Column("slip", "Cards laid wrongly", "percent"),
)
_PLAYER = (
    Column("name", "Player"),
    Column("label", "Strategy", "code"),
    Column("tempo", "Tempo"),
    Column("speed", "Speed", "number"),
    Column("head_start", "Head start, in points", "count"),
    Column("start_delay", "Start delay, in seconds", "number"),
)


def assumptions(experiment: Mapping[str, Any] | None, varied: bool) -> tuple[str, ...]:
    if experiment is None:
        return _ALWAYS
    changed = "; ".join(f"{name.lower()}: {value}" for name, value, usual in _rules(experiment) if value != usual)
    rules = f"These rules differ from the usual ones: {changed}." if changed else "The rules are the printed game's."
    setting = f"{_SEATS[experiment['seating']]} {rules}"
    return (*_ALWAYS, f"Apart from what is varied, every point is set up alike. {setting}" if varied else setting)


def strategies(records: Iterable[Mapping[str, Any]]) -> Iterator[Table]:
    """What each strategy does, in its author's words."""
    rows = {(record["name"], from_backticks(record["summary"])): None for record in records if record.get("summary")}
    if rows:
        columns = (Column("strategy", "Strategy", "code"), Column("summary", "What it does"))
        yield Table("Strategies", pd.DataFrame(list(rows), columns=["strategy", "summary"]), columns)


def settings(experiment: Mapping[str, Any] | None, players: tuple[str, ...]) -> Iterator[Table]:
    """The experiment's own players are listed only if they are the report's: other commands take just its rules."""
    if experiment is None:
        return
    tempos, note = experiment["tempos"], f"A player with no tempo named has the {DEFAULT_TEMPO}'s."
    if players == tuple(player["name"] for player in experiment["players"]):
        tempos = {player["tempo"]: tempos[player["tempo"]] for player in experiment["players"]}
        yield Table("Players", pd.DataFrame(experiment["players"]), _PLAYER)
    frame = pd.DataFrame(tempos.values(), columns=list(Tempo.model_fields)).assign(tempo=list(tempos))
    yield Table("Tempos", frame, _TEMPO, note=note)
    rows = [(name, value, "" if value == usual else usual) for name, value, usual in _rules(experiment)]
    columns = (Column("rule", "Rule"), Column("value", "Here"), Column("usual", "Usually"))
    yield Table("Rules", pd.DataFrame(rows, columns=["rule", "value", "usual"]), columns[: 2 + any(r[2] for r in rows)])


def _rules(experiment: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each rule option in words, with its value here and its default."""
    rules, usual = experiment["rules"], Rules().model_dump()
    for key, name in _RULES.items():
        yield name, str(rules[key]).removesuffix(".0"), str(usual[key]).removesuffix(".0")
    for card, copies in usual["deck"].items():
        yield f"{card.replace('_', '-').capitalize()} cards", str(rules["deck"][card]), str(copies)
