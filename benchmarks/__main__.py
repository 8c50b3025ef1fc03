"""Runs the benchmark suite. Leave the machine alone meanwhile."""

import argparse
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import anatomy, engine, scaling, starting, writing
from benchmarks.turns import Bench

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
CASES = {
    case.__name__: case
    for case in (
        engine.against_c,
        engine.avx2,
        engine.against_reference,
        engine.plugins,
        engine.forced,
        anatomy.anatomy,
        scaling.threads,
        scaling.dask,
        scaling.keep,
        scaling.games,
        scaling.memory,
        scaling.billion,
        starting.start,
        starting.questions,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: all of {', '.join(CASES)}")
    parser.add_argument("--turns", type=int, default=5, help="how often each rival runs (default 5; long cases fewer)")
    parser.add_argument("--tiny", action="store_true", help="a few games and one turn, to see that it all works")
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarks"), help="default: runs/benchmarks")
    parser.add_argument("--publish", action="store_true", help="update benchmarks/results.* and docs/performance.md")
    asked = parser.parse_args()
    if unknown := set(asked.cases) - set(CASES):
        parser.error(f"no case {', '.join(unknown)}; choose from {', '.join(CASES)}")
    if asked.turns < 1 or (asked.tiny and asked.publish):
        parser.error("give at least one turn, and do not publish a tiny run")

    folder = HERE if asked.publish else asked.out
    results = {} if asked.tiny else writing.read(folder)
    if asked.tiny:
        print("A thousandth of the games: these figures mean nothing.")
    with TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), *((1, 0.001) if asked.tiny else (asked.turns, 1)))
        for name in asked.cases or CASES:
            results[name] = []
            for figure in CASES[name](bench):
                results[name].append(figure)
                print(writing.line(figure), flush=True)
            writing.write(folder, {name: results[name] for name in CASES if name in results})
    if asked.publish:  # the table stands once, in the docs
        table, page = (HERE / "results.md").read_text("utf-8"), PAGE.read_text("utf-8")
        PAGE.write_text(
            re.sub(r"(?s)(<!-- figures -->\n).*(<!-- end -->)", lambda m: m[1] + table + m[2], page), "utf-8"
        )
        (HERE / "results.md").unlink()


if __name__ == "__main__":
    main()
