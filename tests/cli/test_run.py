import json
from pathlib import Path

import pandas as pd
import pytest

import gorilla_sim as gs

QUICK = ("--no-plots", "--keep", "summary", "--risk-games", "0")


def info(folder):
    return json.loads(Path(folder, "run.json").read_text("utf-8"))


def test_it_prints_the_answer_then_the_table_then_the_files(cli):
    status, out, _ = cli("run", "-n", "2k", *QUICK)
    (folder,) = Path("runs").iterdir()
    assert status == 0
    assert out.index("instant wins") < out.index("Wins") < out.index(f"More: {folder}")
    for row in pd.read_csv(folder / "summary.csv").itertuples():
        line = next(line for line in out.splitlines() if line.startswith(f"{row.player}  "))
        assert f" {row.win_rate:.0%}" in line


def test_the_flags_give_what_the_function_gives(cli):
    flags = ("-p", "Ann=closer@child", "-p", "never", "--seed", "7", "--set", "rules.min_path=2", "--threads", "2")
    assert cli("run", "-n", "300", "-o", "out", *flags, *QUICK[:-1], 20).status == 0
    experiment = gs.Experiment(players=["Ann=closer@child", "never"], games=300, seed=7, rules=gs.Rules(min_path=2))
    expected, stored = gs.run(experiment, risk_games=20), gs.load("out")
    for name, table in expected.tables.items():
        pd.testing.assert_frame_equal(stored.tables[name], table)
    assert not list(Path("out").glob("*.png")) + list(Path("out").glob("games"))


@pytest.mark.parametrize("games", ["1000", "1_000", "1,000", "1e3", "0.001M"])
def test_games_as_people_type_them(cli, games):
    cli("run", "--games", games, "--out", "out", *QUICK)
    assert info("out")["games"] == 1000


def test_a_file_names_the_folder_and_several_are_a_batch(cli):
    for name in ("family", "club"):
        Path(f"{name}.toml").write_text('players = ["instant", "never"]\ngames = 30')
    assert cli("run", "family.toml", *QUICK).status == 0
    assert [folder.name.partition("-")[0] for folder in Path("runs").iterdir()] == ["family"]
    status, out, _ = cli("run", "family.toml", "club.toml", "-o", "both", *QUICK)
    assert (status, "club" in out) == (0, True)
    assert pd.read_csv("both/summary.csv")["experiment"].tolist() == ["family"] * 2 + ["club"] * 2


def test_an_earlier_run_is_kept_extended_repeated_or_replaced_as_asked(cli):
    cli("run", "-n", "30", "-o", "out", *QUICK)
    status, _, err = cli("run", "-n", "40", "-o", "out", *QUICK)
    assert (status, "--overwrite" in err, info("out")["games"]) == (2, True, 30)
    cli("run", "--resume", "-n", "50", "-o", "out", "--no-plots")
    cli("run", "out/run.json", "-o", "again", "--no-plots")
    assert info("out")["games"] == info("again")["games"] == 50
    cli("run", "-n", "10", "-o", "out", "--overwrite", *QUICK)
    assert info("out")["games"] == 10


def test_precision_stops_early_and_says_so(cli):
    _, _, err = cli("run", "--precision", "2%", "-o", "out", *QUICK)
    assert info("out")["stopped"] == "precision"
    assert "2%" in err
