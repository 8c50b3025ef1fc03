"""A sweep's answer: the best points for its goals, the fairest point, each player's best, and what else changes."""

from collections.abc import Iterator

from gorilla_sim.commands.sweep.findings import Extremes, Findings, Row, extremes
from gorilla_sim.commands.sweep.goals import GAME_COLUMNS, HOLDING, Goal
from gorilla_sim.commands.sweep.naming import MOST_NAMED, Naming, few, lower, spelt
from gorilla_sim.present.numbers import counted, estimate_in
from gorilla_sim.present.wording import TEMPO_CAVEAT, code, counting_was_free, listed, named
from gorilla_sim.stats.intervals import Estimate

MOST_COMPARED = 12  # values of one key that are searched for some that coincide

_SUBJECTS = {
    "mean_seconds": "The length of a game in seconds",
    "mean_margin": "The winning margin in points",
    "comebacks": "The share of comebacks",
    "close_games": "The share of close games",
}


def answer(found: Findings, naming: Naming) -> tuple[str, ...]:
    """The first paragraph spells out its point, and the others give a point's values alone."""
    return (
        *(_best(found, naming) if found.goals else ()),
        *_holding(found, naming),
        *_fairest(found, naming),
        *([] if found.goals else ["\n".join(_players(found, naming)), " ".join(_whole_game(found, naming))]),
        *_coinciding(found, naming),
        *_caveats(found),
    )


def _best(found: Findings, naming: Naming) -> Iterator[str]:
    best, aims = found.best().to_dict("records"), listed(map(_aim, found.goals))
    if len(best) == 1:
        yield f"For {aims}, the best point is {naming.in_full(best[0])}."
        yield f"On fresh games it gives {_figures(found, best[0])}."
    else:
        yield f"For {aims}, {len(best):,} of the {len(found.points):,} points are beaten by no other."
        yield _numbered("On fresh games:", [f"At {naming.spelt_out(row)}: {_figures(found, row)}" for row in best])
    doubts = [f"Numbers {few(group)} are too close to tell apart." for group in found.too_close()[:MOST_NAMED]]
    if overtaken := found.overtaken():
        doubts.append(f"On the fresh games another point surely beats number {few(overtaken, 'or')}.")
    if near := found.near_misses():
        them = "it" if len(best) == 1 else "one of these"
        doubts.append(f"In the sweep's own games, {naming.some(near)} came too close to {them} to tell apart.")
    if doubts:
        yield " ".join(doubts)
    if "best_held" in found.results.tables:
        held, start = found.best("best_held").to_dict("records"), "With everyone playing that point's card"
        if len(held) == 1:
            yield f"{start}, it gives {_figures(found, held[0])}."
        else:
            yield _numbered(f"{start}:", [f"At {naming.short(row)}: {_figures(found, row)}" for row in held])


def _aim(goal: Goal) -> str:
    what = _SUBJECTS.get(goal.measure, goal.words.heading).removeprefix("The ")
    return f"the {'greatest' if goal.sign > 0 else 'least'} {lower(what)}"


def _numbered(heading: str, lines: list[str]) -> str:
    shown = [f"{place}. {line}." for place, line in enumerate(lines[:MOST_NAMED], 1)]
    more = [f"The table has {len(lines) - MOST_NAMED:,} more."] * (len(lines) > MOST_NAMED)
    return "\n".join([heading, *shown, *more])


def _figures(found: Findings, row: Row) -> str:
    return "; ".join(
        f"{lower(goal.words.heading)} {estimate_in(row, goal.column, goal.words.style)}"
        + " percentage points" * (goal.words.style == "points")
        for goal in found.goals
    )


def _holding(found: Findings, naming: Naming) -> Iterator[str]:
    if "most_holding" not in found.results.tables or HOLDING in (goal.measure for goal in found.goals):
        return
    (most,) = found.results.tables["most_holding"].to_dict("records")
    gain = f"{estimate_in(most, HOLDING, 'points')} percentage points of win rate over calling at once"
    player = named(most["player"])
    if Estimate.of(most, HOLDING).surely_above():
        yield f"Good holding was worth most at {naming.in_full(most)}. On fresh games it gains {player} {gain}."
    else:
        yield (
            f"Holding shows no clear gain for {player}, even where it looked best: at {naming.in_full(most)}, "
            f"fresh games give {gain}."
        )


def _fairest(found: Findings, naming: Naming) -> Iterator[str]:
    if found.goals or len(found.points) < 2:
        return
    if "win_gap" not in found.points:  # version 1.0 measured no gap
        yield f"The points differ in {listed(naming.words.values())}."
        return
    gap = lower(GAME_COLUMNS["win_gap"].heading)
    if ends := extremes(found.points, "win_gap", -1):
        least, most = (estimate_in(row, "win_gap", "percent") for row in ends[:2])
        yield f"The fairest point is {naming.in_full(ends.best)}."
        yield f"There the {gap} is {least}, against {most} at {naming.short(ends.worst)}.{_near(ends, naming)}"
    else:
        looks = found.points.nsmallest(1, "win_gap").to_dict("records")[0]
        yield (
            f"No point is clearly fairer than another. The one that looks fairest is {naming.in_full(looks)}, "
            "but that may be luck."
        )


def _players(found: Findings, naming: Naming) -> Iterator[str]:
    """Where tables differ in size, a player does best where they are furthest above an even share."""
    by_edge, steady = found.table["even"].nunique() > 1, []
    measure, style = ("edge", "points") if by_edge else ("win_rate", "percent")
    for name, rows in found.table.groupby("player", sort=False):
        if ends := extremes(rows, measure, families=len(found.players)):
            most, least = (estimate_in(row, measure, style) for row in ends[:2])
            does = f"{most} percentage points from an even share" if by_edge else f"winning {most}"
            best, worst = map(naming.short, ends[:2])
            yield f"{named(str(name))} does best at {best}, {does}, against {least} at {worst}.{_near(ends, naming)}"
        elif len(rows) > 1:
            steady.append(named(str(name)))
    but = ", except as an even share does" * by_edge
    if len(steady) == len(found.players) or len(found.points) == 1:
        games = counted(int(found.points["games"].sum()), "game")
        yield f"No win rate clearly changes over {counted(len(found.points), 'point')} and {games}{but}."
    elif steady:
        yield f"For {listed(steady)}, the win rate does not clearly change{but}."


def _near(ends: Extremes, naming: Naming) -> str:
    others = naming.some(ends.near) if 0 < len(ends.near) <= 2 else f"{len(ends.near):,} other points"
    return f" That best is too close to {others} to tell apart." if ends.near else ""


def _whole_game(found: Findings, naming: Naming) -> Iterator[str]:
    steady = []
    for name, subject in _SUBJECTS.items():
        if name not in found.points:
            continue
        if ends := extremes(found.points, name, -1):
            style = GAME_COLUMNS[name].style
            least, most = (f"{estimate_in(row, name, style)} at {naming.short(row)}" for row in ends[:2])
            yield f"{subject} runs from {least} to {most}."
        else:
            steady.append(lower(subject))
    if steady:
        yield f"There is no clear change in {listed(steady, 'or')}."


def _coinciding(found: Findings, naming: Naming) -> Iterator[str]:
    so_far = "as far as these games show"
    alike = [listed(map(named, group)) for group in found.alike_players()]
    said = [f"The win rates of {players} coincide at every point, {so_far}." for players in alike]
    for key, words in naming.words.items():
        if (untouched := found.untouched_by(key)) >= {"win_rate", "mean_score", "mean_seconds"}:
            said.append(f"All values for {words} gave the very same games, so their figures coincide.")
            continue
        if same := [lower(each.heading) for name, each in GAME_COLUMNS.items() if name in untouched]:
            said.append(f"All values for {words} give the very same {listed(same)}.")
        if len(found.keys) > 1 and found.table[key].nunique() <= MOST_COMPARED:
            for group in found.alike_values(key, ["win_rate", *(name for name in _SUBJECTS if name in found.table)]):
                values = listed(code(spelt(value)) for value in group)
                said.append(f"The figures at {values} for {words} coincide, {so_far}.")
    if said:
        yield " ".join(said)


def _caveats(found: Findings) -> Iterator[str]:
    experiment = found.request.experiment
    on_card = experiment.players[: None if "best_held" in found.results.tables else 1]
    is_varied = any("think" in key.lower() for key in found.keys)
    free = [] if is_varied else [each.tempo for each in on_card if not experiment.tempos[each.tempo].think]
    if free and HOLDING in found.points and Estimate.of(found.points, HOLDING).surely_above().any():
        yield counting_was_free(["the card"], dict.fromkeys(free))
    yield TEMPO_CAVEAT
