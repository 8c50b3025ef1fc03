"""What each player should change, and what every change is worth."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from gorilla_sim.commands.advise.compute import CALL_AT_ONCE, RIGHT, RULE, THINK, TRIFLE, AdviseRequest, Worth, worths
from gorilla_sim.commands.base.registry import plots_of
from gorilla_sim.commands.base.seating import said_of_assumed
from gorilla_sim.commands.solve.rule import CALL_AT_ONCE as NO_HOLDING
from gorilla_sim.experiment.experiment import StoredExperiment
from gorilla_sim.present.document import Column, Picture, Prose, Report, Section, Table, code, listed, named
from gorilla_sim.present.numbers import counted, estimate_in, one_more_win
from gorilla_sim.present.pages import free_counting
from gorilla_sim.store.results import Results

# The advice in plain words: one or two sentences for each player.

Found = Mapping[str, Any]  # the facts of one player

# Each change as something to do, and as a thing.
_WORDS = {
    "draw": ("draw a tenth faster", "drawing faster"),
    "lay": ("lay cards a tenth faster", "laying faster"),
    "call": ("call a tenth faster", "calling faster"),
    "slips": ("slip half as often", "slipping less"),
    CALL_AT_ONCE: ("call at once", "calling at once"),
    RULE: ("follow the short rule", "following a short rule"),
}
# What calling at once means for a player, by their habit.
_STOP = {"holds": "stop holding the gorilla", "holds_back": "stop holding back from laying, drawing or calling"}


def to_do(change: str) -> str:
    return _words(change)[0]


def advice_for(found: Found, rows: pd.DataFrame) -> str:
    """`rows` are the player's, by change."""
    worth = dict(zip(rows.index, worths(rows), strict=True))
    return " ".join([_first_choice(found, rows, worth), *_not_worth_it(found, worth)])


def about_seats(facts: Sequence[Found]) -> Iterator[str]:
    """Why a seat is advised, and that it has room for one."""
    wanted = [found["leaders"][0] for found in facts if found["leaders"] and found["leaders"][0].startswith(RIGHT)]
    if wanted:
        shared = [_neighbour(change) for change in dict.fromkeys(wanted) if wanted.count(change) > 1]
        turns = f" Only one of you can have {listed(shared, 'or')} there, so take turns." if shared else ""
        yield f"Seats matter because you score the cards left in the hand of the player on your right.{turns}"


def _words(change: str) -> tuple[str, str]:
    right = _on_the_right([change])
    return _WORDS.get(change, (f"sit {right}", f"sitting {right}"))


def _on_the_right(changes: Sequence[str]) -> str:
    return f"with {listed(map(_neighbour, changes), 'or')} on the right"


def _neighbour(change: str) -> str:
    return named(change.removeprefix(RIGHT))


def _first_choice(found: Found, rows: pd.DataFrame, worth: dict[str, Worth]) -> str:
    name, leaders = named(found["player"]), found["leaders"]
    if not leaders:
        return f"For {name}, no change stands out from chance{' in so few games' * (Worth.UNSURE in worth.values())}."
    best = leaders[0]
    gains = f"gains {estimate_in(rows.loc[best], 'gain', 'points')} percentage points of win rate"
    gains += f", or {one_more_win(rows['gain'][best])}"
    if len(leaders) > 1:
        tied = listed(_words(change)[1] for change in leaders)
        return f"For {name}, {tied} are too close to rank; {_words(best)[1]} {gains}."
    stops = best == CALL_AT_ONCE or (best == RULE and worth[CALL_AT_ONCE] is Worth.HELPS)
    stop = f"{_STOP[found['habit']]}{' so often' * (best == RULE)}, and " if stops else ""
    return f"{name} should first of all {stop}{to_do(best)}, which {gains}."


def _not_worth_it(found: Found, worth: dict[str, Worth]) -> Iterator[str]:
    already = found["habit"] == "calls_at_once"
    clauses = [f"{named(found['player'])} already calls at once"] * already
    for verdict in (Worth.LITTLE, Worth.NOTHING, Worth.HURTS):
        changes = [change for change in worth if worth[change] is verdict and not (change == CALL_AT_ONCE and already)]
        if things := _things(changes, seats=sum(change.startswith(RIGHT) for change in worth)):
            said = "would hurt" if verdict is Worth.HURTS else f"{'is' if len(things) == 1 else 'are'} {verdict}"
            clauses.append(f"{listed(things)} {said}")
    if said := "; ".join(clauses):
        yield f"{said}." if already else f"{said[0].upper()}{said[1:]}."


def _things(changes: Sequence[str], seats: int) -> list[str]:
    """Several of the `seats` are named in one breath."""
    things = [_words(change)[1] for change in changes if not change.startswith(RIGHT)]
    if moves := [change for change in changes if change.startswith(RIGHT)]:
        things.append("changing seats" if len(moves) == seats else f"sitting {_on_the_right(moves)}")
    return things


_COLUMNS = (Column("to_do", "Change"), Column("gain", "Gain", "points"), Column("worth", "Verdict", sort_by="gain"))
_HOW_TO_READ = (
    "Each point is what one change adds to that player's win rate while everyone else plays on as now. The bar is its "
    "95% interval. An open point may be no change at all."
)
_ASSUMPTIONS = (
    "Each change is made alone, by one player. The gains of two changes need not add up.",
    "A slip is a card laid the wrong way. Acting faster is taken to cause no more of them.",
    f"To call at once is to play {code('instant')}, which also lays and draws whenever it can. So does a short rule.",
    "To sit on a player's right, someone changes seats with whoever would sit there.",
    f"A change that is surely worth less than {100 * TRIFLE:g} percentage points is worth next to nothing, or nothing "
    "if it shows no gain at all. A short rule that is not surely that much better than calling at once ties with it.",
)


def report_of(results: Results) -> Report:
    request = AdviseRequest.of(results)
    experiment, facts = request.experiment, results.info["advice"]
    tables = {str(name): rows.set_index("change") for name, rows in results.advice.groupby("player", sort=False)}
    answer = (
        *(advice_for(found, tables[found["player"]]) for found in facts),
        *about_seats(facts),
        *_charged(experiment),
        *free_counting(results, experiment.names),
        *said_of_assumed(request.assumed, experiment),
    )
    alt = "A point for each player and change, placed by its gain. The tables below have the same figures."
    sections: tuple[Section, ...] = (
        Picture(
            "What each change is worth", lambda: plots_of(results).advice(results), _HOW_TO_READ, alt, "advice.png"
        ),
        *(_table(name, rows, experiment.games) for name, rows in tables.items()),
        _rules(facts),
    )
    return Report("What should I change?", answer, sections, _ASSUMPTIONS, players=tuple(experiment.names))


def _charged(experiment: StoredExperiment) -> Iterator[str]:
    if names := [named(player.name) for player in experiment.players if not experiment.tempos[player.tempo].think]:
        yield (
            f"Nobody counts in no time. Whenever a short rule makes them count cards or points, {listed(names)} "
            f"{'is' if len(names) == 1 else 'are'} charged {THINK:g} s, since their {code('think')} is 0."
        )


def _table(name: str, rows: pd.DataFrame, games: int) -> Table:
    frame = rows.assign(to_do=list(map(to_do, rows.index)), worth=list(map(str, worths(rows))))
    note = f"Each gain is in percentage points of win rate, from the same {counted(games, 'game')}."
    return Table(f"What {named(name)} could change", frame.reset_index(), _COLUMNS, headline=True, note=note)


def _rules(facts: Sequence[Mapping[str, Any]]) -> Prose:
    followers: dict[tuple[str, str], list[str]] = {}
    for found in facts:
        followers.setdefault((found["rule"]["sentence"], found["rule"]["call_when"]), []).append(named(found["player"]))
    items = (
        f"{listed(names)}: {sentence}" + f" {code(f'when:{call_when}')}" * (call_when != NO_HOLDING.call_when)
        for (sentence, call_when), names in followers.items()
    )
    about = "The best that was found for each player. To hold the gorilla is to lay or draw once more, and ask again."
    return Prose("The short rules", (about,), tuple(items), headline=True)
