"""The learning example and the notebook run, at a tiny size."""

import runpy
from pathlib import Path

import nbformat
import numpy as np
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_example_measures_what_it_learnt(capsys):
    runpy.run_path(EXAMPLES / "learn.py")["main"](games=48_000)
    names = [line.split()[0] for line in capsys.readouterr().out.splitlines() if line]
    assert (names.count("calls"), names.count("calls_and_lays"), names.count("card")) == (1, 2, 2)


def test_the_learner_and_its_strategy_look_up_the_same_cell():
    learn = runpy.run_path(EXAMPLES / "learn.py")
    env = learn["gs"].make_env(learn["duel"]("never"), num_envs=300)
    env.reset(seed=3)
    for _ in range(5):
        observations, *_ = env.step(np.zeros(300))
    views = np.rec.fromarrays(observations.T.astype(int), names=env.fields)
    cells = np.ravel_multi_index(learn["features"](views), learn["SIZES"], mode="clip")
    assert len(set(cells)) > 30
    assert cells.tolist() == [learn["cell"](view) for view in views]


def test_the_notebook_is_kept_without_outputs_and_runs():
    notebook = nbformat.read(EXAMPLES / "analyst.ipynb", as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)

    code[0].source += "\nGAMES = 2_000"
    NotebookClient(notebook, resources={"metadata": {"path": EXAMPLES}}).execute()
    shown = [output for cell in code for output in cell.outputs]
    assert sum("image/png" in output.get("data", {}) for output in shown) == 2


def test_a_table_of_calls_is_charged_no_thought_before_laying():
    learn = runpy.run_path(EXAMPLES / "learn.py")
    thinking = {"tempos.counter.like": "adult", "tempos.counter.think": 0.5, "players.learner.tempo": "counter"}
    learnt, counting_once = (
        learn["gs"].run(learn["duel"](each), set=thinking, games=500, risk_games=0).summary.win_rate.tolist()
        for each in (learn["learnt"], "when:stack >= 0")
    )
    assert learnt == counting_once
