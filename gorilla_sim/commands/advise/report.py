"""What each player should change, in a line for each, and what every change is worth."""

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any

import pandas as pd

from gorilla_sim.commands import plots_of
from gorilla_sim.commands.advise.compute import CALL_AT_ONCE, HOLD, RIGHT, RULE, THINK, TRIFLE, AdviseRequest
from gorilla_sim.experiment.experiment import StoredExperiment
from gorilla_sim.present.assumptions import free_counting
from gorilla_sim.present.document import Column, Picture, Prose, Report, Table, Topic, code, listed, named
from gorilla_sim.present.numbers import rounded, span
from gorilla_sim.stats import Estimate
from gorilla_sim.store.results import Results

Found = Mapping[str, Any]  # the facts of one player

_TO_DO = {
    "draw": "draw a tenth faster",
    "lay": "lay a tenth faster",
    "call": "call a tenth faster",
    "slips": "slip half as often",
    CALL_AT_ONCE: "call at once",
    RULE: "follow the short rule",
}
_STOP = {"holds": "stop holding the gorilla", "holds_back": "stop holding back"}  # by the player's habit
_ASSUMED = (
    "Each change is made alone, by one player. The gains of two changes need not add up.",
    "A slip is a card laid the wrong way. Acting faster is taken to cause no more of them.",
    "Seats matter because you score the cards left in the hand of the player on your right.",
)


class Worth(StrEnum):
    HELPS = "helps"
    LITTLE = "next to nothing"  # a sure gain, but surely less than a trifle
    NOTHING = "nothing"  # no sure gain, and surely less than a trifle
    HURTS = "hurts"
    UNSURE = "unsure"


def worths(advice: pd.DataFrame) -> list[Worth]:
    """Of each row."""
    return [_worth(Estimate.of(row, "gain")) for row in advice.to_dict("records")]


def _worth(gain: Estimate) -> Worth:
    if gain.surely_below():
        return Worth.HURTS
    if gain.surely_above():
        return Worth.LITTLE if gain.surely_below(TRIFLE) else Worth.HELPS
    return Worth.NOTHING if gain.surely_below(TRIFLE) else Worth.UNSURE


def to_do(change: str) -> str:
    return _TO_DO.get(change, f"sit with {named(change.removeprefix(RIGHT))} on the right")


def report_of(results: Results) -> Report:
    experiment = AdviseRequest.of(results).experiment
    tables = {str(name): rows.set_index("change") for name, rows in results.advice.groupby("player", sort=False)}
    # Whoever has most to gain comes first.
    facts = sorted(
        results.info["advice"], key=lambda each: -tables[each["player"]]["gain"].max() if each["leaders"] else 0
    )
    lines = [_line(found, tables[found["player"]], is_first=not place) for place, found in enumerate(facts)]
    return Report(
        "What should each of us change?",
        ("\n".join(lines), *_rules_advised(facts), *_shared_seats(facts), *_if_holding(facts)),
        (
            Topic("What every change is worth", tuple(_table(found, tables[found["player"]]) for found in facts)),
            _rules(facts),
        ),
        (*_ASSUMED, *_charged(experiment)),
        picture=Picture(
            "What the best changes are worth",
            lambda: plots_of(results).advice(results, most=3),
            "Each bar is the 95% range of what one change adds to that player's wins. An open point may be no gain.",
            "A point for each player's three best changes, placed by its gain.",
            "advice.png",
        ),
        basis=free_counting(results, experiment.names),
        players=tuple(experiment.names),
    )


def _line(found: Found, rows: pd.DataFrame, *, is_first: bool) -> str:
    name, leaders = named(found["player"]), found["leaders"]
    if not leaders:
        return f"{name}: no change surely helps."
    best = leaders[0]
    words = [to_do(change) for change in leaders[:2]]
    if best == CALL_AT_ONCE:
        words = [f"{_STOP[found['habit']]}, and call at once"]
    elif best == RULE:
        words = [to_do(best)]
    gain = _wins(Estimate.of(rows.loc[best], "gain"))
    also = f" Or {words[1]}." if len(words) > 1 and leaders[1] != RULE else ""
    return f"{name}: {words[0]}, for {gain} more {'wins in 100 games' if is_first else 'wins'}.{also}"


def _followers(facts: Sequence[Found]) -> dict[tuple[str, str], str]:
    """Each rule's sentence and expression, with the names of those whose rule it is."""
    followers: dict[tuple[str, str], list[str]] = {}
    for found in facts:
        followers.setdefault((found["rule"]["sentence"], found["rule"]["call_when"]), []).append(named(found["player"]))
    return {rule: listed(names) for rule, names in followers.items()}


def _rules_advised(facts: Sequence[Found]) -> Iterator[str]:
    for (sentence, _), names in _followers([found for found in facts if found["leaders"][:1] == [RULE]]).items():
        yield f"The rule for {names}: {sentence}"


def _shared_seats(facts: Sequence[Found]) -> Iterator[str]:
    wanted = [change for found in facts for change in found["leaders"][:1] if change.startswith(RIGHT)]
    if shared := [named(change.removeprefix(RIGHT)) for change in dict.fromkeys(wanted) if wanted.count(change) > 1]:
        yield f"Only one of you can have {listed(shared, 'or')} on the right, so take turns."


def _if_holding(facts: Sequence[Found]) -> Iterator[str]:
    """That someone calls at once is seldom known. A holder's scores just look slow."""
    gains = {found["player"]: Estimate(*found["over_holding"]) for found in facts if "over_holding" in found}
    if costs := [f"{named(name)} {_wins(gain)}" for name, gain in gains.items() if gain.surely_above()]:
        yield (
            f"Anyone who does hold the gorilla should call at once. Of 100 games, holding for {HOLD} seconds would "
            f"cost {listed(costs)}."
        )


def _wins(gain: Estimate) -> str:
    """In 100 games: a range, unless it is narrow."""
    value, low, high = map(float, gain)
    said = rounded(value, "points") if high - low < value / 4 else span(low, high, "points", 0 if low >= 0.01 else 1)
    return said.replace("+", "")


def _table(found: Found, rows: pd.DataFrame) -> Table:
    frame = rows.assign(to_do=list(map(to_do, rows.index)))
    if found["habit"] == "calls_at_once":  # that may only have been assumed, so the row is for a player who holds
        frame = frame.drop(index=CALL_AT_ONCE)
        if "over_holding" in found:
            frame.loc[CALL_AT_ONCE, ["gain", "gain_low", "gain_high"]] = found["over_holding"]
            frame.loc[CALL_AT_ONCE, "to_do"] = f"call at once, against holding for {HOLD} s"
    frame["worth"] = list(map(str, worths(frame)))
    columns = (
        Column("to_do", "Change"),
        Column("gain", "Wins in 100", "points"),
        Column("worth", "Verdict", sort_by="gain"),
    )
    return Table(f"What {named(found['player'])} could change", frame.reset_index(), columns)


def _rules(facts: Sequence[Found]) -> Prose:
    items = (f"{names}: {sentence} {code(f'when:{when}')}" for (sentence, when), names in _followers(facts).items())
    about = "The best that was found for each player. To hold the gorilla is to lay or draw once more, and ask again."
    return Prose("The short rules", (about,), tuple(items))


def _charged(experiment: StoredExperiment) -> Iterator[str]:
    if names := [named(player.name) for player in experiment.players if not experiment.tempos[player.tempo].think]:
        yield f"Whenever a short rule makes them count cards or points, it takes {listed(names)} {THINK:g} s."
