"""The answers that rest on paired games, on two threads and warm, against an earlier commit."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

import gorilla_sim as gs
from benchmarks.programs import PLAIN
from benchmarks.sides import Timed
from benchmarks.turns import FEWEST_GAMES, Bench, Figure, seconds
from gorilla_sim.commands.solve.rule import CALL_AT_ONCE, ShortRules

DUEL: dict[str, Any] = {"table_size": 2, "against": "instant", "threads": 2}


def compare(bench: Bench) -> Iterator[Figure]:
    yield _times_as_fast(bench, "Default `compare`", 3, 2, "compare", "ranking", small={"budget": 400})


def tune(bench: Bench) -> Iterator[Figure]:
    what = "`tune hold_seconds --vary seconds=0..6`"
    yield _times_as_fast(bench, what, 2, 3, "tune", "tuned", small={}, spec="hold_seconds", vary="seconds=0..6")


def _times_as_fast(
    bench: Bench, what: str, least: float, turns: int, command: str, table: str, small: dict[str, int], **options: str
) -> Figure:
    def warmed(time: Callable[..., Timed]) -> Callable[[], float]:
        call = partial(time, command, table, threads=2, **options)
        briefly = partial(call, games=FEWEST_GAMES, **small)
        briefly()
        return lambda: (briefly if bench.tiny else call)().seconds

    with bench.ours.timer() as ours, bench.earlier.timer() as earlier:
        timed = bench.in_turns(turns, {"ours": warmed(ours), "earlier": warmed(earlier)})
    return Figure(
        f"{what}: {bench.earlier.name}'s time over ours", "s", timed["earlier"], timed["ours"], bench.promised(least)
    )


def solve(bench: Bench) -> Iterator[Figure]:
    games, gains = bench.games(2_000_000), dict[str, Any]()

    def whole() -> float:
        return seconds(lambda: gains.update(ours=gs.solve(games=games, **DUEL).gains.to_dict("list")))

    def card_alone() -> float:
        with patch("gorilla_sim.commands.solve.compute.short_rules", return_value=ShortRules(*[CALL_AT_ONCE] * 2)):
            return seconds(lambda: gs.solve(games=games, **DUEL))

    def earlier(games: int = games) -> float:
        taken, gains["earlier"] = time("solve", "gains", games=games, **DUEL)
        return taken

    with bench.earlier.timer() as time:
        earlier(FEWEST_GAMES)
        gs.solve(games=games // 100 + FEWEST_GAMES, **DUEL)  # enough to find a rule, and so to compile for one
        timed = bench.in_turns(2, {"whole": whole, "card": card_alone, "earlier": earlier})
    what = f"`solve --table-size 2 --against instant` but for its short rules: {bench.earlier.name}'s time over ours"
    yield Figure(what, "s", timed["earlier"], timed["card"], at_least=bench.promised(2))
    yield Figure("The same with its short rules, against without", "s", timed["whole"], timed["card"], at_most=1.5)
    ours, theirs, least = (
        100 * gains[side][end][0] for side, end in (("ours", "gain"), ("earlier", "gain"), ("earlier", "gain_low"))
    )
    what = f"Its card's gain; {bench.earlier.name}'s is {theirs:.2f}, and the target is the low end of that interval"
    yield Figure(what, "points", [ours], at_least=bench.promised(round(least, 2)))


def curves(bench: Bench) -> Iterator[Figure]:
    """Their cost is what they add to a run. Each side makes its fullest table of them."""
    games = bench.games(200_000)

    def cost(time: Callable[..., Timed], table: str) -> Callable[[], float]:
        run = partial(time, "run", games=games, **PLAIN)
        run(table, games=FEWEST_GAMES, risk_games=FEWEST_GAMES)
        return lambda: run(table, risk_games=games).seconds - run("summary").seconds

    with bench.ours.timer() as ours, bench.earlier.timer() as earlier:
        timed = bench.in_turns(3, {"ours": cost(ours, "holding"), "earlier": cost(earlier, "risk")})
    what = f"The cost of the whole curves, against that of {bench.earlier.name}'s curves"
    yield Figure(what, "s", timed["ours"], timed["earlier"], at_most=bench.promised(1.5))
