"""Runs the benchmark suite. Leave the machine alone meanwhile."""

import argparse
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks import anatomy, engine, extensions, in_python, paired, scaling, serving, waiting, writing
from benchmarks.sides import HERE, RELEASE, RELEASE_NAME, Side, installed
from benchmarks.turns import Bench

SECTIONS = {
    "Plain games on one thread": (
        engine.one_thread,
        engine.avx2,
        engine.one_core,
        engine.against_reference,
        anatomy.anatomy,
        anatomy.busy_lanes,
    ),
    "What users add": (extensions.plugins, in_python.in_python, extensions.bonus, extensions.environment),
    "Paired answers": (paired.curves, paired.compare, paired.solve),
    "Waiting": (waiting.default_run, waiting.first_run, waiting.advise, waiting.small_calls, waiting.other_commands),
    "The local page": (serving.live, serving.edits),
    "Cores, tables and memory": (scaling.threads, scaling.dask, scaling.keep, scaling.memory, scaling.billion),
}
CASES = {case.__name__: case for cases in SECTIONS.values() for case in cases}
USUAL = [name for name in CASES if name not in ("billion", "edits")]
ENVIRONMENTS = HERE.parent / "runs" / "environments"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "cases", nargs="*", metavar="CASE", help=f"billion, edits, or any of the usual: {', '.join(USUAL)}"
    )
    parser.add_argument("--beside", metavar="COMMIT", help=f"the commit to compare with; default: {RELEASE_NAME}")
    parser.add_argument("--turns", type=int, help="how often each rival runs; default: each case's own number")
    parser.add_argument("--tiny", action="store_true", help="a few games, once, to see that it all works")
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarks"), help="default: runs/benchmarks")
    parser.add_argument("--publish", action="store_true", help="update benchmarks/results.* and docs/performance.md")
    asked = parser.parse_args()
    if unknown := set(asked.cases) - set(CASES):
        parser.error(f"no case {', '.join(unknown)}; choose from {', '.join(CASES)}")
    if asked.turns is not None and asked.turns < 1:
        parser.error("give at least one turn")
    if asked.publish and (asked.tiny or asked.beside):
        parser.error(f"published figures are at full size, and beside {RELEASE_NAME}")

    try:
        earlier = (
            Side("itself") if asked.tiny and not asked.beside else installed(asked.beside or RELEASE, ENVIRONMENTS)
        )
    except CalledProcessError:
        parser.error(f"could not install {asked.beside or RELEASE}. It must be a commit that this clone has.")
    folder, machine = HERE if asked.publish else asked.out, writing.machine(earlier.name)
    results = {} if asked.tiny else writing.read(folder, machine)
    if asked.tiny:
        print("A thousandth of the games: these figures mean nothing.")
    with TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), Side("the checkout"), earlier, asked.tiny, asked.turns or asked.tiny or None)
        for name in asked.cases or USUAL:
            start, results[name] = perf_counter(), []
            for figure in CASES[name](bench):
                results[name].append(figure)
                print(writing.line(figure), flush=True)
            print(f"({name} took {perf_counter() - start:.0f} s)", flush=True)
            sections = {
                title: {case.__name__: results[case.__name__] for case in cases if case.__name__ in results}
                for title, cases in SECTIONS.items()
            }
            writing.write(folder, machine, sections, asked.publish)


if __name__ == "__main__":
    main()
