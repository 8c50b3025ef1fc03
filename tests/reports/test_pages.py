"""A report, in a real browser."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import gorilla_sim as gs
from tests.reports.reading import UNFOLD, assert_shown_as_stored, column, hidden_figures, sheets


def names(page):
    return [text for text, _ in column(page, "win-rates", "player")]


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    specs = ["never", "hold_seconds:0.5", "instant", "hold_seconds:0.25", "hold_seconds:0.1", *["hold_cards"] * 5]
    return gs.compare(specs, table_size=2, games=100, out=tmp_path_factory.mktemp("comparison"))


def contrast(page, selector):
    def light(colour):
        red, green, blue = (((int(part) / 255 + 0.055) / 1.055) ** 2.4 for part in re.findall(r"\d+", colour)[:3])
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    ink = light(page.locator(selector).first.evaluate("element => getComputedStyle(element).color"))
    paper = light(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    return paper / ink


def test_a_report_opens_with_the_answer_and_ends_with_its_command(visit, family):
    page = visit(family.path / "report.html")
    assert page.locator("section").first.inner_text().startswith("Ann wins most often")
    assert "not measurements of people" in page.locator("#what-was-assumed").inner_text()
    assert "Call as soon as" in page.locator("#strategies").inner_text()
    assert shlex.split(page.locator("#make-this-again .to-copy").inner_text()) == family.info["command"]
    assert page.locator(".warning:visible").count() == 0


def test_every_picture_loads_with_alt_text_and_a_line_on_reading_it(visit, family):
    figures = visit(family.path / "report.html").locator("figure")
    found = figures.evaluate_all(
        "all => all.map(f => [f.querySelector('img').naturalWidth, f.querySelector('img').alt, f.innerText])"
    )
    assert len(found) == 9
    assert all(width > 1000 and len(alt) > 20 and len(caption) > 20 for width, alt, caption in found)


def test_the_numbers_are_those_of_the_csv(visit, family):
    page = visit(family.path / "report.html")
    for table, file, name, scale in [
        ("win-rates", "summary.csv", "win_rate", 100),
        ("win-rates", "summary.csv", "mean_score", 1),
        ("forced-holds", "risk.csv", "risk", 100),
        ("forced-holds", "risk.csv", "win_gain", 100),
        ("points-by-source", "points.csv", "points", 1),
        ("win-rates-by-neighbour", "neighbours.csv", "win_rate", 100),
    ]:
        assert_shown_as_stored(page, table, family.path / file, name, scale)


def test_tables_sort_by_mouse_and_by_keyboard(visit, family):
    page = visit(family.path / "report.html")
    rising = family.summary.sort_values("win_rate")["player"].tolist()
    heading = page.locator("#win-rates th[data-column=win_rate]")
    heading.get_by_role("button").click()
    assert (names(page), heading.get_attribute("aria-sort")) == (rising[::-1], "descending")
    page.keyboard.press("Enter")
    assert (names(page), heading.get_attribute("aria-sort")) == (rising, "ascending")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    assert (names(page), heading.get_attribute("aria-sort")) == (["Ann", "Ben", "Cy", "Di"], None)


def test_names_stay_text_and_fit_a_phone(visit, crowd, tmp_path):
    folder = shutil.copytree(crowd.path, tmp_path / "crowd")
    for path in (gs.replay(folder, game=0, html=True).path, folder / "report.html"):
        page = visit(path, width=375)
        page.evaluate(UNFOLD)
        assert page.evaluate("[document.documentElement.scrollWidth, window.broken]") == [375, None]
        assert set(page.locator(".seats bdi").all_text_contents()) == set(crowd.summary["player"])
    assert names(page) == crowd.summary["player"].tolist()
    assert page.locator("h1").inner_text().startswith("<b>crowd</b>")


def test_it_reads_in_the_light_in_the_dark_and_on_paper(visit, family):
    page = visit(family.path / "report.html", color_scheme="light")
    texts = ("h1", ".note", "a")
    assert all(contrast(page, text) > 4.5 for text in texts)
    page.emulate_media(color_scheme="dark")
    assert all(contrast(page, text) < 1 / 4.5 for text in texts)
    page.emulate_media(media="print")
    assert all(contrast(page, text) > 4.5 for text in texts)
    assert page.locator("#rules table").is_hidden()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("#rules table").is_visible()
    assert page.locator(".controls:visible").count() == 0


def test_decimals_sort_by_value_and_the_first_press_puts_the_best_on_top(visit, comparison):
    page = visit(comparison.path / "report.html")

    def pressed(table, name):
        page.locator(f"#{table} th[data-column={name}] button").click()
        return [text for text, _ in column(page, table, "strategy")]

    by_name = pressed("worth-in-hand-speed", "strategy")
    assert by_name[5:8] == ["hold_seconds:0.1", "hold_seconds:0.25", "hold_seconds:0.5"]
    for table, name in [
        ("worth-in-hand-speed", "worth"),
        *(("win-rates-at-mixed-tables-of-2", name) for name in ("rank", "win_rate", "difference")),
    ]:
        order = pressed(table, name)
        assert (order[0], order[-1]) == ("instant", "never")
    assert {"instant", "never"} <= set(page.locator("#answer code").all_inner_texts())


def test_on_a_phone_names_stay_in_place_buttons_fit_a_finger_and_pictures_enlarge(visit, family):
    page = visit(family.path / "report.html", width=390)
    page.evaluate(UNFOLD)
    assert hidden_figures(page) == []
    name = page.locator("#win-rates td").first
    left = name.bounding_box()["x"]
    assert page.locator("#win-rates .table").evaluate("box => (box.scrollLeft = 1000, box.scrollLeft)") > 50
    assert name.bounding_box()["x"] == left
    heights = page.locator("th button:visible").evaluate_all("all => all.map(button => button.offsetHeight)")
    assert min(heights) >= 44
    page.locator(".enlarge").first.click()
    assert page.locator("dialog img").bounding_box()["width"] > 2 * 390
    page.get_by_role("button", name="Close").click()
    assert page.locator("dialog").is_hidden()


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_on_paper_names_and_short_tables_stay_whole(visit, family, paper):
    printed = sheets(visit(family.path / "report.html"), paper)
    assert re.search(r"Ann \d+\.\d+%.*instant adult", "\n".join(printed))
    for first, last in [("Gorillas caught to end", "Gorilla cards"), ("Points a game", "Di Lost to faults")]:
        assert any(first in sheet and last in sheet for sheet in printed)


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_a_long_table_is_printed_only_if_unfolded_and_repeats_its_headings(visit, comparison, paper):
    page, row = visit(comparison.path / "report.html"), re.compile(r"^\S+( #\d)? \S+( #\d)? \d+% \(.* [-+\d]+ \(", re.M)
    assert not any("Strategy At a table of" in sheet for sheet in sheets(page, paper))
    page.locator("#each-strategy-at-a-table-of-each-other summary").click()
    continued = [sheet for sheet in sheets(page, paper) if row.search(sheet)]
    assert len(continued) > 1 and all("Strategy At a table of Win rate Gain" in sheet for sheet in continued)


def test_the_assumptions_give_the_bonus_and_the_time_to_think(visit, family, house_rules):
    said = visit(gs.report(house_rules.path)).locator("#what-was-assumed ul").inner_text()
    assert "bonus at the end of each round: -20 * called" in said and "by 0.5 s at the tempo adult" in said
    said = visit(family.path / "report.html").locator("#what-was-assumed").text_content()
    assert "counting in mid-race is free" in said and "bonus" not in said.lower()


def test_joiners_stay_in_names_in_the_terminal_and_on_the_pages(visit, cli):
    joined = ["\u0639\u0644\u06cc\u200c\u0631\u0636\u0627", "\U0001f469\u200d\U0001f467"]
    ran = cli("compare", f"{joined[0]}=instant", f"{joined[1]}=never", "--table-size", 2, "-n", 100, "-o", "compared")
    run = gs.run(players=[f"{name}=instant" for name in joined], games=1, risk_games=0, plots=False, out="run")
    told = gs.replay(run, game=0, html=True)
    pages = (visit(path).locator("main").inner_text() for path in (Path("compared/report.html"), told.path))
    for text in (ran.out, str(told), *pages):
        assert all(name in text for name in joined) and "u200" not in text
