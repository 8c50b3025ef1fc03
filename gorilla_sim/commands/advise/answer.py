"""The advice in plain words: one or two sentences for each player."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from gorilla_sim.commands.advise.changes import CALL_AT_ONCE, RIGHT, RULE
from gorilla_sim.commands.advise.findings import Worth, worths
from gorilla_sim.present.numbers import estimate_in, one_more_win
from gorilla_sim.present.wording import listed, named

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
