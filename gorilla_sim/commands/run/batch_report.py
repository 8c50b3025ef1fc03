"""The report of several experiments run together. Each has its own full report in its own folder."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING, Any

import pandas as pd

from gorilla_sim.analysis.summary import WORDS, Words
from gorilla_sim.commands.run.changes import HOLDING, NEAR
from gorilla_sim.commands.run.report import who_wins
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import StoredExperiment
from gorilla_sim.present import drawing
from gorilla_sim.present.assumptions import free_counting
from gorilla_sim.present.document import PLAYER, Column, Link, Picture, Prose, Report, Table, Topic
from gorilla_sim.present.drawing import INK, MUTED, colour, marker
from gorilla_sim.present.words import TEMPO_CAVEAT, at_most, code, counted, listed, named, number, size, span, stalling
from gorilla_sim.solver.search import settling_words
from gorilla_sim.stats import Estimate
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Experiments = Mapping[str, StoredExperiment]

MOST_ROWS, MOST_SAID, MOST_KEYS = 8, 3, 2  # in the answer: rows of its table, experiments, and keys of each
MEASURES = {
    "win_rate": Words("Win rate", "percent"),
    HOLDING: Words("Gain from holding", "percent"),
    "mean_score": Words("Mean score", "number"),
    "scooped_share": Words("Holds scooped", "percent"),
    **WORDS,
}
_OF_INTEREST = ("mean_seconds", "comebacks", "stalled", "close_games", "mean_margin")  # beside win rates, in this order
_FIGURE, _BEFORE, _AFTER = Column("figure", "Figure"), Column("before", "Before"), Column("after", "After")


def report_of(results: Results) -> Report:
    asked = {name: StoredExperiment(**run["experiment"]) for name, run in results.info["request"]["runs"].items()}
    played, (first, *later) = {name: run for name, run in results.runs.items() if run.tables}, asked
    who = Column("experiment", "Experiment"), PLAYER, Column("win_rate", "Win rate", "percent")
    report = Report(
        f"Who wins, in {counted(len(asked), 'experiment')}",
        tuple(f"{named(name)}: {who_wins(run.tables)}" for name, run in list(played.items())[:MOST_ROWS]),
        (Table("Win rates in each experiment", results.summary, who, names=2),),
        ("Each experiment has a folder beside this page, with a report that lists its rules and tempos.", TEMPO_CAVEAT),
        alert=_stalling(results, played),
        links=tuple(Link(name, f"{name}/report.html") for name in played),
        progress="" if results.complete else _progress(results),
    )
    if "changes" not in results.tables:
        return report
    others = listed(later) if len(later) <= MOST_SAID else f"{len(later)} other experiments"
    return replace(
        report,
        title=f"What changes from {first} to {others}?",
        answer=tuple(_answer(results, asked)),
        table=_side_by_side(results, later[0]) if len(later) == 1 else _each_experiment(results),
        picture=Picture(
            "What changes",
            lambda: changes(results),
            "A point to the right of the dashed line is a rise, and it is solid where the change is sure.",
            "Dot chart of the change in each figure. The tables have the numbers.",
            "changes.png",
        ),
        basis=tuple(_basis(results, asked)),
        sections=(*(_in_full(results, asked, name) for name in later), *_choices(results), *report.sections),
    )


def _progress(results: Results) -> str:
    """How much of an unfinished batch is done, and what is missing."""
    asked = results.info["request"]["runs"]

    def is_finished(name: str) -> bool:
        """One that is complete may still be shorter than the batch now asks."""
        if name not in results.runs or not (run := results.runs[name]).complete:
            return False
        has, wants = run.info["experiment"], asked[name]["experiment"]
        same_size = (has["games"], has["risk"]["games"]) == (wants["games"], wants["risk"]["games"])
        return bool(same_size and run.info["request"].get("precision") == asked[name].get("precision"))

    waiting = [name for name in asked if not is_finished(name)]
    missing = list(map(named, waiting))
    if len(asked) > 1 and "changes" not in results.tables:
        missing.append("the changes from the first")
    done = f"It has finished {len(asked) - len(waiting)} of {counted(len(asked), 'experiment')}."
    return f"{done} It still lacks {listed(missing)}." if missing else done


# What sets the experiments apart: in how they are set up, and surely in their figures.


def _figure_words(measure: str, player: object) -> str:
    words = MEASURES[measure].heading
    if not isinstance(player, str):
        return words
    return f"{player} wins" if measure == "win_rate" else f"{player}: {words.lower()}"


def judged(changes: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a change, with a `verdict` that allows for how many each experiment has."""
    parts = []
    for _, rows in changes.dropna(subset="change").groupby("experiment", sort=False):
        widened = Estimate.of(rows, "change").bonferroni(len(rows))  # among dozens of intervals one is bound to miss
        parts.append(rows.assign(verdict=widened.surely_above().astype(int) - widened.surely_below()))
    return pd.concat(parts)


def _in_words(changes: pd.DataFrame, experiment: str) -> pd.DataFrame:
    """One experiment's rows with their figures as text, since they have several units. A row's label is its figure."""
    rows = changes[changes["experiment"] == experiment]
    rows = rows.assign(verdict=judged(rows)["verdict"].reindex(rows.index, fill_value=0))
    return pd.DataFrame(row | _words_of(row) for row in rows.to_dict("records")).set_index("figure", drop=False)


def _words_of(row: Mapping[Any, Any]) -> dict[str, str]:
    style, value, change = MEASURES[row["measure"]].style, row["value"], row["change"]
    scale, small, of_change = (100, 0.01, "points") if style == "percent" else (1, 10, "change")
    # Enough decimals for before and after to differ by the change.
    step = abs(change) * scale if Estimate.of(row, "change").surely_differs() else inf
    places = 2 if step < 0.1 else int(step < 2 or abs(value) < small)
    said = number(change, of_change, places) if row["verdict"] or pd.isna(change) else "not sure"
    return {
        "figure": _figure_words(row["measure"], row["player"]),
        "before": number(value - change, style, places),
        "after": number(value, style, places),
        "said": "none" if change == 0 else said,
        "interval": span(row["change_low"], row["change_high"], of_change),
    }


def _differing_keys(before: StoredExperiment, after: StoredExperiment) -> Iterator[tuple[str, str, str, str]]:
    """Each with its words and both its values. The keys of a player whom only one of them seats are left out."""
    if before.names != after.names:
        yield "players", "Players", ", ".join(before.names), ", ".join(after.names)
    earlier = {option.key: option.value for option in before.options()}
    for key, words, value in after.options():
        if earlier.get(key, value) != value:
            yield key, words, earlier[key], value


def _why_unpaired(before: StoredExperiment, after: StoredExperiment) -> list[str]:
    """What keeps game g of the two from having the same cards, seats and luck. Empty if nothing does."""
    shared = [name for name in before.names if name in after.names]
    reasons = {
        "their seeds differ": before.seed != after.seed,
        "their decks differ": before.rules.deck != after.rules.deck,
        "their tables differ in size": len(before.players) != len(after.players),
        "their seating differs": before.seating != after.seating,
        "they list the players in another order": any(before.names.index(n) != after.names.index(n) for n in shared),
    }
    return [reason for reason, holds in reasons.items() if holds]


# The answer.


def _stalling(results: Results, played: Mapping[str, Results]) -> str:
    """Of the table that stalls most."""
    shares = {
        f"In {named(name)}": Estimate.of(run.overall.set_index("measure").loc["ending_uncalled"], "value")
        for name, run in played.items()
    }
    if "changes_solved" in results.tables:
        for row in results.changes_solved.query("measure == 'stalled'").to_dict("records"):
            shares[f"In {named(row['experiment'])}, once players adapt"] = Estimate.of(row, "value")
    where = max(shares, key=lambda where: float(shares[where].low), default="")
    return stalling(shares[where], where) if where else ""


def _answer(results: Results, asked: Experiments) -> Iterator[str]:
    first, *later = asked
    for name in later[:MOST_SAID]:
        differing = _differing_keys(asked[first], asked[name])
        keys = [code(f"{key.removeprefix('rules.')}={value}") for key, *_, value in differing]
        where = f"With {listed(keys)}" if len(later) == 1 and 0 < len(keys) <= MOST_KEYS else f"In {named(name)}"
        if "changes_solved" not in results.tables:
            yield f"{where}, {_effect(results.changes, name)}."
            continue
        choices = results.choices[results.choices["experiment"] == name]
        yield f"{where}, {_choice(choices, in_full=len(later) == 1)}."
        if len(later) == 1:
            yield f"If people play as before, {_effect(results.changes, name, figures=False)}."
            yield f"Once they have adapted, {_effect(results.changes_solved, name, figures=False)}."
    if len(later) > MOST_SAID:
        yield f"The report has {counted(len(later) - MOST_SAID, 'more experiment')}."


def _effect(changes: pd.DataFrame, experiment: str, figures: bool = True) -> str:
    """Who gains most and who loses most, or else what else surely changes."""
    rows = _in_words(changes, experiment)
    sure = rows[rows["verdict"] != 0]
    rates = sure[sure["measure"] == "win_rate"].sort_values("change", kind="stable").to_dict("records")
    ends = [row for row in rates[-1:] if row["change"] > 0] + [row for row in rates[:1] if row["change"] < 0]
    moves = {f"{named(row['player'])} {'gains' if row['change'] > 0 else 'loses'} most": row for row in ends}
    if moves and figures:
        return ", and ".join(f"{move}, from {row['before']} to {row['after']}" for move, row in moves.items())
    if moves:
        return listed(moves)
    if not rows["change"].any():
        return "nothing changes"
    return "no win rate clearly changes" if len(sure) else "nothing clearly changes"


def _choice(choices: pd.DataFrame, in_full: bool) -> str:
    real = choices[choices["real_choice"].fillna(False)]
    if real.empty and choices["real_choice"].isna().any():
        return "these games are too few to tell whether holding is a real choice"
    if real.empty:
        habit = "calling at once" if (choices["best_fixed_hold"] == "instant").all() else "a fixed hold"
        bound = at_most(100 * max(choices["over_fixed_hold_high"].max(), 0))
        reason = f": over {habit}, the best reply gains at most {bound} percentage points"
        return f"holding is no real choice{reason if in_full else ''}"
    most = real.sort_values("over_fixed_hold", kind="stable").iloc[-1]
    lead = Estimate.of(most, "over_fixed_hold")
    whom = "everyone" if len(real) == len(choices) else listed(map(named, real["player"]))
    over_instant = size(Estimate.of(most, HOLDING), "points")
    gains = f"{over_instant} percentage points over calling at once and {size(lead, 'points')}"
    reason = f": {named(most['player'])}'s best reply gains {gains} over any fixed hold"
    return f"holding is a real choice for {whom}{reason if in_full else ''}"


def _basis(results: Results, asked: Experiments) -> Iterator[str]:
    first, *later = asked
    games = sorted({run.info["games"] for run in results.runs.values()})
    played = f"From {'at least ' if games[1:] else ''}{counted(games[0], 'game')} each"
    reasons = dict.fromkeys(reason for name in later for reason in _why_unpaired(asked[first], asked[name]))
    deals = f"not all on the same deals, since {listed(reasons)}" if reasons else "on the same deals"
    yield f"{played}, {deals}."
    if "choices" in results.tables:
        choices = results.choices
        restless = list(map(named, choices["experiment"][~choices["settled"]].unique()))
        where = f"in {listed(restless)}" if restless else ""
        yield settling_words(Estimate.of(choices, "further_gain").greatest(), not restless, where)
        free = (each for each in asked.values() if not all(each.tempos[player.tempo].think for player in each.players))
        if choices["counts"].any() and any(free):
            yield "Their counting was free."
    else:
        gaining = judged(results.changes).query("measure == 'win_rate' and verdict > 0")
        by_run = gaining.groupby("experiment")["player"]
        said = (free_counting(results.runs[str(name)], set(players)) for name, players in by_run)
        yield from next(filter(None, said), ())


def _side_by_side(results: Results, experiment: str) -> Table:
    """The win rates, and as many figures of the whole game as surely change and fit."""
    frame, columns = _in_words(results.changes, experiment), [_FIGURE, _BEFORE, _AFTER, Column("said", "Change")]
    moved = frame["verdict"] != 0
    if "changes_solved" in results.tables:
        adapted = _in_words(results.changes_solved, experiment).reindex(frame.index)
        frame = frame.assign(adapted=adapted["before"] + "\u2192" + adapted["after"])
        moved |= adapted["verdict"] != 0
        columns.append(Column("adapted", "Once adapted"))
    rates = frame[frame["measure"] == "win_rate"]
    whole = pd.concat(frame[moved & (frame["measure"] == measure)] for measure in _OF_INTEREST)
    room = MOST_ROWS - 2 * ("changes_solved" in results.tables)
    shown = pd.concat([rates, whole.head(max(room - len(rates), 0))])
    return Table("What changes", shown, tuple(columns), note="Rates change in percentage points.")


def _each_experiment(results: Results) -> Table:
    """A row for each, with the first few players' win rates."""
    summary = results.summary
    names = list(summary["player"].unique()[:4])
    rates = summary.pivot_table("win_rate", "experiment", "player", sort=False)[names].head(MOST_ROWS)
    columns = [Column(str(at), name, "percent") for at, name in enumerate(names)]
    frame = rates.set_axis([column.name for column in columns], axis="columns").reset_index()
    return Table("Win rates", frame, (Column("experiment", "Win rates in"), *columns))


# The rest.


def _in_full(results: Results, asked: Experiments, name: str) -> Topic:
    first = next(iter(asked))
    keys = pd.DataFrame(_differing_keys(asked[first], asked[name]), columns=["key", "words", "before", "after"])
    spelt = Column("words", "Key"), Column("before", "Before", "code"), Column("after", "After", "code")
    columns = (_FIGURE, _BEFORE, _AFTER, Column("said", "Change", sort_by="change"), Column("interval", "Interval"))
    note = "Changes of rates are in percentage points. Among so many, one that only just clears 0 is not sure."
    titles = {"changes": "As people play", "changes_solved": "Once they have adapted"}
    tables = (
        Table(title, _in_words(results.tables[table], name), columns, note=note)
        for table, title in titles.items()
        if table in results.tables
    )
    setup = Table("What differs", keys, spelt) if len(keys) else Prose("What differs", ("They are set up alike.",))
    return Topic(f"From {first} to {name}", (setup, *tables))


def _choices(results: Results) -> Iterator[Topic]:
    if "choices" not in results.tables:
        return
    names = Column("experiment", "Experiment"), PLAYER
    gains = (
        Column(HOLDING, "Over calling at once", "points"),
        Column("over_fixed_hold", "Over the best fixed hold", "points"),
        Column("best_fixed_hold", "Which is", "code"),
        Column("further_gain", "A further reply", "points"),
    )
    note = (
        "In percentage points of win rate, once all have adapted. Holding is a real choice if calling at once and "
        f"every fixed hold surely give up over {NEAR:.0%} of a player's wins."
    )
    yield Topic(
        "Is holding a real choice?",
        (
            Table("What the best reply gains", results.choices, (*names, *gains), note=note, names=2),
            Table("The best short rule at that table", results.choices, (*names, Column("rule", "Rule")), names=2),
        ),
    )


# The picture.

MOST_SERIES = 8  # as many as there are colours
LEAST_RATE, LEAST_SHARE = 0.05, 0.1  # an axis reaches so far for a rate, and for a mean this share of it
_WIDTH = 30  # letters of a row's name
_POINTS = "percentage points"
_UNITS = {"mean_score": "points", "mean_margin": "points", "mean_rounds": "rounds", "mean_seconds": "seconds"}


def changes(results: Results) -> drawing.Drawn:
    """Each figure's change from the first experiment of a batch, with 95% intervals, in a panel for each unit."""
    drawing.finished_table(results, "batch", "summary")
    if "changes" not in results.tables:
        raise InputError("This batch has no changes to draw. They need two experiments, both finished.")
    frame = judged(results.changes)
    if "changes_solved" in results.tables:
        adapted = judged(results.changes_solved)
        frame = pd.concat([frame, adapted.assign(experiment=adapted["experiment"] + ", once adapted")])
    names = frame["experiment"].unique().tolist()[:MOST_SERIES]
    frame = frame[frame["experiment"].isin(names)]
    frame = frame.iloc[frame["measure"].map(list(MEASURES).index).argsort(kind="stable")]
    frame = frame.assign(row=list(map(_figure_words, frame["measure"], frame["player"])))
    by_unit = dict(iter(frame.groupby(frame["measure"].map(_UNITS).fillna(_POINTS), sort=False)))
    heights = [max(0.55 * drawing.rows_height({*own["row"]}, _WIDTH), 0.09 * len(own)) for own in by_unit.values()]
    whole = drawing.figure(height=0.5 + sum(heights) + 0.62 * len(heights))
    axes = list(whole.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0])
    for ax, (unit, rows) in zip(axes, by_unit.items(), strict=True):
        _panel(drawing.axes(ax, grid="x"), rows, names, str(unit))
    drawing.main_title(
        whole, f"Changes from {drawing.label(next(iter(results.runs)), 24, lines=1)}, with 95% intervals"
    )
    if len(names) > 1:
        drawing.legend(axes[0], drawing.swatches(names))
    return drawing.drawn_on(axes)


def _panel(ax: Axes, frame: pd.DataFrame, experiments: list[str], unit: str) -> None:
    rows = frame["row"].unique().tolist()
    ax.axvline(0, **drawing.DASHED)
    for at, name in enumerate(experiments):
        own, ink = frame[frame["experiment"] == name], colour(at) if len(experiments) > 1 else INK
        y = own["row"].map(rows.index) + 0.7 * ((at + 0.5) / len(experiments) - 0.5)
        drawing.dots(ax, y, own, "change", ink, own["verdict"] != 0, marker=marker(at))
    drawing.name_rows(ax, rows, _WIDTH)
    ax.tick_params(labelsize=drawing.TEXT - 1)
    least = LEAST_RATE if unit == _POINTS else LEAST_SHARE * frame["value"].abs().max()
    farthest = 1.06 * max(frame["change_high"].max(), -frame["change_low"].min(), least) or 1
    ax.set_xlim(-farthest, farthest)  # so that all panels have 0 in one place
    ax.locator_params("x", nbins=5)
    ax.set_xlabel(f"Change, in {unit}", color=MUTED, size=drawing.TEXT - 1)
    if unit == _POINTS:
        drawing.percent_points(ax.xaxis)
