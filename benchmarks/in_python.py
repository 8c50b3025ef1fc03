"""A strategy that does not compile, against its compiled twin."""

from collections.abc import Iterator
from functools import partial

from benchmarks import programs
from benchmarks.programs import LINEUP
from benchmarks.turns import Bench, Disagreement, Figure
from gorilla_sim.inputs.caller import listening

SOURCE = """from gorilla_sim import strategy
LENGTHS = {}
@strategy
def mine(view):
    return view.path >= LENGTHS[view.ends_game]
"""
LENGTHS = {"python": "{False: 1, True: 2}", "compiled": "(1, 2)"}


def in_python(bench: Bench) -> Iterator[Figure]:
    tables = {}
    for kind, lengths in LENGTHS.items():
        (file := bench.scratch / f"{kind}_twin.py").write_text(SOURCE.format(lengths))
        tables[kind] = (str(file), *LINEUP[1:])
    with listening(lambda _: None):
        if len({tuple(programs.run(table, 1000).summary["win_rate"]) for table in tables.values()}) > 1:
            raise Disagreement("a strategy in Python and its compiled twin")
        games = bench.games(150_000)
        timed = bench.in_turns(7, {kind: partial(programs.speed, table, games) for kind, table in tables.items()})
    yield Figure("One strategy in Python among three compiled", "games/s", timed["python"], at_least=100_000)
    yield Figure("The same, against its compiled twin", "games/s", timed["python"], timed["compiled"])
