"""The pages, in a real browser."""

import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import pandas as pd
import pypdfium2
import pytest

import gorilla_sim as gs

UNFOLD = "document.querySelectorAll('details').forEach(part => part.open = true)"
MARKUP = "</script><script>broken=1</script>"
PAIR = [gs.Player("hold_seconds:1", name=MARKUP, tempo=MARKUP), gs.Player("instant", name="Wilhelmina" * 12)]
OTHER_KINDS = {  # how to make each, and columns of its page with the files that hold them
    "batch": (
        partial(gs.run, [gs.Experiment(PAIR, name=name, tempos={MARKUP: {}}) for name in (MARKUP, "Wilhelmina" * 12)]),
        [("win-rates", "summary.csv", "win_rate")],
    ),
    "compare": (
        partial(gs.compare, PAIR, table_size=2),
        [
            ("win-rates-at-mixed-tables-of-2", "ranking.csv", "win_rate"),
            ("each-strategy-at-a-table-of-each-other", "matrix.csv", "win_rate"),
            ("the-best-reply-to-each", "replies.csv", "gain"),
        ],
    ),
    "solve": (
        partial(gs.solve, table_size=2, against=PAIR[0]),
        [("what-the-card-is-worth", "gains.csv", "gain"), ("every-case-that-came-up", "card.csv", "gain")],
    ),
    "tune": (
        partial(gs.tune, PAIR[0], vary={"seconds": [0, 1, 2]}, table_size=2),
        [("each-value-of-seconds", "curves.csv", "win_rate"), ("each-value-of-seconds", "curves.csv", "difference")],
    ),
    "sweep": (
        partial(gs.sweep, players=PAIR, vary={f"players.{MARKUP}.speed": [1, 2]}),
        [("players-at-each-point", "sweep.csv", "win_rate")],
    ),
    "handicap": (partial(gs.handicap, players=PAIR), [("is-it-fair", "fairness.csv", "gap")]),
}


def column(page, table, name):
    """The cells under a heading: their text, and their exact value if they are numbers."""
    return page.locator(f"#{table} th[data-column={name}]").evaluate(
        """heading => [...heading.closest('table').tBodies[0].rows]
            .map(row => row.cells[heading.cellIndex]).map(cell => [cell.textContent, cell.dataset.value])"""
    )


def names(page):
    return [text for text, _ in column(page, "win-rates", "player")]


def assert_shown_as_stored(page, table, file, name, scale=100):
    stored = pd.read_csv(file)
    if "strategy" in stored and "player" not in stored:  # a page lists strategies by rank
        keys = [key for key in ("strategy", "field") if key in stored]
        order = zip(*([text for text, _ in column(page, table, key)] for key in keys), strict=True)
        stored = pd.DataFrame(order, columns=keys).merge(stored)
    stored = stored[[name, f"{name}_low", f"{name}_high"]].dropna().to_numpy() * scale
    assert len(stored)
    for (text, exact), row in zip(column(page, table, name), stored, strict=True):
        shown = re.findall(r"[-+]?[\d.]+", text)
        step = 10 ** -len(shown[0].partition(".")[2])
        assert float(exact) * scale == pytest.approx(row[0], rel=1e-5)
        assert float(shown[0]) == pytest.approx(row[0], abs=0.501 * step)
        assert ([float(end) for end in shown[1:]] or [0, 0]) == pytest.approx(row[1:], abs=1.001 * step)


def hidden_figures(page):
    """The tables of results whose first column after the names is not wholly on the screen."""
    return page.locator("main > .table").evaluate_all(
        """all => all.filter(table => {
            const cell = [...table.querySelector('tbody tr').cells].filter(cell => cell.offsetWidth)[1];
            const right = element => element.getBoundingClientRect().right;
            return right(cell) > right(table.querySelector('.scroller')) + 1;
        }).map(table => table.id)"""
    )


def cut_off_tables(page):
    return page.locator(".scroller").evaluate_all(
        "all => all.filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.parentElement.id)"
    )


def sheets(page, paper):
    """The text on each printed sheet."""
    return [sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf(format=paper))]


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
    assert "not measurements of people" in page.locator("#assumptions").inner_text()
    assert "Call as soon as" in page.locator("#strategies").inner_text()
    assert shlex.split(page.locator(".command").inner_text()) == family.info["command"]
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


@pytest.mark.parametrize("kind", OTHER_KINDS)
def test_every_kind_of_report_fits_a_phone_keeps_names_as_text_and_agrees_with_its_files(visit, tmp_path, kind):
    play, tables = OTHER_KINDS[kind]
    results = play(games=200, threads=1, out=tmp_path / kind, set={f"tempos.{MARKUP}.like": "adult"})
    page = visit(results.path / "report.html", width=375)
    page.evaluate(UNFOLD)
    assert page.evaluate("[document.documentElement.scrollWidth, window.broken]") == [375, None]
    assert kind == "sweep" or hidden_figures(page) == []
    assert not re.search("[`\ufdd0\ufdd1]", page.locator("body").inner_text() + page.title())
    assert MARKUP in page.locator("body").inner_text()
    assert page.locator("section").first.get_attribute("id") == "answer"
    pictures = page.locator("img").evaluate_all("all => all.map(image => [image.naturalWidth, image.alt])")
    assert pictures and all(width and alt for width, alt in pictures)
    for table, file, name in tables:
        assert_shown_as_stored(page, table, results.path / file, name)
    page.set_viewport_size({"width": 1280, "height": 800})
    assert cut_off_tables(page) == []


def test_the_slider_shows_every_round_as_it_was_stored(visit, family, family_copy):
    page = visit(gs.replay(family_copy, game=5, html=True).path)
    rounds, banks, time = family.read("rounds", games=range(5, 6)), [0, 2, 0, 0], -1
    assert page.locator(".stack").inner_text() == "65 cards"
    for _, rows in rounds.groupby("round"):
        time += 1 + round(rows["seconds"].iloc[0] * 1000)
        page.get_by_role("slider").fill(str(time))
        for index, row in enumerate(rows.itertuples()):
            seat = page.locator(f".seats [data-player='{index}']")
            banks[index] += row.points
            assert seat.locator(".bank").inner_text() == str(banks[index])
            assert seat.locator(".hand svg").count() == row.passed_cards + row.passed_gorillas
            assert page.locator(f".floor .player-{index} .card").count() == row.path
            assert page.locator(f".floor .player-{index} .gorilla").count() == (row.caller == row.player)
    stored = family.read("games", games=range(5, 6))
    assert banks == stored["score"].tolist()
    assert set(page.locator(".winner bdi").all_text_contents()) == set(stored.loc[stored["win_share"] > 0, "player"])


def test_playing_pausing_and_stepping(visit, family_copy):
    told = gs.replay(family_copy, game=5, html=True)
    page = visit(told.path)
    slider = page.get_by_role("slider")
    slider.press("ArrowRight")
    assert int(slider.input_value()) == round(told.events["seconds"][0] * 1000)
    assert page.locator(".saying").inner_text().startswith(f"{told.events['player'][0]} draws")
    assert page.locator(".stack").inner_text() == "64 cards"

    page.get_by_role("button", name="Play").click()
    page.locator(".floor .card").first.wait_for()
    page.get_by_role("button", name="Pause").click()
    paused = slider.input_value()
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert slider.input_value() == paused

    page.get_by_label("Speed").select_option("16")
    page.get_by_role("button", name="Play").click()
    page.locator(".winner").first.wait_for()
    assert slider.input_value() == slider.get_attribute("max")
    page.get_by_role("button", name="The event before").click()
    assert page.locator(".winner").count() == 0


def test_the_telling_games_open_at_their_hold_and_play_inside_the_report(visit, family):
    page = visit(family.path / "report.html")
    page.evaluate(UNFOLD)
    games = page.locator(".game")
    assert games.locator("summary").all_text_contents() == [
        "A hold that paid",
        "A hold that was scooped",
        "The closest finish",
    ]
    for at, example in enumerate(family.info["telling_games"][:2]):
        holder = games.nth(at).locator(f".seats .holding[data-player='{example['hold']['player']}']")
        assert holder.locator(".status").inner_text() == "Holding a gorilla for 0.0 s"
        games.nth(at).get_by_role("slider").press("End")
        score = example["record"]["players"][0]["score"]
        assert games.nth(at).locator("[data-player='0'] .bank").inner_text() == str(score)


def test_dragging_rests_on_every_rounds_scoring_and_the_score_stays_in_view(visit, family, family_copy):
    page = visit(gs.replay(family_copy, game=5, html=True).path, width=390)
    rounds = family.read("rounds", games=range(5, 6))
    count, track = rounds["round"].max(), page.get_by_role("slider").bounding_box()
    assert count > 2 and page.locator(".marks span").count() == count
    page.mouse.move(track["x"] + 1, track["y"] + track["height"] / 2)
    page.mouse.down()
    scored = set()
    for x in range(0, round(track["width"]), 8):
        page.mouse.move(track["x"] + x, track["y"] + track["height"] / 2)
        if page.locator(".status").first.inner_text().startswith("Banks"):
            scored.add(page.locator(".round").inner_text())
    page.mouse.up()
    assert scored == {f"{number} of {count}" for number in range(1, count + 1)}

    page.get_by_role("slider").press("Home")
    for number, rows in rounds.groupby("round"):
        page.get_by_role("button", name="The next round").click()
        for index, row in enumerate(rows.itertuples()):
            cell = page.locator(f".scores [data-row='{index}'] .points").nth(number - 1)
            assert cell.inner_text() == str(row.points)
            assert ("caller" in cell.get_attribute("class")) == (row.caller == row.player)
    page.get_by_role("button", name="The round before").click()
    assert page.locator(".round").inner_text() == f"{count - 1} of {count}"
    page.locator(".seats li").last.scroll_into_view_if_needed()
    assert 0 <= page.locator(".scores").bounding_box()["y"] < 400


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
    assert page.locator("#win-rates .scroller").evaluate("box => (box.scrollLeft = 1000, box.scrollLeft)") > 50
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


def test_the_playback_shows_thinking_a_declined_lay_and_the_bonus(visit, house_rules):
    told = gs.replay(house_rules, game=0, html=True)
    page, seen = visit(told.path), set()
    for _ in range(told.events["game_seconds"].nunique() + told.events["round"].max()):
        page.get_by_role("slider").press("ArrowRight")
        seen |= set(page.locator(".status").all_inner_texts())
    assert {"Stops to count…", "Draws, though a card could be laid"} <= seen
    assert any(re.match(r"Loses \d+ \(.*bonus -20", status) for status in seen)
    assert page.locator(".playback code").inner_text() == "-20 * called"
    for index, score in enumerate(told.scores["score"]):
        assert page.locator(f".scores [data-row='{index}'] .total").inner_text() == str(score)


def test_the_assumptions_give_the_bonus_and_the_time_to_think(visit, family, house_rules):
    said = visit(gs.report(house_rules.path)).locator("#assumptions ul").inner_text()
    assert "bonus at the end of each round: -20 * called" in said and "by 0.5 s at the tempo adult" in said
    said = visit(family.path / "report.html").locator("#assumptions").text_content()
    assert "counting in mid-race is free" in said and "bonus" not in said.lower()


def test_joiners_stay_in_names_in_the_terminal_and_on_the_pages(visit, cli):
    joined = ["\u0639\u0644\u06cc\u200c\u0631\u0636\u0627", "\U0001f469\u200d\U0001f467"]
    ran = cli("compare", f"{joined[0]}=instant", f"{joined[1]}=never", "--table-size", 2, "-n", 100, "-o", "compared")
    run = gs.run(players=[f"{name}=instant" for name in joined], games=1, risk_games=0, plots=False, out="run")
    told = gs.replay(run, game=0, html=True)
    pages = (visit(path).locator("main").inner_text() for path in (Path("compared/report.html"), told.path))
    for text in (ran.out, str(told), *pages):
        assert all(name in text for name in joined) and "u200" not in text
