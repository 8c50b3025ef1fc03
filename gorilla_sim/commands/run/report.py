"""The report of a run: who wins, what holding costs, and why."""

import re
from collections.abc import Iterator, Mapping
from math import ceil, floor
from typing import Any

import pandas as pd

from gorilla_sim.commands.base.registry import plots_of
from gorilla_sim.commands.run.compute import EXAMPLE_GAMES, in_doubt
from gorilla_sim.commands.run.curves import (
    SHORTEST,
    Stretch,
    arose,
    as_holding,
    contenders,
    curves_of,
    figure_in,
    paying_holds,
    stretches,
)
from gorilla_sim.experiment.experiment import DEFAULT_SITUATIONS, StoredExperiment
from gorilla_sim.model.view import COUNTED_FIELDS
from gorilla_sim.present.document import (
    POINT_SOURCES,
    TEMPO_CAVEAT,
    Column,
    Link,
    Picture,
    Playback,
    Report,
    Section,
    Table,
    code,
    listed,
    named,
)
from gorilla_sim.present.numbers import counted, estimate, even_share, interval, number
from gorilla_sim.present.pages import free_counting
from gorilla_sim.stats import Estimate, Verdict
from gorilla_sim.store.folder import find_run, inner_runs
from gorilla_sim.store.results import Results

# A run's findings in a few sentences.

Tables = Mapping[str, pd.DataFrame]

_SITUATION_WORDS = {
    DEFAULT_SITUATIONS["goes_on"]: "a call need not end the game",
    DEFAULT_SITUATIONS["would_win"]: "a call would end the game and win it",
    DEFAULT_SITUATIONS["would_not_win"]: "a call would end the game and not win it",
}


def who_wins(tables: Tables) -> str:
    summary = tables["summary"]
    games = counted(int(summary["games"].iloc[0]), "game")
    best = contenders(summary, tables["differences"])
    if len(best) == len(summary):
        return f"No clear winner: after {games}, nobody is surely ahead."
    if len(best) > 1:
        return f"No clear winner: {listed(map(named, best))} are at the top, too close to tell apart after {games}."
    rate = estimate(*figure_in(summary, best[0], "win_rate"), "percent")
    return f"{named(best[0])} wins most often: {rate} of {games}, where an even share is {even_share(len(summary))}."


def who_wins_in_doubt(experiment: StoredExperiment, tables: Tables) -> tuple[str, ...]:
    """It leads with the player whose speed is least known."""
    doubts = {player.name: player.doubt for player in experiment.players if player.doubt}
    if "doubt" not in tables or not doubts:
        return (who_wins(tables),)
    first = named(max(doubts, key=doubts.__getitem__))
    ranges = {named(name): _between(figure_in(tables["doubt"], name, "win_rate")) for name in experiment.names}
    speeds = f"{first}'s speed" if len(doubts) == 1 else "the players' speeds"
    return (
        f"{first} wins {ranges.pop(first)} of games, for all that we know of {speeds}.",
        f"{listed(f'{name} wins {between}' for name, between in ranges.items())}. These ranges are doubt about speed, "
        "and more simulated games would not narrow them. Every other figure takes the speeds as stated, so that its "
        "interval covers only the luck of the games.",
        f"At the stated speeds: {who_wins(tables)}",
    )


def _between(rate: Estimate) -> str:
    return f"between {floor(100 * rate.low)} and {ceil(100 * rate.high)}%"


def holding(tables: Tables, situations: Mapping[str, str] = DEFAULT_SITUATIONS) -> tuple[str, ...]:
    """What holding the gorilla gains or costs. Without forced curves there is nothing to say."""
    whole = "holding" in tables
    curves = _named(curves_of(tables["holding"] if whole else as_holding(tables["risk"])))
    if not (curves["hold"] > 0).any():
        return ()
    everyone, found = tables["summary"]["player"].tolist(), stretches(curves)
    if whole:  # a gain is claimed only of a best hold, on its fresh games
        losses = [f"{_claim(stretch, everyone)}." for stretch in found if stretch.verdict == Verdict.BELOW]
        return (" ".join([_shortest(curves), *losses]), *_where_it_pays(tables, situations), TEMPO_CAVEAT)
    if not found:
        return ("These games show no clear gain or loss from holding the gorilla instead of calling at once.",)
    return (*(f"{_claim(stretch, everyone)}: {_example(stretch.example)}." for stretch in found), TEMPO_CAVEAT)


def situation_words(name: str, expression: str) -> str:
    """To follow "when"."""
    return f"{_SITUATION_WORDS.get(expression) or code(expression)} ({code(name)})"


def situation_title(name: str, expression: str) -> str:
    return f"{name}: {_SITUATION_WORDS.get(expression, expression)}"


def hold_words(hold: float, unit: str) -> str:
    if unit == "cards":
        return f"{counted(int(hold), 'card')} laid"
    return "one action" if hold == SHORTEST else f"{hold:g} s"


def _named(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(player=rows["player"].map(named))


def _shortest(curves: pd.DataFrame) -> str:
    rows = curves[curves["hold"] == SHORTEST]
    said, gains = _does(rows.iloc[0]), Estimate.of(rows, "win_gain")
    if len(rows) > 1 and gains.surely_below().all():
        costs = interval(-gains.high[1:].max(), -gains.low[1:].min(), "points", places=1).replace("+", "")
        said += f", and {rows['player'].iloc[1] if len(rows) == 2 else 'each other player'}'s by {costs}"
    return f"A player decides only when an action ends, so the shortest hold lasts a whole action: it {said}."


def _example(row: "pd.Series[float]") -> str:
    return f"one hold of {row['hold']:g} s {_does(row)}"


def _does(row: "pd.Series[float]") -> str:
    gain, chance = Estimate.of(row, "win_gain"), f"{row['player']}'s chance of winning"
    if not (verdict := gain.verdict()):
        return f"changes {chance} by {estimate(*gain, 'points')} percentage points, which may be nothing"
    return f"{'raises' if verdict == Verdict.ABOVE else 'cuts'} {chance} by {size_of(gain, 'points')} percentage points"


def size_of(change: Estimate, style: str) -> str:
    """Of a change whose sign is sure, and is said in words."""
    near, far = sorted([abs(float(change.low)), abs(float(change.high))])
    return estimate(abs(change.value), near, far, style).replace("+", "")


def _claim(stretch: Stretch, everyone: list[str]) -> str:
    """It is true of every player and every time that it names."""
    first, last = stretch.seconds[0], stretch.seconds[-1]
    if not stretch.unbroken or first == last:
        span = listed((f"{seconds:g}" for seconds in stretch.seconds), "or")
    else:
        span = f"any time up to {last:g}" if first == SHORTEST else f"{first:g} to {last:g}"
    whom = "every player" if len(stretch.players) == len(everyone) else listed(stretch.players)
    better = "better" if stretch.verdict == Verdict.ABOVE else "worse"
    return f"Holding the gorilla for {span} s is {better} than calling at once for {whom}"


def _where_it_pays(tables: Tables, situations: Mapping[str, str]) -> Iterator[str]:
    arisen = arose(tables["holding"])
    if (best := tables.get("best_holds")) is not None:
        paying = _named(paying_holds(best))
        for name, rows in paying.groupby("situation", sort=False):
            yield _pays(rows, situations.get(str(name)), len(tables["summary"]))
        if paying.empty:
            lucky = " Some hold seemed to, but fresh games did not bear that out." * (not best.empty)
            tried = f", of those tried: {listed(map(code, arisen))}" if arisen else ""
            yield f"These games show no situation in which holding surely pays{tried}.{lucky}"
    if absent := [name for name in situations if name not in arisen]:
        yield " ".join(f"The situation {code(name)} never arose, so its figures are empty." for name in absent)


def _pays(rows: pd.DataFrame, expression: str | None, players: int) -> str:
    row, whom = rows.iloc[0], "every player" if len(rows) == players else listed(rows["player"])
    when = f"when {situation_words(row['situation'], expression)}" if expression else "on average over all holds"
    best = f"The best hold found for {row['player']} lasts {hold_words(row['hold'], row['unit'])}"
    said = f"Holding pays for {whom} {when}. {best}: on fresh games it {_does(row)}."
    if set(re.findall(r"\w+", (expression or "").lower())) & set(COUNTED_FIELDS):
        said += " Knowing that situation takes counting, and the counting was free here."
    return said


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


PLAYER, WIN_RATE = Column("player", "Player"), Column("win_rate", "Win rate", "percent")
SUMMARY = (
    PLAYER,
    WIN_RATE,
    Column("mean_score", "Mean score", "number"),
    Column("scooped_share", "Holds scooped", "percent", best="low"),
    Column("strategy", "Strategy", "code"),
    Column("tempo", "Tempo"),
)
_GAINS = (
    Column("win_gain", "Win chance gained", "points"),
    Column("risk", "Scooped", "percent", best="low"),
    Column("score_gain", "Score gained", "change"),
)
_GAINS_NOTE = "Gains are those of one hold over calling at once. Win chance is in percentage points."
_RANGES = (
    "Every figure comes from simulated games. The ranges under \u201cDoubt and luck\u201d are doubt about the players' "
    "speeds, which only real games or timings can narrow. Any other range is a 95% interval for luck alone."
)
_MEANS = {"rounds": "Rounds", "seconds": "Seconds of play", "margin": "Winning margin, in points"}
_SHARES = {
    "comebacks": "The leader before the last round loses, of games that had one",
    "ending_caught": "It ends with enough gorillas caught",
    "ending_no_gorillas": "It ends with no gorilla left to draw",
    "ending_uncalled": "It ends with a round that nobody calls",
}


def report_of(results: Results) -> Report:
    tables, experiment = results.tables, StoredExperiment(**results.info["experiment"])
    title = "Who wins, and does holding pay?"
    return Report(
        title=title if experiment.name == "experiment" else f"{experiment.name}: {title[0].lower()}{title[1:]}",
        answer=(
            *who_wins_in_doubt(experiment, tables),
            *_free_counting(experiment, results),
            *holding(tables, experiment.risk.situations),
        ),
        sections=(
            *_doubt(results),
            *_winning(results),
            *_forced(results),
            *_situations(results),
            *_observed(results),
            *_why(results),
            *_games(results),
        ),
        players=tuple(experiment.names),
        playbacks=playbacks(results.info.get(EXAMPLE_GAMES) or []),
        links=tuple(_link_to_batch(results)),
        ranges=_RANGES if "doubt" in tables else "",
        progress="" if results.complete else progress(results),
    )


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


def summary_columns(summary: pd.DataFrame) -> tuple[Column, ...]:
    """Players without a name are called after their strategy, which then needs no column."""
    repeats = all(name.startswith(typed) for name, typed in zip(summary["player"], summary["strategy"], strict=True))
    return tuple(column for column in SUMMARY if not (repeats and column.name == "strategy"))


def _link_to_batch(results: Results) -> Iterator[Link]:
    folder = results.path and results.path.absolute()
    if (
        folder
        and (batch := find_run(folder.parent, among_files=True))
        and folder.name in inner_runs(folder.parent, batch)
    ):
        yield Link("All experiments of this batch", "../report.html")


def _free_counting(experiment: StoredExperiment, results: Results) -> tuple[str, ...]:
    """Of those at the top, if anyone is surely behind them."""
    best = contenders(results.tables["summary"], results.tables["differences"])
    return free_counting(results, best) if len(best) < len(experiment.players) else ()


def _doubt(results: Results) -> Iterator[Section]:
    if "doubt" not in results.tables:
        return
    yield Picture(
        "Doubt and luck",
        lambda: plots_of(results).doubt(results),
        "The wide bar is doubt: where a player's win rate lies, for all that is known of the speeds. The point is "
        "their win rate if the speeds are as stated, and its whisker is luck: what the games played leave open. More "
        "games shrink only the whisker.",
        "A range of win rates for each player. The table that follows has the numbers.",
        "doubt.png",
    )
    note = "The mean, and the central 95%, as the speeds vary within their doubt."
    yield Table("Win rates, with the doubt", results.tables["doubt"], (PLAYER, WIN_RATE), headline=True, note=note)


def _winning(results: Results) -> Iterator[Section]:
    summary = results.tables["summary"]
    rates = zip(summary["player"], summary["win_rate"], strict=True)
    yield Picture(
        "Who wins",
        lambda: plots_of(results).win_rates(results),
        "A longer bar means more games won. The dashed line is what each would win if all were equally good, and the "
        "whisker on a bar is its interval.",
        f"Bar chart of win rates: {'; '.join(name + ' ' + number(rate, 'percent') for name, rate in rates)}.",
        "win_rates.png",
    )
    yield Table(
        "Win rates at the stated speeds" if "doubt" in results.tables else "Win rates",
        summary,
        summary_columns(summary),
        headline=True,
        note="A tie counts as a share of a win. A hold is scooped when a rival's call ends the round first.",
    )


def _forced(results: Results) -> Iterator[Section]:
    risk = results.tables["risk"]
    if not risk["risk"].notna().any():
        return
    jump = " The point at 0 is calling at once. Any hold at all lasts until the next action ends, hence the jump."
    yield Picture(
        "The risk of holding",
        lambda: plots_of(results).risk_and_gain(results),
        "Each time that a player could have called, the game was played again with them holding on for longer. The "
        "top shows how often a rival then called first. The bottom shows what that one hold did to their chance of "
        f"winning: where an interval is below zero, calling at once is better.{jump * ('holding' in results.tables)} "
        f"{TEMPO_CAVEAT}",
        "Charts against the length of a hold, for each player: the chance of being scooped, and the chance of winning "
        "gained or lost. The table that follows has some of the numbers.",
        "risk.png",
    )
    note = _GAINS_NOTE + " The whole curves are in holding.csv." * ("holding" in results.tables)
    yield Table(
        "Forced holds", risk, (PLAYER, Column("hold_seconds", "Seconds held", "number"), *_GAINS), note=note, names=2
    )


def _situations(results: Results) -> Iterator[Section]:
    if "holding" not in results.tables or not arose(results.tables["holding"]):
        return
    yield Picture(
        "Holding, by situation",
        lambda: plots_of(results).situations(results),
        "What one hold does to the chance of winning, taking only the holds that began in one situation. Holding pays "
        "where a band is above zero. The ring is calling at once.",
        "A chart for each situation, of the chance of winning gained or lost against seconds held. The numbers are in "
        "holding.csv.",
        "situations.png",
    )
    if len(best := results.tables.get("best_holds", pd.DataFrame())):
        holds = zip(best["hold"], best["unit"], strict=True)
        yield Table(
            "The best holds, on fresh games",
            best.assign(length=[hold_words(hold, unit) for hold, unit in holds]),
            (PLAYER, Column("situation", "Situation", "code"), _GAINS[0], Column("length", "Hold"), *_GAINS[1:]),
            note="Where some hold seemed to gain, the one that gained most was measured again on other games, since "
            f"the best of so many is partly luck. Holds near it may be as good. {_GAINS_NOTE}",
            names=2,
        )


def _observed(results: Results) -> Iterator[Picture]:
    if results.tables["fates"]["share"].notna().any():
        yield Picture(
            "How holds ended",
            lambda: plots_of(results).all_fates(results),
            "What really became of the gorillas that each player could have played, as the seconds passed. This "
            "describes what the strategies did. It is not the risk of holding longer, since they chose when to stop.",
            "Charts against seconds held, for each player: the share of holds that had ended in a "
            "call, a faulty call or a scoop. The numbers are in fates.csv.",
        )


def _why(results: Results) -> Iterator[Section]:
    points, neighbours = results.tables["points"], results.tables["neighbours"]
    yield Picture(
        "Where points come from",
        lambda: plots_of(results).points(results),
        "The bars add up to a player's mean score, apart from any head start, and from what calling with a faulty path "
        "cost, which was never banked. Passed cards and gorillas are those left in the right neighbour's hand when a "
        "round ends.",
        "Bar chart of each player's mean points from each source. The table that follows has the numbers.",
    )
    yield Table(
        "Points by source",
        points.assign(source=points["source"].map(POINT_SOURCES)),
        (PLAYER, Column("source", "Source"), Column("points", "Points a game", "number")),
        names=2,
    )
    if neighbours["player"].duplicated().any():  # with two players or fixed seats there is nothing to compare
        yield Picture(
            "Who sits on your right",
            lambda: plots_of(results).neighbours(results),
            "Your right neighbour's leftover cards become your points. Each row is a player, and each mark their win "
            "rate with one rival on their right: the seating matters where marks lie further apart than their whiskers "
            "reach.",
            "Dot chart of each player's win rate by right neighbour. The table that follows has the numbers.",
        )
        yield Table(
            "Win rates by neighbour",
            neighbours,
            (PLAYER, Column("right", "On their right"), WIN_RATE, Column("games", "Games", "count")),
            names=2,
        )


def _games(results: Results) -> Iterator[Section]:
    overall = results.tables["overall"].set_index("measure")

    def in_words(measure: str, style: str = "number") -> str:
        return estimate(*figure_in(results.tables["overall"], measure, "value"), style)

    yield Picture(
        "How close games are",
        lambda: plots_of(results).margins(results),
        "The winner's lead over the runner-up. The more that is piled on the left, the more games are close; 0 is a "
        "tie.",
        f"Histogram of winning margins. The mean is {in_words('margin')} points.",
    )
    if pd.notna(overall["value"]["comebacks"]):
        yield Picture(
            "Comebacks",
            lambda: plots_of(results).comebacks(results),
            "Of the games with one leader before the last round, the share that this leader went on to lose.",
            f"One bar: the leader loses {in_words('comebacks', 'percent')} of such games.",
        )
    yield Picture(
        "How long games last",
        lambda: plots_of(results).lengths(results),
        f"The clock counts play alone, and not the pauses between rounds. {TEMPO_CAVEAT}",
        f"Histogram of game lengths. The mean is {in_words('seconds')} seconds.",
    )
    for title, names, column in (
        ("The average game", _MEANS, Column("value", "Mean", "number")),
        ("How games end", _SHARES, Column("value", "Share of games", "percent")),
    ):
        yield Table(
            title, overall.loc[list(names)].rename(index=names).reset_index(), (Column("measure", "Measure"), column)
        )
