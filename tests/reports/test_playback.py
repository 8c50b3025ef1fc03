"""Playing a game back, in a real browser."""

import re
import shutil

import pytest

import gorilla_sim as gs
from tests.reports.reading import UNFOLD


def test_the_slider_shows_every_round_as_it_was_stored(visit, family, family_copy):
    page = visit(gs.replay(family_copy, game=5, html=True).path)
    rounds, banks, time = family.read("rounds", games=range(5, 6)), [0, 2, 0, 0], -1
    assert page.locator(".stack").inner_text() == "65 cards"
    assert page.locator("[data-row='1'] .head-start").inner_text() == "2"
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


def test_handicaps_are_told_and_shown(visit, crowd, tmp_path):
    told = gs.replay(shutil.copytree(crowd.path, tmp_path / "crowd"), game=0, html=True)
    assert "$x$ has a head start of 10 points.\n$x$ starts every round 0.5 s late." in str(told)
    page = visit(told.path)
    assert page.locator(".head-start").all_inner_texts() == page.locator(".total").all_inner_texts() == ["10"] * 8
    assert page.locator(".status").first.inner_text() == "Starts 0.5 s late"


@pytest.mark.thorough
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
    games = page.locator("#games-worth-watching .part")
    assert games.locator("h3, summary").all_text_contents() == [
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
    for x in range(0, round(track["width"]), 10):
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


def test_the_playback_shows_thinking_a_declined_lay_and_the_bonus(visit, house_rules):
    told = gs.replay(house_rules, game=0, html=True)
    page = visit(told.path)
    seen = page.evaluate(
        """steps => Array.from({length: steps}).flatMap(() => {
            document.querySelector('.forward').click();
            return [...document.querySelectorAll('.status')].map(status => status.textContent);
        })""",
        len(told.events) + 5,
    )
    assert {"Stops to count…", "Draws, though a card could be laid"} <= set(seen)
    assert any(re.match(r"Loses \d+ \(.*bonus -20", status) for status in seen)
    assert page.locator(".playback code").inner_text() == "-20 * called"
    for index, score in enumerate(told.scores["score"]):
        assert page.locator(f".scores [data-row='{index}'] .total").inner_text() == str(score)
