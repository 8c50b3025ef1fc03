"""A run's findings in a few sentences."""

import re
from collections.abc import Iterator, Mapping
from math import ceil, floor

import pandas as pd

from gorilla_sim.commands.run import findings
from gorilla_sim.commands.run.holding import SHORTEST
from gorilla_sim.experiment.risk import DEFAULT_SITUATIONS
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.model.view import COUNTED_FIELDS
from gorilla_sim.present.numbers import counted, estimate, even_share, interval
from gorilla_sim.present.wording import TEMPO_CAVEAT, code, listed, named
from gorilla_sim.stats.intervals import Estimate, Verdict

Tables = Mapping[str, pd.DataFrame]

_SITUATION_WORDS = {
    DEFAULT_SITUATIONS["goes_on"]: "a call need not end the game",
    DEFAULT_SITUATIONS["would_win"]: "a call would end the game and win it",
    DEFAULT_SITUATIONS["would_not_win"]: "a call would end the game and not win it",
}


def who_wins(tables: Tables) -> str:
    summary = tables["summary"]
    games = counted(int(summary["games"].iloc[0]), "game")
    best = findings.contenders(summary, tables["differences"])
    if len(best) == len(summary):
        return f"No clear winner: after {games}, nobody is surely ahead."
    if len(best) > 1:
        return f"No clear winner: {listed(map(named, best))} are at the top, too close to tell apart after {games}."
    rate = estimate(*findings.figure_in(summary, best[0], "win_rate"), "percent")
    return f"{named(best[0])} wins most often: {rate} of {games}, where an even share is {even_share(len(summary))}."


def who_wins_in_doubt(experiment: StoredExperiment, tables: Tables) -> tuple[str, ...]:
    """It leads with the player whose speed is least known."""
    doubts = {player.name: player.doubt for player in experiment.players if player.doubt}
    if "doubt" not in tables or not doubts:
        return (who_wins(tables),)
    first = named(max(doubts, key=doubts.__getitem__))
    ranges = {named(name): _between(findings.figure_in(tables["doubt"], name, "win_rate")) for name in experiment.names}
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
    curves = _named(findings.curves_of(tables["holding"] if whole else findings.as_holding(tables["risk"])))
    if not (curves["hold"] > 0).any():
        return ()
    everyone, stretches = tables["summary"]["player"].tolist(), findings.stretches(curves)
    if whole:  # a gain is claimed only of a best hold, on its fresh games
        losses = [f"{_claim(stretch, everyone)}." for stretch in stretches if stretch.verdict == Verdict.BELOW]
        return (" ".join([_shortest(curves), *losses]), *_where_it_pays(tables, situations), TEMPO_CAVEAT)
    if not stretches:
        return ("These games show no clear gain or loss from holding the gorilla instead of calling at once.",)
    return (*(f"{_claim(stretch, everyone)}: {_example(stretch.example)}." for stretch in stretches), TEMPO_CAVEAT)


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


def _claim(stretch: findings.Stretch, everyone: list[str]) -> str:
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
    arisen = findings.arose(tables["holding"])
    if (best := tables.get("best_holds")) is not None:
        paying = _named(findings.paying_holds(best))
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
