"""The parts of the project's README that come from games: its findings and its picture."""

import re
from collections.abc import Sequence
from pathlib import Path
from shutil import copyfile

import gorilla_sim as gs

ROOT = Path(__file__).parents[1]
PICTURE = "risk.png"


def refresh(findings: Sequence[str], runs: Path) -> None:
    """The picture is that of a default run."""
    readme = ROOT / "README.md"
    before, start, _, end, after = re.split(r"(<!-- (?:findings|end) -->)", readme.read_text(encoding="utf-8"))
    quoted = "\n\n".join(findings).replace("](", "](reports/")
    readme.write_text(f"{before}{start}\n{quoted}\n{end}{after}", encoding="utf-8", newline="\n")
    gs.run(out=runs / "default", overwrite=True, keep="summary")
    copyfile(runs / "default" / PICTURE, ROOT / "docs" / "images" / PICTURE)
