"""The report of a run: who wins, what holding costs, and why."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from gorilla_sim.commands import plots_of
from gorilla_sim.commands.run.compute import in_doubt
from gorilla_sim.commands.run.curves import ALL, SHORTEST, figure_in
from gorilla_sim.experiment.experiment import DEFAULT_SITUATIONS, StoredExperiment
from gorilla_sim.model.view import COUNTED_FIELDS
from gorilla_sim.present.assumptions import free_counting, under_rules
from gorilla_sim.present.document import (
    POINT_SOURCES,
    Column,
    Link,
    Part,
    Picture,
    Playback,
    Report,
    Table,
    Topic,
    code,
    listed,
    named,
    situation,
    stalling,
)
from gorilla_sim.present.numbers import brief, counted, even_share, rounded, size, span
from gorilla_sim.stats import Estimate
from gorilla_sim.store import EXAMPLE_GAMES
from gorilla_sim.store.folder import find_run
from gorilla_sim.store.results import Results

Tables = Mapping[str, pd.DataFrame]

PLAYER, WIN_RATE = Column("player", "Player"), Column("win_rate", "Wins", "percent")
SCORE = Column("mean_score", "Mean score", "number", places=1)
_SCOOPED = Column("scooped_share", "Holds scooped", "percent", best="low")
_GAINS = (
    Column("win_gain", "Win rate gained", "points"),
    Column("risk", "Scooped", "percent", best="low"),
    Column("score_gain", "Score gained", "change"),
)
_GAINS_NOTE = "Gains are those of one hold over calling at once. Win rate is in percentage points."
_MEANS = {"rounds": "Rounds", "seconds": "Seconds of play", "margin": "Winning margin, in points"}
_SHARES = {
    "comebacks": "The leader before the last round loses",
    "ending_caught": "Enough gorillas are caught",
    "ending_no_gorillas": "No gorilla is left to draw",
    "ending_uncalled": "It stalls: nobody calls",
}


def report_of(results: Results) -> Report:
    experiment, summary = StoredExperiment(**results.info["experiment"]), results.summary
    title = "Who wins, and does holding pay?"
    rates = results.tables.get("doubt", summary).filter(like="win_rate")
    first_picture, *other_pictures = _pictures_of_wins(results)
    in_full = Table(
        "Win rates at the stated speeds" if other_pictures else "Win rates in full",
        summary,
        (PLAYER, WIN_RATE, SCORE, _SCOOPED, *differing_columns(summary)),
        note="A hold is scooped when a rival's call ends the round first.",
    )
    return Report(
        title if experiment.name == "experiment" else f"{experiment.name}: {title[0].lower()}{title[1:]}",
        tuple(filter(None, (who_wins(results.tables), holding_advice(results)))),
        alert=stalling(figure_in(results.overall, "ending_uncalled", "value")),
        table=Table("Who wins", summary.assign(**rates), (PLAYER, WIN_RATE, *differing_columns(summary))),
        picture=first_picture,
        basis=tuple(_basis(results, experiment)),
        sections=(
            Topic(in_full.title, (*other_pictures, in_full)),
            Topic("Holding the gorilla", tuple(_holding(results))),
            Topic("Where points come from", tuple(_points(results))),
            Topic("Who sits next to whom", tuple(_neighbours(results))),
            Topic("How close and how long games are", tuple(_games(results))),
        ),
        players=tuple(experiment.names),
        playbacks=playbacks(results.info.get(EXAMPLE_GAMES) or []),
        links=tuple(_link_to_batch(results)),
        progress="" if results.complete else progress(results),
    )


def differing_columns(summary: pd.DataFrame) -> tuple[Column, ...]:
    """How the players differ. One without a name is called after their strategy, which then needs no column."""
    named_so = all(name.startswith(typed) for name, typed in zip(summary["player"], summary["strategy"], strict=True))
    columns = (
        (Column("tempo", "Tempo"),) if named_so else (Column("strategy", "Strategy", "code"), Column("tempo", "Tempo"))
    )
    return tuple(column for column in columns if summary[column.name].nunique() > 1)


def _basis(results: Results, experiment: StoredExperiment) -> Iterator[str]:
    games = counted(int(results.summary["games"].iloc[0]), "simulated game")
    if "doubt" in results.tables:
        yield f"Simulated {under_rules(experiment.rules)}. The ranges are doubt about the players' speeds."
    else:
        yield f"From {games} {under_rules(experiment.rules)}, at assumed tempos."
    if len(best := contenders(results.tables)) < len(experiment.players):
        yield from free_counting(results, best)
    if holding_advice(results):
        absent = experiment.risk.situations.keys() - DEFAULT_SITUATIONS.keys() - set(arose(results))
        yield from (f"The situation {code(name)} never arose." for name in sorted(absent))


def progress(results: Results) -> str:
    """How much of an unfinished run is done, and what is missing."""
    experiment, games = StoredExperiment(**results.info["experiment"]), results.info["games"]
    most = " at most" if results.info["request"].get("precision") else ""
    said = f"It has played {games:,} of{most} {counted(experiment.games, 'game')}."
    replayed, wanted = results.info.get("risk_games", 0), min(experiment.risk.games, experiment.games)
    missing = ["the risk of holding"] * (wanted > 0 == replayed) + ["the example games"]
    if "doubt" not in results.tables and in_doubt(experiment):
        missing.insert(0, "the win rates with doubt")
    if 0 < replayed < wanted:
        said += f" The risk of holding rests on {replayed:,} of {counted(wanted, 'game')}."
    return f"{said} It still lacks {listed(missing)}."


def _link_to_batch(results: Results) -> Iterator[Link]:
    folder = results.path and results.path.absolute()
    if folder and (batch := find_run(folder.parent, among_files=True)) and folder.name in batch.inner_runs():
        yield Link("All experiments of this batch", "../report.html")


# The answer, which claims only what the intervals allow.


def contenders(tables: Tables) -> list[str]:
    """The player who won most, then those who are not surely behind them. A list of one names a winner."""
    ranked = tables["summary"].sort_values("win_rate", ascending=False, kind="stable")["player"].tolist()
    leads = tables["differences"][tables["differences"]["player"] == ranked[0]]
    behind = set(leads["rival"][Estimate.of(leads, "difference").surely_above()])
    return [player for player in ranked if player not in behind]


def who_wins(tables: Tables) -> str:
    """With any doubt about the speeds, its figures take that in."""
    rates, best = tables.get("doubt", tables["summary"]), contenders(tables)
    top = rates[rates["player"].isin(best)]
    each = rounded(top["win_rate"].min(), "percent")
    if {brief(Estimate.of(row, "win_rate"), "percent") for _, row in top.iterrows()} != {each}:
        each = span(top["win_rate_low"].min(), top["win_rate_high"].max(), "percent")
    if len(best) == len(rates):
        return f"Nobody is surely ahead: each wins {each} of games."
    overtaking = rates[(rates["win_rate_high"] >= top["win_rate_low"].max()) & ~rates["player"].isin(best)]
    names = listed(map(named, best))
    if "doubt" in tables and len(overtaking):
        wins, rivals = "wins" if len(best) == 1 else "win", listed(map(named, overtaking["player"]), "or")
        return f"{names} {wins} most, {each} of games, unless {rivals} is faster than we think."
    if len(best) > 1:
        return f"{names} win most, too close to tell apart: {each} of games each."
    return f"{names} wins most: {each} of games, where an even share is {even_share(len(rates))}."


def holding_advice(results: Results, player: str | None = None) -> str:
    """One sentence on holding the gorilla, for a player or for the table. Empty without forced curves."""
    held = curves_of(all_curves(results)).query("hold > 0")
    paying = paying_holds(results)
    if player is not None:
        held, paying = held[held["player"] == player], paying[paying["player"] == player]
    if held.empty:
        return ""
    if len(paying):
        return _where_it_pays(paying, situations_of(results), held["player"].nunique())
    costs = Estimate.of(held[held["hold"] == held["hold"].min()], "win_gain")
    if not costs.surely_below().all():
        return "These games show no sure gain from holding the gorilla."
    cost = span(-costs.high.max(), -costs.low.min(), "points").replace("+", "")
    return f"Call at once: no hold surely pays, and even the shortest costs {cost} percentage points of win rate."


def paying_holds(results: Results) -> pd.DataFrame:
    """The best holds whose gain fresh games bear out, the greatest first.

    Among dozens of 95% intervals one is bound to miss, so each is first widened to make all hold together.
    """
    holds = results.tables.get("best_holds", all_curves(results)).dropna(subset="win_gain")
    sure = Estimate.of(holds, "win_gain").bonferroni(len(holds)).surely_above()
    return holds[sure].sort_values("win_gain", ascending=False, kind="stable")


def _where_it_pays(paying: pd.DataFrame, situations: Mapping[str, str], players: int) -> str:
    """What a person can do comes first: a situation that needs no counting."""
    counts = paying["situation"].map(lambda name: _takes_counting(situations.get(name, "")))
    best = paying.iloc[counts.argmin()]
    gainers = paying["player"][paying["situation"] == best["situation"]].unique()
    whom = "everyone" if len(gainers) == players > 1 else listed(map(named, gainers))
    when = "on average" if best["situation"] == ALL else f"when {situation(situations[best['situation']])}"
    if counts.all():
        when += ", but only if counting takes no time"
    hold, gain = hold_words(best["hold"], best["unit"]), size(Estimate.of(best, "win_gain"), "points")
    return (
        f"Holding pays for {whom} {when}: {hold} adds {gain} percentage points to {named(best['player'])}'s win rate."
    )


def _takes_counting(expression: str) -> bool:
    return not set(re.findall(r"\w+", expression.lower())).isdisjoint(COUNTED_FIELDS)


def hold_words(hold: float, unit: str) -> str:
    if unit == "cards":
        return f"laying {counted(int(hold), 'more card')}"
    return "one more action" if hold == SHORTEST else f"waiting {hold:g} s"


def all_curves(results: Results) -> pd.DataFrame:
    """`holding`, or else the few points of `risk` in its form."""
    if "holding" in results.tables:
        return results.holding
    return results.risk.rename(columns={"hold_seconds": "hold"}).assign(situation=ALL, unit="seconds")


def curves_of(holding: pd.DataFrame, unit: str = "seconds", situation: str = ALL) -> pd.DataFrame:
    """Those rows of the players who were ever in the situation."""
    return holding[(holding["unit"] == unit) & (holding["situation"] == situation)].dropna(subset="win_gain")


def situations_of(results: Results) -> Mapping[str, str]:
    return StoredExperiment(**results.info["experiment"]).risk.situations


def arose(results: Results) -> list[str]:
    """The named situations in which anyone had a hold."""
    holding = all_curves(results)
    return [name for name in holding["situation"][holding["holds"] > 0].unique() if name != ALL]


def situation_title(name: str, results: Results) -> str:
    """A user's own is known by its name too."""
    if name == ALL:
        return "Any hold"
    expression = situations_of(results)[name]
    return f"When {situation(expression)}" if name in DEFAULT_SITUATIONS else f"{name}: {situation(expression)}"


# The details.


def _pictures_of_wins(results: Results) -> Iterator[Picture]:
    if "doubt" in results.tables:
        yield Picture(
            "Doubt and luck",
            lambda: plots_of(results).doubt(results),
            "A bar is where the win rate may lie. The point is the win rate if the speeds are just as stated.",
            "A range of win rates for each player. The table has the numbers.",
            "doubt.png",
        )
    yield Picture(
        "Who wins",
        lambda: plots_of(results).win_rates(results),
        "The dashed line is what each would win if all were equally good.",
        "Bar chart of each player's win rate. The table has the numbers.",
        "win_rates.png",
    )


def _holding(results: Results) -> Iterator[Part]:
    if results.risk["risk"].notna().any():
        yield Picture(
            "The risk of holding",
            lambda: plots_of(results).risk_and_gain(results),
            "Wherever a player could have called, the game was played again with them holding on. Any hold lasts at "
            "least a whole action, hence the jump after 0. Below zero, calling at once is better.",
            "The chance of being scooped, and the chance of winning gained or lost, by the length of a hold.",
            "risk.png",
        )
        seconds = Column("hold_seconds", "Seconds held", "number")
        yield Table("Holds by length", results.risk, (PLAYER, seconds, *_GAINS), note=_GAINS_NOTE, names=2)
    if arose(results):
        yield Picture(
            "Holding, by situation",
            lambda: plots_of(results).situations(results),
            "Holding pays where a band is above zero. The ring is calling at once.",
            "For each situation, the chance of winning gained or lost by the seconds held.",
            "situations.png",
        )
    if len(best := results.tables.get("best_holds", pd.DataFrame())):
        situations = [situation_title(name, results) for name in best["situation"]]
        yield Table(
            "The best holds, on fresh games",
            best.assign(situation=situations, length=list(map(hold_words, best["hold"], best["unit"]))),
            (PLAYER, Column("situation", "Situation"), Column("length", "Hold"), *_GAINS),
            note=f"Each was measured again on other games, since the best of many is partly luck. {_GAINS_NOTE}",
            names=2,
        )
    if results.fates["share"].notna().any():
        yield Picture(
            "How holds ended",
            lambda: plots_of(results).all_fates(results),
            "How each player's holds really ended. This is not the risk of holding longer: they chose when to stop.",
            "The share of holds that had ended in a call, a faulty call or a scoop, by the seconds held.",
        )


def _points(results: Results) -> Iterator[Part]:
    yield Picture(
        "Where points come from",
        lambda: plots_of(results).points(results),
        "Passed cards are those left in the right neighbour's hand. What a faulty call loses is never banked.",
        "Bar chart of each player's mean points from each source. The table has the numbers.",
    )
    points = results.points.assign(source=results.points["source"].map(POINT_SOURCES))
    columns = (PLAYER, Column("source", "Source"), Column("points", "Points a game", "number"))
    yield Table("Points by source", points, columns, names=2)


def _neighbours(results: Results) -> Iterator[Part]:
    if results.neighbours["player"].duplicated().any():  # with two players or fixed seats there is nothing to compare
        yield Picture(
            "Who sits on your right",
            lambda: plots_of(results).neighbours(results),
            "Your right neighbour's leftover cards become your points. Seats matter where a row's marks lie apart.",
            "Dot chart of each player's win rate by right neighbour. The table has the numbers.",
        )
        columns = (PLAYER, Column("right", "On their right"), WIN_RATE)
        yield Table("Win rates by neighbour", results.neighbours, columns, names=2)


def _games(results: Results) -> Iterator[Part]:
    yield Picture(
        "How close and how long games are",
        lambda: plots_of(results).margins_and_lengths(results),
        "A margin of 0 is a tie. The clock counts play alone, and not the pauses between rounds.",
        "Histograms of winning margins and of game lengths. The table has their means.",
    )
    for title, names, column in (
        ("The average game", _MEANS, Column("value", "Mean", "number")),
        ("How games end", _SHARES, Column("value", "Share of games", "percent")),
    ):
        rows = results.overall.set_index("measure").loc[list(names)].rename(index=names).reset_index()
        yield Table(title, rows, (Column("measure", "Measure"), column))


# The example games of a run, each with a line on why it is worth watching.

_HOLDS = {
    "paid": ("A hold that paid", "and then calls"),
    "scooped": ("A hold that was scooped", "until a rival calls first"),
}


def playbacks(examples: list[Mapping[str, Any]]) -> tuple[Playback, ...]:
    """Kinds that a later version may have stored are left out."""
    holds = [_hold(example) for example in examples if example["kind"] in _HOLDS]
    return (*holds, *(_closest(example) for example in examples if example["kind"] == "closest"))


def _hold(example: Mapping[str, Any]) -> Playback:
    hold, record = example["hold"], example["record"]
    player, (title, end) = record["players"][hold["player"]], _HOLDS[example["kind"]]
    caption = (
        f"In round {hold['round']} of game {example['game']}, {named(player['name'])} has a gorilla ready for "
        f"{hold['held_milliseconds'] / 1000:.1f} s, {end}. The game ends in "
        f"{_result(player['win_share'], player['score'])}."
    )
    at_once = hold["win_share_at_once"], hold["score_at_once"]
    if at_once == (player["win_share"], player["score"]):
        caption += " Calling at once would have ended the same way."
    else:
        caption += f" With the same luck, calling at once would have meant {_result(*at_once)}."
    return Playback(title, record, caption, (hold["round"], hold["ready_milliseconds"]))


def _closest(example: Mapping[str, Any]) -> Playback:
    record = example["record"]
    *_, second, first = sorted(player["score"] for player in record["players"])
    finish = "ends in a tie" if first == second else f"is won by {counted(first - second, 'point')}"
    caption = f"Game {example['game']} {finish}. Of the first {counted(example['searched'], 'game')}, none is closer."
    return Playback(
        "The closest finish", record, caption, (len(record["rounds"]), record["rounds"][-1]["milliseconds"])
    )


def _result(win_share: float, score: int) -> str:
    result = "a win" if win_share == 1 else "a shared win" if win_share else "a loss"
    return f"{result} with {counted(score, 'point')}"
