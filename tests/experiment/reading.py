"""The experiment that `run` reads. It is stopped there, or it would compile the thousands of expressions tried here."""

import io
from contextlib import redirect_stderr

import pytest

import gorilla_sim as gs
from tests.program import main
from tests.runs import seams


class Read(Exception):
    pass


def read(experiment=None, **keywords):
    return _read_by(lambda _: gs.run(experiment, **keywords))


def read_typed(*words):
    """From the command line. A refusal is an InputError here too."""

    def run(patch):
        patch.setattr("sys.argv", ["gorilla-sim", "run", *words])
        with redirect_stderr(io.StringIO()) as said, pytest.raises(SystemExit, match="2"):
            main()
        raise gs.InputError(said.getvalue())

    return _read_by(run)


def _read_by(run):
    def stop(experiment):
        raise Read(experiment)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Read) as stopped:
        seams.once_read(patch.setattr, stop)
        run(patch)
    return stopped.value.args[0]
