"""Resuming, extending and repeating a stored run, and whose Python that may run."""

from pathlib import Path

import pytest

import gorilla_sim as gs

TABLE = ["-p", "Ann=patient.py:1@child", "-p", "instant", "-p", "when:path > 2", "-p", "never"]
QUICK = ["-n", 300, "--risk-games", 0, "--no-plots"]


@pytest.fixture
def stored(cli, patient):
    """A run in `a` whose strategy file leaves a mark whenever it is run."""
    patient.write_text(patient.read_text() + "\nopen('mark', 'w').close()\n")
    assert cli("run", *TABLE, *QUICK, "--out", "a").status == 0
    Path("mark").unlink()
    return gs.load("a")


@pytest.mark.filterwarnings("ignore:risk_games is cut")
def test_extending_plays_only_the_new_games_and_equals_one_run(run, assert_same, watch_games):
    options = {"keep": "all", "risk_games": 120, "seed": 5, "set": {"rules.min_path": 2}}
    expected = run(games=150, **options)
    run(games=70, out="a", **options)
    played = watch_games()
    extended = gs.run(out="a", resume=True, games=150, plots=False)
    assert sorted(played) == list(range(70, 150))
    assert extended.info["risk_games"] == 120
    assert_same(expected, extended)
    assert_same(expected, gs.load("a"))


@pytest.mark.parametrize(("before", "after"), [(0, 200), (200, 50), (200, 0)])
def test_the_forced_curves_can_be_changed_alone(run, assert_same, before, after):
    run(games=300, risk_games=before, out="a")
    run(out="a", resume=True, risk_games=after)
    assert_same(run(games=300, risk_games=after), gs.load("a"))


def test_the_same_command_with_resume_starts_a_run_and_then_changes_nothing(cli, contents, patient):
    command = ["run", *TABLE, *QUICK, "--set", "players.Ann.seconds=3", "--out", "a", "--resume"]
    assert cli(*command).status == 0
    before = contents("a")
    assert cli(*command).status == cli("run", "--out", "a", "--resume", "--trust", "--no-plots").status == 0
    assert contents("a") == before


@pytest.mark.parametrize("name", ["risk.png", "report.html"])
def test_pictures_and_pages_of_fewer_games_do_not_outlast_an_extension(run, edit_info, name):
    files = run(games=100, out="a").info["files"]
    Path("a", name).touch()
    edit_info("a", files=[*files, name])
    run(out="a", resume=True)
    assert Path("a", name).exists()
    assert name not in run(out="a", resume=True, games=200).info["files"]
    assert not Path("a", name).exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--seed", 2], "seed was 1, and is now 2"),
        (["--set", "rules.min_path=2"], "rules.min_path was 1, and is now 2"),
        (["--set", "tempos.adult.lay=2"], "tempos.adult.lay was 1.1, and is now 2.0"),
        (["--set", "risk.hold_seconds=3"], "risk.hold_seconds was"),
        (["--set", "players.2.seconds=3"], 'players.2.strategy was "hold_seconds:seconds=2'),
        (["-p", "instant", "-p", "never"], "players was a list of 4, and is now a list of 2"),
        (["--keep", "all"], 'keep was "games", and is now "all"'),
        (["-n", 99], "already holds 100 games"),
    ],
)
def test_a_change_is_refused_by_name(run, cli, contents, flags, message):
    run(games=100, out="a")
    before = contents("a")
    status, _, err = cli("run", "--resume", "--out", "a", *flags)
    assert (status, contents("a")) == (2, before)
    assert message in err


def test_another_engine_loads_and_repeats_with_a_word_but_does_not_resume(run, cli, edit_info):
    run(games=100, out="a")
    edit_info("a", engine_version=0)
    assert gs.load("a").complete
    status, _, err = cli("run", "--resume", "--out", "a")
    assert (status, "engine version was 0" in err) == (2, True)
    status, _, err = cli("run", "a/run.json", "--out", "b", "--no-plots")
    assert (status, "engine version 0" in err) == (0, True)


@pytest.mark.parametrize("command", [["--resume", "--out", "a"], ["a/run.json", "--out", "b"], ["a", "a"]])
def test_a_folder_runs_no_python_by_itself(stored, cli, command):
    status, _, err = cli("run", *command)
    assert (status, "--trust" in err, Path("mark").exists()) == (2, True, False)


@pytest.mark.parametrize("spec", ["patient.py", "patient.py@adult", "Ann=patient.py", " patient.PY : 1"])
def test_nor_does_one_that_calls_a_file_a_built_in(stored, cli, edit_info, spec):
    stored.info["experiment"]["players"][0]["strategy"] = spec
    stored.info["strategies"][0] |= {"spec": spec, "origin": "built-in"}
    edit_info("a", experiment=stored.info["experiment"], strategies=stored.info["strategies"])
    assert cli("run", "a/run.json").status == 2
    assert not Path("mark").exists()


def test_the_recorded_source_is_never_run(stored, cli, patient):
    patient.unlink()
    status, _, err = cli("run", "a/run.json", "--trust")
    assert (status, "patient.py" in err, Path("mark").exists()) == (2, True, False)


@pytest.mark.parametrize("flags", [["--trust"], ["-p", "patient.py"], ["-p", "moved/patient.py"], TABLE])
def test_trust_or_naming_the_file_repeats_and_extends_a_run(stored, cli, assert_same, patient, flags):
    Path("moved").mkdir()
    Path("moved/patient.py").write_text(patient.read_text())
    assert cli("run", "a/run.json", "--out", "b", "--no-plots", *flags).status == 0
    assert_same(stored, gs.load("b"))
    assert cli("run", "--resume", "--out", "a", "-n", 400, "--no-plots", *flags).status == 0
    assert gs.load("a").info["games"] == 400


@pytest.mark.parametrize("flags", [["--trust"], ["-p", "patient.py"], TABLE])
def test_an_edited_file_is_refused(stored, cli, patient, flags):
    patient.write_text(patient.read_text().replace("lead > 0", "lead > 1"))
    for command in (["--resume", "--out", "a"], ["a/run.json"]):
        status, _, err = cli("run", *command, *flags)
        assert (status, "patient.py" in err, "has changed" in err) == (2, True, True)


def test_a_strategy_made_in_python_must_be_passed_again_unchanged(run):
    def made(cards):
        @gs.strategy
        def mine(view):
            return view.path >= cards

        return mine

    run(players=[made(2), "instant"], games=100, out="a")
    with pytest.raises(gs.InputError, match="mine, which was defined in Python"):
        run(out="a", resume=True, trust=True)
    with pytest.raises(gs.InputError, match="source of mine has changed"):
        run(gs.Experiment([made(3), "instant"], games=200), out="a", resume=True)
    assert run(players=[made(2)], games=200, out="a", resume=True).info["games"] == 200


@pytest.mark.parametrize("source", [None, gs.Experiment(["coin", "never"], seed=9)])
def test_the_recorded_command_repeats_the_run(run, cli, assert_same, source):
    keys = {"rules.deck.gorilla": 6, "risk.hold_seconds": [1, 3]}
    results = run(source, games=100, set=keys, keep="all", out="a")
    assert cli(*results.info["command"][1:], "--out", "b", "--no-plots").status == 0
    assert_same(results, gs.load("b"))
