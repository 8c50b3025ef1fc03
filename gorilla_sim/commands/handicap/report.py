"""A table's handicaps, said as one would at the table."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from gorilla_sim.present.document import Column, Picture, Report, Table
from gorilla_sim.present.numbers import counted, estimate, number
from gorilla_sim.present.wording import TEMPO_CAVEAT, listed
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Row = Mapping[Hashable, Any]

KINDS = {"none": "No handicap", "head_start": "Head starts", "start_delay": "Start delays", "counted": "Whole counts"}
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_KIND = Column("kind", "Handicap")
_PLAYERS = (
    _KIND,
    Column("player", "Player"),
    Column("head_start", "Points", "count"),
    Column("start_delay", "Seconds", "number"),
    Column("win_rate", "Win rate", "percent"),
)
_FAIRNESS = (
    _KIND,
    Column("gap", "Largest gap", "percent"),
    Column("tolerance", "Aim", "percent"),
    Column("fair", "Fair"),
)


def report_of(results: Results) -> Report:
    experiment, rows = results.info["experiment"], by_kind(results)
    fairness = {row["kind"]: row for row in results.tables["fairness"].to_dict("records")}
    even = number(1 / len(rows["none"]), "percent").replace(".0%", "%")
    without, given = fairness["none"], results.tables["handicap"][["head_start", "start_delay"]].any(axis=None)
    if without["fair"] == "yes" and not given:
        answer = [f"This table needs no handicap: {_gap(without, even)}."]
    elif without["fair"] == "unsure" and not given:
        answer = [f"No handicap was found to help. Without one, {_gap(without, even)}. {_more_games(without)}"]
    else:
        answer = [*_advice(rows, fairness, even), _without(rows["none"]), TEMPO_CAVEAT]
    if any(player["head_start"] or player["start_delay"] for player in experiment["players"]):
        answer.append("The handicaps that the players already had were set aside.")
    shown = pd.concat(rows[kind] for kind in ("none", "head_start", "start_delay"))
    sections = (
        Picture(
            "Win rates with and without handicaps",
            partial(_draw, results),
            "The dashed line is an even share. The band around it is what counts as fair for that kind of handicap.",
            "Each player's win rate with no handicap, with head starts and with start delays.",
            "handicap.png",
        ),
        Table(
            f"Handicaps, each measured on {counted(experiment['games'], 'fresh game')}",
            _in_words(shown),
            _PLAYERS,
            headline=True,
        ),
        Table(
            "Is it fair?",
            _in_words(results.tables["fairness"]),
            _FAIRNESS,
            note="The gap is the farthest that anyone's win rate is from an even share.",
        ),
        Table("Start delays in whole counts", _in_words(rows["counted"]), _PLAYERS),
    )
    assumptions = ("A count takes one second. Use one kind of handicap or the other, not both.",)
    return Report("A fair table", tuple(answer), sections, assumptions, players=tuple(rows["none"]["player"]))


def by_kind(results: Results) -> dict[str, pd.DataFrame]:
    both = pd.concat([results.tables["handicap"], results.tables["comparison"]])
    return {kind: both[both["kind"] == kind] for kind in KINDS}


def _draw(results: Results) -> "Figure":
    from gorilla_sim.commands.handicap import plots as handicap
    from gorilla_sim.present.plots import style

    return style.figure_of(handicap.handicap(results))


def _in_words(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(kind=frame["kind"].map(KINDS))


def _advice(rows: dict[str, pd.DataFrame], fairness: Mapping[str, Row], even: str) -> list[str]:
    points = _clauses(rows["head_start"], "head_start", _starts_with) or "nobody gets a head start"
    delays = _clauses(rows["start_delay"], "start_delay", _counts_to) or "nobody waits"
    said = [
        _verdict("head start", points, fairness["head_start"], fairness["none"], even),
        _verdict("start delay", delays, fairness["start_delay"], fairness["none"], even),
    ]
    exact, whole = (rows[kind]["start_delay"].tolist() for kind in ("start_delay", "counted"))
    if exact != whole and fairness["start_delay"]["fair"] != "no":
        said.append(f"That is with the exact seconds. With whole counts, {_gap(fairness['counted'], even)}.")
    return said


def _verdict(noun: str, advice: str, row: Row, without: Row, even: str) -> str:
    aim = _aim(row)
    if row["fair"] == "yes":
        return f"With {noun}s: {advice}. That brings everyone {aim}, {even}."
    if row["fair"] == "no" and row["gap_high"] + row["tolerance"] > without["gap_low"]:
        return f"No {noun} is enough to bring everyone {aim}. None that was found does much better than going without."
    if row["fair"] == "no":
        return (
            f"No {noun} is enough to bring everyone {aim}. "
            f"The closest found is that {advice}, and then {_gap(row, even)}."
        )
    return f"With {noun}s: {advice}. Then {_gap(row, even)}. {_more_games(row)}"


def _aim(row: Row) -> str:
    return f"within {counted(round(100 * row['tolerance']), 'percentage point')} of an even share"


def _more_games(row: Row) -> str:
    return f"It takes more --games to tell whether all are {_aim(row)}."


def _gap(row: Row, even: str) -> str:
    gap = estimate(100 * row["gap"], 100 * row["gap_low"], 100 * row["gap_high"])
    return f"the win rate farthest from {even} is off by {gap} percentage points"


def _without(rows: pd.DataFrame) -> str:
    rates = (
        f"{row['player']} {'' if place else 'wins '}"
        + estimate(row["win_rate"], row["win_rate_low"], row["win_rate_high"], "percent")
        for place, row in enumerate(rows.to_dict("records"))
    )
    return f"With no handicap, {listed(rates)}."


def _clauses(rows: pd.DataFrame, column: str, say: Callable[[float, bool, bool], str]) -> str:
    """Who gets what, the largest first. Players with the same handicap share a clause."""
    clauses: list[str] = []
    for amount in sorted(set(rows[column]) - {0}, reverse=True):
        names = rows.loc[rows[column] == amount, "player"]
        clauses.append(f"{listed(names)} {say(amount, len(names) > 1, not clauses)}")
    return "; ".join(clauses)


def _starts_with(points: float, several: bool, first: bool) -> str:
    return f"{'each start' if several else 'starts'}{' the game' * first} with {counted(int(points), 'point')}"


def _counts_to(seconds: float, several: bool, first: bool) -> str:
    count, when = int(seconds + 0.5), " before each round" * first
    if not count:
        return f"{'wait' if several else 'waits'} a moment{when} ({seconds:g} s)"
    word = _COUNTS[count - 1] if count <= len(_COUNTS) else count
    return f"{'count' if several else 'counts'} to {word}{when} ({seconds:g} s)"
