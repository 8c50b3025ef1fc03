"""Each command's whole default output. After a change: `pytest tests/reports/test_snapshots.py --rewrite`, and read."""

import textwrap

import pytest

from tests.reports.examples import COMMANDS, READY, SNAPSHOTS


@pytest.mark.parametrize("name", COMMANDS)
def test_the_output_is_as_it_was_reviewed(examples, name, request):
    if name not in READY and not request.config.getoption("rewrite"):
        pytest.skip("no snapshot yet")
    file, text = SNAPSHOTS / f"{name}.txt", f"$ gorilla-sim {COMMANDS[name]}\n{examples(name).printed}"
    if request.config.getoption("rewrite"):
        file.write_text(text, encoding="utf-8")
    assert text == file.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", COMMANDS)
def test_the_output_is_short_and_opens_with_a_sentence(examples, name):
    if not (SNAPSHOTS / f"{name}.txt").exists():
        pytest.skip("no snapshot yet")
    lines = examples(name).printed.splitlines()
    assert len(" ".join(lines).split()) <= 150
    assert sum(len(textwrap.wrap(line, 80)) or 1 for line in lines) <= 24
    assert "  " not in lines[0] and " ".join(lines).split("  ")[0].count(".") >= 1
    assert lines[-1].startswith("More: ")
