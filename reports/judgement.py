"""What several studies ask of `solve`: the card and the short rules, and what is left of them after thinking."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import gorilla_sim as gs
from reports.estimates import Estimate, estimate, rows
from reports.lab import Lab

THINK = 0.5  # seconds for a person to count the score or the stack in mid-race; `advise` assumes the same
THINKING = {"tempos.adult.think": THINK}


class Rule(NamedTuple):
    spec: str
    sentence: str
    gain: Estimate
    break_even: float  # seconds; not a number if it counts nothing


def solved(lab: Lab, size: int) -> gs.Results:
    """Among adults who call at once, if counting is free."""
    return lab.play(gs.solve, "equals", table_size=size, against="instant")


def solved_thinking(lab: Lab, size: int, keys: Mapping[str, object] = {}, **options: Any) -> gs.Results:
    """The same if counting takes `THINK`."""
    return lab.play(
        gs.solve, "equals", 400_000, table_size=size, against="instant", set={**THINKING, **keys}, **options
    )


def gain(found: gs.Results, measure: str = "over_instant") -> Estimate:
    return estimate(found.gains, "gain", measure=measure)


def card(found: gs.Results) -> str:
    assert found.path
    return str(found.path / "strategy.py")


def rule(found: gs.Results, counts: bool = True) -> Rule:
    """The best short rule, of those that may count or of those that count nothing."""
    row = rows(found.rule, counts=counts)
    when = row["call_when"].item()
    return Rule(f"when:{when}", found.info["sentences"][when], estimate(row, "gain"), row["break_even_think"].item())


def seated(you: str, rival: str, size: int, think: float = THINK, **rules: object) -> dict[str, Any]:
    """The keys of an experiment among adults."""
    players = [f"You={you}", *(f"Rival {number}={rival}" for number in range(1, size))]
    return {"players": players, "tempos": {"adult": {"think": think}}, "rules": rules}


def your_gain(batch: gs.Results, experiment: str) -> Estimate:
    """Over the batch's first experiment."""
    return estimate(batch.changes, "change", experiment=experiment, measure="win_rate", player="You")
