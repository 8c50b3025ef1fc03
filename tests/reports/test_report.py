import json
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import gorilla_sim as gs
from tests.runs.seams import forbid_playing, watch_progress

PICTURES = {"win_rates.png", "risk.png", "situations.png", "report.html"}


def drawn(folder):
    return {path.name for path in Path(folder).iterdir() if path.suffix in (".png", ".html")}


def page(folder):
    return Path(folder, "report.html").read_text(encoding="utf-8")


def test_no_plots_imports_no_matplotlib_and_report_draws_later_without_playing(monkeypatch, no_pixels):
    code = (
        "import sys, gorilla_sim as gs; gs.run(games=100, plots=False, out='run'); print('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"
    assert drawn("run") == set()
    forbid_playing(monkeypatch.setattr)
    gs.report("run")
    assert drawn("run") == PICTURES
    assert "A hold that paid" in page("run")


def test_a_partial_run_says_so(cli, family_copy, edit_info, no_pixels):
    edit_info(family_copy, status="incomplete")
    (family_copy / "telling_games.json").unlink()
    status, out, _ = cli("report", family_copy)
    assert status == 0 and str(family_copy / "report.html") in out
    assert "This run is not finished" in page(family_copy)
    assert json.loads((family_copy / "run.json").read_text())["status"] == "incomplete"


def test_a_batch_gets_a_report_and_so_does_each_of_its_runs(cli, no_pixels):
    short = {"games": 30, "risk": {"games": 0}}
    experiments = [gs.Experiment(["instant", "never"], name=name, **short) for name in ("one", "two")]
    gs.run(experiments, plots=False, out="batch")
    assert gs.report("batch") == Path("batch/report.html")
    assert "nothing changes" in page("batch")
    assert drawn("batch/two") == {"win_rates.png", "report.html"}
    status, _, err = cli("replay", "batch", "--game", 0)
    assert status == 2 and str(Path("batch/one")) in err


@pytest.mark.parametrize(
    "keys",
    [
        {"rules.round_limit": 1},  # nobody is ever ready, and nobody scores much
        {"rules.gorillas_to_end": 1, "risk.hold_seconds": [0], "seating": "fixed"},
    ],
)
@pytest.mark.filterwarnings("error")
def test_one_odd_game_still_gets_a_report(keys):
    gs.run(players=["instant", gs.Player("never", tempo=gs.Tempo(lay=2))], games=1, set=keys, out="run")
    text = page("run")
    assert "Nobody is surely ahead" in text and "differ from the usual ones" in text and ">custom<" in text
    assert "nan%" not in text


def test_what_is_not_a_whole_run_is_refused(cli, family_copy):
    status, _, err = cli("report", "nowhere")
    assert status == 2 and "no run at nowhere" in err
    (family_copy / "telling_games.json").write_text('[{"kind": "paid"}]')
    status, _, err = cli("report", family_copy)
    assert status == 2 and "damaged" in err
    (family_copy / "tallies.parquet").unlink()
    assert cli("report", family_copy).status == 2


def test_the_answer_is_printed_before_the_pictures_are_drawn(cli, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("matplotlib.backends.backend_agg.FigureCanvasAgg.draw", interrupted)
    ran = cli("run", "-p", "Ann=instant", "-p", "Ben=never", "-n", 100, "--risk-games", 0)
    assert ran.status == 130 and ran.out.startswith("Ann wins most") and "More:" not in ran.out


def test_details_print_every_table_of_the_page_from_the_command_line_and_from_python(cli, family, capsys):
    resume = ("run", "--resume", "--out", family.path)
    short, long = cli(*resume).out, cli(*resume, "--details").out
    titles = re.findall('class="table" role="region" aria-label="(.*?)"', page(family.path))[1:]
    assert len(titles) > 8 and all(f"\n{title}\n" in long and title not in short for title in titles)
    assert long.startswith(short.partition("More:")[0])
    gs.run(out=family.path, resume=True)
    assert capsys.readouterr().out == ""
    gs.run(out=family.path, resume=True, details=True)
    assert capsys.readouterr().out == long


@pytest.mark.parametrize(
    "command",
    [
        partial(gs.run, players=["instant", "never"]),
        partial(gs.compare, ["instant", "never"], table_size=[2, 3]),
        partial(gs.tune, "hold_seconds", vary={"seconds": (0, 4)}),
    ],
)
def test_one_bar_moves_through_a_whole_command_and_is_not_full_before_its_last_stage(command, monkeypatch):
    seen = watch_progress(monkeypatch.setattr)
    command(games=300)
    done = [share for _, share in seen]
    last_stage = [share for label, share in seen if label == seen[-1][0]]
    assert done == sorted(done) and last_stage[0] < 0.99 and done[-1] < 1.01
