from pathlib import Path

import pytest

import gorilla_sim as gs
from tests.strategies.playing import load, write


def test_the_list_has_every_strategy_as_it_is_typed(cli):
    status, out, _ = cli("strategies")
    assert status == 0
    names = gs.strategies().strategy
    assert {"instant", "closer", "scoop_odds"} < set(names) and names.is_unique
    for made in map(load, names):
        assert f"  {made.spec}\n" in out
        assert made.summary in out


def test_a_check_tells_how_it_did(cli):
    status, out, _ = cli("strategies", "--check", write("return view.held_for >= 3"), "-n", "3000")
    assert status == 0
    assert "mine is valid, and runs compiled" in out and "3,000 games" in out and "worse than instant" in out
    assert "cannot tell it from instant" in cli("strategies", "--check", "when:true", "-n", "50").out
    assert [path.name for path in Path().iterdir()] == ["mine.py"]


def test_a_check_has_the_figures_of_a_run():
    row = gs.strategies(check="hold_seconds:1", games=150, seed=5).iloc[0]
    run = gs.run(players=["hold_seconds:1", *["instant"] * 3], games=150, seed=5, risk_games=0)
    for column in "games", "win_rate", "win_rate_low", "scooped_share":
        assert row[column] == run.summary[column][0]
    assert 0 < row.called_share_low < row.called_share <= 1 - row.scooped_share


def test_a_check_fails_if_the_reference_disagrees():
    write("odd = 0.5\nif view.path < 99: odd = 2**53 + 1\nreturn odd % 2 > 0")  # which compiled code holds as a float
    with pytest.raises(gs.InputError, match="mine plays game 0 differently"):
        gs.strategies(check="mine.py", games=10)


@pytest.mark.parametrize("command", [("strategies", "--check"), ("run", "-p", "instant", "-p")])
@pytest.mark.parametrize("body", ["return view.pth > 2", "return 1 / view.hand > 0"])
def test_a_fault_is_one_message_and_nothing_is_written(command, body, cli):
    status, out, err = cli(*command, write(body), "-n", "1000")
    assert (status, out) == (2, "")
    assert "mine.py, line 6" in err and "Traceback" not in err
    assert [path.name for path in Path().iterdir()] == ["mine.py"]


def test_init_writes_files_that_work(cli):
    status, out, _ = cli("init", "new ideas")
    assert status == 0
    assert "gorilla-sim run 'new ideas/experiment.toml'" in out
    results = gs.run("new ideas/experiment.toml", games=100)
    assert results.summary.player.tolist() == ["Ann", "Ben", "Cleo", "Grandpa"]
    assert all(field in Path("new ideas/my_strategy.py").read_text() for field in gs.View.__slots__)


@pytest.mark.parametrize(("mine", "args"), [("my_strategy.py", []), ("experiment.toml", []), ("notes", ["notes"])])
def test_init_never_overwrites(mine, args, cli):
    Path(mine).write_text("mine")
    status, _, err = cli("init", *args)
    assert status == 2
    assert mine in err
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [(mine, "mine")]
