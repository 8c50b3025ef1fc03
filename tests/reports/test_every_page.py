"""What holds for the page of every command, in a real browser: on a phone, on a wide screen and on paper."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest

import gorilla_sim as gs
from gorilla_sim.commands.base.registry import report_of
from gorilla_sim.present.document import Picture
from gorilla_sim.present.drawing import figure_for
from tests.reports.reading import UNFOLD, assert_shown_as_stored, hidden_figures, sheets

MARKUP = "</script><script>broken=1</script>"
WORD = "nevertheless"  # a name that would pass for a word
PLAYERS = [
    gs.Player("hold_seconds:1", name=MARKUP, tempo=MARKUP),
    gs.Player("instant", name="Wilhelmina" * 12),
    gs.Player("instant@child", name=WORD),
]
SCORES = pd.DataFrame([[20, 31, 12], [25, 27, 16], [18, 30, 19]], columns=[player.name for player in PLAYERS])
BATCH = [
    gs.Experiment(PLAYERS, name=name, tempos={MARKUP: {}}, rules={"min_path": path}, risk={"games": 0})
    for path, name in enumerate((MARKUP, "Wilhelmina" * 12), 1)
]
RULES = {"rules.min_path": [1, 3], "rules.bonus": ["called * path", "-3 * scooped"]}
KINDS = {  # how to make each, and columns of its page with the files that hold them
    "run": (partial(gs.run, players=[*PLAYERS, gs.Player("instant", name="Mum", doubt=0.2)]), []),
    "batch": (partial(gs.run, BATCH), [("win-rates", "summary.csv", "win_rate")]),
    "compare": (
        partial(gs.compare, PLAYERS, table_size=2),
        [
            ("win-rates-at-mixed-tables-of-2", "ranking.csv", "win_rate"),
            ("each-strategy-at-a-table-of-each-other", "matrix.csv", "win_rate"),
            ("the-best-reply-to-each", "replies.csv", "gain"),
        ],
    ),
    "solve": (
        partial(gs.solve, table_size=2, against=PLAYERS[0]),
        [("what-the-card-is-worth", "gains.csv", "gain"), ("every-case-that-came-up", "card.csv", "gain")],
    ),
    "tune": (
        partial(gs.tune, PLAYERS[0], vary={"seconds": [0, 1, 2]}, table_size=2),
        [("each-value-of-seconds", "curves.csv", "win_rate"), ("each-value-of-seconds", "curves.csv", "difference")],
    ),
    "sweep": (
        partial(gs.sweep, players=PLAYERS, vary={f"players.{MARKUP}.speed": [1, 2]}),
        [("players-at-each-point", "sweep.csv", "win_rate")],
    ),
    "goals": (partial(gs.sweep, players=PLAYERS, vary=RULES, goal=["min:win_gap", f"max:win_rate:{WORD}"]), []),
    "handicap": (partial(gs.handicap, players=PLAYERS), [("is-it-fair", "fairness.csv", "gap")]),
    "advise": (partial(gs.advise, players=PLAYERS), []),
    "fit": (partial(gs.fit, SCORES, players=PLAYERS), []),
}
A4_TEXT = 673  # pixels between the margins. Letter has more.


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def results(kind, tmp_path_factory):
    play, keys = KINDS[kind][0], {f"tempos.{MARKUP}.like": "adult"}
    return play(games=200, threads=1, out=tmp_path_factory.mktemp(kind), set=keys)


def cut_off_tables(page):
    return page.locator(".table").evaluate_all(
        "all => all.filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.parentElement.id)"
    )


def broken_words(page):
    """The words of ordinary length that a table spreads over two lines."""
    return page.evaluate(
        r"""() => {
            const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), broken = [];
            while (texts.nextNode()) {
                const text = texts.currentNode, range = new Range();
                if (!text.parentElement.closest('.table') || /\S{25}/.test(text.data)) continue;
                for (const word of text.data.matchAll(/\p{L}+/gu)) {
                    range.setStart(text, word.index);
                    range.setEnd(text, word.index + word[0].length);
                    if (range.getClientRects().length > 1) broken.push(word[0]);
                }
            }
            return broken;
        }"""
    )


def test_on_a_phone(visit, results):
    page = visit(results.path / "report.html", width=390)
    page.evaluate(UNFOLD)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert (hidden_figures(page), broken_words(page)) == ([], [])
    assert min(page.locator("th button:visible").evaluate_all("all => all.map(each => each.offsetHeight)")) >= 44
    assert page.locator("section").first.get_attribute("id") == "answer"
    pictures = page.locator(".enlarge img").evaluate_all("all => all.map(image => [image.naturalWidth, image.alt])")
    assert pictures and all(width > 1.5 * 390 and alt for width, alt in pictures)


def test_on_a_wide_screen_with_its_names_as_names_and_the_figures_of_its_files(visit, results, kind):
    page = visit(results.path / "report.html", width=1280)
    page.evaluate(UNFOLD)
    assert (cut_off_tables(page), broken_words(page), page.evaluate("window.broken")) == ([], [], None)
    text = page.locator("body").inner_text()
    assert MARKUP in text and not re.search(r"[`\ufdd0\ufdd1]|\bnan\b", text + page.title())
    for table, file, name in KINDS[kind][1]:
        assert_shown_as_stored(page, table, results.path / file, name)
    page.evaluate("document.querySelectorAll('code, table, .seats, nav').forEach(part => part.remove())")
    assert [line for line in page.locator("main").inner_text().split("\n") if WORD in line] == []


def test_on_paper(visit, results):
    page = visit(results.path / "report.html", width=A4_TEXT)
    titles = [" ".join(title.split()) for title in page.locator("h2").all_inner_texts()]
    for paper in "A4", "Letter":
        last_lines = [sheet.strip().splitlines()[-1].strip() for sheet in sheets(page, paper) if sheet.strip()]
        assert not set(last_lines) & set(titles)
    page.emulate_media(media="print")
    page.evaluate(UNFOLD)
    assert (page.evaluate("document.documentElement.scrollWidth"), broken_words(page)) == (A4_TEXT, [])


def test_no_line_slopes_between_the_points_that_were_measured(results):
    sections = report_of(results).sections
    figures = [figure_for(picture) for picture in sections if isinstance(picture, Picture)]
    assert figures
    for line in (line for figure in figures for ax in figure.axes for line in ax.lines):
        if line.get_linestyle() != "None":
            across, up = np.abs(np.diff(line.get_path().vertices, axis=0)).T
            assert not ((across > 0) & (up > 0)).any()
