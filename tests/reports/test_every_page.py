"""What holds for the page of every command, in real browsers: on a phone, on a wide screen and on paper."""

import re
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import gorilla_sim as gs
from tests.reports.browsers import ON_A_PHONE, PHONE, command_of, faults_in, missing
from tests.reports.examples import WITH_PAGES
from tests.reports.reading import UNFOLD, assert_shown_as_stored, broken_words, filled, sheets

pytestmark = pytest.mark.xdist_group("examples")  # so that one worker runs each example once

A4_TEXT = 673  # pixels between the margins. Letter has more.
STORED = {  # columns of a page, with the files that hold them
    "run": [
        ("win-rates-in-full", "summary.csv", "win_rate"),
        ("holds-by-length", "risk.csv", "risk"),
        ("holds-by-length", "risk.csv", "win_gain"),
        ("win-rates-by-neighbour", "neighbours.csv", "win_rate"),
    ],
    "compare": [
        ("win-rates-at-mixed-tables-of-4", "ranking.csv", "win_rate"),
        ("each-strategy-at-a-table-of-each-other", "matrix.csv", "win_rate"),
        ("the-best-reply-to-each", "replies.csv", "gain"),
    ],
    "tune": [
        ("each-value-of-seconds", "curves.csv", "win_rate"),
        ("each-value-of-seconds", "curves.csv", "difference"),
    ],
}


@pytest.mark.parametrize("name", WITH_PAGES)
def test_on_a_phone_it_opens_with_the_terminals_answer_and_shows_no_raw_name(visit, examples, name):
    page = visit(examples(name).page, **PHONE)
    first = page.locator("#answer p").first.inner_text()
    assert " ".join(examples(name).printed.split()).startswith(" ".join(first.split()))
    assert page.evaluate(f"() => {{ {ON_A_PHONE}; return faultsOnAPhone(window); }}") == []
    assert broken_words(page) == []
    for table, file, column in STORED.get(name, ()):
        page.reload()
        assert_shown_as_stored(page, table, examples(name).page.with_name(file), column)
    page.evaluate(UNFOLD)
    text = page.locator("main").inner_text()
    assert not re.search(r"goes_on|would_(not_)?win|[`\ufdd0\ufdd1]|\bnan\b", text + page.title())
    page.evaluate("document.querySelectorAll('code').forEach(part => part.remove())")
    assert re.findall(r"\b[a-z]+_[a-z_]+\b(?![.:]\w)", page.locator("main").inner_text()) == []


@pytest.mark.parametrize("make", ["Firefox", pytest.param("WebKit", marks=pytest.mark.thorough)])
def test_on_a_phone_in_other_browsers(examples, make, tmp_path):
    command = command_of(make, tmp_path) or missing(f"{make} is not installed")
    pages = {name: examples(name).page for name in ("run", "batch", "compare", "solve", "handicap", "replay")}
    assert faults_in(command, tmp_path, pages) == {name: [] for name in pages}


@pytest.mark.parametrize("name", WITH_PAGES)
@pytest.mark.thorough
def test_on_paper_no_sheet_is_half_empty_or_ends_in_a_heading(visit, examples, name):
    page = visit(examples(name).page, width=A4_TEXT)
    titles = {" ".join(title.split()) for title in page.locator("h2, h3").all_text_contents()}
    printed = sheets(page, "A4")
    assert min(map(filled, printed[:-1]), default=1) > 0.55
    assert not {sheet.get_textpage().get_text_range().strip().split("\n")[-1] for sheet in printed} & titles
    page.emulate_media(media="print")
    page.evaluate(UNFOLD)
    assert (page.evaluate("document.documentElement.scrollWidth"), broken_words(page)) == (A4_TEXT, [])


@pytest.mark.parametrize("name", [name for name in WITH_PAGES if name != "replay"])
def test_in_the_pictures_no_words_collide_and_no_line_slopes_between_measured_points(examples, name):
    figures = examples(name).figures
    assert figures
    for figure in figures:
        assert_legible(figure)
    for line in (line for figure in figures for ax in figure.axes for line in ax.lines):
        if line.get_linestyle() != "None" and line.get_drawstyle() == "default":
            across, up = np.abs(np.diff(line.get_path().vertices, axis=0)).T
            assert not ((across > 0) & (up > 0)).any()


@pytest.mark.parametrize("picture", ["sweep", "sweep_games"])
def test_beside_long_names_of_rows_the_panels_titles_still_fit(picture):
    vary = ["rules.bonus=none,path if called and not faulty else 0", "rules.gorillas_to_end=3,4"]
    figure = getattr(gs.plot, picture)(gs.sweep(vary=vary, games=3000))[0].figure
    figure.draw_without_rendering()
    assert_legible(figure)


def assert_legible(figure):
    words = [(text.get_text(), text.get_window_extent()) for text in written(figure)]
    inside = figure.bbox.padded(1)
    assert [text for text, box in words if not (inside.contains(*box.min) and inside.contains(*box.max))] == []
    assert [(a, b) for (a, one), (b, other) in combinations(words, 2) if one.padded(-1).overlaps(other)] == []
    assert not re.search("goes_on|would_", " ".join(text for text, _ in words))


def written(figure):
    """The titles, the axes' labels and the upright labels of the ticks that are in view."""
    texts = [*figure.texts, *(text for legend in figure.legends for text in (legend.get_title(), *legend.texts))]
    for ax in (ax for ax in figure.axes if ax.axison):
        texts += [each for each in ax.get_children() if type(each) is type(ax.title) and each not in ax.texts]
        for at, axis in enumerate((ax.xaxis, ax.yaxis)):
            low, high = sorted(axis.get_view_interval())
            ticks = [each for each in axis.get_ticklabels() if low <= each.get_position()[at] <= high]
            texts += [axis.label, *(each for each in ticks if not each.get_rotation())]
    return [text for text in texts if text.get_visible() and text.get_text()]


# With names that are hard to show.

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
AWKWARD = {
    "run": partial(gs.run, players=[*PLAYERS, gs.Player("instant", name="Mum", doubt=0.2)]),
    "batch": partial(gs.run, BATCH),
    "compare": partial(gs.compare, PLAYERS, table_size=[2, 3]),
    "solve": partial(gs.solve, table_size=2, against=PLAYERS[0]),
    "tune": partial(gs.tune, PLAYERS[0], vary={"seconds": [0, 1, 2]}, table_size=2),
    "sweep": partial(gs.sweep, players=PLAYERS, vary={f"players.{MARKUP}.speed": [1, 2]}),
    "goals": partial(gs.sweep, players=PLAYERS, vary=RULES, goal=["min:win_gap", f"max:win_rate:{WORD}"]),
    "handicap": partial(gs.handicap, players=PLAYERS),
    "advise": partial(gs.advise, players=PLAYERS),
    "fit": partial(gs.fit, SCORES, players=PLAYERS),
}


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.thorough
def test_awkward_names_stay_names_and_fit_any_screen(visit, name):
    results = AWKWARD[name](games=200, threads=1, out="out", set={f"tempos.{MARKUP}.like": "adult"})
    page = visit(results.path / "report.html", width=390, height=2000)
    assert page.evaluate(f"() => {{ {ON_A_PHONE}; return faultsOnAPhone(window); }}") == []
    page.set_viewport_size({"width": 1280, "height": 800})
    page.wait_for_function("[...document.querySelectorAll('.table')].every(box => box.scrollWidth <= box.clientWidth)")
    assert (broken_words(page), page.evaluate("window.broken")) == ([], None)
    text = page.locator("body").inner_text()
    assert MARKUP in text and not re.search(r"[`\ufdd0\ufdd1]|\bnan\b", text + page.title())
    page.evaluate("document.querySelectorAll('code, table, .seats, nav').forEach(part => part.remove())")
    assert [line for line in page.locator("main").inner_text().split("\n") if WORD in line] == []
