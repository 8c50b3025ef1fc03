"""A batch's findings in a few sentences: which keys differ, and what that changes."""

from collections.abc import Iterator, Mapping

import pandas as pd

from gorilla_sim.commands.run.answer import size_of
from gorilla_sim.commands.run.differences import MEASURES, SHARE, differing_keys, judged_changes, why_unpaired
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.present.assumptions import free_counting
from gorilla_sim.present.numbers import counted, decimals, number
from gorilla_sim.present.wording import code, listed, named
from gorilla_sim.stats.intervals import Estimate, Verdict
from gorilla_sim.store.results import Results

_MOST_KEYS = 6  # named in one sentence
_WITH_FIGURES = ("win_rate", "mean_seconds", "win_gap")  # the rest are given in words, and in the tables


def what_changes(results: Results, experiments: Mapping[str, StoredExperiment]) -> Iterator[str]:
    (first, *later), judged = experiments, judged_changes(results.tables["changes"])
    paired = []
    for name in later:
        rows = judged[judged["experiment"] == name]
        yield what_differs(name, experiments)
        yield from (_paragraph(named(str(player)), own) for player, own in rows.groupby("player", sort=False))
        yield _paragraph("The game", rows[rows["player"].isna()])
        gaining = rows["player"][(rows["measure"] == "win_rate") & (rows["verdict"] == Verdict.ABOVE)]
        yield from free_counting(results.runs[name], set(gaining))
        if reasons := why_unpaired(experiments[first], experiments[name]):
            yield f"{_experiments(first, name)} are not paired on the same games, since {listed(reasons)}."
        else:
            paired.append(name)
    if paired:
        yield f"{_experiments(first, *paired)} are paired on the same games: the same cards, seats and luck."


def what_differs(name: str, experiments: Mapping[str, StoredExperiment]) -> str:
    """From the first experiment."""
    first = next(iter(experiments))
    keys = [
        f"\u201c{words}\u201d goes from {code(before)} to {code(after)}"
        for words, before, after in differing_keys(experiments[first], experiments[name])
    ]
    if not keys:
        return f"The experiment {named(name)} is set up just as {named(first)} is."
    more = f"; and so on, for {counted(len(keys), 'key')} in all" * (len(keys) > _MOST_KEYS)
    return f"In the experiment {named(name)}, {'; '.join(keys[:_MOST_KEYS])}{more}."


def _experiments(*names: str) -> str:
    return f"The experiments {listed(map(named, names))}"


def _paragraph(whose: str, rows: pd.DataFrame) -> str:
    sure = rows["verdict"] != Verdict.UNSURE
    if not sure.any():
        return f"{whose}: no clear change."
    leading = rows["measure"].isin(_WITH_FIGURES)
    said = [f"{whose} {_meaning(row)}: {_figures(row)}." for _, row in rows[sure & leading].iterrows()]
    if rest := [_meaning(row) for _, row in rows[sure & ~leading].iterrows()]:
        said.append(f"{whose}{' also' * bool(said)} {listed(rest)}.")
    if unsure := [MEASURES[measure].words.lower() for measure in rows["measure"][~sure]]:
        said.append(f"No clear change in {listed(unsure, 'or')}.")
    return " ".join(said)


def _meaning(row: "pd.Series[float]") -> str:
    measure = MEASURES[str(row["measure"])]
    return measure.up if row["verdict"] == Verdict.ABOVE else measure.down


def _figures(row: "pd.Series[float]") -> str:
    (words, unit, *_), value, change = (
        MEASURES[str(row["measure"])],
        Estimate.of(row, "value"),
        Estimate.of(row, "change"),
    )
    of_value, of_change = ("percent", "points") if unit == SHARE else ("number", "number")
    places = min(decimals(value.low, value.high, of_value), 1)
    before, after = (number(figure, of_value, places) for figure in (value.value - change.value, value.value))
    way, unit = "up" if row["verdict"] == Verdict.ABOVE else "down", f" {unit}" * (unit not in words.lower())
    return f"{words.lower()} {way} {size_of(change, of_change)}{unit}, from {before} to {after}"
