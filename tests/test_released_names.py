"""What each release made public. Programs rely on all of it, so things may be added, but none changed or removed."""

import inspect
import re
from operator import attrgetter

import pytest

import gorilla_sim as gs

SHARED = (
    "games=None, seed=None, set=None, out=None, overwrite=False, resume=False, trust=False, threads=None, "
    "cluster=None, plots=True, progress=False"
)
PLAIN_PLOTS = "card comebacks handicap lengths margins neighbours points risk sweep win_gain win_rates"
LATER_PLOTS = "advice doubt fitted_scores fitted_speeds form trade_off"
SIGNATURES = {
    "run": f"experiment=None, *, players=None, risk_games=None, precision=None, keep=None, {SHARED}",
    "compare": f"specs=None, *, table_size=None, experiment=None, budget=None, {SHARED}",
    "solve": f"*, table_size=None, against=None, tempo=None, experiment=None, {SHARED}",
    "tune": f"spec=None, *, vary=None, against=None, table_size=None, experiment=None, {SHARED}",
    "sweep": f"experiment=None, *, vary=None, solve=False, players=None, {SHARED}",
    "handicap": f"experiment=None, *, players=None, {SHARED}",
    "init": "folder='.'",
    "load": "folder",
    "replay": "folder, *, game, html=False, players=None, trust=False",
    "report": "folder",
    "strategies": "*, check=None, games=None, seed=None, threads=None, progress=False",
    "strategy": "function",
    "Results.read": "self, table, *, columns=None, games=None",
    "Strategy.draw": "self, function",
    "plot.fates": "results, ax=None, *, fate='scooped'",
    "plot.sweep_games": "results, ax=None, *, measure=None",
    "plot.tune": "results, ax=None, *, parameter=None",
    **{f"plot.{name}": "results, ax=None, *, table_size=None" for name in ("matrix", "ranking", "replies", "speeds")},
    **{f"plot.{name}": "results, ax=None" for name in PLAIN_PLOTS.split()},
}
SIGNATURES_SINCE = {  # release 1.0.0
    "run": f"{SIGNATURES['run']}, situation=None, solve=False",
    "sweep": f"{SIGNATURES['sweep']}, goal=None",
    "init": "folder='.', *, scores=False",
    "advise": f"experiment=None, *, players=None, {SHARED}",
    "fit": f"scores=None, *, times=None, experiment=None, players=None, {SHARED}",
    "make_env": "experiment=None, *, player=None, num_envs=4096, questions=('call',), autoreset_mode='SameStep'",
    "Strategy.lay": "self, function",
    "plot.changes": "results",
    "plot.situations": "results, *, unit='seconds'",
    **{f"plot.{name}": "results, ax=None, *, unit='seconds', situation='all'" for name in ("risk", "win_gain")},
    **{f"plot.{name}": "results, ax=None" for name in LATER_PLOTS.split()},
}
SHEET = "playing=None, columns=None, any_totals=False"
ADDED_IN_2 = {
    **dict.fromkeys(("compare", "tune", "sweep", "replay"), "details=False"),
    "report": "*, details=False",
    **dict.fromkeys(("run", "fit", "handicap", "advise"), f"details=False, {SHEET}"),
    "plot.advice": "*, most=None",
    "plot.handicap": "*, kinds=('none', 'head_start', 'counted', 'start_delay')",
}
SIGNATURES_NOW = {name: f"{(SIGNATURES | SIGNATURES_SINCE)[name]}, {added}" for name, added in ADDED_IN_2.items()} | {
    "solve": f"scores=None, {SIGNATURES['solve']}, details=False, {SHEET}, for_=None, players=None",
    "answers": "strategy, views, *, question='call'",
}
SHARED_FLAGS = "--games -n --seed --set --out -o --no-plots --overwrite --resume --trust --threads --cluster"
SHEET_FLAGS = "--playing --columns --any-totals"
FLAGS = {
    "run": f"{SHEET_FLAGS} --player -p --risk-games --situation --precision --keep --solve {SHARED_FLAGS}",
    "compare": f"--player -p --table-size --experiment --budget {SHARED_FLAGS}",
    "solve": f"{SHEET_FLAGS} --for --player -p --table-size --against --tempo --experiment {SHARED_FLAGS}",
    "tune": f"--vary --against --table-size --experiment {SHARED_FLAGS}",
    "sweep": f"--vary --goal --solve --player -p {SHARED_FLAGS}",
    "handicap": f"{SHEET_FLAGS} --player -p {SHARED_FLAGS}",
    "advise": f"{SHEET_FLAGS} --player -p {SHARED_FLAGS}",
    "fit": f"{SHEET_FLAGS} --times --experiment --player -p {SHARED_FLAGS}",
    "replay": "--game --html --player -p --trust",
    "report": "",
    "strategies": "--check --games -n --seed --threads",
    "init": "--scores",
    "serve": "--port --host --no-open --columns --any-totals",
}
DETAILS = {"strategies": [], "serve": [], "init": []}  # every other command answers a question
KEYS = {
    "Experiment": "players name games seed seating rules tempos risk",
    "Player": "strategy name tempo speed head_start start_delay call_when draw_when label lay_when doubt",
    "Rules": "deck gorillas_to_end gorilla_points min_path floor spacing faulty_gorilla round_limit bonus",
    "Tempo": "draw lay call wait cv slip think",
}
VIEW = (
    "time held_for laid_since_ready path hand gorillas can_lay stack players round caught unseen_gorillas rival_hands "
    "right_hand longest_rival_path rival_calling score lead lead_if_called ends_game chance"
)


def parameters(written):
    return inspect.signature(eval(f"lambda {written}: None")).parameters


@pytest.mark.parametrize(
    ("name", "released"), [*SIGNATURES.items(), *SIGNATURES_SINCE.items(), *SIGNATURES_NOW.items()]
)
def test_a_function_takes_the_calls_that_it_took(name, released):
    old = list(parameters(released).values())
    new = inspect.signature(attrgetter(name)(gs)).parameters
    positional = [each.name for each in old if each.kind != each.KEYWORD_ONLY]
    assert [each.name for each in new.values() if each.kind != each.KEYWORD_ONLY][: len(positional)] == positional
    required = {each.name for each in new.values() if each.default is each.empty}
    assert required <= {each.name for each in old if each.default is each.empty}
    assert all(new[each.name].default == each.default for each in old if each.default is not each.empty)


@pytest.mark.parametrize(("command", "released"), FLAGS.items())
def test_a_command_has_the_flags_that_it_had(cli, command, released):
    listed = re.findall(r"(?m)^  (?:(-\w), )?(--[\w-]+)", cli(command, "--help").out)
    assert {*released.split(), "-h", "--help", *DETAILS.get(command, ["--details"])} == {
        flag for spellings in listed for flag in spellings if flag
    }


def test_the_classes_have_their_keys_and_attributes():
    for name, keys in KEYS.items():
        assert {*keys.split()} == {*getattr(gs, name).model_fields}
    assert list(gs.View.__annotations__)[: len(VIEW.split())] == VIEW.split()
    experiment = gs.Experiment(["instant", gs.Player("never")], games=5, risk={"games": 0})
    assert gs.Experiment(**experiment.to_dict()) == experiment
    strategy = experiment.players[0].strategy
    assert (isinstance(strategy, gs.Strategy), strategy.name, dict(strategy.parameters)) == (True, "instant", {})
    results = gs.run(experiment, keep="all")
    assert isinstance(results, gs.Results)
    for attribute in ("tables", "games", "rounds", "holds", "info", "kind", "complete", "path", "runs"):
        getattr(results, attribute)


def test_all_that_is_public_is_pinned_here(cli):
    pinned = SIGNATURES | SIGNATURES_SINCE | SIGNATURES_NOW
    classes = {*KEYS, "View", "InputError", "RunError", "Replay"}
    assert {name.partition(".")[0] for name in pinned} | classes == {*gs.__all__} <= {*dir(gs)}
    assert {name for name in pinned if name.startswith("plot.")} == {f"plot.{name}" for name in gs.plot.__all__}
    for name, arguments in pinned.items():
        assert {*inspect.signature(attrgetter(name)(gs)).parameters} == {*parameters(arguments)}, name
    assert {*re.findall(r"(?m)^  (\w+) ", cli("--help").out.partition("Commands:")[2])} == {*FLAGS}


def test_the_errors_are_of_the_usual_kinds():
    assert issubclass(gs.InputError, ValueError) and issubclass(gs.RunError, RuntimeError)
