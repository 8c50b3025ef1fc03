import re
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

import gorilla_sim as gs
from reports.command import STUDIES, app
from reports.estimates import Estimate
from reports.lab import Lab
from reports.page import Page, opening
from reports.studies import holding, robustness

REPORTS = Path(__file__).parents[2] / "reports"
# The first call ends the game, and a much quicker player starts far behind.
CATCHING_UP = {"rules.gorillas_to_end": 1, "players.You.speed": 3, "players.Ann.head_start": 15}


def reports(*args):
    return CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)


def links(page):
    return re.findall(r"\]\(([^)#]+)[^)]*\)", page.read_text(encoding="utf-8"))


def files(folder):
    return {path.relative_to(folder) for pattern in ("*.md", "pictures/*") for path in folder.glob(pattern)}


@pytest.mark.thorough
def test_one_command_makes_every_page_and_picture(tmp_path):
    out = tmp_path / "pages"
    assert reports("--scale", 0, "--out", out).exit_code == 0

    assert files(out) == files(REPORTS)
    for name in STUDIES:
        page = out / f"{name}.md"
        text = page.read_text(encoding="utf-8")
        title, answer = opening(page)
        assert title.endswith("?") and answer.startswith("**")
        assert f"{name} --scale 0`" in text
        assert not re.search(r"\b(nan|inf|None)\b|<NA>", text)
        assert f"{name}.md" in links(out / "README.md")
        pictures = [link for link in links(page) if link.endswith(".png")]
        assert pictures and all(Image.open(out / link).convert("L").getextrema()[0] < 100 for link in pictures)
    # A hundred games cannot show a gain of a point, and the pages must not claim one.
    assert "card beats calling at once" not in opening(out / "robustness.md")[1].split("not always clear")[0]
    assert "No house rule" in opening(out / "house-rules.md")[1]

    before = {file: (out / file).read_bytes() for file in files(out)}
    (out / "seats.md").unlink()
    assert reports("seats", "--scale", 0, "--out", out, "--resume").exit_code == 0
    assert {file: (out / file).read_bytes() for file in files(out)} == before


@pytest.mark.parametrize("name", STUDIES)
def test_the_published_page_is_from_this_engine_at_full_size(name):
    text = (REPORTS / f"{name}.md").read_text(encoding="utf-8")
    version = gs.run(players=["instant"] * 2, games=1, risk_games=0).info["engine_version"]
    assert f"`python -m reports {name}` with engine version {version}" in text, "run python -m reports"
    assert all((REPORTS / link).exists() for link in links(REPORTS / f"{name}.md"))
    verdict = " ".join(opening(REPORTS / f"{name}.md")[1].split("**")[1].split())
    assert verdict in (REPORTS / "README.md").read_text(encoding="utf-8")


def test_the_studies_use_only_the_public_api():
    for module in REPORTS.rglob("*.py"):
        source = module.read_text(encoding="utf-8")
        assert set(re.findall(r"(?m)^ *(?:from|import) gorilla_sim.*", source)) <= {"import gorilla_sim as gs"}
        assert set(re.findall(r"\bgs\.(\w+)", source)) <= set(gs.__all__)


def test_an_unknown_study_is_refused_before_anything_is_written(tmp_path):
    refused = reports("seats", "sits", "--out", tmp_path / "pages")
    assert refused.exit_code == 2 and "sits" in refused.output and "house-rules" in refused.output
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("keys", "verdict"),
    [({}, "loses at every table"), (CATCHING_UP, "can pay with 2 players")],
)
def test_a_verdict_follows_the_games(tmp_path, keys, verdict):
    run = Lab(tmp_path, scale=0.02).play(gs.run, "holding", set={"table_size": 2, **keys})
    assert verdict in holding.verdict({2: run})


@pytest.mark.parametrize(
    ("within", "low", "high", "outcome"),
    [
        (None, 1, 2, 1),
        (None, -1, 2, 0),
        (None, -2, -1, -1),
        (3, -2, 2, 1),
        (3, 2, 4, 0),
        (3, 4, 5, -1),
        (3, -5, -4, -1),
    ],
)
def test_a_claim_holds_or_fails_only_if_its_whole_interval_does(within, low, high, outcome):
    assert robustness.Claim("", "", None, within).test(Estimate((low + high) / 2, low, high)) == outcome


def test_arithmetic_keeps_the_intervals():
    assert Estimate(10, 7, 13) - Estimate(2, -2, 6) == Estimate(8, 3, 13)
    assert Estimate(2, 1, 4) * -1 == Estimate(-2, -4, -1)
    assert Estimate(6, 4, 8) / Estimate(2, 1, 4) == Estimate(3, 1, 8)
    assert (Estimate(6, 4, 8) / Estimate(1, -1, 3)).percent == "an unknown amount"
    assert Estimate(0.01234, 0.01009, 0.01451).points == "+1.2 (+1.0 to +1.5)"


def test_no_line_of_a_paragraph_reads_as_a_list():
    page = Page("Title")
    page.say("word + 4. - " * 100)
    assert all(line.startswith("word") for line in page.blocks[-1].splitlines())
