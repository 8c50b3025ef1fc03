"""Each screen's job, in a browser the size of a phone."""

import html
import re
import shlex
from pathlib import Path

import pytest

import gorilla_sim as gs
from tests.reports.conftest import browser  # noqa: F401

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=120_000)  # the first answers compile

SHEET = "Mum,Dad,Ben\n31,24,9\n26,27,12\n33,22,10\n"
AWKWARD = "<img src=x onerror=alert(1)>"


@pytest.fixture
def page(browser, served):  # noqa: F811
    """Fails the test if the page breaks, offends its content policy, asks elsewhere, or is wider than the phone."""
    page, problems = browser.new_page(viewport={"width": 390, "height": 800}, reduced_motion="reduce"), []
    page.on("console", lambda message: "Failed to load resource" in message.text or problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda asked: asked.url.startswith((served.origin, "blob:")) or problems.append(asked.url))
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.context.close()
    assert problems == []


def sharp(page, card):
    expect(page.locator(card)).to_have_attribute("data-state", "sharp")


def head_starts(page):
    sharp(page, "#starts")
    return {
        tile.locator("bdi").inner_text(): int(tile.locator("b").inner_text())
        for tile in page.locator("#tiles li").all()
    }


def in_a_terminal(page, cli):
    """The results of the screen's own command, on the files that it offers."""
    source = page.locator("main:visible .source")
    source.locator("summary").click()
    for link in source.locator("a").all():
        with page.expect_download() as download:
            link.click()
        download.value.save_as(Path(download.value.suggested_filename))
    ran = cli(*shlex.split(source.locator(".command").inner_text())[1:], "--out", "again", "--no-plots")
    assert ran.status == 0, ran.err
    return gs.load("again")


def test_a_first_evening(page, served, cli):
    page.goto(f"{served.address}#tonight?games=500")
    page.get_by_label("Remove person 3").click()
    page.get_by_label("Remove person 2").click()
    page.get_by_label("Name 2").fill(AWKWARD)
    page.get_by_label("Age 2").select_option("8")
    page.get_by_role("button", name="That's us").click()
    expect(page.locator("#game")).to_be_visible()
    first = head_starts(page)
    assert first["Mum"] == 0 and first[AWKWARD] > 10
    expect(page.get_by_label(f"{AWKWARD}'s head start")).to_have_value(str(first[AWKWARD]))

    page.get_by_label("Mum's score").focus()
    page.keyboard.type("52\n300\n")
    expect(page.locator(".entry", has_text=AWKWARD).locator(".mistake")).to_contain_text("85")
    page.reload()
    expect(page.get_by_label("Mum's score")).to_have_value("52")
    page.get_by_label(f"{AWKWARD}'s score").fill(str(score := first[AWKWARD] + 9))
    page.get_by_role("button", name="Save the game").dblclick()
    expect(page.locator("#games li")).to_have_count(1)
    assert served.file.read_text("utf-8").splitlines()[1].split(",")[2:] == ["52", str(score), "", str(first[AWKWARD])]

    second = head_starts(page)
    assert second[AWKWARD] > first[AWKWARD]  # Mum won by far
    again = in_a_terminal(page, cli).handicap.query("kind == 'head_start'")
    assert dict(zip(again["player"], again["head_start"], strict=True)) == second


def test_a_book_is_corrected_and_shared(page, served):
    served.file.write_text(SHEET)
    page.goto(f"{served.address}#tonight?games=500")
    page.get_by_role("checkbox", name="Dad").uncheck()
    assert list(head_starts(page)) == ["Mum", "Ben"]
    expect(page.locator("#form-chart canvas")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("checkbox", name="Dad")).to_be_checked()

    page.get_by_role("button", name="Game 2").click()
    page.get_by_label("Dad's score").fill("28")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("button", name="Game 2")).to_contain_text("28")
    page.get_by_role("button", name="Game 1").click()
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#games li")).to_have_count(2)
    page.get_by_role("button", name="Undo", exact=True).click()
    expect(page.locator("#games li")).to_have_count(3)
    assert served.file.read_text() == SHEET.replace("27", "28")

    for field in page.locator("#game .start").all():  # whether or not the advice has arrived
        field.fill("0")
    page.get_by_label("Mum's score").focus()
    page.keyboard.type("29\n")
    served.save(Mum=30, Dad=25, Ben=11)  # on another phone
    expect(page.locator("#games li")).to_have_count(4)
    page.keyboard.type("26\n10\n")
    expect(page.locator("#game")).to_contain_text("changed meanwhile")
    page.get_by_role("button", name="Save the game").click()
    expect(page.locator("#games li")).to_have_count(5)
    assert served.file.read_text().endswith("30,25,11\n29,26,10\n")


def test_the_example_is_not_taken_for_the_familys_games(page, served):
    example = gs.init(served.folder, scores=True)[0].read_bytes()
    assert served.save(Mum=30, Dad=20, Ann=15, Ben=11).status_code != 200 and served.file.read_bytes() == example
    page.goto(f"{served.address}#tonight?games=100")
    expect(page.locator("#starts")).to_contain_text("From 10 games of the example")
    expect(page.locator("#games li").first).to_contain_text("Ben 28 from 9")
    page.get_by_role("button", name="Clear them").click()
    expect(page.get_by_role("heading", name="Who plays?")).to_be_visible()
    assert not served.file.exists()
    assert served.change("undo").status_code == 200 and served.file.read_bytes() == example


def test_a_game_saved_before_new_advice_has_the_last_games_head_starts(page, served):
    served.file.write_text(SHEET)
    page.route("**/api/ask/tonight", lambda _: None)  # never answered
    page.goto(served.address)
    page.get_by_label("Ben's head start").fill("12")
    for games in 4, 5:
        page.get_by_label("Mum's score").focus()
        page.keyboard.type(f"29\n26\n2{games}\n")
        expect(page.locator("#games li")).to_have_count(games)
    assert served.file.read_text().endswith("29,26,24,12\n29,26,25,12\n")


def test_what_was_left_out_is_said_and_odd_totals_stop_the_advice(served):
    served.file.write_text("Mum,Ben,Weather\n12,8,wet\n11,7,dry\n14,6,wet\n9,10,dry\n")
    question = {"people": [{"name": "Mum"}, {"name": "Ben"}], "games": 100}
    assert served.ask("tonight", **question)[-1]["odd_totals"]
    assert "Weather" in served.ask("tonight", **question, any_totals=True)[-1]["answer"]["read"]


def test_hold_or_call(page, served, cli):
    served.file.write_text(SHEET)
    page.goto(f"{served.address}#hold?games=3000")
    page.get_by_role("radio", name="Dad").check()
    page.get_by_role("radio", name="Cards").check()
    page.get_by_role("slider", name="Lay 2 more cards first").press("ArrowLeft")
    page.reload()
    sharp(page, "#holding")
    expect(page.locator("#advice")).to_contain_text("Call at once")
    expect(page.locator("#hold-length")).to_have_text("Lay 1 more card first")

    row = in_a_terminal(page, cli).holding.query("situation == 'all' and unit == 'cards' and hold == 1").iloc[0]
    assert row["player"] == "Dad"
    expect(page.locator("#risk")).to_contain_text(f"{row['risk']:.0%}")
    assert float(page.locator("#gain").inner_text().split()[0]) == pytest.approx(100 * row["win_gain"], abs=0.5)

    game = page.frame_locator("#example iframe")
    opening = game.locator(".clock").inner_text()
    game.get_by_role("button", name="Play", exact=True).click()
    expect(game.locator(".clock")).not_to_have_text(opening)


def test_try_a_rule(page, served, cli):
    page.goto(f"{served.address}#rule?games=3000")
    sharp(page, "#changes")
    page.get_by_label("Points for each player").fill("called * paht")
    expect(page.locator("mark")).to_have_text("paht")
    expect(page.locator("#rule-form")).to_contain_text("Did you mean path?")

    page.get_by_label("Recipe").select_option(label="Being scooped costs 3")
    page.get_by_text("Rule options").click()
    page.get_by_label("Gorillas caught to end the game").fill("9")
    expect(page.locator(".option", has_text="Gorillas caught")).to_contain_text("more gorillas than the deck has")
    page.go_back()
    page.get_by_label("Cards to lay before calling").fill("3")
    page.locator("#lineup summary").click()
    page.get_by_label("Strategy of player 1").select_option("when")
    page.reload()
    sharp(page, "#changes")

    again = in_a_terminal(page, cli)
    after = again.runs["after"].info["experiment"]
    assert (after["rules"]["bonus"], after["rules"]["min_path"]) == ("-3 * scooped", 3)
    assert "path >= 3" in after["players"][0]["strategy"]
    rates = [f"{run.summary['win_rate'][1]:.0%}" for run in again.runs.values()]
    assert page.get_by_role("row", name="Holder").first.locator("td").all_inner_texts()[:2] == rates


def test_an_old_answer_never_lands_on_a_new_form(page, served):
    held = []
    page.route("**/api/ask/rule", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/ask/rule"):
        page.goto(f"{served.address}#rule?games=500")
    with page.expect_event("requestfailed"):
        page.get_by_label("Recipe").select_option(label="Being scooped costs 3")
    sharp(page, "#changes")
    expect(page.locator("#rule .file").last).to_contain_text("-3 * scooped")


def test_an_answer_is_rough_until_it_has_sharpened(served):
    players = [{"name": name, "tempo": "adult", "strategy": "instant"} for name in ("Mum", "Ben")]
    told = served.ask("rule", rules={"min_path": "2"}, players=players, games=8000)
    first, last = answers = [each for each in told if "answer" in each]
    assert [each["rough"] for each in answers] == [True, False] and any("share" in each for each in told)
    rough, sharp = (each["answer"]["tables"][0]["rows"][0]["after"] for each in (first, last))
    assert sharp["high"] - sharp["low"] < 0.6 * (rough["high"] - rough["low"])


def test_the_verdict_can_be_stopped_and_asked_again(page, served):
    two = '[{"name":"A","tempo":"adult","strategy":"instant"},{"name":"B","tempo":"adult","strategy":"instant"}]'
    page.goto(f"{served.address}#rule?games=2000&players={two}")
    page.route("**/api/ask/verdict", lambda route: None, times=1)
    page.get_by_role("button", name="Let them adapt").click()
    expect(page.locator("#verdict progress")).to_be_visible()
    with page.expect_event("requestfailed"):
        page.get_by_role("button", name="Stop").click()
    page.get_by_role("button", name="Let them adapt").click()
    sharp(page, "#verdict")
    expect(page.locator("#verdict")).to_contain_text("real choice")
    expect(page.locator("#rule .command")).to_contain_text("--solve")
    page.get_by_label("Recipe").select_option(label="No house rule")
    expect(page.locator("#verdict .answer")).to_be_empty()


def test_the_recipes_are_those_of_the_docs(served):
    page = (Path(__file__).parents[2] / "docs" / "house-rules.md").read_text("utf-8")
    options = re.findall(r'<option value="(.+)">(.+)</option>', html.unescape(served.client.get("/").text))
    assert len(options) == 6 and all(f"| {words} | `{bonus}` |" in page for bonus, words in options)
