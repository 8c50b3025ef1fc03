"""The results as JSON, a table and a plot."""

import json
import os
import platform
import re
import subprocess
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from math import ceil
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.engine import VECTORS
from benchmarks.turns import Figure
from gorilla_sim.engine.machine import CPU
from gorilla_sim.engine.records import ENGINE_VERSION
from gorilla_sim.present.drawing import INK, colour

Sections = Mapping[str, Mapping[str, list[Figure]]]  # by title, and then by case
Machine = dict[str, Any]
PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
HEADING = ("| Measure | Median | Spread (turns) | The two sides | Target |", "|---|--:|--:|--:|---|")


def machine(beside: str) -> Machine:
    compiler = subprocess.check_output([os.environ.get("CC", "cc"), "--version"], text=True).splitlines()[0]
    libraries = {name: version(name) for name in ("gorilla-sim", "numba", "llvmlite", "numpy", "pandas", "pyarrow")}
    return {
        "cpu": f"{platform.machine()} {CPU} with {VECTORS}, {os.cpu_count()} cores, {platform.system()}",
        "versions": {"Python": platform.python_version(), **libraries, "engine": ENGINE_VERSION, "C:": compiler},
        "beside": beside,
    }


def read(folder: Path, about: Machine) -> dict[str, list[Figure]]:
    """Earlier results, if they are from this machine and these versions."""
    file = folder / "results.json"
    stored = json.loads(file.read_text()) if file.exists() else {}
    if stored.get("machine") != about:
        return {}
    return {case: [Figure(**row["samples"]) for row in rows] for case, rows in stored["cases"].items()}


def write(folder: Path, about: Machine, sections: Sections, publish: bool) -> None:
    """Published tables stand once, in the docs. Others lie beside their samples."""
    folder.mkdir(parents=True, exist_ok=True)
    cases = {case: figures for section in sections.values() for case, figures in section.items()}
    rows = {case: [_row(figure) for figure in figures] for case, figures in cases.items()}
    text = json.dumps({"machine": about, "cases": rows}, indent=1)
    text = re.sub(r"\[\s+([-\d.,e\s]+?)\s+\]", lambda numbers: f"[{' '.join(numbers[1].split())}]", text)
    (folder / "results.json").write_text(text + "\n")
    _plot([figure for figures in cases.values() for figure in figures], folder / "results.png")
    if publish:
        before, start, _, end, after = re.split(r"(<!-- (?:figures|end) -->)", PAGE.read_text("utf-8"))
        PAGE.write_text(f"{before}{start}\n{_tables(about, sections)}{end}{after}", "utf-8")
    else:
        (folder / "results.md").write_text(_tables(about, sections), "utf-8")


def _row(figure: Figure) -> dict[str, Any]:
    values = figure.values
    return {
        "median": median(values),
        "spread": [min(values), max(values)],
        "met": _met(figure),
        "samples": asdict(figure),
    }


def _met(figure: Figure) -> bool | None:
    if figure.at_least:
        return median(figure.values) >= figure.at_least
    return median(figure.values) <= figure.at_most if figure.at_most else None


def _number(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if abs(value) >= 100 else f"{value:#.3g}"


def line(figure: Figure) -> str:
    values, unit = figure.values, "" if figure.theirs else f" {figure.unit}"
    spread = f"{_number(min(values))} to {_number(max(values))} ({len(values)})" if len(values) > 1 else "one run"
    sides = f"{_number(median(figure.ours))} / {_number(median(figure.theirs))} {figure.unit}" if figure.theirs else ""
    aim = f"at least {figure.at_least}" if figure.at_least else f"at most {figure.at_most}" if figure.at_most else ""
    miss = abs(median(values) / (figure.at_least or figure.at_most or 1) - 1)
    verdict = f": **missed** by {ceil(100 * miss)}%" if _met(figure) is False else ""
    return f"| {figure.what} | {_number(median(values))}{unit} | {spread} | {sides} | {aim}{verdict} |"


def _tables(about: Machine, sections: Sections) -> str:
    versions = ", ".join(f"{name} {number}" for name, number in about["versions"].items())
    tables = {title: [figure for case in cases.values() for figure in case] for title, cases in sections.items()}
    met = [_met(figure) for figures in tables.values() for figure in figures]
    lines = [f"Measured on {about['cpu']}.", f"{versions}.", ""]
    lines.append(f"The medians meet {met.count(True)} of {met.count(True) + met.count(False)} targets.")
    for title, figures in tables.items():
        lines += ["", f"### {title}", "", *HEADING, *map(line, figures)] if figures else []
    return "\n".join([*lines, ""])


def _plot(measured: list[Figure], file: Path) -> None:
    from matplotlib.figure import Figure as Picture

    figures = [figure for figure in measured if figure.what.endswith(", against C")]
    if not figures:
        return
    picture = Picture(figsize=(7, 1.4 + 0.36 * len(figures)), layout="constrained")
    ax = picture.subplots()
    for row, figure in enumerate(figures):
        ax.barh(row, median(figure.values), 0.62, color=colour(int(VECTORS not in figure.what)))
        (spread,) = ax.plot(
            [min(figure.values), max(figure.values)], [row, row], color=INK, label="spread of the turns"
        )
        (aim,) = ax.plot(
            figure.at_least or [], [row] if figure.at_least else [], "D", color=INK, mfc="w", label="target"
        )
    ax.axvline(1, color=INK, linestyle=":", linewidth=1)
    ax.set_yticks(range(len(figures)), [figure.what.removesuffix(", against C") for figure in figures])
    ax.set(xlabel="Games a second on one thread, times the C baseline", ylim=(len(figures) - 0.4, -0.6))
    ax.spines[["top", "right"]].set_visible(False)
    picture.legend(handles=[spread, aim], loc="outside upper right", ncols=2, frameon=False)
    picture.savefig(file, dpi=130)
