"""A report, in a real browser."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import gorilla_sim as gs
from tests.reports.reading import UNFOLD, assert_shown_as_stored, column, sheets


def names(page):
    return [text for text, _ in column(page, "answer", "player")]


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


def printed(page):
    return [sheet.get_textpage().get_text_range() for sheet in sheets(page, "Letter")]


def test_a_report_opens_with_the_answer_and_ends_with_its_command(visit, family):
    page = visit(family.path / "report.html")
    assert page.locator("section").first.inner_text().startswith("Ann wins most")
    assert page.locator("img:visible").count() == page.locator("table:visible").count() == 1
    page.evaluate(UNFOLD)
    assert "not measurements of people" in page.locator("#what-was-assumed").inner_text()
    assert "Call as soon as" in page.locator("#strategies").inner_text()
    assert shlex.split(page.locator("#make-this-again .to-copy").inner_text()) == ["gorilla-sim", "run", "run.json"]
    assert page.locator(".warning:visible").count() == 0
    assert min(map(len, page.locator("figcaption").all_inner_texts())) > 20
    assert_shown_as_stored(page, "win-rates-in-full", family.path / "summary.csv", "mean_score", 1)
    assert_shown_as_stored(page, "points-by-source", family.path / "points.csv", "points", 1)


def test_tables_sort_by_mouse_and_by_keyboard(visit, family):
    page = visit(family.path / "report.html")
    rising = family.summary.sort_values("win_rate")["player"].tolist()
    heading = page.locator("#answer th[data-column=win_rate]")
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
        assert page.locator(".scores").evaluate_all("all => all.every(box => box.scrollWidth <= box.clientWidth)")
        assert page.evaluate("[document.documentElement.scrollWidth, window.broken]") == [375, None]
        assert set(page.locator(".seats bdi").all_text_contents()) == set(crowd.summary["player"])
    assert names(page) == crowd.summary["player"].tolist()
    assert page.locator("h1").inner_text().startswith("<b>crowd</b>")


def test_it_reads_in_the_light_in_the_dark_and_on_paper(visit, family):
    page = visit(family.path / "report.html", color_scheme="light")
    texts = ("h1", "h2", ".note")
    assert all(contrast(page, text) > 4.5 for text in texts)
    page.emulate_media(color_scheme="dark")
    assert all(contrast(page, text) < 1 / 4.5 for text in texts)
    page.emulate_media(media="print")
    assert all(contrast(page, text) > 4.5 for text in texts)
    assert page.locator("#tempos table").is_hidden()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("#tempos table").is_visible()
    assert page.locator(".controls:visible").count() == 0


def test_decimals_sort_by_value_and_the_first_press_puts_the_best_on_top(visit, comparison):
    page = visit(comparison.path / "report.html")
    page.evaluate(UNFOLD)

    def pressed(table, name):
        page.locator(f"#{table} th[data-column={name}] button").click()
        return [text for text, _ in column(page, table, "strategy")]

    by_name = pressed("worth-in-hand-speed", "strategy")
    assert by_name[5:8] == ["hold_seconds:0.1", "hold_seconds:0.25", "hold_seconds:0.5"]
    for table, name in [
        ("worth-in-hand-speed", "win_rate"),
        *(("win-rates-at-mixed-tables-of-2", name) for name in ("rank", "win_rate", "difference")),
    ]:
        order = pressed(table, name)
        assert (order[0], order[-1]) == ("instant", "never")
    assert {"instant"} <= set(page.locator("#answer code").all_inner_texts())


def test_on_a_phone_a_wide_table_is_stacked_with_a_label_on_each_figure_and_pictures_enlarge(visit, family):
    page = visit(family.path / "report.html", width=390)
    page.locator("#win-rates-in-full summary").click()
    figure = page.locator("#win-rates-in-full .stacked td").nth(2)
    assert figure.evaluate("cell => getComputedStyle(cell, '::before').content") == '"Mean score"'
    assert page.locator("#answer .stacked").count() == 0
    page.locator(".enlarge").first.click()
    page.get_by_role("button", name="Close").click()
    assert page.locator("dialog").is_hidden()


def test_a_long_table_is_printed_only_if_unfolded_and_repeats_its_headings(visit, comparison):
    page, headings = visit(comparison.path / "report.html"), "Strategy At a table of Wins Gain"
    folded = printed(page)
    assert not any(headings in sheet for sheet in folded)
    assert any("Gain by switching" in sheet and "a switch gains at most" in sheet for sheet in folded)
    page.evaluate(UNFOLD)
    assert sum(headings in sheet for sheet in printed(page)) > 1


def test_the_assumptions_give_the_bonus_and_the_time_to_think(visit, family, house_rules, no_pixels):
    said = visit(gs.report(house_rules.path)).locator("#what-was-assumed ul").text_content()
    assert "bonus at the end of each round: -20 * called" in said and "by 0.5 s at the tempo adult" in said
    said = visit(family.path / "report.html").locator("#what-was-assumed").text_content()
    assert "mid-race takes no time" in said and "bonus" not in said.lower()


def test_joiners_stay_in_names_in_the_terminal_and_on_the_pages(visit, cli, no_pixels):
    joined = ["\u0639\u0644\u06cc\u200c\u0631\u0636\u0627", "\U0001f469\u200d\U0001f467"]
    ran = cli("compare", f"{joined[0]}=instant", f"{joined[1]}=never", "--table-size", 2, "-n", 100, "-o", "compared")
    run = gs.run(players=[f"{name}=instant" for name in joined], games=1, risk_games=0, plots=False, out="run")
    told = gs.replay(run, game=0, html=True)
    pages = (visit(path).locator("main").inner_text() for path in (Path("compared/report.html"), told.path))
    for text in (ran.out, str(told), *pages):
        assert all(name in text for name in joined) and "u200" not in text
