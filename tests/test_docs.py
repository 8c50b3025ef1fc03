"""The docs' examples run, their links lead somewhere, and what they list is what there is."""

import inspect
import re
import runpy
import shlex
import tomllib
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import gorilla_sim as gs

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PLAYING = ("run", "compare", "solve", "tune", "sweep", "handicap", "advise")


def blocks(page):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8"))


def fewer_games(text):
    """Every count of games is cut alike, so that a run which is extended still grows."""
    counts = r"(--games |-n |games ?= ?)\"?(\d[\d_]*[kM]?)\"?"
    return re.sub(counts, lambda found: f"{found[1]}{gs.Experiment(['coin'] * 2, games=found[2]).games // 25}", text)


def scaled(words):
    """A command that would play its default number of games plays a few."""
    sized = {"--games", "-n", "--resume"} & set(words) or any(word.endswith("run.json") for word in words)
    return [*words, "--games", "2000"] if words[0] in PLAYING and not sized else words


# These take long at any number of games, and `.ci/every-command` runs their commands.
SLOW = ("advise", "batches", "compare", "fit", "handicap", "parents", "reports", "runs", "solve", "strategies", "tune")


def example(page):
    is_slow = page.stem in SLOW or "--solve" in "".join(text for _, text in blocks(page))
    return pytest.param(page, id=page.name, marks=[pytest.mark.thorough] if is_slow else [])


@pytest.mark.parametrize("page", [example(page) for page in MANUAL if blocks(page)])
def test_the_examples_run(page, cli):
    plt.switch_backend("agg")
    names = {}
    for number, (language, written) in enumerate(blocks(page)):
        text = fewer_games(written)
        if saved := re.match(r"# file: (\S+)", text):
            Path(saved[1]).write_text(text, "utf-8")
        elif language == "toml":
            tomllib.loads(text)
        elif language == "python":
            Path(f"example_{number}.py").write_text(text, "utf-8")
            names = runpy.run_path(f"example_{number}.py", names, "__main__")
        elif language == "sh":
            for line in re.findall(r"(?m)^gorilla-sim (.*)", text.replace("\\\n", " ")):
                ran = cli(*scaled(shlex.split(line, comments=True)))
                assert ran.status == 0, f"{line}\n{ran.err}"
    plt.close("all")


def test_the_readme_shows_the_real_output(cli):
    shown = next(text for language, text in blocks(ROOT / "README.md") if language == "text")
    printed = cli("run", "--no-plots", "--keep", "summary").out
    assert shown.split("More: ")[0].split() == printed.split("More: ")[0].split()


def test_the_readme_repeats_the_studies_findings():
    findings = (ROOT / "reports/README.md").read_text("utf-8").split("## ")[1].partition("\n")[2]
    assert findings.strip() in (ROOT / "README.md").read_text("utf-8").replace("](reports/", "](")


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*MANUAL, *sorted(ROOT.glob("reports/**/*.md"))], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_api_page_has_every_public_name():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in (*gs.__all__, *gs.plot.__all__) if not re.search(rf"`{name}[`(]", page)] == []
    functions = [getattr(module, name) for module in (gs, gs.plot) for name in module.__all__]
    arguments = {name for each in filter(inspect.isfunction, functions) for name in inspect.signature(each).parameters}
    assert [name for name in arguments - {"function", "results"} if not re.search(rf"[`(]{name}[`),]", page)] == []
