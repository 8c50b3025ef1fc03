"""What users add to a game, against the game without it: their own strategies, a bonus, and a policy in Python."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import programs
from benchmarks.programs import LINEUP
from benchmarks.sides import Timer
from benchmarks.turns import FEWEST_GAMES, Bench, Disagreement, Figure

EXPRESSIONS = ("when:true", "when:held_for >= 2", "when:laid_since_ready >= 1", "when:laid_since_ready >= 3")
ANSWERS = ("True", "view.held_for >= 2", "view.laid_since_ready >= 1", "view.laid_since_ready >= 3")
BONUS = "called * path"
AT_ONCE = 4096  # games in the environment


def plugins(bench: Bench) -> Iterator[Figure]:
    files = [str(bench.scratch / f"plugin_{number}.py") for number in range(len(ANSWERS))]
    for file, answer in zip(files, ANSWERS, strict=True):
        Path(file).write_text(f"from gorilla_sim import strategy\n@strategy\ndef mine(view):\n    return {answer}\n")
    tables = {"expression": EXPRESSIONS, "built-in": LINEUP, "file": tuple(files)}
    if len({tuple(programs.run(table, 1000).summary["win_rate"]) for table in tables.values()}) > 1:
        raise Disagreement("plug-ins that are written like the built-ins")
    games = bench.games(300_000)
    timed = bench.in_turns(5, {kind: partial(programs.speed, table, games) for kind, table in tables.items()})
    for kind in "expression", "file":
        yield Figure(f"Four {kind} strategies, against built-ins", "games/s", timed[kind], timed["built-in"], 0.85)


def bonus(bench: Bench) -> Iterator[Figure]:
    plain = partial(programs.speed, LINEUP, bench.games(300_000))
    timed = bench.in_turns(5, {"bonus": partial(plain, set={"rules.bonus": BONUS}), "plain": plain})
    yield Figure(f"The bonus `{BONUS}`, against none", "games/s", timed["bonus"], timed["plain"], at_least=0.8)


def environment(bench: Bench) -> Iterator[Figure]:
    """The policy always calls, so it plays the games that `instant` plays in the line-up."""
    games = bench.games(300_000)

    def ready(time: Timer) -> Callable[[], float]:
        step = partial(time, "make_env", None, players=LINEUP, at_once=AT_ONCE)
        step(games=FEWEST_GAMES)
        return lambda: step(games=games).seconds

    yield bench.times_as_quick(f"`make_env` with {AT_ONCE:,} games at once", 5, ready)
