"""`python -m reports`: plays the studies, and writes their pages and the index."""

from pathlib import Path
from shutil import copytree
from typing import Annotated

import typer

import gorilla_sim as gs
from reports import front_page
from reports.estimates import listed
from reports.lab import EXPERIMENTS, Lab, engine_version
from reports.page import Page, opening
from reports.studies import book, card, fit, handicap, holding, house_rules, robustness, seats, speed, unbeatable

STUDIES = {
    "holding": holding.study,
    "card": card.study,
    "unbeatable": unbeatable.study,
    "speed": speed.study,
    "seats": seats.study,
    "handicap": handicap.study,
    "fit": fit.study,
    "book": book.study,
    "house-rules": house_rules.study,
    "robustness": robustness.study,
}
MOST_USEFUL = ("holding", "house-rules")

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def make(
    studies: Annotated[list[str] | None, typer.Argument(help=f"Any of {listed(STUDIES)}; all by default.")] = None,
    scale: Annotated[float, typer.Option(min=0, max=100, help="Multiplies every number of games. 0 is tiny.")] = 1.0,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the pages.")] = EXPERIMENTS.parent,
    runs: Annotated[Path, typer.Option(file_okay=False, help="The folder for the runs.")] = Path("runs/reports"),
    resume: Annotated[bool, typer.Option("--resume", help="Play only what the runs' folder lacks.")] = False,
) -> None:
    """Play the studies, and write their pages."""
    if unknown := [name for name in studies or () if name not in STUDIES]:
        raise typer.BadParameter(f"there is no study called {unknown[0]!r}. They are {listed(STUDIES)}.")
    lab = Lab(runs, scale, resume)
    for name in studies or STUDIES:
        typer.echo(f"Studying {name}", err=True)
        lab.used.clear()
        try:
            page = STUDIES[name](lab)
        except gs.InputError as error:
            raise typer.BadParameter(str(error)) from None
        _sign(page, name, lab)
        page.write(out / f"{name}.md")
    # Read from the folder, so that the index stays whole when only one study is played again.
    pages = {name: opening(file) for name in STUDIES if (file := out / f"{name}.md").exists()}
    findings = [f"{pages[name][1]}\n[More]({name}.md)" for name in MOST_USEFUL if name in pages]
    _index(pages, findings).write(out / "README.md")
    if out.resolve() == EXPERIMENTS.parent.resolve():
        front_page.refresh(findings, runs)
    else:
        copytree(EXPERIMENTS, out / EXPERIMENTS.name, dirs_exist_ok=True)
    typer.echo(out / "README.md")


def _sign(page: Page, name: str, lab: Lab) -> None:
    files = dict.fromkeys(f"[{file}.toml](experiments/{file}.toml)" for file in lab.used)
    size = "" if lab.scale == 1 else f" --scale {lab.scale:g}"
    page.blocks.append("---")
    page.say("Brackets hold 95% intervals. Seconds and tempos are assumptions, not measurements of people.")
    made = f"Made by `python -m reports {name}{size}` with engine version {engine_version()}"
    page.blocks.append(f"{made}{f', from {listed(files)}' if files else ''}.\n[All the studies](README.md).")


def _index(pages: dict[str, tuple[str, str]], findings: list[str]) -> Page:
    """`pages` has each study's title and answer."""
    index = Page("Studies of Thataway!")
    index.say("""Brackets hold 95% intervals, and gains are in percentage points of win rate. The players are simulated,
        with assumed tempos: an adult, a slower child and a quicker expert. Where thinking is paid for, it takes half a
        second to count the score or the stack in mid-race.""")
    index.heading("The most useful findings")
    index.blocks += findings
    index.heading("The studies")
    verdicts = {name: " ".join(answer.split("**")[1].split()) for name, (_, answer) in pages.items()}
    index.table(["question", "answer"], ([f"[{pages[name][0]}]({name}.md)", verdicts[name]] for name in pages))
    index.heading("Making them again")
    index.say("""One command, run in a checkout, writes this page, all the others, and the findings and picture of
        the project's README. It takes some 15 minutes on two cores. It picks each verdict from the figures, so to
        reword a page, edit its module in `studies/`. All the seeds are fixed.""")
    index.blocks.append(
        "```text\n"
        "python -m reports                             # everything\n"
        "python -m reports seats handicap              # some studies\n"
        "python -m reports --resume                    # reuse the games in runs/reports\n"
        "python -m reports --scale 0 --out runs/tiny   # a tiny size, into another folder\n"
        "```"
    )
    return index
