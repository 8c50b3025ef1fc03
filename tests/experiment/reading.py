"""The one way by which these tests go behind the public names: it reads what `gs.run` would, and plays nothing.

Playing would compile each of the thousands of expressions that they try.
"""

from gorilla_sim.experiment.keys import parse_set
from gorilla_sim.experiment.reading import read_experiment


def read(experiment=None, *settings, **keywords):
    """`settings` are texts of --set."""
    return read_experiment(experiment, **{"set": parse_set(settings)} | keywords)
