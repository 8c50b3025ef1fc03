"""Each command's whole default output. After a change: `pytest tests/reports/test_snapshots.py --rewrite`, and read."""

import textwrap
from pathlib import Path

import pytest

from tests.reports.examples import COMMANDS

pytestmark = pytest.mark.xdist_group("examples")

SNAPSHOTS = Path(__file__).parents[1] / "snapshots"


@pytest.mark.parametrize("name", COMMANDS)
def test_the_output_is_as_it_was_reviewed(examples, name, request):
    file, text = SNAPSHOTS / f"{name}.txt", f"$ gorilla-sim {COMMANDS[name]}\n{examples(name).printed}"
    if request.config.getoption("rewrite", False):
        file.write_text(text, encoding="utf-8")
    assert text == file.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", COMMANDS)
def test_the_output_is_short_and_opens_with_a_sentence(examples, name):
    lines = examples(name).printed.splitlines()
    assert len(" ".join(lines).split()) <= 150
    assert sum(len(textwrap.wrap(line, 80)) or 1 for line in lines) <= 24
    assert "  " not in lines[0] and not lines[0].startswith(("From ", "Note:"))
    assert lines[-1].startswith("More: ")
