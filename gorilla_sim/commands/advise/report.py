"""What each player should change, in a line for each, and what every change is worth."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.commands.advise.compute import CALL_AT_ONCE, HOLD, RIGHT, RULE, THINK, TRIFLE, AdviseRequest
from gorilla_sim.experiment.experiment import StoredExperiment
from gorilla_sim.present import drawing
from gorilla_sim.present.assumptions import free_counting
from gorilla_sim.present.document import Column, Picture, Prose, Report, Table, Topic
from gorilla_sim.present.drawing import colour
from gorilla_sim.present.words import code, listed, named, rounded, span, unmarked
from gorilla_sim.stats import Estimate
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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
_COLUMNS = (
    Column("to_do", "Change"),
    Column("gain", "Wins in 100", "points"),
    Column("worth", "Verdict", sort_by="gain"),
)
_ASSUMED = (
    "Each change is made alone, by one player. The gains of two changes need not add up.",
    "A slip is a card laid the wrong way. Acting faster is taken to cause no more of them.",
    "Seats matter because you score the cards left in the hand of the player on your right.",
)


def _verdicts(advice: pd.DataFrame) -> NDArray[np.str_]:
    """Of each row."""
    gain = Estimate.of(advice, "gain")
    helps, is_trifle = gain.surely_above(), gain.surely_below(TRIFLE)
    cases = {"hurts": gain.surely_below(), "next to nothing": helps & is_trifle, "helps": helps, "nothing": is_trifle}
    return np.select(list(cases.values()), list(cases), "unsure")


def _to_do(change: str) -> str:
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
            lambda: advice(results, most=3),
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
    words = [_to_do(change) for change in leaders[:2]]
    if best == CALL_AT_ONCE:
        words = [f"{_STOP[found['habit']]}, and call at once"]
    elif best == RULE:
        words = [_to_do(best)]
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
    frame = rows.assign(to_do=list(map(_to_do, rows.index)))
    if found["habit"] == "calls_at_once":  # that may only have been assumed, so the row is for a player who holds
        frame = frame.drop(index=CALL_AT_ONCE)
        if "over_holding" in found:
            frame.loc[CALL_AT_ONCE, ["gain", "gain_low", "gain_high"]] = found["over_holding"]
            frame.loc[CALL_AT_ONCE, "to_do"] = f"call at once, against holding for {HOLD} s"
    frame = frame.assign(worth=_verdicts(frame)).reset_index()
    return Table(f"What {named(found['player'])} could change", frame, _COLUMNS)


def _rules(facts: Sequence[Found]) -> Prose:
    items = (f"{names}: {sentence} {code(f'when:{when}')}" for (sentence, when), names in _followers(facts).items())
    about = "The best that was found for each player. To hold the gorilla is to lay or draw once more, and ask again."
    return Prose("The short rules", (about,), tuple(items))


def _charged(experiment: StoredExperiment) -> Iterator[str]:
    if names := [named(player.name) for player in experiment.players if not experiment.tempos[player.tempo].think]:
        yield f"Whenever a short rule makes them count cards or points, it takes {listed(names)} {THINK:g} s."


# The picture.

ROW = 0.23  # inches
NAME = 30  # letters to a line


def advice(results: Results, ax: Axes | None = None, *, most: int | None = None) -> Axes:
    """Each player's changes, the best first, from the results of `advise`: all, or the `most` best."""
    table = drawing.finished_table(results, "advise", "advice")
    table = table.groupby("player").head(most or len(table))
    sure = Estimate.of(table, "gain").surely_differs()
    table = table.assign(words=table["change"].map(_to_do).map(unmarked), sure=sure)
    # Each player's rows follow an empty one that bears their name.
    frame = pd.concat(
        pd.concat([pd.DataFrame({"words": [name], "sure": False}), rows]).assign(colour=colour(number))
        for number, (name, rows) in enumerate(table.groupby("player", sort=False))
    )
    words = list(frame["words"])
    lines = drawing.rows_height(words, NAME) / drawing.rows_height(["one line"])
    ax = drawing.axes(ax, height=1.2 + ROW * lines, grid="x")
    drawing.forest(ax, frame, "gain", words, colours=list(frame["colour"]), filled=frame["sure"], width=NAME)
    for text, is_name, own in zip(ax.get_yticklabels(), frame["gain"].isna(), frame["colour"], strict=True):
        if is_name:
            text.set(fontweight="bold", color=own)
    drawing.percent_points(ax.xaxis)
    drawing.title(ax, "What each change is worth", x="More wins in 100 games")
    return ax
