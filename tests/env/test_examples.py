"""The learning examples and the notebook run, at a tiny size."""

import runpy
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import gorilla_sim as gs

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.filterwarnings("ignore:.* runs as Python")
@pytest.mark.thorough
def test_the_model_gains_the_same_as_it_is_and_as_arrays(capsys):
    runpy.run_path(EXAMPLES / "learn.py")["main"](games=3000)
    _, as_it_is, as_arrays, _ = capsys.readouterr().out.splitlines()
    assert "as Python" in as_it_is and as_it_is.replace("as Python", "compiled") == as_arrays


def test_the_environment_teaches_not_to_end_the_game_behind():
    learnt = runpy.run_path(EXAMPLES / "environment.py")["learn"](steps=100)
    views = pd.DataFrame({"ends_game": True, "lead_if_called": [-4, -3, 2]})
    assert gs.answers(learnt, views).tolist() == [False, False, True]


@pytest.mark.thorough
def test_the_notebook_is_kept_without_outputs_and_runs():
    notebook = nbformat.read(EXAMPLES / "analyst.ipynb", as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)

    code[0].source += "\nGAMES = 2_000"
    NotebookClient(notebook, resources={"metadata": {"path": EXAMPLES}}).execute()
    shown = [output for cell in code for output in cell.outputs]
    assert sum("image/png" in output.get("data", {}) for output in shown) == 2
