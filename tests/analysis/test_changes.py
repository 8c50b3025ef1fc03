"""Before and after: what changes from the first experiment of a batch."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import gorilla_sim as gs

PLAYERS = ["Mum=instant", "Dad=hold_seconds:2", "Ann=instant@child"]
OF_PLAYER = ["win_rate", "mean_score", "scooped_share"]
OF_GAME = ["mean_rounds", "mean_seconds", "mean_margin", "comebacks", "win_gap", "close_games", "stalled"]


def batch(after, games=2000, seed=1, keep="summary", **options):
    keys = {"players": PLAYERS, "games": games, "seed": seed}
    experiments = [gs.Experiment(name="before", **keys), gs.Experiment(name="after", **keys | after)]
    return gs.run(experiments, risk_games=0, keep=keep, **options)


def by_figure(results):
    return results.changes.fillna({"player": ""}).set_index(["measure", "player"])


def said(cli, folder):
    return " ".join(cli("run", "--resume", "--no-plots", "-o", folder).out.split())


@pytest.fixture(scope="module")
def longer(tmp_path_factory):
    return batch({"rules": {"min_path": 3}}, keep="games", out=tmp_path_factory.mktemp("longer"))


def test_it_has_a_row_for_each_figure_of_each_player_and_of_the_game(longer):
    rows = [(measure, name) for name in ("Mum", "Dad", "Ann") for measure in OF_PLAYER] + [(m, "") for m in OF_GAME]
    assert by_figure(longer).index.tolist() == rows
    figures = [name + end for name in ("value", "change") for end in ("", "_low", "_high")]
    assert list(longer.changes) == ["experiment", "measure", "player", *figures]
    assert set(longer.changes["experiment"]) == {"after"}
    assert_frame_equal(gs.load(longer.path).changes, longer.changes, check_exact=True)


def test_changes_are_those_of_the_raw_games_paired(longer):
    def per_game(games):
        scores, wins = (games.pivot(index="game", columns="player", values=name) for name in ("score", "win_share"))
        second, best = np.sort(scores).T[-2:]
        whole = games.groupby("game")[["rounds", "seconds"]].first().astype(float).add_prefix("mean_")
        whole = whole.assign(mean_margin=best - second, close_games=best - second <= best / 10).astype(float)
        whole["stalled"] = (games.groupby("game")["ending"].first() == "uncalled").astype(float)
        of_game = {name: column.to_frame("") for name, column in whole.items()}
        return pd.concat({"win_rate": wins, "mean_score": scores} | of_game, axis=1)

    before, after = (per_game(run.games) for run in longer.runs.values())
    found = by_figure(longer).loc[after.columns]
    assert found["value"].tolist() == pytest.approx(after.mean().tolist())
    assert found["change"].tolist() == pytest.approx((after - before).mean().tolist(), rel=1e-5)
    reach = (found["change_high"] - found["change_low"]) / 2
    assert reach.tolist() == pytest.approx((1.96 * (after - before).sem()).tolist(), rel=0.02)
    gaps = [np.ptp(run.summary["win_rate"]) for run in longer.runs.values()]
    assert by_figure(longer).loc["win_gap", ""][["value", "change"]].tolist() == pytest.approx(
        [gaps[1], *np.diff(gaps)]
    )


@pytest.mark.parametrize("after", [{"rules": {"min_path": 2}}, {"players": PLAYERS[:2], "games": 150}])
@pytest.mark.thorough
def test_short_batches_cover_the_changes_that_a_long_one_finds(after):
    truth = by_figure(batch(after | {"games": 100_000}, 100_000))["change"]
    short = pd.concat(by_figure(batch(after, 100, seed)) for seed in range(2, 32))
    covered = truth[short.index].between(short["change_low"], short["change_high"])
    assert 0.92 < covered.mean() < 0.99


def test_the_answer_names_the_rule_and_what_it_changes(longer, cli):
    answer = said(cli, longer.path)
    was, now = (f"{run.summary['win_rate'][2]:.0%}" for run in longer.runs.values())
    assert answer.startswith("With min_path=3, ") and f"Ann loses most, from {was} to {now}" in answer
    assert re.search(rf"Before After Change .* Ann wins {was} {now} -\d", answer)
    assert re.search(r"Dad wins \S+ \S+ not sure", answer) and re.search(r"Seconds of play \S+ \S+ \+", answer)
    assert "on the same deals" in answer


def test_three_experiments_are_kept_apart_and_one_that_stalls_comes_first(cli):
    paths = {"short": 1, "same": 1, "long": 8}
    tables = [gs.Experiment(PLAYERS, name=name, rules={"min_path": path}) for name, path in paths.items()]
    gs.run(tables, games=500, risk_games=0, out="a", plots=False)
    assert re.match(r"In long, \d+% .*of games stall.* In same, nothing changes\. In long, ", said(cli, "a"))


@pytest.mark.parametrize(
    ("after", "reason"),
    [
        ({"rules": {"deck": {"gorilla": 6}}}, "their decks differ"),
        ({"players": [*PLAYERS, "Ben=never"]}, "their tables differ in size"),
        ({"seed": 2}, "their seeds differ"),
    ],
)
def test_it_says_when_games_cannot_be_paired(cli, after, reason):
    changes = by_figure(batch(after, 200, out="a", plots=False))
    assert f"not all on the same deals, since {reason}" in said(cli, "a")
    assert changes["change"].isna().tolist() == [player == "Ben" for _, player in changes.index]


def test_the_same_experiment_twice_changes_nothing(cli):
    results = batch({}, 5000, out="a", plots=False)
    assert (results.changes["change"] == 0).all()
    assert said(cli, "a").startswith("In after, nothing changes.") and said(cli, "a").count("none") == 3
    for ax in gs.plot.changes(results):
        whiskers = np.concatenate(ax.collections[0].get_segments())[:, 0]
        assert np.abs(whiskers).max() < 0.1 * ax.get_xlim()[1], "a change of nothing is drawn as nothing"


def test_the_pages_link_to_each_other_and_one_picture_has_every_change(longer):
    page = (longer.path / "report.html").read_text(encoding="utf-8")
    assert page.count("<img") == 1
    assert "wins most often" not in page
    for name in longer.runs:
        assert f'href="./{name}/report.html"' in page
        assert 'href="./../report.html"' in (longer.path / name / "report.html").read_text(encoding="utf-8")


def test_a_stopped_batch_of_two_says_how_far_it_got(cli):
    shutil.copytree(Path(__file__).parents[1] / "stored/1.0.0/batch-interrupted", "a")
    assert cli("report", "a").status == 0
    page = Path("a/report.html").read_text(encoding="utf-8")
    assert "in 2 experiments" in page
    assert "finished 1 of 2 experiments. It still lacks longer and the changes" in re.sub("</?code.*?>", "", page)
    assert gs.run(out="a", resume=True, plots=False).changes["change"].notna().all()
