"""The folders that each release wrote must load, report, resume, extend and replay. `make.py` stores them."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import gorilla_sim as gs
from tests.runs import seams

HERE = Path(__file__).parent
COMMANDS = {
    f"{file.parent.name}/{name}": words
    for file in sorted(HERE.glob("*/commands.json"))
    for name, words in json.loads(file.read_bytes()).items()
}
RUNS = [case for case, words in COMMANDS.items() if words[0] == "run"]
# That this release goes on with its own folders is tested in tests/runs, and with each command.
EARLIER = [case for case in COMMANDS if not case.startswith("2.0.0/")]
CAN_GROW = [case for case in EARLIER if COMMANDS[case][0] not in ("solve", "fit")]
RAW = ("games", "rounds", "holds", "decisions")
LISTING = ("files", "editable", "checksum")  # the keys of run.json that a new page changes
QUICKLY = ("--no-plots", "--threads", "1")


@pytest.fixture
def folder(case):
    """A copy of the finished folder, beside its interrupted twin and the files that their command read."""
    stored = HERE / case
    for file in stored.parent.glob("*.*"):
        shutil.copy(file, ".")
    shutil.copytree(f"{stored}-interrupted", "interrupted")
    return Path(shutil.copytree(stored, "finished"))


@pytest.fixture
def play(cli, monkeypatch):
    """Runs a command that must succeed. Gives how many games it played, and what it said."""
    batches = []

    def run(*words):
        batches.clear()
        status, _, said = cli(*words, *QUICKLY)
        assert status == 0, said
        return sum(map(len, batches)), said

    seams.find_no_examples(monkeypatch.setattr)
    seams.before_playing(monkeypatch.setattr, batches.append)
    return run


def resuming(case, out):
    return COMMANDS[case][0], "--resume", "--trust", "--out", out


def runs_in(results):
    return list(results.runs.values()) or [results]


def assert_holds(results, expected):
    """All that `expected` has is in `results`, to the last digit."""
    assert expected.tables
    for name, table in expected.tables.items():
        assert_frame_equal(results.tables[name], table, check_exact=True, obj=name)
    for name, run in expected.runs.items():
        assert_holds(results.runs[name], run)
    for name in RAW:
        if (expected.path / name).is_dir():
            assert_frame_equal(results.read(name), expected.read(name), check_exact=True, obj=name)


def assert_exported(results, stored):
    """Each table has the estimates that the release wrote to its CSV file. Intervals may have been bettered since."""
    files = list(stored.glob("*.csv"))
    assert files
    for file in files:
        exported = pd.read_csv(file).select_dtypes("number")
        exported = exported.filter(regex="(?<!_low)(?<!_high)(?<!_from)(?<!_below)$")  # a card's bands are in `when`
        table = results.tables[file.stem]
        if file.stem == "changes":  # which may have gained measures
            table = table[table["measure"].isin(pd.read_csv(file)["measure"])].reset_index(drop=True)
        assert_frame_equal(table[exported.columns].astype(float), exported.astype(float), rtol=1e-12, obj=file.name)


def as_stored(folder):
    """Every file, but for the list of them in `run.json`."""
    files = {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    for name in [name for name in files if name.name == "run.json"]:
        files[name] = {key: value for key, value in json.loads(files[name]).items() if key not in LISTING}
    return files


@pytest.mark.parametrize("case", COMMANDS)
def test_it_loads_reports_and_resumes_with_its_numbers_and_stays_as_it_was(case, folder, cli, play, monkeypatch):
    results = gs.load(folder)
    assert results.complete
    assert_exported(results, HERE / case)
    with pytest.warns(UserWarning, match="partial"):
        assert gs.load("interrupted").info["games"] > 0

    seams.draw_nothing(monkeypatch.setattr)
    for each in [folder, Path("interrupted")] if case.endswith(("run-all", "run-house", "batch")) else [folder]:
        status, _, said = cli("report", each)
        assert status == 0, said
        assert "</html>" in (each / "report.html").read_text(encoding="utf-8")

    assert play(*resuming(case, folder))[0] == 0
    now, before = as_stored(folder), as_stored(HERE / case)
    assert {name: now[name] for name in before} == before


@pytest.mark.parametrize("case", EARLIER)
def test_an_interrupted_one_uses_its_games_and_ends_as_if_never_stopped(case, folder, play):
    rest, said = play(*resuming(case, "interrupted"))
    resumed = gs.load("interrupted")
    if "so it starts again" in said:  # as only a search may, and then it is a fresh one
        assert (case in RUNS, resumed.complete) == (False, True)
        return
    whole, _ = play(*COMMANDS[case], "--out", "fresh")
    assert_holds(fresh := gs.load("fresh"), resumed)  # a finished part of a batch gains no tables
    assert fresh.tables.keys() == resumed.tables.keys()
    saved = (pd.read_parquet(file, columns=["key", "games"]) for file in Path("interrupted").rglob("tallies.parquet"))
    recounted = sum(each.groupby("key")["games"].max().filter(regex=" close$").sum() for each in saved)
    assert rest - recounted < whole
    if COMMANDS[case][0] in ("run", "compare"):
        assert_exported(resumed, HERE / case)


@pytest.mark.parametrize("case", CAN_GROW)
def test_an_extended_one_equals_one_that_was_long_from_the_start(case, folder, play):
    games = int(COMMANDS[case][COMMANDS[case].index("--games") + 1]) + 30
    play(*COMMANDS[case], "--games", games, "--out", "fresh")
    play(*resuming(case, folder), "--games", games)
    assert_holds(gs.load(folder), gs.load("fresh"))
    assert gs.load(folder).info.get("close_games") == gs.load("fresh").info.get("close_games")
    assert json.loads((folder / "run.json").read_bytes())["format"] == gs.load("fresh").info["format"]
    for name in RAW:  # other tools too find the parts all in today's form
        if Path("fresh", name).is_dir():
            assert_frame_equal(pd.read_parquet(folder / name), pd.read_parquet(Path("fresh", name)), obj=name)


@pytest.mark.parametrize("case", RUNS)
def test_its_games_replay(folder):
    for run in runs_in(gs.load(folder)):
        scores = gs.replay(run.path, game=47, trust=True).scores
        assert scores["win_share"].sum() == pytest.approx(1)
        if run.info["request"]["keep"] != "summary":
            assert list(scores["score"]) == list(run.read("games", games=range(47, 48))["score"])


@pytest.mark.parametrize("case", RUNS)
def test_its_run_json_plays_the_same_games_again(case, folder, play):
    play("run", folder / "run.json", "--trust", "--out", "again")
    assert_exported(gs.load("again"), HERE / case)
    for again, stored in zip(runs_in(gs.load("again")), runs_in(gs.load(folder)), strict=True):
        for name in RAW:
            if (stored.path / name).is_dir():
                assert_frame_equal(again.read(name), stored.read(name), check_exact=True, obj=name)


def test_a_run_that_played_a_solved_card_replays_and_extends():
    """1.1.0 stored `run-card` from Python, with the `strategy` of the results in `card` and `think` at 0.5."""
    players = [gs.load(HERE / "1.1.0/card").strategy, "instant"]
    stored = gs.load(shutil.copytree(HERE / "1.1.0/run-card", "finished")).games
    assert list(gs.replay("finished", game=47, players=players[:1]).scores["score"]) == list(stored["score"][94:96])
    extended = gs.run(players=players, out="finished", resume=True, games=400, plots=False)
    fresh = gs.run(players=players, set={"tempos.adult.think": 0.5}, games=400, risk_games=0)
    assert_frame_equal(extended.games, fresh.games)
    assert_frame_equal(fresh.games[: len(stored)], stored)


@pytest.mark.parametrize("case", ["1.1.0/fit"])
@pytest.mark.parametrize(
    ("later", "kept", "new"),
    [(0, "experiment-old.toml", "experiment.toml"), (60, "experiment.toml", "experiment-new.toml")],
)
def test_overwriting_keeps_a_file_with_no_checksum_and_leaves_it_in_place_if_it_is_newer(
    folder, play, later, kept, new
):
    before = (folder / "experiment.toml").read_bytes()
    for file in folder.rglob("*.*"):
        os.utime(file, (1e9, 1e9 + later * (file.name == "experiment.toml")))
    _, said = play("fit", "scores.csv", "--games", 1, "--overwrite", "--out", folder)
    assert (folder / kept).read_bytes() == before != (folder / new).read_bytes()
    assert kept in said


@pytest.mark.parametrize("case", ["1.0.0/run-games"])
def test_an_expression_is_the_same_under_another_python(folder, play):
    info = json.loads(Path("interrupted/run.json").read_bytes())
    (expression,) = (each for each in info["strategies"] if each["origin"] == "expression")
    expression["hash"] = "0" * 64  # as other bytecode would give
    Path("interrupted/run.json").write_text(json.dumps(info), encoding="utf-8")
    assert play("run", "--resume", "--out", "interrupted")[0] > 0
    assert gs.load("interrupted").summary.equals(gs.load(folder).summary)


@pytest.mark.parametrize("case", ["1.0.0/sweep"])
def test_a_sweep_over_a_file_at_an_absolute_path_keeps_that_value(folder, play, edit_info):
    vary = {"players.Ann.strategy": [str(Path("patient.py").resolve()), "never"]}
    edit_info(folder, request=json.loads((folder / "run.json").read_bytes())["request"] | {"vary": vary})
    play("sweep", "--resume", "--trust", "--games", 70, "--out", folder)
    assert list(gs.load(folder).sweep["players.Ann.strategy"].unique()) == vary["players.Ann.strategy"]
